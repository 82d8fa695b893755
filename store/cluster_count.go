package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// A cluster's row sums up its crashes: how many, when, in which versions and on
// which branch. A crash that comes is added. When one goes, the summary tables
// are asked, so that neither costs more in a large cluster.

// recountSpan works out again when a cluster was seen, and on which branch.
func (s *Queries) recountSpan(ctx context.Context, c *triage.Cluster) error {
	c.FirstSeen, c.LastSeen, c.OnlyBranch = time.Time{}, time.Time{}, ""
	_, err := queryOne(ctx, s, func(rows *sql.Rows) (*triage.Cluster, error) {
		return c, rows.Scan(millis{&c.FirstSeen}, millis{&c.LastSeen})
	}, `SELECT COALESCE(min(at), 0), COALESCE(max(at), 0) FROM (
			SELECT min(created_at) AS at FROM crashes WHERE cluster_id = $1
			UNION ALL SELECT max(created_at) FROM crashes WHERE cluster_id = $1
			UNION ALL SELECT min(created_at) FROM dropped_crashes WHERE cluster_id = $1
			UNION ALL SELECT max(last_at) FROM dropped_crashes WHERE cluster_id = $1
				AND created_at >= (SELECT max(created_at) FROM dropped_crashes WHERE cluster_id = $1) - 86400000) AS ends`, c.ID)
	if err != nil {
		return err
	}
	branches, err := queryAll(ctx, s, scanValue[string],
		`SELECT value FROM cluster_facets WHERE cluster_id = $1 AND facet = $2 AND trusted_count >= $3 ORDER BY value LIMIT 2`,
		c.ID, facetBranch, min(c.TrustedCount, 1))
	c.SideOnly = len(branches) > 0 && branches[0] != ""
	if len(branches) == 1 {
		c.OnlyBranch = branches[0]
	}
	return err
}

func (s *Queries) recountVersions(ctx context.Context, c *triage.Cluster) error {
	var trusted, strangers []string
	_, err := queryAll(ctx, s, func(rows *sql.Rows) (name string, err error) {
		var trustedCount int64
		err = rows.Scan(&name, &trustedCount)
		if trustedCount > 0 {
			trusted = append(trusted, name)
		} else {
			strangers = append(strangers, name)
		}
		return name, err
	}, `SELECT value, trusted_count FROM cluster_facets WHERE cluster_id = $1 AND facet = $2`, c.ID, facetVersion)
	c.SetVersions(trusted, strangers)
	return err
}

// saveCounts saves all that sums up some clusters' crashes.
func (s *Queries) saveCounts(ctx context.Context, clusters []*triage.Cluster) error {
	if err := s.saveTotals(ctx, clusters); err != nil {
		return err
	}
	return s.saveFirsts(ctx, clusters)
}

// saveAdded is saveCounts for clusters that have only gained crashes. SQLite rewrites the
// index of every column that a statement sets, so those that cannot have changed are left out.
func (s *Queries) saveAdded(ctx context.Context, clusters []*triage.Cluster, added []occurrence) error {
	all, first := byID(clusters), map[int64]*triage.Cluster{}
	for _, o := range added {
		if c := all[o.cluster]; c != nil && (!o.at.After(c.FirstSeen) || o.version != "" && o.version == c.FirstVersion) {
			first[c.ID] = c
		}
	}
	if err := s.saveTotals(ctx, clusters); err != nil {
		return err
	}
	return s.saveFirsts(ctx, slices.Collect(maps.Values(first)))
}

func (s *Queries) saveTotals(ctx context.Context, clusters []*triage.Cluster) error {
	rows := make([][]any, len(clusters))
	for i, c := range clusters {
		rows[i] = []any{c.ID, c.Count, c.TrustedCount, toMillis(c.LastSeen), asJSON{c.Versions}, asJSON{c.StrangerVersions}, c.OnlyBranch, c.SideOnly, clip(c.FaultAddress, maxName)}
	}
	return s.insert(ctx, `
		WITH fresh (id, count, trusted_count, last_seen, versions, stranger_versions, only_branch, side_only, fault_address) AS (VALUES (...))
		UPDATE clusters SET count = fresh.count, trusted_count = fresh.trusted_count, last_seen = fresh.last_seen, versions = fresh.versions,
			stranger_versions = fresh.stranger_versions, only_branch = fresh.only_branch, side_only = fresh.side_only, fault_address = fresh.fault_address
		FROM fresh WHERE clusters.id = fresh.id`, rows)
}

func (s *Queries) saveFirsts(ctx context.Context, clusters []*triage.Cluster) error {
	rows := make([][]any, len(clusters))
	for i, c := range clusters {
		rows[i] = []any{c.ID, toMillis(c.FirstSeen), c.FirstVersion}
	}
	return s.insert(ctx, `
		WITH fresh (id, first_seen, first_version) AS (VALUES (...))
		UPDATE clusters SET first_seen = fresh.first_seen, first_version = fresh.first_version
		FROM fresh WHERE clusters.id = fresh.id AND (clusters.first_seen <> fresh.first_seen OR clusters.first_version <> fresh.first_version)`, rows)
}
