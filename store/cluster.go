package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

const selectCluster = `
	SELECT c.id, c.project_id, c.title, c.renamed, c.kind, c.message, c.site, c.status, c.flag, c.fixed_in,
		c.fix_commit, c.resolved_at, COALESCE(c.merged_into, 0), c.count, c.first_seen, c.last_seen, c.versions,
		c.only_branch, c.side_only, c.fault_address, c.trusted_count, c.stranger_versions, c.first_version, c.assignee,
		c.fixed_in_next_build, c.last_broken, c.ignore_until_time, c.ignore_until_count, c.ignore_until_version
	FROM clusters c`

func scanCluster(rows *sql.Rows) (*triage.Cluster, error) {
	var (
		c           triage.Cluster
		next        triage.NextBuild
		inNextBuild bool
	)
	err := rows.Scan(&c.ID, &c.ProjectID, &c.Title, &c.Renamed, &c.Kind, &c.Message, asJSON{&c.Site}, &c.Status,
		&c.Flag, asJSON{&c.FixedIn}, &c.FixCommit, millis{&c.ResolvedAt}, &c.MergedInto, &c.Count,
		millis{&c.FirstSeen}, millis{&c.LastSeen}, asJSON{&c.Versions}, &c.OnlyBranch, &c.SideOnly, &c.FaultAddress,
		&c.TrustedCount, asJSON{&c.StrangerVersions}, &c.FirstVersion, &c.Assignee,
		&inNextBuild, &next.After, millis{&c.IgnoreUntil.Time}, &c.IgnoreUntil.Count, &c.IgnoreUntil.Version)
	if inNextBuild {
		c.NextBuild = new(next)
	}
	return &c, err
}

// Cluster finds a cluster or, if it was merged, its successor.
func (s *Queries) Cluster(ctx context.Context, id int64) (*triage.Cluster, error) {
	c, err := s.successor(ctx, id)
	if err != nil {
		return nil, err
	}
	return c, s.attachIssues(ctx, []*triage.Cluster{c})
}

func (s *Queries) successor(ctx context.Context, id int64) (*triage.Cluster, error) {
	for {
		c, err := s.ClusterRow(ctx, id)
		if err != nil || c.MergedInto == 0 {
			return c, err
		}
		id = c.MergedInto
	}
}

// ClusterRow finds a cluster even if it was merged, without its issues.
func (s *Queries) ClusterRow(ctx context.Context, id int64) (*triage.Cluster, error) {
	return queryOne(ctx, s, scanCluster, selectCluster+` WHERE c.id = $1`, id)
}

// ClustersByID finds those of the clusters that exist and were not merged away.
func (s *Queries) ClustersByID(ctx context.Context, ids []int64) (map[int64]*triage.Cluster, error) {
	clusters, err := queryIn(ctx, s, scanCluster, selectCluster+` WHERE c.id IN (...) AND c.merged_into IS NULL`, distinct(ids))
	if err != nil {
		return nil, err
	}
	return byID(clusters), s.attachIssues(ctx, clusters)
}

// RefreshIssues reads some clusters' issues again. Another project may have learnt news of one, under its own lock.
func (s *Queries) RefreshIssues(ctx context.Context, clusters []*triage.Cluster) error {
	var linked []*triage.Cluster
	for _, c := range clusters {
		if len(c.Issues)+len(c.Mentions) > 0 {
			c.Issues, c.Mentions = nil, nil
			linked = append(linked, c)
		}
	}
	return s.attachIssues(ctx, linked)
}

func byID(clusters []*triage.Cluster) map[int64]*triage.Cluster {
	found := make(map[int64]*triage.Cluster, len(clusters))
	for _, c := range clusters {
		found[c.ID] = c
	}
	return found
}

func clusterIDs(clusters []*triage.Cluster) []int64 {
	return slices.Sorted(maps.Keys(byID(clusters)))
}

func distinct[T int64 | string](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// MayBeFixed reports whether a crash with one of the signatures may belong to a cluster that a known
// commit resolved or, with orVersion, a known version. It is quick, since it runs for most posts.
func (s *Queries) MayBeFixed(ctx context.Context, p *Project, signatures []string, orVersion bool) (bool, error) {
	if !p.hasFixCommits && (!orVersion || !p.hasFixVersions) {
		return false, nil
	}
	signatures = distinct(signatures)
	others, err := queryIn(ctx, s, scanValue[int64], `
		SELECT g.id FROM signatures g JOIN clusters c ON c.id = g.cluster_id WHERE g.project_id = $1 AND g.signature IN (...)
			AND NOT (c.status = 'resolved' AND (c.fix_commit <> '' OR $2 AND c.fixed_in <> 'null'))`, signatures, p.ID, orVersion)
	return len(others) < len(signatures), err
}

// ClusterIDs lists a project's clusters in the order of their ids, without those that were merged away.
func (s *Queries) ClusterIDs(ctx context.Context, projectID int64) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64], `SELECT id FROM clusters WHERE project_id = $1 AND merged_into IS NULL ORDER BY id`, projectID)
}

// IgnoredUntilNow lists the clusters of all projects whose ignore ends by now.
func (s *Queries) IgnoredUntilNow(ctx context.Context) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64],
		`SELECT id FROM clusters WHERE ignore_until_time <> 0 AND ignore_until_time <= $1 AND merged_into IS NULL`, toMillis(s.Now()))
}

// MergedClusters lists the clusters that were merged into one, also by way of another.
func (s *Queries) MergedClusters(ctx context.Context, id int64) ([]*triage.Cluster, error) {
	return queryAll(ctx, s, scanCluster, withFamily+selectCluster+` WHERE c.id IN (SELECT id FROM family) AND c.id <> $1 ORDER BY c.id`, id)
}

// withFamily names the cluster $1 with all that were merged into it.
const withFamily = `
	WITH RECURSIVE family (id) AS (
		SELECT id FROM clusters WHERE id = $1
		UNION SELECT c.id FROM clusters c JOIN family ON c.merged_into = family.id)`

// AddCluster stores a new, open and so far empty cluster, and sets its ID.
func (tx *Tx) AddCluster(ctx context.Context, c *triage.Cluster) (err error) {
	c.ProjectID, c.Status = tx.Project.ID, triage.StatusOpen
	clipCluster(c)
	c.ID, err = queryOne(ctx, tx.Queries, scanValue[int64], `
		INSERT INTO clusters (project_id, title, kind, message, site, status) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id`,
		c.ProjectID, c.Title, c.Kind, c.Message, asJSON{c.Site}, c.Status)
	return err
}

// SaveCluster saves what describes a cluster and where it stands. Its counts follow its crashes instead.
func (tx *Tx) SaveCluster(ctx context.Context, c *triage.Cluster) error {
	clipCluster(c)
	return tx.exec(ctx, `
		UPDATE clusters SET title = $2, renamed = $3, kind = $4, message = $5, site = $6, status = $7, flag = $8,
			fixed_in = $9, fix_commit = $10, resolved_at = $11, merged_into = $12, fault_address = $13, assignee = $14,
			fixed_in_next_build = $15, last_broken = $16, ignore_until_time = $17, ignore_until_count = $18, ignore_until_version = $19
		WHERE id = $1`,
		c.ID, c.Title, c.Renamed, c.Kind, c.Message, asJSON{c.Site}, c.Status, c.Flag,
		asJSON{c.FixedIn}, c.FixCommit, toMillis(c.ResolvedAt), orNull(c.MergedInto), c.FaultAddress, clip(c.Assignee, maxName),
		c.NextBuild != nil, cmp.Or(c.NextBuild, &triage.NextBuild{}).After, toMillis(c.IgnoreUntil.Time), c.IgnoreUntil.Count, c.IgnoreUntil.Version)
}

func clipCluster(c *triage.Cluster) {
	c.Title, c.Message, c.FaultAddress = clip(c.Title, maxName), clip(c.Message, maxMessage), clip(c.FaultAddress, maxName)
	c.Site = clipSite(c.Site)
}

// DeleteCluster deletes a cluster that has no crash left, with those that were
// merged into it and all that others' rows say of them.
func (tx *Tx) DeleteCluster(ctx context.Context, c *triage.Cluster) error {
	if err := tx.unindex(ctx, c); err != nil {
		return err
	}
	ids, err := queryAll(ctx, tx.Queries, scanValue[int64], withFamily+` SELECT id FROM family`, c.ID)
	if err != nil {
		return err
	}
	if err := execIn(ctx, tx.Queries, `DELETE FROM answer_parts WHERE project_id = $1 AND cluster_id IN (...)`, ids, c.ProjectID); err != nil {
		return err
	}
	if err := execIn(ctx, tx.Queries, `UPDATE events SET other_id = 0, detail = '' WHERE other_id <> 0 AND other_id IN (...)`, ids); err != nil {
		return err
	}
	return execIn(ctx, tx.Queries, `DELETE FROM clusters WHERE id IN (...)`, ids)
}
