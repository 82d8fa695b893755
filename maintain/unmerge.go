package maintain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Unmerge takes back the merge of a cluster, and returns it with its old id,
// status, links and neighbours. Crashes that have come since go with their signatures.
func (s *Service) Unmerge(ctx context.Context, id int64, actor string) (*triage.Cluster, error) {
	var undone *triage.Event
	err := s.changeCluster(ctx, id, func(ctx context.Context, tx *store.Tx, holder *triage.Cluster) (err error) {
		undone, err = unmerge(ctx, tx, id, holder, actor)
		return err
	}, func(ctx context.Context, tx *store.Tx) error {
		if err := restoreStanding(ctx, tx, undone); err != nil {
			return err
		}
		holder, err := tx.Cluster(ctx, undone.ClusterID)
		if err != nil {
			return err
		}
		if holder.Count == 0 { // a rule made it for the merges alone
			return tx.DeleteCluster(ctx, holder)
		}
		return followFlags(ctx, tx, undone.ClusterID, id, undone.CreatedAt.Add(time.Millisecond))
	})
	if err != nil {
		return nil, err
	}
	return s.db.Cluster(ctx, id)
}

// Merges lists the merges into a cluster that can be taken back, oldest first. One cannot be if either side's crashes have all left.
func (s *Service) Merges(ctx context.Context, c *triage.Cluster) (undoable []*triage.Event, err error) {
	merges, err := s.db.Merges(ctx, c.ID)
	for _, e := range merges {
		leaving, err := s.db.CountSelected(ctx, c.ID, broughtBy(e))
		if err != nil {
			return nil, err
		}
		if canUndo(e, c, leaving) {
			undoable = append(undoable, e)
		}
	}
	return undoable, err
}

// canUndo takes how many crashes would leave. A rule's cluster may have none of its own, and then goes with its last merge.
func canUndo(merge *triage.Event, holder *triage.Cluster, leaving int64) bool {
	return leavesBoth(holder, leaving) || leaving > 0 && rule.IsName(merge.Actor)
}

// matchAgain lets a cluster that a rule had caught take the crashes that no rule catches. Its signatures may all be the rule's.
func matchAgain(ctx context.Context, tx *store.Tx, signatures []string) error {
	for _, value := range signatures {
		g, err := tx.Signature(ctx, tx.Project.ID, value)
		if err == nil && rule.Signed(value) {
			g.Represents = true
			err = tx.SaveSignature(ctx, g)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

func broughtBy(merge *triage.Event) store.Selection {
	return store.Selection{Signatures: merge.Undo.Signatures, Crashes: merge.Undo.Crashes}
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
	leaving, err := tx.CountSelected(ctx, holder.ID, broughtBy(undone))
	if err != nil {
		return nil, err
	}
	if !canUndo(undone, holder, leaving) {
		return nil, problem.Invalid("that merge cannot be undone, since one side's crashes have left: split the cluster instead")
	}
	if _, _, err := move(ctx, tx, holder, revived, broughtBy(undone)); err != nil {
		return nil, err
	}
	if rule.IsName(undone.Actor) {
		if err := matchAgain(ctx, tx, undone.Undo.Signatures); err != nil {
			return nil, err
		}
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
	stored, err := tx.LatestCrashes(ctx, c.ID, time.Time{})
	if err != nil {
		return err
	}
	merges, err := tx.Merges(ctx, c.ID)
	if err != nil {
		return err
	}
	crashes, err := withEvidence(ctx, tx, nil, c, stored)
	if err != nil {
		return err
	}
	for _, later := range slices.DeleteFunc(merges, func(e *triage.Event) bool { return e.ID < undone.ID }) {
		other, err := tx.ClusterRow(ctx, later.OtherID)
		if err != nil {
			return err
		}
		var brought []triage.Crash
		for i, alike := range stored {
			if slices.Contains(later.Undo.Signatures, alike.Signature) {
				brought = append(brought, crashes[i])
			}
		}
		judgeMerge(c, other, brought, later.Undo, tx.Now())
		if err := tx.SaveUndo(ctx, later); err != nil {
			return err
		}
	}
	for _, s := range crashes {
		if s.At.After(undone.CreatedAt) {
			triage.OnCrash(c, s, triage.Judge(c, s))
		}
	}
	return tx.SaveCluster(ctx, c)
}
