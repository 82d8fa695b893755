package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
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
	// Text is words that start words of the title, messages, functions, files or tests, and versions; or
	// any part of a dump; or a signature, or the number or address of an issue or cluster.
	Text string
	// Partial settles for most of Text's words if no cluster has all.
	Partial bool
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

// A sortOrder has its column, and how to tell what that was before the latest crashes came.
type sortOrder struct {
	column, asOf string
	key          func(*triage.Cluster) int64
}

var sortOrders = map[string]sortOrder{
	"last_seen": {"c.last_seen", `(SELECT max(at) FROM (
		SELECT max(created_at) AS at FROM crashes WHERE cluster_id = c.id AND created_at <= BEGAN
		UNION ALL SELECT max(last_at) FROM dropped_crashes WHERE cluster_id = c.id AND last_at <= BEGAN) AS seen)`,
		func(c *triage.Cluster) int64 { return toMillis(c.LastSeen) }},
	"first_seen": {"c.first_seen", `c.first_seen`, func(c *triage.Cluster) int64 { return toMillis(c.FirstSeen) }},
	"count": {"c.count", `c.count - (SELECT count(*) FROM crashes WHERE cluster_id = c.id AND created_at > BEGAN)
		- (SELECT CAST(COALESCE(sum(count), 0) AS BIGINT) FROM dropped_crashes WHERE cluster_id = c.id AND created_at > BEGAN - 86400000 AND last_at > BEGAN)`,
		func(c *triage.Cluster) int64 { return c.Count }},
}

// A rankedCluster has the tier and the key that it is listed by.
type rankedCluster struct {
	*triage.Cluster
	tier, key int64
}

// Found is a page of clusters.
type Found struct {
	Clusters []*triage.Cluster
	// Next is the cursor of the next page, or "".
	Next string
	// Missing holds the words of the search that these clusters lack.
	Missing []string
}

// A listPlace is where a page ends. began is a time that no crash had passed when the first page was made.
type listPlace struct{ tier, key, id, began int64 }

// Clusters lists a project's clusters, and returns the cursor of the next page, or "".
// Later pages keep the order of the first, so a cluster that gets a crash meanwhile is neither skipped nor repeated.
// Only a cluster in a storm may be listed twice, since its latest crashes are counted together.
func (s *Queries) Clusters(ctx context.Context, project *Project, q ClusterQuery) (clusters []*triage.Cluster, next string, err error) {
	found, err := s.ClustersAcross(ctx, []*Project{project}, q)
	return found.Clusters, found.Next, err
}

// ClustersAcross is [Queries.Clusters] for several projects, in one list.
func (s *Queries) ClustersAcross(ctx context.Context, projects []*Project, q ClusterQuery) (found Found, err error) {
	order, ok := sortOrders[cmp.Or(q.Sort, "last_seen")]
	if !ok {
		return found, problem.Invalid("sort by last_seen, first_seen or count")
	}
	after := listPlace{key: math.MaxInt64}
	if err := q.position(&after.tier, &after.key, &after.id, &after.began); err != nil {
		return found, err
	}
	f, err := s.newFilter(ctx, projects, q)
	if err != nil || f.findsNothing() {
		return found, err
	}
	if q.Cursor == "" {
		if after.began, err = s.latestCrash(ctx, projects); err != nil {
			return found, err
		}
	}
	var ranked []rankedCluster
	for i, tier := range f.tiers() {
		if int64(i) > after.tier {
			after = listPlace{tier: int64(i), key: math.MaxInt64, began: after.began}
		}
		if int64(i) < after.tier || len(ranked) > q.Size() || tier.findsNothing() {
			continue
		}
		more, err := tier.page(ctx, order, after, q.Cursor != "", q.Size()+1-len(ranked))
		if err != nil {
			return found, err
		}
		ranked = append(ranked, more...)
	}
	ranked, found.Next = cutPage(ranked, q.Page, func(c rankedCluster) []any { return []any{c.tier, c.key, c.ID, after.began} })
	for _, c := range ranked {
		found.Clusters, found.Missing = append(found.Clusters, c.Cluster), f.missing
	}
	return found, s.attachIssues(ctx, found.Clusters)
}

// page lists the filter's clusters after a place. On a later page, those that have had a crash since are placed as they were.
func (f *filter) page(ctx context.Context, order sortOrder, after listPlace, later bool, limit int) (ranked []rankedCluster, err error) {
	if later {
		then := strconv.FormatInt(after.began, 10)
		if ranked, err = f.ranked(ctx, strings.ReplaceAll(order.asOf, "BEGAN", then), `c.last_seen > `+then, after, limit); err != nil {
			return nil, err
		}
		// Writing this as a sum keeps the planner on the order's own index.
		f.where(fmt.Sprintf(`c.last_seen + 0 <= %d AND (%s, c.id) < (%d, %d)`, after.began, order.column, after.key, after.id))
	}
	unmoved, err := f.first(ctx, order.column, limit)
	for _, c := range unmoved {
		ranked = append(ranked, rankedCluster{c, after.tier, order.key(c)})
	}
	slices.SortFunc(ranked, func(a, b rankedCluster) int { return cmp.Or(cmp.Compare(b.key, a.key), cmp.Compare(b.ID, a.ID)) })
	return ranked, err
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
		ids = f.mergeProjects(column, limit)
	}
	return queryAll(ctx, f.store, scanCluster, selectCluster+` WHERE c.id IN (`+ids+`)`+order, f.params...)
}

// mergeProjects is a query for the ids of the first clusters of all projects. It starts with each project's
// very first. Only the leading projects can have more on the page, and none below the last of those.
func (f *filter) mergeProjects(column string, limit int) string {
	return fmt.Sprintf(`
		WITH leaders AS (
			SELECT p.id, c.k FROM projects p, LATERAL (SELECT c.id, %[1]s AS k FROM clusters c %[2]s ORDER BY %[1]s DESC, c.id DESC LIMIT 1) AS c
			WHERE %[3]s ORDER BY c.k DESC, c.id DESC LIMIT %[4]d)
		SELECT c.id FROM leaders p, LATERAL (
			SELECT c.id, %[1]s AS k FROM clusters c %[2]s AND %[1]s >= (SELECT CASE WHEN count(*) = %[4]d THEN min(k) ELSE 0 END FROM leaders)
			ORDER BY %[1]s DESC, c.id DESC LIMIT %[4]d) AS c
		ORDER BY c.k DESC, c.id DESC LIMIT %[4]d`, column, f.clauseWith(`c.project_id = p.id`), f.inProjects(`p.id`), limit)
}

// ranked lists the filter's clusters that meet a condition and come after a cursor, by a key that is worked out for each.
func (f *filter) ranked(ctx context.Context, key, condition string, after listPlace, limit int) (ranked []rankedCluster, err error) {
	keys := map[int64]int64{}
	ids, err := queryAll(ctx, f.store, func(rows *sql.Rows) (id int64, err error) {
		var key int64
		err = rows.Scan(&id, &key)
		keys[id] = key
		return id, err
	}, fmt.Sprintf(`SELECT id, k FROM (SELECT c.id, %s AS k FROM clusters c %s AND %s) AS moved WHERE k > 0 AND (k, id) < (%d, %d) ORDER BY k DESC, id DESC LIMIT %d`,
		key, f.clause(), condition, after.key, after.id, limit), f.params...)
	if err != nil {
		return nil, err
	}
	clusters, err := queryIn(ctx, f.store, scanCluster, selectCluster+` WHERE c.id IN (...)`, ids)
	for _, c := range clusters {
		ranked = append(ranked, rankedCluster{c, after.tier, keys[c.ID]})
	}
	return ranked, err
}

// CountClusters counts what ClustersAcross would list, but no further than limit.
func (s *Queries) CountClusters(ctx context.Context, projects []*Project, q ClusterQuery, limit int) (int, error) {
	f, err := s.newFilter(ctx, projects, q)
	if err != nil || f.findsNothing() {
		return 0, err
	}
	index := ``
	if q.View == "regressions" && !f.narrowed && !s.postgres { // with no order to go by, SQLite would read every cluster
		index = ` INDEXED BY clusters_flagged`
	}
	return queryOne(ctx, s, scanValue[int], `SELECT count(*) FROM (SELECT 1 FROM clusters c`+index+f.clause()+` LIMIT `+strconv.Itoa(limit)+`) AS some_of`, f.params...)
}
