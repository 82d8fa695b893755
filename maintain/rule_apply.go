package maintain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
)

// ApplyRule lets a stored rule catch what is stored, and returns how many crashes it did.
// A cluster that it catches whole is merged into the rule's, which can be undone like any merge.
func (s *Service) ApplyRule(ctx context.Context, p *store.Project, r *rule.Rule) (caught int64, err error) {
	ctx = context.WithoutCancel(ctx)
	catches, _, err := s.PreviewRule(ctx, p, r, 0)
	if err != nil {
		return 0, err
	}
	if r.Action == rule.Drop {
		caught, err = s.dropCaught(ctx, p.ID, catches)
	} else {
		var stages []stage
		slices.SortFunc(catches, func(a, b Catch) int { return cmp.Compare(a.Cluster.ID, b.Cluster.ID) })
		for _, catch := range catches {
			caught += catch.Count
			stages = append(stages, gather(r, catch)...)
		}
		err = s.change(ctx, p.ID, stages...)
	}
	if err != nil {
		return 0, err
	}
	return caught, s.db.Update(ctx, p.ID, func(tx *store.Tx) error { return tx.CountCaught(ctx, map[int64]int64{r.ID: caught}) })
}

// dropCaught leaves a report that also holds a crash which is not caught.
func (s *Service) dropCaught(ctx context.Context, projectID int64, catches []Catch) (dropped int64, err error) {
	perReport := map[string]int{}
	for _, catch := range catches {
		if err := s.change(ctx, projectID, dropUnkept(catch)...); err != nil {
			return 0, err
		}
		dropped += catch.Count - int64(len(catch.Crashes))
		for _, id := range catch.Crashes {
			perReport[id.Report]++
		}
	}
	var whole []string
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(perReport)), 100) {
		reports, err := s.db.ReportsByID(ctx, projectID, ids)
		if err != nil {
			return 0, err
		}
		for _, r := range reports {
			if len(r.Crashes) == perReport[r.ID] {
				whole, dropped = append(whole, r.ID), dropped+int64(len(r.Crashes))
			}
		}
	}
	return dropped, s.DeleteReports(ctx, projectID, whole)
}

// gather returns the stages that take a cluster's caught crashes to the rule's cluster.
func gather(r *rule.Rule, catch Catch) (stages []stage) {
	between := func(do func(ctx context.Context, tx *store.Tx, from, to *triage.Cluster) error) stage {
		return unlessGone(onCluster(catch.Cluster.ID, func(ctx context.Context, tx *store.Tx, from *triage.Cluster) error {
			to, err := ingest.RuleCluster(ctx, tx, r.ID, &triage.Cluster{Title: from.Title, Kind: from.Kind, Message: from.Message, Site: from.Site})
			if err != nil || to.ID == from.ID {
				return err
			}
			return do(ctx, tx, from, to)
		}))
	}
	if catch.Whole {
		return []stage{between(func(ctx context.Context, tx *store.Tx, from, to *triage.Cluster) error {
			return mergeAndPin(ctx, tx, from, to, nil, r.Name())
		})}
	}
	for _, id := range catch.Crashes {
		stages = append(stages, between(func(ctx context.Context, tx *store.Tx, _, to *triage.Cluster) error {
			return moveByRule(ctx, tx, r, id, to)
		}))
	}
	for signature, ids := range catch.unkeptSteps {
		stages = append(stages, between(func(ctx context.Context, tx *store.Tx, _, to *triage.Cluster) error {
			return moveUnkeptByRule(ctx, tx, r, signature, ids, to)
		}))
	}
	return append(stages, between(func(ctx context.Context, tx *store.Tx, from, to *triage.Cluster) error {
		return errors.Join(refresh(ctx, tx, from), refresh(ctx, tx, to), recordSplit(ctx, tx, from, to, r.Name()))
	}))
}

// moveByRule gives a crash the signature that it would have had, had the rule been there when it came.
func moveByRule(ctx context.Context, tx *store.Tx, r *rule.Rule, id triage.CrashID, to *triage.Cluster) error {
	crash, err := tx.Crash(ctx, to.ProjectID, id)
	if err != nil {
		return err
	}
	old, err := tx.Signature(ctx, to.ProjectID, crash.Signature)
	if err != nil {
		return err
	}
	g, isNew, err := signedBy(ctx, tx, r, old, to)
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
func signedBy(ctx context.Context, tx *store.Tx, r *rule.Rule, old *store.Signature, to *triage.Cluster) (g *store.Signature, isNew bool, err error) {
	if g, err = tx.Signature(ctx, to.ProjectID, r.Sign(old.Value)); !errors.Is(err, store.ErrNotFound) {
		return g, false, err
	}
	g = &store.Signature{Value: r.Sign(old.Value), ClusterID: to.ID, Pinned: true, Reason: r.Reason(), Fingerprint: new(*old.Fingerprint), Frames: old.Frames}
	return g, true, tx.AddSignature(ctx, g)
}

// moveUnkeptByRule is moveByRule for crashes that were only counted.
func moveUnkeptByRule(ctx context.Context, tx *store.Tx, r *rule.Rule, signature string, ids []int64, to *triage.Cluster) error {
	old, err := tx.Signature(ctx, to.ProjectID, signature)
	if err != nil {
		return err
	}
	g, _, err := signedBy(ctx, tx, r, old, to)
	if err != nil {
		return err
	}
	return replaceUnkept(ctx, tx, ids, old, g)
}

// replaceUnkept also deletes their old signature, if they were all that was left of it.
func replaceUnkept(ctx context.Context, tx *store.Tx, ids []int64, old, fresh *store.Signature) error {
	if err := tx.ReplaceUnkept(ctx, ids, fresh); err != nil {
		return err
	}
	if counted, err := tx.SignatureIsCounted(ctx, old); counted || err != nil {
		return err
	}
	return tx.DeleteSignature(ctx, old)
}

// dropUnkept returns the stages that delete the caught crashes which were only counted, and a cluster that has no others.
func dropUnkept(catch Catch) (stages []stage) {
	for signature, ids := range catch.unkeptSteps {
		stages = append(stages, unlessGone(func(ctx context.Context, tx *store.Tx) error {
			old, err := tx.Signature(ctx, tx.Project.ID, signature)
			if err != nil {
				return err
			}
			if err := replaceUnkept(ctx, tx, ids, old, nil); err != nil {
				return err
			}
			c, err := tx.Cluster(ctx, old.ClusterID)
			if err != nil || c.Count > 0 {
				return err
			}
			return tx.DeleteCluster(ctx, c)
		}))
	}
	return stages
}
