package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/version"
)

// A build is a version, or else a commit, that trusted crashes from the default branch have named. Each cluster
// counts its own among its facets, one for each component. The builds table says when the project first saw each.
const (
	facetBuild = "build:"
	// buildFacets holds for every facet that starts with facetBuild.
	buildFacets = `facet >= 'build:' AND facet < 'build;'`
)

func (o occurrence) build() (b triage.Build, ok bool) {
	b = triage.Build{Component: o.component, Name: cmp.Or(o.version, o.commit)}
	return b, o.cluster != 0 && o.trusted && o.sideBranch == "" && b.Name != ""
}

// tallyBuilds brings the builds table in line with crashes that have come or gone. The facets must be so already.
func (tx *Tx) tallyBuilds(ctx context.Context, changes []occurrence) error {
	came, left := map[triage.Build]int64{}, map[triage.Build]int64{}
	for _, o := range changes {
		b, ok := o.build()
		earliest := came
		if o.count < 0 {
			earliest = left
		}
		if at, seen := earliest[b]; ok && (!seen || toMillis(o.at) < at) {
			earliest[b] = toMillis(o.at)
		}
	}
	var rows [][]any
	for b, at := range came {
		rows = append(rows, []any{tx.Project.ID, b.Name, b.Component, at})
	}
	err := tx.insert(ctx, `
		INSERT INTO builds (project_id, name, component, first_seen) VALUES (...)
		ON CONFLICT (project_id, name, component) DO UPDATE SET first_seen = excluded.first_seen WHERE excluded.first_seen < builds.first_seen`, rows)
	for b, at := range left {
		if moved, ok := came[b]; err == nil && (!ok || moved > at) {
			err = tx.redateBuild(ctx, b, at)
		}
	}
	return err
}

// redateBuild finds out again when a build was first seen, if a crash that has gone was its first.
func (tx *Tx) redateBuild(ctx context.Context, b triage.Build, goneAt int64) error {
	wasFirst, err := queryAll(ctx, tx.Queries, scanValue[int64],
		`DELETE FROM builds WHERE project_id = $1 AND name = $2 AND component = $3 AND first_seen >= $4 RETURNING first_seen`, tx.Project.ID, b.Name, b.Component, goneAt)
	if err != nil || len(wasFirst) == 0 {
		return err
	}
	const ofBuild = ` WHERE cluster_id = f.cluster_id AND created_at >= $5 AND side_branch = '' AND component = $3 AND (version = $2 OR version = '' AND `
	const ofFacet = ` ORDER BY created_at LIMIT 1) AS at FROM cluster_facets f WHERE project_id = $1 AND facet = $4 AND value = $2`
	return tx.exec(ctx, `
		INSERT INTO builds (project_id, name, component, first_seen)
		SELECT CAST($1 AS BIGINT), CAST($2 AS TEXT), CAST($3 AS TEXT), at FROM (
			SELECT (SELECT created_at FROM crashes`+ofBuild+`(SELECT commit_id FROM reports WHERE id = report_id) = $2) AND `+isTrusted+ofFacet+`
			UNION ALL SELECT (SELECT created_at FROM dropped_crashes`+ofBuild+`commit_id = $2) AND trusted`+ofFacet+`
		) AS firsts WHERE at IS NOT NULL ORDER BY at LIMIT 1`, tx.Project.ID, b.Name, b.Component, facetBuild+b.Component, wasFirst[0])
}

const selectBuild = `SELECT component, name, first_seen FROM builds WHERE project_id = $1`

func scanBuild(rows *sql.Rows) (b triage.Build, err error) {
	err = rows.Scan(&b.Component, &b.Name, millis{&b.FirstSeen})
	return b, err
}

// BuildsNamed finds a project's builds of one name, in any spelling and component. A commit may be given by its start.
func (s *Queries) BuildsNamed(ctx context.Context, projectID int64, name string) ([]triage.Build, error) {
	if version.IsCommit(name) && strings.ContainsAny(name, "abcdef") {
		const shortest, pastHex = 7, "g"
		return queryAll(ctx, s, scanBuild, selectBuild+` AND name >= $2 AND name <= $3`, projectID, name[:shortest], name[:shortest]+pastHex)
	}
	return queryIn(ctx, s, scanBuild, selectBuild+` AND name IN (...)`, version.Spellings(name), projectID)
}

// Builds lists a project's builds, the latest to be first seen first, and returns the cursor of the next page, or "".
func (s *Queries) Builds(ctx context.Context, projectID int64, page Page) (builds []triage.Build, next string, err error) {
	at, name, component := int64(math.MaxInt64), "", ""
	if err := page.position(&at, &name, &component); err != nil {
		return nil, "", err
	}
	builds, err = queryAll(ctx, s, scanBuild, selectBuild+` AND (first_seen, name, component) < ($2, $3, $4)
		ORDER BY first_seen DESC, name DESC, component DESC LIMIT $5`, projectID, at, clip(name, maxName), clip(component, maxName), page.Size()+1)
	builds, next = cutPage(builds, page, func(b triage.Build) []any { return []any{toMillis(b.FirstSeen), b.Name, b.Component} })
	return builds, next, err
}

// CrashedIn lists the clusters that have crashed in a build.
func (s *Queries) CrashedIn(ctx context.Context, projectID int64, b triage.Build, limit int) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64], `SELECT cluster_id FROM cluster_facets WHERE project_id = $1 AND facet = $2 AND value = $3 ORDER BY cluster_id DESC LIMIT $4`,
		projectID, facetBuild+b.Component, b.Name, limit)
}

// BuildsOf maps each of some clusters to the builds in which it has crashed, without their times: up to limit of those with the most crashes.
func (s *Queries) BuildsOf(ctx context.Context, clusterIDs []int64, limit int) (map[int64][]triage.Build, error) {
	builds := map[int64][]triage.Build{}
	_, err := queryEach(ctx, s, func(rows *sql.Rows) (id int64, err error) {
		var f facet
		err = rows.Scan(&id, &f.name, &f.value)
		builds[id] = append(builds[id], triage.Build{Component: strings.TrimPrefix(f.name, facetBuild), Name: f.value})
		return id, err
	}, `SELECT cluster_id, facet, value FROM cluster_facets WHERE cluster_id = $1 AND `+buildFacets+` ORDER BY count DESC, facet, value LIMIT `+strconv.Itoa(limit),
		eachWith(distinct(clusterIDs)))
	return builds, err
}

// Alike stands for the crashes of a cluster that have one signature and came from one build. Its time is the latest's.
type Alike struct {
	Signature string
	triage.Crash
}

// maxCrashesJudged is how many of a cluster's latest crashes LatestCrashes reads. A live bug shows among them.
const maxCrashesJudged = 5000

// LatestCrashes sums up a cluster's latest crashes from the default branch since a time, kept or not, the earliest first.
func (s *Queries) LatestCrashes(ctx context.Context, clusterID int64, since time.Time) ([]Alike, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (a Alike, err error) {
		err = rows.Scan(&a.Signature, &a.Component, &a.Version, &a.Commit, &a.Trusted, &a.Verdict, millis{&a.At})
		return a, err
	}, `SELECT signature, component, version, commit_id, trusted, verdict, max(at) FROM (
			SELECT c.signature, c.component, c.version, r.commit_id, r.trusted, c.verdict, c.side_branch, c.created_at AS at
			FROM (SELECT * FROM crashes WHERE cluster_id = $1 AND created_at >= $2 ORDER BY created_at DESC LIMIT $3) c JOIN reports r ON r.id = c.report_id
			UNION ALL SELECT * FROM (
				SELECT signature, component, version, commit_id, trusted, '', side_branch, last_at FROM dropped_crashes
				WHERE cluster_id = $1 AND created_at >= $2 - 86400000 AND last_at >= $2 ORDER BY created_at DESC LIMIT $3) AS counted
		) AS latest WHERE side_branch = '' GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY min(at), 1, 2, 3, 4`, clusterID, toMillis(since), maxCrashesJudged)
}

// RegressedIn lists the clusters whose history says that they came back in a build.
func (s *Queries) RegressedIn(ctx context.Context, projectID int64, b triage.Build, limit int) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64], `
		SELECT cluster_id FROM events WHERE project_id = $1 AND action = 'regressed'
			AND detail IN ($2, '') AND (detail <> '' OR commit_id = $2) AND component IN ($3, '') LIMIT $4`, projectID, b.Name, b.Component, limit)
}
