package stress

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestMain(m *testing.M) {
	web.TuneCollector() // as serve does; the bare handler gets it too
	os.Exit(storetest.MainDurable(m))
}

// hotCrash is a CI log's tail with a panic in it, of cluster 1.
var hotCrash = sample.Text("nil-author", "v1.1.0")

// seeded serves a database with so many clusters and ten times as many crashes.
// One real report is copied in SQL, so every cluster shares its words and index
// keys, which is the worst case. Half the crashes are in cluster 1, over a year
// and fifty versions.
func seeded(b *testing.B, kind string, clusters int) *webtest.Server {
	source := storetest.New(b, kind)
	s := webtest.Start(b, web.Config{Database: source})
	s.Post(hotCrash, "")
	if clusters == 1 {
		return s
	}
	s.Stop()
	series := func(n int) string {
		return fmt.Sprintf(`WITH RECURSIVE series (n) AS (SELECT CAST(2 AS BIGINT) UNION ALL SELECT n + 1 FROM series WHERE n < %d) `, n)
	}
	eachCluster, eachCrash := series(clusters), series(10*clusters)
	const reportID = `'0' || CAST(1000000000 + n AS TEXT)`
	when := fmt.Sprintf(`%d - n %% 365 * 86400000 - n`, time.Now().UnixMilli())
	home := fmt.Sprintf(`CASE WHEN n %% 2 = 0 THEN 1 ELSE n / 2 %% %d + 1 END`, clusters)
	statements := []string{
		eachCluster + `INSERT INTO clusters (id, project_id, title, kind, message, site, status, count, first_seen, last_seen, versions)
			SELECT n, 1, title || n, kind, message, site, status, 5, 1, ` + when + `, versions FROM series, clusters`,
		eachCluster + `INSERT INTO signatures (id, project_id, signature, cluster_id, represents, pinned, retired, reason, sample_report, sample_index, sample_rank, fingerprint, frames)
			SELECT n, 1, signature || n, n, represents, pinned, retired, reason, sample_report, 0, sample_rank, fingerprint, frames FROM series, signatures`,
		eachCluster + `INSERT INTO signature_keys SELECT scope, key, n FROM signature_keys, series ORDER BY 1, 2, 3`,
		eachCluster + `INSERT INTO cluster_words SELECT n, word, 1 FROM series, cluster_words UNION ALL SELECT n, 'handler' || n || 'x', 1 FROM series`,
		eachCrash + `INSERT INTO reports (id, project_id, created_at, version, commit_id, branch, url, trusted, mention, redacted, warnings, text)
			SELECT ` + reportID + `, 1, ` + when + `, version, '', '', '', trusted, mention, redacted, warnings, text FROM series, reports`,
		eachCrash + `INSERT INTO crashes (report_id, position, cluster_id, pinned, signature, kind, message, site_func, site_file, site_line,
				test, version, side_branch, goroutines, truncated, created_at, verdict, answer)
			SELECT ` + reportID + `, 0, ` + home + `, pinned, signature, kind, message, site_func, site_file, site_line,
			test, 'v1.' || n / 2 % 50 || '.0', '', goroutines, truncated, ` + when + `, verdict, answer FROM series, crashes`,
		`DELETE FROM cluster_days`,
		`INSERT INTO cluster_days SELECT cluster_id, created_at / 86400000, count(*) FROM crashes GROUP BY 1, 2`,
		`DELETE FROM cluster_tallies`,
		`INSERT INTO cluster_tallies SELECT cluster_id, version, signature, site_line, count(*) FROM crashes GROUP BY 1, 2, 3, 4`,
		`UPDATE clusters SET trusted_count = 1, count = (SELECT count(*) FROM crashes WHERE cluster_id = 1), first_seen = (SELECT min(created_at) FROM crashes WHERE cluster_id = 1) WHERE id = 1`,
	}
	if kind == "postgres" {
		// Without checks of foreign keys; then what autovacuum would do.
		statements = append([]string{`SET session_replication_role = replica`, `SET work_mem = '256MB'`}, append(statements, `VACUUM ANALYZE`, `CHECKPOINT`)...)
	} else {
		statements = append([]string{`PRAGMA cache_size = -500000`}, append(statements, `PRAGMA wal_checkpoint(TRUNCATE)`)...)
	}
	db := storetest.SQL(b, source)
	db.SetMaxOpenConns(1)
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			b.Fatalf("%v in %s", err, strings.TrimSpace(statement))
		}
	}
	db.Close()
	return webtest.Start(b, web.Config{Database: source})
}
