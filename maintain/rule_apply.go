package maintain

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
)

// carryOut does what a stored rule's plan says.
func (s *Service) carryOut(ctx context.Context, projectID int64, r *rule.Rule, plan *Plan) error {
	var stages []stage
	var reports []string
	for _, catch := range plan.Catches {
		if r.Action != rule.Drop {
			stages = append(stages, moveCatch(r, catch)...)
			continue
		}
		stages = append(stages, dropCounted(catch)...)
		for _, id := range catch.crashes {
			reports = append(reports, id.Report)
		}
	}
	if err := s.change(ctx, projectID, stages...); err != nil {
		return err
	}
	slices.Sort(reports)
	if err := s.DeleteReports(ctx, projectID, slices.Compact(reports)); err != nil {
		return err
	}
	return s.db.Update(ctx, projectID, func(tx *store.Tx) error { return tx.CountCaught(ctx, map[int64]int64{r.ID: plan.Count()}) })
}

// countedSteps yields the caught counts of each signature, as many at a time as make a short step.
func (c Catch) countedSteps(yield func(signature string, ids []int64) bool) {
	for _, signature := range slices.Sorted(maps.Keys(c.counted)) {
		for ids := range slices.Chunk(c.counted[signature], crashesPerStep) {
			if !yield(signature, ids) {
				return
			}
		}
	}
}

// moveCatch returns the stages that take a cluster's caught crashes to the rule's cluster. A cluster that is caught whole
// is merged, which can be undone. Unless the rule holds for all with their signatures, the crashes first
// get signatures of the rule's own, so that later ones that it does not catch do not follow them.
func moveCatch(r *rule.Rule, catch Catch) (stages []stage) {
	add := func(do func(ctx context.Context, tx *store.Tx, from, to *triage.Cluster) error) {
		stages = append(stages, unlessGone(onCluster(catch.Cluster.ID, func(ctx context.Context, tx *store.Tx, from *triage.Cluster) error {
			to, err := ingest.RuleCluster(ctx, tx, r.ID, &triage.Cluster{Title: from.Title, Kind: from.Kind, Message: from.Message, Site: from.Site})
			if err != nil || to.ID == from.ID {
				return err
			}
			return do(ctx, tx, from, to)
		})))
	}
	if catch.whole() && catch.bySignature {
		add(func(ctx context.Context, tx *store.Tx, from, to *triage.Cluster) error {
			return mergeAndPin(ctx, tx, from, to, nil, r.Name())
		})
		return stages
	}
	for _, id := range catch.crashes {
		add(func(ctx context.Context, tx *store.Tx, from, _ *triage.Cluster) error {
			return signByRule(ctx, tx, r, id, from)
		})
	}
	for signature, ids := range catch.countedSteps {
		add(func(ctx context.Context, tx *store.Tx, from, _ *triage.Cluster) error {
			return signCountedByRule(ctx, tx, r, signature, ids, from)
		})
	}
	add(func(ctx context.Context, tx *store.Tx, from, to *triage.Cluster) error {
		return moveSigned(ctx, tx, r, from, to)
	})
	add(func(ctx context.Context, tx *store.Tx, from, to *triage.Cluster) error {
		return errors.Join(refresh(ctx, tx, from), refresh(ctx, tx, to), withdrawFlagFor(ctx, tx, from, to))
	})
	return stages
}

// moveSigned moves the crashes that have a rule's signatures: by a merge, if their cluster has no others.
func moveSigned(ctx context.Context, tx *store.Tx, r *rule.Rule, from, to *triage.Cluster) error {
	heads, err := tx.SignatureHeads(ctx, from.ID, math.MaxInt32)
	if err != nil {
		return err
	}
	var signed store.Selection
	for _, g := range heads {
		if strings.HasSuffix(g.Value, r.Sign("")) {
			signed.Signatures = append(signed.Signatures, g.Value)
		}
	}
	leaving, err := tx.CountSelected(ctx, from.ID, signed)
	switch {
	case err != nil:
		return err
	case leaving == from.Count:
		return mergeAndPin(ctx, tx, from, to, nil, r.Name())
	}
	return splitUnpinned(ctx, tx, from, to, signed.Signatures, r.Name())
}

// signByRule gives a crash the signature that it would have had, had the rule been there when it came.
func signByRule(ctx context.Context, tx *store.Tx, r *rule.Rule, id triage.CrashID, home *triage.Cluster) error {
	crash, err := tx.Crash(ctx, home.ProjectID, id)
	if err != nil {
		return err
	}
	old, err := tx.Signature(ctx, home.ProjectID, crash.Signature)
	if err != nil {
		return err
	}
	g, isNew, err := signedBy(ctx, tx, r, old, home)
	if err != nil {
		return err
	}
	moved := *crash
	moved.Signature, moved.ClusterID = g.Value, g.ClusterID
	if err := tx.ReplaceCrash(ctx, crash, &moved); err != nil {
		return err
	}
	if isNew {
		if err := resample(ctx, tx, g); err != nil {
			return err
		}
	}
	if old.Sample != id {
		return nil
	}
	return resample(ctx, tx, old)
}

// signedBy returns the signature of the crashes that a rule takes from another, and adds it if it is new.
func signedBy(ctx context.Context, tx *store.Tx, r *rule.Rule, old *store.Signature, home *triage.Cluster) (g *store.Signature, isNew bool, err error) {
	if g, err = tx.Signature(ctx, home.ProjectID, r.Sign(old.Value)); !errors.Is(err, store.ErrNotFound) {
		return g, false, err
	}
	g = &store.Signature{Value: r.Sign(old.Value), ClusterID: home.ID, Pinned: true, Reason: r.Reason(), Fingerprint: new(*old.Fingerprint), Frames: old.Frames, OtherFrames: old.OtherFrames}
	return g, true, tx.AddSignature(ctx, g)
}

// signCountedByRule is signByRule for crashes that were only counted.
func signCountedByRule(ctx context.Context, tx *store.Tx, r *rule.Rule, signature string, ids []int64, home *triage.Cluster) error {
	old, err := tx.Signature(ctx, home.ProjectID, signature)
	if err != nil {
		return err
	}
	g, _, err := signedBy(ctx, tx, r, old, home)
	if err != nil {
		return err
	}
	return replaceCounted(ctx, tx, ids, old, g)
}

// replaceCounted also deletes their old signature, if they were all that was left of it.
func replaceCounted(ctx context.Context, tx *store.Tx, ids []int64, old, fresh *store.Signature) error {
	if err := tx.ReplaceUnkept(ctx, ids, fresh); err != nil {
		return err
	}
	if counted, err := tx.SignatureIsCounted(ctx, old); counted || err != nil {
		return err
	}
	return tx.DeleteSignature(ctx, old)
}

// dropCounted returns the stages that delete the caught crashes which were only counted, and a cluster that has no others.
func dropCounted(catch Catch) (stages []stage) {
	for signature, ids := range catch.countedSteps {
		stages = append(stages, unlessGone(func(ctx context.Context, tx *store.Tx) error {
			old, err := tx.Signature(ctx, tx.Project.ID, signature)
			if err != nil {
				return err
			}
			gone, err := tx.LatestCrashes(ctx, old.ClusterID, time.Time{})
			if err != nil {
				return err
			}
			if err := replaceCounted(ctx, tx, ids, old, nil); err != nil {
				return err
			}
			c, err := tx.Cluster(ctx, old.ClusterID)
			switch {
			case err != nil:
				return err
			case c.Count == 0:
				return tx.DeleteCluster(ctx, c)
			}
			return errors.Join(withdrawFlag(ctx, tx, c, gone), refresh(ctx, tx, c), tx.ForgetGoneBuilds(ctx, c.ID, nil))
		}))
	}
	return stages
}
