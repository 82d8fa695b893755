package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
)

const dayMillis = 24 * 60 * 60 * 1000

func dayOf(t time.Time) int64 { return toMillis(t) / dayMillis }

// Tally counts a cluster's crashes with one version, signature and site line.
type Tally struct {
	Version   string
	Signature string
	SiteLine  int
	Count     int64
}

// Day counts a cluster's crashes on one day, in UTC.
type Day struct {
	Start time.Time
	Count int64
}

// Tallies breaks down a cluster's count, largest first.
func (s *Queries) Tallies(ctx context.Context, clusterID int64, limit int) ([]Tally, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (t Tally, err error) {
		err = rows.Scan(&t.Version, &t.Signature, &t.SiteLine, &t.Count)
		return t, err
	}, `SELECT version, signature, site_line, count FROM cluster_tallies WHERE cluster_id = $1
		ORDER BY count DESC, version, signature, site_line LIMIT $2`, clusterID, limit)
}

// Days maps each cluster to the days since a time on which it was seen, in order.
func (s *Queries) Days(ctx context.Context, clusters []*triage.Cluster, since time.Time) (map[int64][]Day, error) {
	days := map[int64][]Day{}
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (d Day, err error) {
		var id, day int64
		err = rows.Scan(&id, &day, &d.Count)
		d.Start = time.UnixMilli(day * dayMillis).UTC()
		days[id] = append(days[id], d)
		return d, err
	}, `SELECT cluster_id, day, count FROM cluster_days WHERE day >= $1 AND cluster_id IN (...) ORDER BY cluster_id, day`,
		clusterIDs(clusters), dayOf(since))
	return days, err
}

// VersionCounts maps those of some versions that a cluster was seen in to its crashes there.
func (s *Queries) VersionCounts(ctx context.Context, clusterID int64, versions []string) (map[string]int64, error) {
	counts := map[string]int64{}
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (n int64, err error) {
		var version string
		err = rows.Scan(&version, &n)
		counts[version] = n
		return n, err
	}, `SELECT value, count FROM cluster_facets WHERE cluster_id = $1 AND facet = $2 AND value IN (...)`, versions, clusterID, facetVersion)
	return counts, err
}

// Hours is Days by the hour, for one cluster. It counts the crashes themselves, so ask for a short time.
// What retention has summed up by the day belongs to no hour.
func (s *Queries) Hours(ctx context.Context, clusterID int64, since time.Time) ([]Day, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (d Day, err error) {
		err = rows.Scan(millis{&d.Start}, &d.Count)
		return d, err
	}, `SELECT created_at / 3600000 * 3600000, CAST(sum(count) AS BIGINT) FROM (
			SELECT created_at, 1 AS count FROM crashes WHERE cluster_id = $1 AND created_at >= $2
			UNION ALL SELECT created_at, count FROM dropped_crashes WHERE cluster_id = $1 AND created_at >= $2 AND created_at / 3600000 = last_at / 3600000
		) AS seen GROUP BY 1 ORDER BY 1`, clusterID, toMillis(since))
}

// TrustedByBranch counts a cluster's trusted crashes in a span of time that have some labels, by their side branch, or "".
// Of those that are kept, it looks only at the latest, up to limit.
func (s *Queries) TrustedByBranch(ctx context.Context, clusterID int64, labels label.Set, since, before time.Time, limit int) (map[string]int64, error) {
	const inSpan = ` WHERE cluster_id = $1 AND created_at >= $2 AND created_at < $3`
	p, counts := params{clusterID, toMillis(since), toMillis(before), limit}, map[string]int64{}
	query := `SELECT side_branch, CAST(sum(count) AS BIGINT) FROM (
			SELECT side_branch, 1 AS count FROM (
				SELECT report_id, side_branch FROM crashes` + inSpan + hasLabels(&p, "labels", labels) + ` ORDER BY created_at DESC LIMIT $4
			) AS latest WHERE ` + isTrusted + `
			UNION ALL SELECT side_branch, count FROM dropped_crashes` + inSpan + hasLabels(&p, "tallied", labels) + ` AND trusted
		) AS seen GROUP BY 1`
	_, err := queryAll(ctx, s, func(rows *sql.Rows) (n int64, err error) {
		var branch string
		err = rows.Scan(&branch, &n)
		counts[branch] = n
		return n, err
	}, query, p...)
	return counts, err
}

// Activity is how a project stands.
type Activity struct {
	Open int64
	// Days counts the crashes of all its clusters that are not ignored.
	Days []Day
}

const (
	// Counting takes as long as a project is large, so a large one's counts are reused for a while.
	largeProject = 200
	activityLife = time.Minute
)

type countedActivity struct {
	Activity
	at time.Time
}

// Activities maps each of some projects to its open clusters, and its crashes on each day since a time.
// Those of a project with many open clusters may be a minute old.
func (s *Queries) Activities(ctx context.Context, projects []*Project, since time.Time) (map[int64]Activity, error) {
	all, now := map[int64]Activity{}, s.Now()
	var due []*Project
	for _, p := range projects {
		if known, ok := s.activities.Load(p.ID); ok && now.Sub(known.(countedActivity).at) < activityLife {
			all[p.ID] = known.(countedActivity).Activity
		} else {
			due = append(due, p)
		}
	}
	if len(due) == 0 {
		return all, nil
	}
	counted, err := s.countActivities(ctx, due, since)
	if err != nil {
		return nil, err
	}
	for _, p := range due {
		all[p.ID] = counted[p.ID]
		if counted[p.ID].Open >= largeProject {
			s.activities.Store(p.ID, countedActivity{counted[p.ID], now})
		}
	}
	return all, nil
}

func (s *Queries) countActivities(ctx context.Context, projects []*Project, since time.Time) (map[int64]Activity, error) {
	all := map[int64]Activity{}
	// Counting all and taking the merged ones away reads only indexes.
	_, err := queryAll(ctx, s, func(rows *sql.Rows) (id int64, err error) {
		var a Activity
		err = rows.Scan(&id, &a.Open)
		all[id] = a
		return id, err
	}, `SELECT project_id, CAST(sum(n) AS BIGINT) FROM (
		SELECT project_id, count(*) AS n FROM clusters WHERE project_id IN `+idList(projects)+` AND status = 'open' GROUP BY 1
		UNION ALL SELECT project_id, -1 FROM clusters WHERE merged_into IS NOT NULL AND status || '' = 'open') AS counted GROUP BY 1`)
	if err != nil {
		return nil, err
	}
	_, err = queryAll(ctx, s, func(rows *sql.Rows) (id int64, err error) {
		var day, count int64
		err = rows.Scan(&id, &day, &count)
		a := all[id]
		a.Days = append(a.Days, Day{Start: time.UnixMilli(day * dayMillis).UTC(), Count: count})
		all[id] = a
		return id, err
	}, `SELECT c.project_id, d.day, CAST(sum(d.count) AS BIGINT) FROM clusters c JOIN cluster_days d ON d.cluster_id = c.id
		WHERE c.project_id IN `+idList(projects)+` AND c.last_seen >= $1 AND c.status <> 'ignored' AND d.day >= $2 GROUP BY 1, 2 ORDER BY 1, 2`, toMillis(since), dayOf(since))
	return all, err
}
