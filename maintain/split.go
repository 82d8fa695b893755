package maintain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Split moves part of a cluster to a new, open one, and returns that.
func (s *Service) Split(ctx context.Context, id int64, part store.Selection, actor string) (*triage.Cluster, error) {
	if len(part.Signatures)+len(part.Crashes) == 0 {
		return nil, problem.Invalid("choose the signatures or the crashes to split off")
	}
	fresh := &triage.Cluster{}
	err := s.changeCluster(ctx, id, func(ctx context.Context, tx *store.Tx, from *triage.Cluster) error {
		if err := tx.AddCluster(ctx, fresh); err != nil {
			return err
		}
		missing, bothSides, err := move(ctx, tx, from, fresh, part)
		switch {
		case err != nil:
			return err
		case len(missing) > 0:
			return problem.Invalid("%.100q is not in cluster %d", missing[0], from.ID)
		case !bothSides:
			return problem.Invalid("a split must leave crashes on both sides")
		}
		if err := keepApart(ctx, tx, from, fresh); err != nil {
			return err
		}
		return recordSplit(ctx, tx, from, fresh, actor)
	}, func(ctx context.Context, tx *store.Tx) error { return followFlags(ctx, tx, id, fresh.ID, time.Time{}) })
	if err != nil {
		return nil, err
	}
	return s.db.Cluster(ctx, fresh.ID)
}

// splitUnpinned moves signatures to another cluster where no maintainer asked for it,
// so it pins nothing. The caller then calls settle until that is done.
func splitUnpinned(ctx context.Context, tx *store.Tx, from, to *triage.Cluster, signatures []string, actor string) error {
	if _, _, err := move(ctx, tx, from, to, store.Selection{Signatures: signatures}); err != nil {
		return err
	}
	return recordSplit(ctx, tx, from, to, actor)
}

// move returns the names in part that the first cluster does not hold, and whether any crash goes and any stays.
func move(ctx context.Context, tx *store.Tx, from, to *triage.Cluster, part store.Selection) (missing []string, bothSides bool, err error) {
	leaving, err := tx.CountSelected(ctx, from.ID, part)
	if err != nil {
		return nil, false, err
	}
	var crashes []*store.Crash
	seen := map[triage.CrashID]bool{}
	for _, id := range part.Crashes {
		switch c, err := tx.Crash(ctx, from.ProjectID, id); {
		case errors.Is(err, store.ErrNotFound) || err == nil && c.ClusterID != from.ID:
			missing = append(missing, id.String())
		case err != nil:
			return nil, false, err
		case !seen[id]:
			seen[id], crashes = true, append(crashes, c)
		}
	}
	if err := tx.PinCrashes(ctx, crashes, to.ID); err != nil {
		return nil, false, err
	}
	moved, err := tx.MoveSignatures(ctx, from.ID, to.ID, part.Signatures)
	if err != nil {
		return nil, false, err
	}
	slices.Sort(moved)
	for _, value := range part.Signatures {
		if _, found := slices.BinarySearch(moved, value); !found {
			missing = append(missing, value)
		}
	}
	return missing, leavesBoth(from, leaving), refresh(ctx, tx, to)
}

// leavesBoth reports whether some crashes go and some stay.
func leavesBoth(from *triage.Cluster, leaving int64) bool { return leaving > 0 && leaving < from.Count }

// recordSplit says in the history of both clusters that crashes have moved.
func recordSplit(ctx context.Context, tx *store.Tx, from, to *triage.Cluster, actor string) error {
	if err := tx.AddEvents(ctx, from.ID, triage.Event{Actor: actor, Action: triage.ActionSplit, OtherID: to.ID}); err != nil {
		return err
	}
	return tx.AddEvents(ctx, to.ID, triage.Event{Actor: actor, Action: triage.ActionReceived, OtherID: from.ID})
}

// Distinguish records that two clusters are different bugs: they are no longer
// shown as similar, and regrouping keeps them apart.
func (s *Service) Distinguish(ctx context.Context, id, otherID int64, actor string) error {
	return s.changeCluster(ctx, id, func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
		other, err := otherCluster(ctx, tx, c, otherID)
		if err != nil {
			return err
		}
		if err := keepApart(ctx, tx, c, other); err != nil {
			return err
		}
		return tx.AddEvents(ctx, c.ID, triage.Event{Actor: actor, Action: triage.ActionDistinguished, OtherID: other.ID})
	})
}

func keepApart(ctx context.Context, tx *store.Tx, a, b *triage.Cluster) error {
	for _, c := range []*triage.Cluster{a, b} {
		if err := tx.PinSignatures(ctx, c.ID, true); err != nil {
			return err
		}
	}
	return tx.KeepApart(ctx, a.ID, b.ID)
}

// PinCrash puts one crash, such as an incomplete one, into a cluster of its project.
func (s *Service) PinCrash(ctx context.Context, id triage.CrashID, clusterID int64, actor string) error {
	return s.changeCluster(ctx, clusterID, func(ctx context.Context, tx *store.Tx, into *triage.Cluster) error {
		crash, err := tx.Crash(ctx, into.ProjectID, id)
		if err != nil {
			return err
		}
		if crash.ClusterID == 0 || crash.ClusterID == into.ID {
			if err := tx.PinCrashes(ctx, []*store.Crash{crash}, into.ID); err != nil {
				return err
			}
			return tx.AddEvents(ctx, into.ID, triage.Event{Actor: actor, Action: triage.ActionReceived})
		}
		from, err := tx.Cluster(ctx, crash.ClusterID)
		if err != nil {
			return err
		}
		if from.Count == 1 {
			return mergeAndPin(ctx, tx, from, into, nil, actor)
		}
		if _, _, err := move(ctx, tx, from, into, store.Selection{Crashes: []triage.CrashID{id}}); err != nil {
			return err
		}
		if err := recordSplit(ctx, tx, from, into, actor); err != nil {
			return err
		}
		return followFlags(ctx, tx, from.ID, into.ID, crash.CreatedAt)
	})
}
