package ingest

import (
	"cmp"
	"context"
	"math"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// A placer places the crashes of some reports of one project. It reads what
// known signatures need once for all of them.
type placer struct {
	cluster.Index
	*cache
	queries  *store.Queries
	project  *store.Project
	crashes  []*pendingCrash
	evidence *Gatherer
}

func newPlacer(ctx context.Context, q *store.Queries, project *store.Project, known *cache, reports ...*pendingReport) (*placer, error) {
	p := &placer{Index: q.Index(project.ID), cache: known, queries: q, project: project, evidence: NewGatherer(project, nil)}
	var values []string
	for _, r := range reports {
		for question, state := range r.history {
			p.evidence.history[question] = cmp.Or(state, p.evidence.history[question])
		}
		p.crashes = append(p.crashes, r.crashes...)
		for _, c := range r.crashes {
			values = append(values, c.Row.Signature, cluster.StackSignature(c.Row.Signature))
		}
	}
	if err := p.read(ctx, q, project.ID, values); err != nil {
		return nil, err
	}
	var fixed []int64
	for _, crash := range p.crashes {
		if c := p.knownCluster(crash); c != nil && c.NamesFix() && crash.facts.Build().Name != "" {
			fixed = append(fixed, c.ID)
		}
	}
	return p, p.evidence.readBuilds(ctx, q, fixed...)
}

// knownCluster returns the cluster of a crash's signature, or nil if that is unseen.
func (p *placer) knownCluster(c *pendingCrash) *triage.Cluster {
	if g := p.signatures[c.Row.Signature]; g != nil {
		return p.clusters[g.ClusterID]
	}
	return nil
}

func appendClusterIDs(ids []int64, matches []cluster.Match) []int64 {
	for _, m := range matches {
		ids = append(ids, m.Cluster)
	}
	return ids
}

// ClusterOf implements [cluster.SignatureIndex].
func (p *placer) ClusterOf(_ context.Context, signature string) (int64, error) {
	if g := p.signatures[signature]; g != nil {
		return g.ClusterID, nil
	}
	return 0, nil
}

// locate finds where a crash belongs, and loads the clusters that the answer names.
func (p *placer) locate(ctx context.Context, c *pendingCrash) (placement cluster.Placement, err error) {
	if c.rule != nil {
		placement, err = p.locateByRule(ctx, c)
	} else {
		placement, err = cluster.Locate(ctx, p, c.Row.Signature, c.Fingerprint, p.project.Grouping(c.Frames))
	}
	if err != nil {
		return placement, err
	}
	if placement.Known {
		placement.Similar = p.neighbours[placement.Cluster]
	}
	return placement, p.readClusters(ctx, p.queries, appendClusterIDs([]int64{placement.Cluster}, placement.Similar))
}

// judge gives a crash its verdict in the cluster where it belongs, if any, and says what else its submitter should know.
func (p *placer) judge(ctx context.Context, pending *pendingCrash, c *triage.Cluster) (verdict triage.Verdict, explanation string, err error) {
	facts := pending.facts
	if c != nil && c.Status == triage.StatusResolved {
		if facts, err = p.evidence.Attach(ctx, p.queries, c, facts); err != nil {
			return "", "", err
		}
		if facts, err = p.evidence.AttachStack(ctx, p.queries, c, pending.Row.Signature, facts); err != nil {
			return "", "", err
		}
	}
	verdict = triage.Judge(c, facts)
	return verdict, triage.Explain(c, facts, verdict), nil
}

// answer copies the clusters, which later crashes go on changing.
func (p *placer) answer(crash *store.Crash, placement cluster.Placement, explanation string) {
	crash.ClusterID, crash.Answer = placement.Cluster, store.Answer{Reason: placement.Reason + explanation}
	if c := p.clusters[placement.Cluster]; c != nil {
		crash.Answer.Cluster = new(*c)
	}
	for _, m := range placement.Similar {
		if c := p.clusters[m.Cluster]; c != nil {
			crash.Answer.Similar = append(crash.Answer.Similar, store.Similar{Cluster: new(*c), Score: math.Round(m.Score*1000) / 1000, Reason: m.Reason})
		}
	}
	crash.Clip()
}

func (p *placer) match(ctx context.Context, r *pendingReport) (*store.Report, error) {
	if len(r.crashes) == 0 {
		return r.allDropped(), nil
	}
	report := r.report
	for i, pending := range r.crashes {
		placement, err := p.locate(ctx, pending)
		if err != nil {
			return nil, err
		}
		crash, c := pending.Row, p.clusters[placement.Cluster]
		var explanation string
		if crash.Verdict, explanation, err = p.judge(ctx, pending, c); err != nil {
			return nil, err
		}
		crash.ID.Index = i
		p.answer(&crash, placement, explanation)
		report.Crashes = append(report.Crashes, &crash)
	}
	return &report, nil
}
