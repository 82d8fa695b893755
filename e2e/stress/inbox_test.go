package stress

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// manyProjects serves 200 projects with so many clusters in all. They were first seen over a year, and last seen since.
// One in 200 came back, one in 100 is the administrator's, and one in 20 has had many crashes.
func manyProjects(b *testing.B, kind string, clusters int) *webtest.Server {
	const projects = 200
	source := storetest.New(b, kind)
	s := webtest.Start(b, web.Config{Database: source})
	s.Post(hotCrash, "")
	for n := 2; n <= projects; n++ {
		s.Admin("PATCH", fmt.Sprint("/api/v1/projects/acme/service", n), `{}`).Want(http.StatusOK)
	}
	s.Stop()
	series := fmt.Sprintf(`WITH RECURSIVE series (n) AS (SELECT CAST(2 AS BIGINT) UNION ALL SELECT n + 1 FROM series WHERE n < %d) `, clusters)
	now, age := time.Now().UnixMilli(), `n * 7919 % 100003 * 315000`
	statements := []string{
		series + fmt.Sprintf(`INSERT INTO clusters (id, project_id, title, kind, message, site, status, flag, assignee, count, first_seen, last_seen, versions)
			SELECT n, n %% %d + 1, title || n, kind, message, site, status, CASE WHEN n %% 199 = 0 THEN 'regression' ELSE '' END,
				CASE WHEN n %% 101 = 0 THEN 'administrator' ELSE '' END, CASE WHEN n %% 19 = 0 THEN 500 ELSE 5 END,
				%d - %s, %[2]d - %[3]s / (1 + n %% 7), versions FROM series, clusters`, projects, now, age),
		`INSERT INTO cluster_words SELECT c.id, word, c.project_id FROM clusters c, cluster_words WHERE c.id > 1 AND word IN ('nil', 'pointer')`,
		`INSERT INTO cluster_days SELECT id, last_seen / 86400000, count FROM clusters WHERE id > 1`,
	}
	if kind == "postgres" {
		statements = append(statements, `VACUUM ANALYZE`)
	}
	db := storetest.SQL(b, source)
	for _, statement := range statements {
		_, err := db.Exec(statement)
		check(b, err)
	}
	db.Close()
	return webtest.Start(b, web.Config{Database: source})
}

// BenchmarkInbox gives the time of pages across 200 projects with 100,000 clusters, against that of one
// project's list, and against their own with a hundredth of the clusters. The target for the inbox is 3.
func BenchmarkInbox(b *testing.B) {
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			small, large := manyProjects(b, kind, 1000), manyProjects(b, kind, 100_000)
			b.ReportMetric(0, "ns/op")
			timed := func(s *webtest.Server, path string) func() float64 {
				return func() float64 {
					start := time.Now()
					s.Admin("GET", path, "").Want(http.StatusOK, "acme/service")
					return time.Since(start).Seconds()
				}
			}
			for name, path := range map[string]string{"inbox": "/inbox", "all-open": "/inbox?status=open", "came-back": "/inbox?view=regressions", "search": "/inbox?q=nil+pointer", "projects": "/projects"} {
				times := medians(21, timed(large, "/projects/acme/service7"), timed(large, path), timed(small, path))
				b.ReportMetric(times[1]/times[0], "x-list-"+name)
				b.ReportMetric(times[1]/times[2], "x-small-"+name)
				b.Logf("%s: %.1f ms, against %.1f", name, 1000*times[1], 1000*times[0])
			}
		})
	}
}
