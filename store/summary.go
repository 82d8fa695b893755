package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
)

// An occurrence is all that the summary tables know of a crash, or of several
// alike. A negative count takes them away.
type occurrence struct {
	cluster                              int64
	signature, version, sideBranch, test string
	component, commit                    string
	siteLine                             int
	trusted                              bool
	tallied                              label.Set
	at, last                             time.Time // of the first and the last
	count                                int64
}

func (c *Crash) occurrence() occurrence {
	return occurrence{
		cluster: c.ClusterID, signature: c.Signature, version: c.Version, sideBranch: c.SideBranch, test: c.Test,
		component: c.Component, commit: c.Commit, siteLine: c.SiteLine(),
		trusted: c.Trusted, tallied: c.tallied, at: c.CreatedAt, last: c.CreatedAt, count: 1,
	}
}

// SiteLine returns the line of a crash's site, or 0 if it has none.
func (c *Crash) SiteLine() int {
	if c.Site == nil {
		return 0
	}
	return c.Site.Line
}

// Occurrence returns a crash as its cluster counts it.
func (c *Crash) Occurrence() triage.Occurrences { return c.occurrence().forCluster() }

func (o occurrence) forCluster() triage.Occurrences {
	return triage.Occurrences{Version: o.version, SideBranch: o.sideBranch, Trusted: o.trusted, First: o.at, Last: o.last, Count: o.count}
}

func (o occurrence) trustedCount() int64 {
	if o.trusted {
		return o.count
	}
	return 0
}

func (o occurrence) removed() occurrence {
	o.count = -o.count
	return o
}

// movedTo returns the two changes that take an occurrence to another cluster.
func (o occurrence) movedTo(clusterID int64) []occurrence {
	arrived := o
	arrived.cluster = clusterID
	return []occurrence{o.removed(), arrived}
}

// The facets that a cluster's crashes are counted by.
const (
	facetVersion = "version"
	facetBranch  = "branch" // the default branch is the empty value
	facetTest    = "test"
)

type facet struct{ name, value string }

func (o occurrence) facets() []facet {
	facets := []facet{{facetBranch, o.sideBranch}}
	if o.version != "" {
		facets = append(facets, facet{facetVersion, o.version})
	}
	if b, ok := o.build(); ok {
		facets = append(facets, facet{facetBuild + b.Component, b.Name})
	}
	if o.test != "" {
		facets = append(facets, facet{facetTest, o.test})
	}
	for key, value := range o.tallied.All() {
		facets = append(facets, facet{facetLabel + key, value})
	}
	return facets
}

// A sum is the change to one summary table: for each row, its key and what to add to it.
type sum struct {
	add, dropEmpty string
	byKey          map[[5]any]*[2]int64 // the count and the trusted count
	keyColumns     int
	countColumns   int
}

func (s *sum) put(o occurrence, key ...any) {
	var full [5]any
	s.keyColumns = copy(full[:], key)
	if s.byKey == nil {
		s.byKey = map[[5]any]*[2]int64{}
	}
	if s.byKey[full] == nil {
		s.byKey[full] = new([2]int64)
	}
	s.byKey[full][0] += o.count
	s.byKey[full][1] += o.trustedCount()
}

func (s *sum) save(ctx context.Context, q *Queries) error {
	var rows, lowered [][]any
	for key, counts := range s.byKey {
		columns := key[:s.keyColumns:s.keyColumns]
		rows = append(rows, append(columns, []any{counts[0], counts[1]}[:s.countColumns]...))
		if counts[0] <= 0 {
			lowered = append(lowered, columns)
		}
	}
	if err := q.insert(ctx, s.add, rows); err != nil {
		return err
	}
	return q.execRows(ctx, s.dropEmpty, lowered)
}

// tally brings the summary tables in line with crashes that have come or gone.
func (tx *Tx) tally(ctx context.Context, changes []occurrence) error {
	days := sum{
		add: `INSERT INTO cluster_days (cluster_id, day, count) VALUES (...)
			ON CONFLICT (cluster_id, day) DO UPDATE SET count = cluster_days.count + excluded.count`,
		dropEmpty:    `DELETE FROM cluster_days WHERE cluster_id = $1 AND day = $2 AND count = 0`,
		countColumns: 1,
	}
	tallies := sum{
		add: `INSERT INTO cluster_tallies (cluster_id, version, signature, site_line, count) VALUES (...)
			ON CONFLICT (cluster_id, version, signature, site_line) DO UPDATE SET count = cluster_tallies.count + excluded.count`,
		dropEmpty:    `DELETE FROM cluster_tallies WHERE cluster_id = $1 AND version = $2 AND signature = $3 AND site_line = $4 AND count = 0`,
		countColumns: 1,
	}
	facets := sum{
		add: `INSERT INTO cluster_facets (cluster_id, facet, value, project_id, count, trusted_count) VALUES (...)
			ON CONFLICT (cluster_id, facet, value) DO UPDATE
			SET count = cluster_facets.count + excluded.count, trusted_count = cluster_facets.trusted_count + excluded.trusted_count`,
		dropEmpty:    `DELETE FROM cluster_facets WHERE cluster_id = $1 AND facet = $2 AND value = $3 AND project_id = $4 AND count = 0`,
		countColumns: 2,
	}
	for _, o := range changes {
		if o.cluster == 0 {
			continue
		}
		days.put(o, o.cluster, dayOf(o.at))
		tallies.put(o, o.cluster, o.version, o.signature, o.siteLine)
		for _, f := range o.facets() {
			facets.put(o, o.cluster, f.name, f.value, tx.Project.ID)
		}
	}
	for _, table := range []*sum{&days, &tallies, &facets} {
		if err := table.save(ctx, tx.Queries); err != nil {
			return err
		}
	}
	return tx.tallyBuilds(ctx, changes)
}

// recount is tally, and also brings the clusters' own rows in line. Call it once the crashes' rows have changed.
func (tx *Tx) recount(ctx context.Context, changes []occurrence) error {
	if err := tx.tally(ctx, changes); err != nil {
		return err
	}
	byCluster := map[int64][]occurrence{}
	for _, o := range changes {
		byCluster[o.cluster] = append(byCluster[o.cluster], o)
	}
	clusters, err := queryIn(ctx, tx.Queries, scanCluster, selectCluster+` WHERE c.id IN (...)`, slices.Sorted(maps.Keys(byCluster)))
	if err != nil {
		return err
	}
	for _, c := range clusters {
		if err := tx.applyChanges(ctx, c, byCluster[c.ID]); err != nil {
			return err
		}
	}
	return tx.saveCounts(ctx, clusters)
}

func (tx *Tx) applyChanges(ctx context.Context, c *triage.Cluster, changes []occurrence) error {
	lost, lostListedVersion := false, false
	for _, o := range changes {
		if o.count > 0 {
			c.Add(o.forCluster())
			continue
		}
		c.Count += o.count
		c.TrustedCount += o.trustedCount()
		lost = true
		lostListedVersion = lostListedVersion || slices.Contains(c.Versions, o.version) || o.version == c.FirstVersion && o.version != ""
	}
	// A merged cluster is on its way to being empty, and nobody sees it meanwhile.
	if !lost || c.MergedInto != 0 && c.Count > 0 {
		return nil
	}
	if err := tx.recountSpan(ctx, c); err != nil || !lostListedVersion && c.Count > 0 {
		return err
	}
	return tx.recountVersions(ctx, c)
}
