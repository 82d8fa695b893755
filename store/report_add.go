package store

import "context"

// AddReports stores placed reports, and saves the clusters that their crashes
// were added to. It takes many, since one commit for all is what makes a storm
// of posts cheap. Call it inside Update.
func (s *database) AddReports(ctx context.Context, reports []*Report, clusters []*Cluster) error {
	var reportRows, crashRows [][]any
	var crashes []*Crash
	for _, r := range reports {
		reportRows = append(reportRows, []any{r.ID, r.ProjectID, toMillis(r.CreatedAt), r.Version, r.Commit, r.Branch, r.URL, r.Trusted,
			orNull(r.Key), orNull(r.IssueID), r.Mention, asJSON{r.Redacted}, asJSON{r.Warnings}, r.packed})
		for _, c := range r.Crashes {
			crashRows = append(crashRows, c.row())
			crashes = append(crashes, c)
		}
	}
	err := s.insert(ctx, `
		INSERT INTO reports (id, project_id, created_at, version, commit_id, branch, url, trusted,
			idempotency_key, issue_id, mention, redacted, warnings, text) VALUES (...)`, reportRows)
	if err != nil {
		return err
	}
	if err := s.insert(ctx, `INSERT INTO crashes (`+crashColumns+`) VALUES (...)`, crashRows); err != nil {
		return err
	}
	if err := s.tally(ctx, crashes); err != nil {
		return err
	}
	if err := s.linkSources(ctx, reports); err != nil {
		return err
	}
	tests := map[int64][]fact{}
	for _, c := range crashes {
		if c.Test != "" {
			tests[c.ClusterID] = append(tests[c.ClusterID], fact{fieldTest, c.Test})
		}
	}
	for _, c := range clusters {
		if err := s.saveCluster(ctx, c); err != nil {
			return err
		}
		if err := s.addFacts(ctx, c, tests[c.ID]); err != nil {
			return err
		}
	}
	return nil
}

// linkSources ties clusters to the issues that their reports were found in.
func (s *database) linkSources(ctx context.Context, reports []*Report) error {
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
