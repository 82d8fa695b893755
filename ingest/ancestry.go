package ingest

import (
	"context"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// These bound what a repository's history may add to one report: its wait, and its requests.
const (
	ancestryWait = 2 * time.Second
	maxQuestions = 10
)

// askAncestry learns, before the project is locked, whether the build has the
// fixing commits of the clusters that its crashes match.
func (in *Ingester) askAncestry(ctx context.Context, project *store.Project, r *pendingReport) error {
	ask := in.opts.Ancestry
	if !r.report.Trusted && in.opts.StrangersAncestry != nil {
		ask = in.opts.StrangersAncestry
	}
	var signatures []string
	for _, c := range r.crashes {
		if ask != nil && c.sighting.Commit+c.sighting.Version != "" {
			signatures = append(signatures, c.Row.Signature)
		}
	}
	if may, err := in.db.MayBeFixedByCommit(ctx, project, signatures); err != nil || !may {
		return err
	}
	p, err := newPlacer(ctx, in.db.Queries, project, r)
	if err != nil {
		return err
	}
	asking, cancel := in.db.Clock().WithTimeout(ctx, ancestryWait)
	defer cancel()
	type question struct{ fix, build string }
	answers := map[question]map[string]bool{}
	for _, crash := range r.crashes {
		placement, err := p.locate(ctx, crash)
		if err != nil {
			return err
		}
		c := p.clusters[placement.Cluster]
		if c == nil || c.Status != triage.StatusResolved {
			continue
		}
		q := question{c.FixCommit, crash.sighting.BuildToAsk(c)}
		if _, asked := answers[q]; !asked && q.build != "" && len(answers) < maxQuestions {
			answers[q] = nil
			has, known := ask(asking, project, q.fix, q.build)
			for _, release := range crash.sighting.Backports(c) {
				if known && !has {
					has, known = ask(asking, project, release, q.build)
				}
			}
			if known {
				answers[q] = map[string]bool{q.fix: has}
			}
		}
		crash.sighting.HasFix = answers[q]
	}
	return nil
}

// DateBuilds tells sightings when their builds were first seen, if that is how the fix of a cluster, fixed, is ordered.
func DateBuilds(ctx context.Context, q *store.Queries, fixed *triage.Cluster, sightings ...triage.Sighting) ([]triage.Sighting, error) {
	named, byTime := triage.FixedByTime(fixed)
	if !byTime {
		return sightings, nil
	}
	fixSeen, err := q.BuildFirstSeen(ctx, fixed.ProjectID, named)
	for i := 0; i < len(sightings) && err == nil; i++ {
		sightings[i].FixSeen = fixSeen
		sightings[i].BuildSeen, err = q.BuildFirstSeen(ctx, fixed.ProjectID, sightings[i].Build())
	}
	return sightings, err
}
