package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/parse"
)

// ClusterQuery chooses among a project's clusters. Empty fields choose nothing.
type ClusterQuery struct {
	Page
	Status triage.Status
	Kind   parse.Kind
	// Text is words that start words of the title, messages, functions, files or tests; or
	// a line of a dump; or a version, a signature, or the number or address of an issue or cluster.
	Text string
	// Function, File and Test match any part of the name, in any letter case.
	Function, File, Test string
	Version              string
	Issue                int
	// FirstVersion is the one in which a cluster was new.
	FirstVersion string
	// Since keeps the clusters that have been seen since then.
	Since time.Time
	// Branch keeps those that have been seen on a branch.
	Branch   string
	Assignee string
	// Labels keeps those that have been seen with each of some labels, a line KEY=VALUE for each.
	Labels label.Set
	// View is "new", "spikes", "regressions", "growing", "quiet", "unlinked", "closed-but-happening", "probably-fixed" or "duplicates".
	View string
	// UnreleasedFixesIn lists the projects in which "probably-fixed" counts a fix that is in no release yet.
	UnreleasedFixesIn []*Project
	// Sort is "last_seen" (the default), "first_seen" or "count", highest first.
	Sort string
}

const (
	// A word in fewer clusters than this is quicker to start from than the sort order.
	rareWord       = 200
	maxSearchWords = 12
)

// sortOrders has, for each Sort, its column and how to tell what that was before the latest crashes came.
var sortOrders = map[string]struct {
	column, asOf string
	key          func(*triage.Cluster) int64
}{
	"last_seen": {"c.last_seen", `(SELECT max(at) FROM (
		SELECT max(created_at) AS at FROM crashes WHERE cluster_id = c.id AND created_at <= BEGAN
		UNION ALL SELECT max(last_at) FROM dropped_crashes WHERE cluster_id = c.id AND last_at <= BEGAN) AS seen)`,
		func(c *triage.Cluster) int64 { return toMillis(c.LastSeen) }},
	"first_seen": {"c.first_seen", `c.first_seen`, func(c *triage.Cluster) int64 { return toMillis(c.FirstSeen) }},
	"count": {"c.count", `c.count - (SELECT count(*) FROM crashes WHERE cluster_id = c.id AND created_at > BEGAN)
		- (SELECT CAST(COALESCE(sum(count), 0) AS BIGINT) FROM dropped_crashes WHERE cluster_id = c.id AND created_at > BEGAN - 86400000 AND last_at > BEGAN)`,
		func(c *triage.Cluster) int64 { return c.Count }},
}

// A rankedCluster has the key that it is listed by.
type rankedCluster struct {
	*triage.Cluster
	key int64
}

// Clusters lists a project's clusters, and returns the cursor of the next page, or "".
// Later pages keep the order of the first, so a cluster that gets a crash meanwhile is neither skipped nor repeated.
// Only a cluster in a storm may be listed twice, since its latest crashes are counted together.
func (s *Queries) Clusters(ctx context.Context, project *Project, q ClusterQuery) (clusters []*triage.Cluster, next string, err error) {
	return s.ClustersAcross(ctx, []*Project{project}, q)
}

// ClustersAcross is [Queries.Clusters] for several projects, in one list.
func (s *Queries) ClustersAcross(ctx context.Context, projects []*Project, q ClusterQuery) (clusters []*triage.Cluster, next string, err error) {
	order, ok := sortOrders[cmp.Or(q.Sort, "last_seen")]
	if !ok {
		return nil, "", problem.Invalid("sort by last_seen, first_seen or count")
	}
	// began is a time that no crash had passed when the first page was made.
	var key, id, began int64
	if q.Cursor != "" {
		if err := q.position(&key, &id, &began); err != nil {
			return nil, "", err
		}
	}
	f, err := s.newFilter(ctx, projects, q)
	if err != nil || f.findsNothing() {
		return nil, "", err
	}
	if q.Cursor == "" {
		if began, err = s.latestCrash(ctx, projects); err != nil {
			return nil, "", err
		}
	}
	var ranked []rankedCluster
	if q.Cursor != "" {
		then := strconv.FormatInt(began, 10)
		if ranked, err = f.ranked(ctx, strings.ReplaceAll(order.asOf, "BEGAN", then), `c.last_seen > `+then, key, id, q.Size()+1); err != nil {
			return nil, "", err
		}
		// Writing this as a sum keeps the planner on the order's own index.
		f.where(fmt.Sprintf(`c.last_seen + 0 <= %d AND (%s, c.id) < (%d, %d)`, began, order.column, key, id))
	}
	unmoved, err := f.first(ctx, order.column, q.Size()+1)
	if err != nil {
		return nil, "", err
	}
	for _, c := range unmoved {
		ranked = append(ranked, rankedCluster{c, order.key(c)})
	}
	slices.SortFunc(ranked, func(a, b rankedCluster) int { return cmp.Or(cmp.Compare(b.key, a.key), cmp.Compare(b.ID, a.ID)) })
	ranked, next = cutPage(ranked, q.Page, func(c rankedCluster) []any { return []any{c.key, c.ID, began} })
	for _, c := range ranked {
		clusters = append(clusters, c.Cluster)
	}
	return clusters, next, s.attachIssues(ctx, clusters)
}

func (s *Queries) latestCrash(ctx context.Context, projects []*Project) (int64, error) {
	if len(projects) == 1 {
		return queryOne(ctx, s, scanValue[int64], `SELECT COALESCE(max(last_seen), 0) FROM clusters WHERE project_id = $1`, projects[0].ID)
	}
	return toMillis(s.Now()), nil // no crash is dated later
}

// first lists the filter's clusters that are highest in a column.
func (f *filter) first(ctx context.Context, column string, limit int) ([]*triage.Cluster, error) {
	order := fmt.Sprintf(` ORDER BY %s DESC, c.id DESC LIMIT %d`, column, limit)
	if f.narrowed || len(f.projects) == 1 {
		return queryAll(ctx, f.store, scanCluster, selectCluster+f.clause()+order, f.params...)
	}
	// Each project's own index gives its first, so that posts need keep up no index across projects.
	// SQLite does that by itself, and PostgreSQL must be told.
	index := ``
	if !f.hasOwnIndex { // or else SQLite may take any index that starts with the project, and sort all
		index = ` INDEXED BY clusters_by_` + strings.TrimPrefix(column, "c.")
	}
	ids := `SELECT c.id FROM clusters c` + index + f.clause() + order
	if f.store.postgres {
		each := ` WHERE ` + strings.Join(slices.DeleteFunc(slices.Clone(f.conditions), func(c string) bool { return c == `c.project_id IN `+idList(f.projects) }), " AND ")
		ids = `SELECT c.id FROM projects p, LATERAL (SELECT c.id, ` + column + ` FROM clusters c` + each + ` AND c.project_id = p.id` + order + `) AS c
			WHERE p.id IN ` + idList(f.projects) + order
	}
	return queryAll(ctx, f.store, scanCluster, selectCluster+` WHERE c.id IN (`+ids+`)`+order, f.params...)
}

// ranked lists the filter's clusters that meet a condition and come after a cursor, by a key that is worked out for each.
func (f *filter) ranked(ctx context.Context, key, condition string, afterKey, afterID int64, limit int) (ranked []rankedCluster, err error) {
	keys := map[int64]int64{}
	ids, err := queryAll(ctx, f.store, func(rows *sql.Rows) (id int64, err error) {
		var key int64
		err = rows.Scan(&id, &key)
		keys[id] = key
		return id, err
	}, fmt.Sprintf(`SELECT id, k FROM (SELECT c.id, %s AS k FROM clusters c %s AND %s) AS moved WHERE k > 0 AND (k, id) < (%d, %d) ORDER BY k DESC, id DESC LIMIT %d`,
		key, f.clause(), condition, afterKey, afterID, limit), f.params...)
	if err != nil {
		return nil, err
	}
	clusters, err := queryIn(ctx, f.store, scanCluster, selectCluster+` WHERE c.id IN (...)`, ids)
	for _, c := range clusters {
		ranked = append(ranked, rankedCluster{c, keys[c.ID]})
	}
	return ranked, err
}

// CountClusters counts what ClustersAcross would list, but no further than limit.
func (s *Queries) CountClusters(ctx context.Context, projects []*Project, q ClusterQuery, limit int) (int, error) {
	f, err := s.newFilter(ctx, projects, q)
	if err != nil || f.findsNothing() {
		return 0, err
	}
	return queryOne(ctx, s, scanValue[int], `SELECT count(*) FROM (SELECT 1 FROM clusters c`+f.clause()+` LIMIT `+strconv.Itoa(limit)+`) AS some_of`, f.params...)
}
