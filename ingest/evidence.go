package ingest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// Ancestry reports whether the build at a commit or tag includes a fix: a commit, or the tag of a release that
// has it. It may answer "not known". For a build that is not trusted, it must cost nobody a request.
type Ancestry func(ctx context.Context, p *store.Project, fix, build string, trusted bool) (has, known bool)

const (
	// maxBuildsAsked bounds what one report or change spends on a repository's history.
	maxBuildsAsked = 10
	// maxBuildsRead is how many of a project's or a cluster's builds a judgement looks at.
	maxBuildsRead = 300
)

// A Gatherer collects the evidence that [triage.JudgeFix] needs, for one report or change. The repository's
// history is slow, so [Gatherer.AskHistory] comes before the project is locked, and [Gatherer.Attach] after.
type Gatherer struct {
	project  *store.Project
	ancestry Ancestry
	history  map[question]triage.FixState
	// These hold what has been read of the store.
	crashed map[int64][]triage.Build
	named   map[string][]triage.Build
	latest  []triage.Build
	stacks  map[string][]int64
}

// A question asks whether a build has a fix.
type question struct{ fix, component, version, commit string }

func questionOf(fixed *triage.Cluster, s triage.Crash) question {
	return question{fixed.FixCommit + " " + strings.Join(fixed.FixedIn, " "), s.Component, s.Version, s.Commit}
}

// NewGatherer returns a Gatherer. ancestry may be nil.
func NewGatherer(p *store.Project, ancestry Ancestry) *Gatherer {
	return &Gatherer{
		project: p, ancestry: ancestry,
		history: map[question]triage.FixState{}, crashed: map[int64][]triage.Build{}, named: map[string][]triage.Build{},
		stacks: map[string][]int64{},
	}
}

// AskHistory asks the repository whether the build of a crash has a cluster's fix. It gives up when asking ends.
func (g *Gatherer) AskHistory(ctx, asking context.Context, db *store.DB, fixed *triage.Cluster, s triage.Crash) error {
	q := questionOf(fixed, s)
	if _, asked := g.history[q]; asked || g.ancestry == nil || len(g.history) >= maxBuildsAsked || s.Build().Name == "" {
		return nil
	}
	s, err := g.Attach(ctx, db.Queries, fixed, s)
	if err != nil {
		return err
	}
	state := triage.AskHistory(fixed, s, func(fix, build string) triage.FixState {
		return triage.StateOf(g.ancestry(asking, g.project, fix, build, s.Trusted))
	})
	if state != triage.FixUnknown || s.Trusted { // a stranger's question was not put to anyone
		g.history[q] = state
	}
	return nil
}

// Attach returns a crash with the evidence on a cluster's fix.
func (g *Gatherer) Attach(ctx context.Context, q *store.Queries, fixed *triage.Cluster, s triage.Crash) (_ triage.Crash, err error) {
	s.Evidence = triage.Evidence{History: g.history[questionOf(fixed, s)]}
	if s.Build().Name == "" || !fixed.NamesFix() {
		return s, nil
	}
	if err := g.readBuilds(ctx, q, fixed.ID); err != nil {
		return s, err
	}
	s.Evidence.Crashed = g.crashed[fixed.ID]
	if !triage.NeedsProjectBuilds(fixed, s) {
		return s, nil
	}
	if g.latest == nil {
		if g.latest, _, err = q.Builds(ctx, g.project.ID, store.Page{Limit: maxBuildsRead}); err != nil {
			return s, err
		}
	}
	s.Evidence.Seen = slices.Clip(g.latest)
	for _, name := range append([]string{s.Build().Name}, fixed.FixedIn...) { // either may be older than the latest
		if _, read := g.named[name]; !read {
			if g.named[name], err = q.BuildsNamed(ctx, g.project.ID, name); err != nil {
				return s, err
			}
		}
		s.Evidence.Seen = append(s.Evidence.Seen, g.named[name]...)
	}
	return s, nil
}

// AttachStack comes after Attach. Where a crash would be a regression though its statement is
// unknown, it adds whether the source has found another cluster's statement behind the same stack.
func (g *Gatherer) AttachStack(ctx context.Context, q *store.Queries, fixed *triage.Cluster, signature string, s triage.Crash) (_ triage.Crash, err error) {
	if cluster.HasStatement(signature) || rule.Signed(signature) || triage.JudgeFix(fixed, s).State != triage.HasFix {
		return s, nil
	}
	if _, read := g.stacks[signature]; !read {
		if g.stacks[signature], err = q.ClustersOfStack(ctx, g.project.ID, signature); err != nil {
			return s, err
		}
	}
	for _, id := range g.stacks[signature] {
		if id != fixed.ID {
			s.Evidence.SharesStack = id
		}
	}
	return s, nil
}

// readBuilds reads the builds in which some clusters have crashed, unless it has them.
func (g *Gatherer) readBuilds(ctx context.Context, q *store.Queries, clusterIDs ...int64) error {
	unread := slices.DeleteFunc(clusterIDs, func(id int64) bool { _, read := g.crashed[id]; return read })
	found, err := q.BuildsOf(ctx, unread, maxBuildsRead)
	for _, id := range unread {
		g.crashed[id] = found[id]
	}
	return err
}

// historyWait bounds what a repository's history may add to a report's wait.
const historyWait = 2 * time.Second

// askHistory asks about the resolved clusters that a report's crashes match, before the project is locked.
func (in *Ingester) askHistory(ctx context.Context, project *store.Project, r *pendingReport) error {
	var signatures []string
	for _, c := range r.crashes {
		if in.opts.Ancestry != nil && c.facts.Build().Name != "" {
			signatures = append(signatures, c.Row.Signature)
		}
	}
	if may, err := in.db.MayBeFixed(ctx, project, signatures, r.report.Commit != ""); err != nil || !may {
		return err
	}
	p, err := newPlacer(ctx, in.db.Queries, project, newCache(), r)
	if err != nil {
		return err
	}
	asking, cancel := in.db.Clock().WithTimeout(ctx, historyWait)
	defer cancel()
	g := NewGatherer(project, in.opts.Ancestry)
	for _, crash := range r.crashes {
		placement, err := p.locate(ctx, crash)
		if err != nil {
			return err
		}
		c := p.clusters[placement.Cluster]
		if c == nil || c.Status != triage.StatusResolved {
			continue
		}
		if err := g.AskHistory(ctx, asking, in.db, c, crash.facts); err != nil {
			return err
		}
	}
	r.history = g.history
	return nil
}
