package maintain

import (
	"context"
	"errors"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
)

// Merge moves all of some clusters into another, whose title stays, and returns
// that one. Their ids lead there from then on. Its status stays too, unless that would hide a live bug.
func (s *Service) Merge(ctx context.Context, ids []int64, intoID int64, actor string) (*triage.Cluster, error) {
	first, err := s.db.ClusterRow(ctx, ids[0])
	if err != nil {
		return nil, err
	}
	fixed, err := s.db.Cluster(ctx, intoID)
	if errors.Is(err, store.ErrNotFound) || err == nil && fixed.ProjectID != first.ProjectID {
		fixed, err = &triage.Cluster{}, nil // refused below, with the reason
	}
	if err != nil {
		return nil, err
	}
	stages := make([]stage, len(ids))
	for i, id := range ids {
		evidence, err := s.gather(ctx, id, time.Time{}, fixed)
		if err != nil {
			return nil, err
		}
		stages[i] = onCluster(id, func(ctx context.Context, tx *store.Tx, from *triage.Cluster) error {
			into, err := otherCluster(ctx, tx, from, intoID)
			if err != nil {
				return err
			}
			return mergeAndPin(ctx, tx, from, into, evidence, actor)
		})
	}
	if err := s.change(ctx, first.ProjectID, stages...); err != nil {
		return nil, err
	}
	return s.db.Cluster(ctx, intoID)
}

func mergeAndPin(ctx context.Context, tx *store.Tx, from, into *triage.Cluster, evidence *ingest.Gatherer, actor string) error {
	if err := merge(ctx, tx, from, into, evidence, actor); err != nil {
		return err
	}
	return tx.PinSignatures(ctx, into.ID, true)
}

// mergeUnpinned is a merge that no maintainer asked for, so it pins nothing. The caller then calls settle until that is done.
func mergeUnpinned(ctx context.Context, tx *store.Tx, from, into *triage.Cluster, actor string) error {
	return merge(ctx, tx, from, into, nil, actor)
}

func merge(ctx context.Context, tx *store.Tx, from, into *triage.Cluster, evidence *ingest.Gatherer, actor string) (err error) {
	var undo triage.MergeRecord
	var stored []store.Alike
	if into.Status == triage.StatusResolved {
		if stored, err = tx.LatestCrashes(ctx, from.ID, time.Time{}); err != nil {
			return err
		}
	}
	crashes, err := withEvidence(ctx, tx, evidence, into, fromElsewhere(stored))
	if err != nil {
		return err
	}
	events := judgeMerge(into, from, crashes, &undo, tx.Now())
	if undo.Signatures, err = tx.MoveAllSignatures(ctx, from.ID, into.ID); err != nil {
		return err
	}
	pinned, err := tx.PinnedCrashes(ctx, from.ID)
	if err != nil {
		return err
	}
	for _, c := range pinned {
		undo.Crashes = append(undo.Crashes, c.ID)
	}
	if err := tx.PinCrashes(ctx, pinned, into.ID); err != nil {
		return err
	}
	from.MergedInto = into.ID
	if err := tx.SaveCluster(ctx, from); err != nil {
		return err
	}
	if into.TrustedCount == 0 && from.TrustedCount > 0 { // a stranger's words give way
		if err := describe(ctx, tx, into); err != nil {
			return err
		}
	}
	if err := tx.InheritIndex(ctx, from, into); err != nil {
		return err
	}
	if err := tx.Inherit(ctx, into.ID); err != nil {
		return err
	}
	merged := triage.Event{Actor: actor, Action: triage.ActionMerged, Detail: from.Title, OtherID: from.ID, Undo: &undo}
	return tx.SaveChange(ctx, into, append([]triage.Event{merged}, events...))
}

// judgeMerge is triage.OnMerge, and notes in undo what that has changed.
func judgeMerge(into, from *triage.Cluster, crashes []triage.Crash, undo *triage.MergeRecord, now time.Time) []triage.Event {
	before := into.Standing()
	events := triage.OnMerge(into, from, crashes, now)
	undo.Before, undo.After = nil, nil
	if events != nil {
		undo.Before, undo.After = &before, new(into.Standing())
	}
	return events
}
