package maintain

import (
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

// forget takes the words of deleted crashes out of titles, answers, reasons and histories.
func forget(ctx context.Context, tx *store.Tx, crashes []*store.Crash) error {
	relatives, err := tx.Relatives(ctx, crashes)
	if err != nil {
		return err
	}
	for _, c := range relatives {
		if len(withOwnMessages(crashes, []*store.Crash{{Message: c.Message}})) < len(crashes) {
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
	if c.Message = successor.Message; !c.Renamed {
		c.Title = successor.Title
	}
	return tx.SaveCluster(ctx, c)
}
