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
		told, err := s.askAncestry(ctx, id, time.Time{}, fixed)
		if err != nil {
			return nil, err
		}
		stages[i] = onCluster(id, func(ctx context.Context, tx *store.Tx, from *triage.Cluster) error {
			into, err := otherCluster(ctx, tx, from, intoID)
			if err != nil {
				return err
			}
			return mergeAndPin(ctx, tx, from, into, told, actor)
		})
	}
	if err := s.change(ctx, first.ProjectID, stages...); err != nil {
		return nil, err
	}
	return s.db.Cluster(ctx, intoID)
}

func mergeAndPin(ctx context.Context, tx *store.Tx, from, into *triage.Cluster, told buildsWithFix, actor string) error {
	if err := merge(ctx, tx, from, into, told, actor); err != nil {
		return err
	}
	return tx.PinSignatures(ctx, into.ID, true)
}

// MergeIn is a merge that no maintainer asked for, so it pins nothing. The caller then calls [Settle] until that is done.
func MergeIn(ctx context.Context, tx *store.Tx, from, into *triage.Cluster, actor string) error {
	return merge(ctx, tx, from, into, nil, actor)
}

func merge(ctx context.Context, tx *store.Tx, from, into *triage.Cluster, told buildsWithFix, actor string) (err error) {
	var undo triage.MergeRecord
	var builds []store.Build
	if into.Status == triage.StatusResolved {
		if builds, err = tx.Builds(ctx, from.ID, time.Time{}); err != nil {
			return err
		}
	}
	sightings, err := DateBuilds(ctx, tx.Queries, into, told.sightings(builds, into)...)
	if err != nil {
		return err
	}
	events := judgeMerge(into, from, sightings, &undo, tx.Now())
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
	return record(ctx, tx, into, append([]triage.Event{merged}, events...))
}

// judgeMerge is triage.OnMerge, and notes in undo what that has changed.
func judgeMerge(into, from *triage.Cluster, crashes []triage.Sighting, undo *triage.MergeRecord, now time.Time) []triage.Event {
	before := into.Standing()
	events := triage.OnMerge(into, from, crashes, now)
	if undo.Before, undo.After = nil, nil; events != nil {
		undo.Before, undo.After = &before, new(into.Standing())
	}
	return events
}

// Unmerge takes back the merge of a cluster, and returns it with its old id,
// status, links and neighbours. Crashes that have come since go with their signatures.
func (s *Service) Unmerge(ctx context.Context, id int64, actor string) (*triage.Cluster, error) {
	var undone *triage.Event
	err := s.changeCluster(ctx, id, func(ctx context.Context, tx *store.Tx, holder *triage.Cluster) (err error) {
		undone, err = unmerge(ctx, tx, id, holder, actor)
		return err
	}, func(ctx context.Context, tx *store.Tx) error { return restoreStanding(ctx, tx, undone) })
	if err != nil {
		return nil, err
	}
	return s.db.Cluster(ctx, id)
}

// MergeThatBrought returns the cluster whose merge brought a signature into another, or 0.
func (s *Service) MergeThatBrought(ctx context.Context, clusterID int64, signature string) (int64, error) {
	merges, err := s.db.Merges(ctx, clusterID)
	for _, e := range slices.Backward(merges) {
		if slices.Contains(e.Undo.Signatures, signature) {
			return e.OtherID, nil
		}
	}
	return 0, err
}

// unmerge returns the merge that it has taken back, as it was.
func unmerge(ctx context.Context, tx *store.Tx, id int64, holder *triage.Cluster, actor string) (*triage.Event, error) {
	revived, err := tx.ClusterRow(ctx, id)
	if err != nil {
		return nil, err
	}
	merges, err := tx.Merges(ctx, revived.MergedInto)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(merges, func(e *triage.Event) bool { return e.OtherID == id })
	if at < 0 {
		return nil, problem.Invalid("cluster %d is not merged into another", id)
	}
	undone := merges[at]
	if err := tx.SaveUndo(ctx, &triage.Event{ID: undone.ID}); err != nil {
		return nil, err
	}
	revived.MergedInto = 0
	if err := tx.SaveCluster(ctx, revived); err != nil {
		return nil, err
	}
	_, bothSides, err := move(ctx, tx, holder, revived, store.Selection{Signatures: undone.Undo.Signatures, Crashes: undone.Undo.Crashes})
	if err != nil {
		return nil, err
	}
	if !bothSides {
		return nil, problem.Invalid("that merge cannot be undone, since one side's crashes have left: split the cluster instead")
	}
	if err := tx.DeleteLinks(ctx, holder.ID, undone.Undo.Issues); err != nil {
		return nil, err
	}
	for _, c := range []*triage.Cluster{holder, revived} {
		if err := tx.Inherit(ctx, c.ID); err != nil {
			return nil, err
		}
		if err := pinIfDecided(ctx, tx, c); err != nil {
			return nil, err
		}
	}
	return undone, tx.AddEvents(ctx, holder.ID, triage.Event{Actor: actor, Action: triage.ActionUnmerged, OtherID: id})
}

// pinIfDecided frees a cluster's signatures once no merge or split of a maintainer's rests on them.
func pinIfDecided(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	merged, err := tx.MergedClusters(ctx, c.ID)
	if err != nil {
		return err
	}
	apart, err := tx.IsKeptApart(ctx, c.ID)
	if err != nil || apart || len(merged) > 0 {
		return err
	}
	return tx.PinSignatures(ctx, c.ID, false)
}

// restoreStanding puts a cluster back where it stood before a merge moved it,
// unless it has been moved again since. What is left in it may then move it anew.
func restoreStanding(ctx context.Context, tx *store.Tx, undone *triage.Event) error {
	c, err := tx.ClusterRow(ctx, undone.ClusterID)
	if err != nil || undone.Undo.After == nil || !undone.Undo.After.Equal(c.Standing()) {
		return err
	}
	c.SetStanding(*undone.Undo.Before)
	builds, err := tx.Builds(ctx, c.ID, time.Time{})
	if err != nil {
		return err
	}
	merges, err := tx.Merges(ctx, c.ID)
	if err != nil {
		return err
	}
	sightings := func(keep func(store.Build) bool) []triage.Sighting {
		return buildsWithFix{}.sightings(slices.DeleteFunc(slices.Clone(builds), func(b store.Build) bool { return !keep(b) }), c)
	}
	for _, later := range slices.DeleteFunc(merges, func(e *triage.Event) bool { return e.ID < undone.ID }) {
		other, err := tx.ClusterRow(ctx, later.OtherID)
		if err != nil {
			return err
		}
		judgeMerge(c, other, sightings(func(b store.Build) bool { return slices.Contains(later.Undo.Signatures, b.Signature) }), later.Undo, tx.Now())
		if err := tx.SaveUndo(ctx, later); err != nil {
			return err
		}
	}
	for _, s := range sightings(func(b store.Build) bool { return b.Last.After(undone.CreatedAt) }) {
		triage.OnCrash(c, s, triage.Judge(c, s))
	}
	return tx.SaveCluster(ctx, c)
}
