package maintain

import (
	"context"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// A flag follows the crashes that raised it: it is withdrawn when they leave, and raised where they arrive.

// withdrawFlag lowers a cluster's flag if crashes that have left it were what raised that.
func withdrawFlag(ctx context.Context, tx *store.Tx, c *triage.Cluster, gone []store.Alike) error {
	if c.Flag == "" {
		return nil
	}
	// A merge can raise a flag with crashes from before the fix was known.
	since := c.ResolvedAt
	merges, err := tx.Merges(ctx, c.ID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(merges, func(e *triage.Event) bool { return e.Undo.After != nil }) {
		since = time.Time{}
	}
	left, err := tx.LatestCrashes(ctx, c.ID, since)
	if err != nil {
		return err
	}
	crashes, err := withEvidence(ctx, tx, nil, c, slices.Concat(gone, left))
	if err != nil {
		return err
	}
	events, raisedBy := triage.OnDelete(c, crashes[:len(gone)], crashes[len(gone):], tx.Now())
	if events == nil && raisedBy.Build().Name != "" {
		return tx.ReattributeFlag(ctx, c.ID, raisedBy)
	}
	return tx.SaveChange(ctx, c, events)
}

// withdrawFlagFor is withdrawFlag for crashes that have moved to another cluster.
func withdrawFlagFor(ctx context.Context, tx *store.Tx, from, to *triage.Cluster) error {
	if from.Flag == "" {
		return nil
	}
	moved, err := tx.LatestCrashes(ctx, to.ID, time.Time{})
	if err != nil {
		return err
	}
	return withdrawFlag(ctx, tx, from, moved)
}

// followFlags comes after crashes have moved between two clusters. Those
// that came since a time are judged against the fix of the second, which has not seen them.
func followFlags(ctx context.Context, tx *store.Tx, fromID, toID int64, since time.Time) error {
	from, err := tx.Cluster(ctx, fromID)
	if err != nil {
		return err
	}
	to, err := tx.Cluster(ctx, toID)
	if err != nil || from.ID == to.ID {
		return err
	}
	if err := withdrawFlagFor(ctx, tx, from, to); err != nil || to.Status != triage.StatusResolved {
		return err
	}
	arrived, err := tx.LatestCrashes(ctx, to.ID, since)
	if err != nil {
		return err
	}
	events, err := judgeAgain(ctx, tx, to, arrived)
	if err != nil {
		return err
	}
	return tx.SaveChange(ctx, to, events)
}

// judgeAgain judges some of a resolved cluster's crashes as if they came now.
func judgeAgain(ctx context.Context, tx *store.Tx, c *triage.Cluster, stored []store.Alike) ([]triage.Event, error) {
	crashes, err := withEvidence(ctx, tx, nil, c, fromElsewhere(stored))
	if err != nil {
		return nil, err
	}
	return triage.JudgeAgain(c, crashes), nil
}
