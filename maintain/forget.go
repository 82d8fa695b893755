package maintain

import (
	"cmp"
	"context"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

const reasonDeleted = "The reason quoted a report that has been deleted."

// withOwnMessages returns the crashes whose message none of the samples has too.
func withOwnMessages(crashes, samples []*store.Crash) []*store.Crash {
	return slices.DeleteFunc(slices.Clone(crashes), func(c *store.Crash) bool {
		return slices.ContainsFunc(samples, func(sample *store.Crash) bool { return sample.Message == c.Message })
	})
}

// forget takes what deleted crashes said out of titles, search words, answers, reasons and
// histories. quoted are those of them whose messages no sample repeats.
func forget(ctx context.Context, tx *store.Tx, deleted, quoted []*store.Crash) error {
	relatives, err := tx.Relatives(ctx, deleted)
	if err != nil {
		return err
	}
	for _, c := range relatives {
		if err := tx.ForgetGoneBuilds(ctx, c.ID, deleted); err != nil {
			return err
		}
	}
	if relatives, err = tx.Relatives(ctx, quoted); err != nil {
		return err
	}
	// A merged cluster takes its successor's name, so that must be right first.
	slices.SortStableFunc(relatives, func(a, b *triage.Cluster) int { return cmp.Compare(min(a.MergedInto, 1), min(b.MergedInto, 1)) })
	for _, c := range relatives {
		namedForOne := slices.ContainsFunc(quoted, func(crash *store.Crash) bool { return crash.Message == c.Message })
		if namedForOne || c.MergedInto == 0 {
			if err := rename(ctx, tx, c); err != nil {
				return err
			}
		}
		if err := tx.ForgetQuotes(ctx, c, reasonDeleted); err != nil {
			return err
		}
	}
	return nil
}

// rename names a cluster anew that was named for a deleted crash. A merged one takes its successor's name.
func rename(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	if c.MergedInto == 0 {
		return refresh(ctx, tx, c)
	}
	successor, err := tx.Cluster(ctx, c.ID)
	if err != nil {
		return err
	}
	c.Message = successor.Message
	if !c.Renamed {
		c.Title = successor.Title
	}
	return tx.SaveCluster(ctx, c)
}
