package store

import "context"

// DeleteReports deletes reports for good, and takes their crashes out of the counts.
func (tx *Tx) DeleteReports(ctx context.Context, reports []*Report) error {
	var (
		gone             []occurrence
		clusters, issues []int64
	)
	for _, r := range reports {
		for _, c := range r.Crashes {
			gone = append(gone, c.occurrence().removed())
			if r.IssueID != 0 {
				clusters, issues = append(clusters, c.ClusterID), append(issues, r.IssueID)
			}
		}
	}
	_, ids := reportsByID(reports)
	if err := execIn(ctx, tx.Queries, `DELETE FROM reports WHERE id IN (...)`, ids); err != nil {
		return err
	}
	if err := tx.recount(ctx, gone); err != nil {
		return err
	}
	return tx.relink(ctx, clusters, issues)
}
