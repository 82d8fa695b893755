package store

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// AddReports stores placed reports, and the counts of the clusters that their
// crashes were added to. It takes many, since one commit for all is what makes a
// storm of posts cheap. A report with no ID is only counted.
func (tx *Tx) AddReports(ctx context.Context, reports []*Report, clusters []*triage.Cluster) error {
	if err := tx.admitLabels(ctx, reports); err != nil {
		return err
	}
	var (
		reportRows, crashRows [][]any
		added, unkept         []occurrence
		kept                  []*Report
		crashes               []*Crash
		parts                 = &partSet{byID: map[string]part{}}
	)
	for _, r := range reports {
		if r.ID == "" {
			for _, c := range r.Crashes {
				if c.ClusterID != 0 {
					unkept = append(unkept, c.occurrence())
				}
			}
			continue
		}
		kept, crashes = append(kept, r), append(crashes, r.Crashes...)
		reportRows = append(reportRows, []any{r.ID, r.ProjectID, toMillis(r.CreatedAt), r.Version, r.Commit, r.Branch, r.URL, r.Trusted,
			orNull(r.Key), orNull(r.IssueID), r.Mention, asJSON{r.Redacted}, asJSON{r.Warnings}, r.packed, r.TextFormat})
		for _, c := range r.Crashes {
			c.storedAnswer = parts.encode(c.Answer)
			crashRows, added = append(crashRows, c.row()), append(added, c.occurrence())
		}
	}
	if err := tx.addStorms(ctx, unkept); err != nil { // it reads, and the writes after it share one round trip
		return err
	}
	err := tx.insert(ctx, `
		INSERT INTO reports (id, project_id, created_at, version, commit_id, branch, url, trusted,
			idempotency_key, issue_id, mention, redacted, warnings, text, text_format) VALUES (...)`, reportRows)
	if err != nil {
		return err
	}
	if err := tx.insert(ctx, `INSERT INTO crashes (`+crashColumns+`) VALUES (...)`, crashRows); err != nil {
		return err
	}
	if err := tx.saveParts(ctx, parts, dayOf(tx.Now())); err != nil {
		return err
	}
	if err := tx.indexLabels(ctx, crashes); err != nil {
		return err
	}
	added = append(added, unkept...)
	if err := tx.tally(ctx, added); err != nil {
		return err
	}
	if err := tx.linkSources(ctx, kept); err != nil {
		return err
	}
	if err := tx.indexLaterMessages(ctx, kept, byID(clusters)); err != nil {
		return err
	}
	return tx.saveAdded(ctx, clusters, added)
}

// linkSources ties clusters to the issues that their reports were found in.
func (s *Queries) linkSources(ctx context.Context, reports []*Report) error {
	for _, r := range reports {
		kind := linkBody
		if r.Mention {
			kind = linkMention
		}
		for _, c := range r.Crashes {
			if r.IssueID == 0 || c.ClusterID == 0 {
				continue
			}
			err := s.exec(ctx, `
				INSERT INTO links (cluster_id, issue_id, kind) VALUES ($1, $2, $3)
				ON CONFLICT (cluster_id, issue_id) DO UPDATE SET kind = excluded.kind WHERE links.kind = 'mention'`,
				c.ClusterID, r.IssueID, kind)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// ReplaceReportVersion corrects a report's version, if it is the wrong one.
func (tx *Tx) ReplaceReportVersion(ctx context.Context, id, wrong, right string) error {
	return tx.exec(ctx, `UPDATE reports SET version = $3 WHERE id = $1 AND version = $2`, id, wrong, right)
}
