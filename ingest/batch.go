package ingest

import (
	"context"
	"maps"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/store"
)

// A batch places some drafts of one project. It reads what known signatures
// need once for all of them, and keeps that current as they are added.
type batch struct {
	store      store.Internal
	project    *store.Project
	signatures map[string]int64 // to cluster
	clusters   map[int64]*store.Cluster
	neighbours map[int64][]cluster.Match

	added   []*store.Report
	changed map[int64]*store.Cluster
}

func newBatch(ctx context.Context, s store.Internal, p *store.Project, drafts []*draft) (b *batch, err error) {
	b = &batch{store: s, project: p, clusters: map[int64]*store.Cluster{}, changed: map[int64]*store.Cluster{}}
	var values []string
	for _, d := range drafts {
		for _, dc := range d.crashes {
			values = append(values, dc.crash.Signature)
		}
	}
	if b.signatures, err = s.SignatureClusters(ctx, p.ID, values); err != nil {
		return nil, err
	}
	ids := slices.Collect(maps.Values(b.signatures))
	if b.neighbours, err = s.Neighbours(ctx, ids); err != nil {
		return nil, err
	}
	for _, matches := range b.neighbours {
		ids = appendClusterIDs(ids, matches)
	}
	return b, b.load(ctx, ids)
}

func appendClusterIDs(ids []int64, matches []cluster.Match) []int64 {
	for _, m := range matches {
		ids = append(ids, m.Cluster)
	}
	return ids
}

func (b *batch) load(ctx context.Context, ids []int64) error {
	found, err := b.store.ClustersByID(ctx, slices.DeleteFunc(ids, func(id int64) bool { return id == 0 || b.clusters[id] != nil }))
	maps.Copy(b.clusters, found)
	return err
}

// locate finds where a crash belongs, and loads the clusters that the answer names.
func (b *batch) locate(ctx context.Context, dc *draftCrash) (p cluster.Placement, seen bool, err error) {
	if id, ok := b.signatures[dc.crash.Signature]; ok && !dc.incomplete {
		p.Cluster, p.Score, p.Similar = id, 1, b.neighbours[id]
		p.Reason = "It has the same signature as an earlier crash: the same failure, reached by the same calls."
		return p, true, nil
	}
	if p, err = cluster.Place(ctx, b.store.Index(b.project.ID), dc.fingerprint, b.project.Grouping(dc.frames)); err != nil {
		return p, false, err
	}
	return p, false, b.load(ctx, appendClusterIDs([]int64{p.Cluster}, p.Similar))
}

// answer copies the clusters, which later drafts go on changing.
func (b *batch) answer(p cluster.Placement, notes string) store.Answer {
	a := store.Answer{Reason: p.Reason + notes}
	if c := b.clusters[p.Cluster]; c != nil {
		a.Cluster = new(*c)
	}
	for _, m := range p.Similar {
		if c := b.clusters[m.Cluster]; c != nil {
			a.Similar = append(a.Similar, store.Similar{Cluster: new(*c), Score: m.Score, Reason: m.Reason})
		}
	}
	return a
}

func (b *batch) match(ctx context.Context, d *draft) (*store.Report, error) {
	report := d.report
	for i, dc := range d.crashes {
		placement, _, err := b.locate(ctx, dc)
		if err != nil {
			return nil, err
		}
		crash, c := dc.crash, b.clusters[placement.Cluster]
		crash.ID.Index, crash.ClusterID, crash.Verdict = i, placement.Cluster, judge(c, dc)
		crash.Answer = b.answer(placement, faultNote(c, dc, crash.Verdict))
		report.Crashes = append(report.Crashes, &crash)
	}
	return &report, nil
}
