package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/auth"
)

const (
	maxSignatures = 1000
	maxTallies    = 2000
	maxUpstream   = 10
)

// WholeSignatures is how many of a cluster's signatures its page shows.
const WholeSignatures = 20

// Detail is what there is to say of a cluster beyond its row.
type Detail struct {
	// Signatures has a trusted one first, if there is any. Only the first WholeSignatures have their fingerprint and frames.
	Signatures []*store.Signature
	Tallies    []store.Tally
	Similar    []store.Similar
	// Upstream is the same failure in other projects that the user may read.
	Upstream []Elsewhere
	Notes    []string
	// Labels counts its crashes by those that the user may see.
	Labels label.Breakdown
	Unkept store.Unkept
}

// Elsewhere is another project's cluster.
type Elsewhere struct {
	Project *store.Project
	Cluster *triage.Cluster
}

// Detail looks up a cluster's signatures, labels, near misses and upstream matches.
func (a *App) Detail(ctx context.Context, scope Scope, c *triage.Cluster) (d Detail, err error) {
	if d.Signatures, err = a.Store.SignatureHeads(ctx, c.ID, maxSignatures); err != nil {
		return d, err
	}
	whole := d.Signatures[:min(len(d.Signatures), WholeSignatures)]
	for i, head := range whole {
		if d.Signatures[i], err = a.Store.Signature(ctx, c.ProjectID, head.Value); err != nil {
			return d, err
		}
	}
	if d.Tallies, err = a.Store.Tallies(ctx, c.ID, maxTallies); err != nil {
		return d, err
	}
	if d.Labels, err = a.Breakdown(ctx, scope, c); err != nil {
		return d, err
	}
	if d.Unkept, err = a.Store.CountUnkept(ctx, c.ID); err != nil {
		return d, err
	}
	d.Notes = append(twoLines(d.Tallies), twoStatements(whole)...)
	doubts, err := a.unknownFixes(ctx, scope, c)
	if err != nil {
		return d, err
	}
	d.Notes = append(d.Notes, doubts...)
	neighbours, err := a.Store.Neighbours(ctx, []int64{c.ID})
	if err != nil {
		return d, err
	}
	var ids []int64
	for _, m := range neighbours[c.ID] {
		ids = append(ids, m.Cluster)
	}
	others, err := a.Store.ClustersByID(ctx, ids)
	if err != nil {
		return d, err
	}
	for _, m := range neighbours[c.ID] {
		if other := others[m.Cluster]; other != nil {
			d.Similar = append(d.Similar, store.Similar{Cluster: other, Score: m.Score, Reason: m.Reason})
		}
	}
	if len(d.Signatures) > 0 {
		d.Upstream, err = a.Upstream(ctx, c.ProjectID, d.Signatures[0].Fingerprint)
	}
	return d, err
}

// Upstream lists the clusters of other projects, which the user may read, that
// fail as f does inside one module. Those with issues come first.
func (a *App) Upstream(ctx context.Context, projectID int64, f *cluster.Fingerprint) ([]Elsewhere, error) {
	clusters, err := a.Store.UpstreamClusters(ctx, projectID, f)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(clusters, func(x, y *triage.Cluster) int { return cmp.Compare(len(y.Issues), len(x.Issues)) })
	var found []Elsewhere
	for _, c := range clusters {
		if scope, err := a.scope(ctx, c.ProjectID, auth.Read); err == nil {
			found = append(found, Elsewhere{scope.Project, c})
			if len(found) == maxUpstream {
				break
			}
		}
	}
	return found, nil
}

// twoLines warns of one signature at two lines of one version: lines do not drift within a build.
func twoLines(tallies []store.Tally) []string {
	type build struct{ version, signature string }
	firstLine, pairs := map[build]int{}, map[string][2]int{}
	for _, t := range tallies {
		if t.Version == "" || t.SiteLine == 0 {
			continue
		}
		key := build{t.Version, t.Signature}
		if line, ok := firstLine[key]; !ok {
			firstLine[key] = t.SiteLine
		} else if _, ok := pairs[t.Version]; !ok {
			pairs[t.Version] = [2]int{min(line, t.SiteLine), max(line, t.SiteLine)}
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	latest := slices.MaxFunc(slices.Collect(maps.Keys(pairs)), version.Compare)
	return []string{fmt.Sprintf("This may be two bugs: in %s it fails both at line %d and at line %d.", latest, pairs[latest][0], pairs[latest][1])}
}
