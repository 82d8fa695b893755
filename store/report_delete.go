package store

import (
	"context"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// DeleteReports deletes reports for good, and takes their crashes out of the counts.
func (tx *Tx) DeleteReports(ctx context.Context, reports []*Report) error {
	var (
		gone             []occurrence
		clusters, issues []int64
	)
	for _, r := range reports {
		for _, c := range r.Crashes {
			if gone = append(gone, c.occurrence().removed()); r.IssueID != 0 {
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

// Relatives returns the clusters whose rows may quote some crashes: their own,
// those that their answers name, and all that a merge or split ever tied to their own.
func (s *Queries) Relatives(ctx context.Context, crashes []*Crash) ([]*triage.Cluster, error) {
	var found, named []int64
	for _, c := range crashes {
		found = append(found, c.ClusterID)
		for i, m := range decodeMentions(c.storedAnswer) {
			if i == 0 {
				found = append(found, m.cluster)
			} else if c.Verdict == triage.VerdictIncomplete { // its reasons are filed under no cluster of its own
				named = append(named, m.cluster)
			}
		}
	}
	found = slices.DeleteFunc(distinct(found), func(id int64) bool { return id == 0 })
	for fresh := found; len(fresh) > 0; found = append(found, fresh...) {
		const moved = ` FROM events WHERE other_id <> 0 AND action <> 'distinguished' AND `
		to, err := queryIn(ctx, s, scanValue[int64], `SELECT other_id`+moved+`cluster_id IN (...)`, fresh)
		if err != nil {
			return nil, err
		}
		from, err := queryIn(ctx, s, scanValue[int64], `SELECT cluster_id`+moved+`other_id IN (...)`, fresh)
		if err != nil {
			return nil, err
		}
		fresh = slices.DeleteFunc(distinct(append(to, from...)), func(id int64) bool { return slices.Contains(found, id) })
	}
	return queryIn(ctx, s, scanCluster, selectCluster+` WHERE c.id IN (...) ORDER BY c.id`, distinct(append(found, named...)))
}

// ForgetQuotes takes what may be a deleted report's words out of all that speaks
// of a cluster: answers and the history get its present title, and a reason that
// holds a quotation is replaced.
func (tx *Tx) ForgetQuotes(ctx context.Context, c *triage.Cluster, reason string) error {
	const quotes = ` LIKE '%"%'`
	err := tx.execEach(ctx, []string{
		`UPDATE answer_parts SET text = $3 WHERE project_id = $1 AND cluster_id = $2 AND kind = 'state' AND text <> $3`,
		`UPDATE events SET detail = $3 WHERE project_id + 0 = $1 AND other_id <> 0 AND other_id = $2 AND action = 'merged'`,
	}, c.ProjectID, c.ID, c.Title)
	if err != nil {
		return err
	}
	err = tx.execEach(ctx, []string{
		`UPDATE answer_parts SET text = $3 WHERE project_id = $1 AND cluster_id = $2 AND kind = 'reason' AND text` + quotes,
		`UPDATE answer_parts SET text = $3 WHERE project_id = $1 AND other_id <> 0 AND other_id = $2 AND text` + quotes,
	}, c.ProjectID, c.ID, reason)
	if err != nil {
		return err
	}
	return tx.execEach(ctx, []string{
		`UPDATE neighbours SET reason = $2 WHERE cluster_id = $1 AND reason` + quotes,
		`UPDATE neighbours SET reason = $2 WHERE other_id = $1 AND reason` + quotes,
		`UPDATE signatures SET reason = $2 WHERE cluster_id = $1 AND reason` + quotes,
	}, c.ID, reason)
}
