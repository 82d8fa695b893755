package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
)

// Status is where a cluster stands.
type Status string

// The statuses.
const (
	StatusOpen     Status = "open"
	StatusResolved Status = "resolved"
	StatusIgnored  Status = "ignored"
)

// Flag asks a maintainer to look at a cluster. Setting its status clears it.
type Flag string

// The flags.
const (
	FlagRegression  Flag = "regression"  // it reopened in a build that has the fix
	FlagUnconfirmed Flag = "unconfirmed" // a stranger reported it from such a build
	FlagRecurred    Flag = "recurred"    // it came back in a build that may have the fix
)

// maxVersions bounds Cluster.Versions, since a CI job may call every commit a version.
const maxVersions = 100

// Cluster is the signatures that are one bug. The fields with a JSON name are
// those that an [Answer] remembers.
type Cluster struct {
	ID      int64    `json:"id"`
	Title   string   `json:"title"`
	Status  Status   `json:"status"`
	FixedIn []string `json:"fixed_in,omitempty"`
	Count   int64    `json:"count"`
	// Versions holds the highest hundred, in order.
	Versions []string `json:"versions,omitempty"`
	// Issues are its links, oldest first. Mentions are the issues that have it only in a comment.
	Issues   []*Issue `json:"issues,omitempty"`
	Mentions []*Issue `json:"-"`

	ProjectID  int64        `json:"-"`
	Kind       parse.Kind   `json:"-"`
	Message    string       `json:"-"`
	Site       *parse.Frame `json:"-"`
	Flag       Flag         `json:"-"`
	FixCommit  string       `json:"-"`
	ResolvedAt time.Time    `json:"-"`
	FirstSeen  time.Time    `json:"-"`
	LastSeen   time.Time    `json:"-"`
	// OnlyBranch is the side branch that all its crashes came from, if there is one.
	OnlyBranch string `json:"-"`
	// FaultAddress is that of its latest crash before it was resolved.
	FaultAddress string `json:"-"`

	renamed    bool
	mergedInto int64
}

// Add counts a crash, in memory. AddReports saves the result.
func (c *Cluster) Add(crash *Crash) {
	if c.Count == 0 {
		c.FirstSeen, c.OnlyBranch = crash.CreatedAt, crash.SideBranch
	}
	c.Count++
	if crash.SideBranch != c.OnlyBranch {
		c.OnlyBranch = ""
	}
	if crash.CreatedAt.Before(c.FirstSeen) {
		c.FirstSeen = crash.CreatedAt
	}
	if crash.CreatedAt.After(c.LastSeen) {
		c.LastSeen = crash.CreatedAt
	}
	if crash.Version != "" && !slices.Contains(c.Versions, crash.Version) {
		// A new slice, since earlier answers share the old one.
		c.Versions = highestVersions(append(slices.Clone(c.Versions), crash.Version))
	}
}

func highestVersions(versions []string) []string {
	slices.SortFunc(versions, version.Compare)
	return versions[max(0, len(versions)-maxVersions):]
}

const selectCluster = `
	SELECT c.id, c.project_id, c.title, c.renamed, c.kind, c.message, c.site, c.status, c.flag, c.fixed_in,
		c.fix_commit, c.resolved_at, COALESCE(c.merged_into, 0), c.count, c.first_seen, c.last_seen, c.versions,
		c.only_branch, c.fault_address
	FROM clusters c`

func scanCluster(rows *sql.Rows) (*Cluster, error) {
	var c Cluster
	return &c, rows.Scan(&c.ID, &c.ProjectID, &c.Title, &c.renamed, &c.Kind, &c.Message, asJSON{&c.Site}, &c.Status,
		&c.Flag, asJSON{&c.FixedIn}, &c.FixCommit, millis{&c.ResolvedAt}, &c.mergedInto, &c.Count,
		millis{&c.FirstSeen}, millis{&c.LastSeen}, asJSON{&c.Versions}, &c.OnlyBranch, &c.FaultAddress)
}

// Cluster finds a cluster or, if it was merged, its successor.
func (s *database) Cluster(ctx context.Context, id int64) (*Cluster, error) {
	for {
		c, err := s.clusterRow(ctx, id)
		if err != nil {
			return nil, err
		}
		if c.mergedInto == 0 {
			return c, s.attachIssues(ctx, []*Cluster{c})
		}
		id = c.mergedInto
	}
}

func (s *database) clusterRow(ctx context.Context, id int64) (*Cluster, error) {
	return queryOne(ctx, s, scanCluster, selectCluster+` WHERE c.id = $1`, id)
}

// ClustersByID finds those of the clusters that exist and were not merged away.
func (s *database) ClustersByID(ctx context.Context, ids []int64) (map[int64]*Cluster, error) {
	clusters, err := queryIn(ctx, s, scanCluster, selectCluster+` WHERE c.id IN (...) AND c.merged_into IS NULL`, distinct(ids))
	if err != nil {
		return nil, err
	}
	return byID(clusters), s.attachIssues(ctx, clusters)
}

func byID(clusters []*Cluster) map[int64]*Cluster {
	found := make(map[int64]*Cluster, len(clusters))
	for _, c := range clusters {
		found[c.ID] = c
	}
	return found
}

func clusterIDs(clusters []*Cluster) []int64 {
	return slices.Sorted(maps.Keys(byID(clusters)))
}

func distinct[T int64 | string](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// MayBeFixedByCommit reports whether a crash with one of the signatures may belong
// to a cluster that a known commit resolved. It is quick, since it runs for most posts.
func (s *database) MayBeFixedByCommit(ctx context.Context, p *Project, signatures []string) (bool, error) {
	if !p.hasFixCommits {
		return false, nil
	}
	signatures = distinct(signatures)
	others, err := queryIn(ctx, s, scanValue[int64], `
		SELECT g.id FROM signatures g JOIN clusters c ON c.id = g.cluster_id
		WHERE g.project_id = $1 AND g.signature IN (...) AND NOT (c.status = 'resolved' AND c.fix_commit <> '')`, signatures, p.ID)
	return len(others) < len(signatures), err
}

// AddCluster stores a new, open and so far empty cluster, and sets its ID.
func (s *database) AddCluster(ctx context.Context, c *Cluster) error {
	c.Status, c.Title, c.Message = StatusOpen, clip(c.Title, maxName), clip(c.Message, maxMessage)
	return s.transact(ctx, func(tx *database) (err error) {
		c.ID, err = queryOne(ctx, tx, scanValue[int64], `
			INSERT INTO clusters (project_id, title, kind, message, site, status) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id`,
			c.ProjectID, c.Title, c.Kind, c.Message, asJSON{c.Site}, c.Status)
		return err
	})
}

func (s *database) saveCluster(ctx context.Context, c *Cluster) error {
	return s.exec(ctx, `
		UPDATE clusters SET title = $2, renamed = $3, kind = $4, message = $5, site = $6, status = $7, flag = $8,
			fixed_in = $9, fix_commit = $10, resolved_at = $11, merged_into = $12, count = $13, first_seen = $14,
			last_seen = $15, versions = $16, only_branch = $17, fault_address = $18
		WHERE id = $1`,
		c.ID, clip(c.Title, maxName), c.renamed, c.Kind, c.Message, asJSON{c.Site}, c.Status, c.Flag,
		asJSON{c.FixedIn}, c.FixCommit, toMillis(c.ResolvedAt), orNull(c.mergedInto), c.Count, toMillis(c.FirstSeen),
		toMillis(c.LastSeen), asJSON{c.Versions}, c.OnlyBranch, clip(c.FaultAddress, maxName))
}

// updateCluster runs change on a cluster, or its successor, under its project's lock.
func (s *database) updateCluster(ctx context.Context, id int64, change func(tx *database, p *Project, c *Cluster) error) error {
	c, err := s.clusterRow(ctx, id)
	if err != nil {
		return err
	}
	return s.Update(ctx, c.ProjectID, func(tx *database, p *Project) error {
		c, err := tx.Cluster(ctx, id)
		if err != nil {
			return err
		}
		return change(tx, p, c)
	})
}
