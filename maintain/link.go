package maintain

import (
	"context"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// Link ties a cluster to an issue, which it stores too.
func (s *Service) Link(ctx context.Context, clusterID int64, issue *triage.Issue, actor string) error {
	return s.changeCluster(ctx, clusterID, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		if err := tx.SaveIssue(ctx, issue); err != nil {
			return err
		}
		if err := tx.Link(ctx, c.ID, issue.ID); err != nil {
			return err
		}
		if slices.ContainsFunc(c.Issues, func(i *triage.Issue) bool { return i.ID == issue.ID }) {
			return nil
		}
		return tx.AddEvents(ctx, c.ID, triage.Event{Actor: actor, Action: triage.ActionLinked, Detail: issue.URL})
	})
}

// Unlink unties a cluster from an issue, also for later imports.
func (s *Service) Unlink(ctx context.Context, clusterID, issueID int64, actor string) error {
	return s.changeCluster(ctx, clusterID, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		for _, issue := range slices.Concat(c.Issues, c.Mentions) {
			if issue.ID != issueID {
				continue
			}
			if err := tx.Unlink(ctx, c.ID, issueID); err != nil {
				return err
			}
			return tx.AddEvents(ctx, c.ID, triage.Event{Actor: actor, Action: triage.ActionUnlinked, Detail: issue.URL})
		}
		return store.ErrNotFound
	})
}
