package maintain

import (
	"context"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// Close records what the close of an issue was and, if it was a fix, resolves its cluster.
func (s *Service) Close(ctx context.Context, x triage.Close, actor string) error {
	// GitHub's times are in whole seconds.
	fixed, after := triage.FixedBy(x), x.At.Add(time.Second)
	fixed.ID = x.ClusterID
	evidence, err := s.gather(ctx, x.ClusterID, after, fixed)
	if err != nil {
		return err
	}
	return s.changeCluster(ctx, x.ClusterID, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		closes := tx.Tracker(c.ProjectID)
		x.ClusterID = c.ID
		reopenedSince, err := closes.ReopenedSince(ctx, &x, actor)
		if err != nil {
			return err
		}
		if err := closes.SaveClose(ctx, &x); err != nil || !x.Fixed {
			return err
		}
		stored, err := tx.LatestCrashes(ctx, c.ID, after)
		if err != nil {
			return err
		}
		later, err := withEvidence(ctx, tx, evidence, fixed, fromElsewhere(stored))
		if err != nil {
			return err
		}
		return tx.SaveChange(ctx, c, triage.OnClose(c, x, reopenedSince, later, actor))
	})
}

// UndoCloses reopens the clusters that were resolved by the close of an issue which has been reopened since.
func (s *Service) UndoCloses(ctx context.Context, projectID int64, actor string) error {
	undone, err := s.db.Tracker(projectID).UndoneCloses(ctx)
	if err != nil || len(undone) == 0 {
		return err
	}
	stages := make([]stage, len(undone))
	for i, x := range undone {
		stages[i] = onCluster(x.ClusterID, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
			if err := tx.Tracker(projectID).ForgetClose(ctx, x); err != nil {
				return err
			}
			return tx.SaveChange(ctx, c, triage.OnReopen(c, *x, actor, tx.Now()))
		})
	}
	return s.change(ctx, projectID, stages...)
}
