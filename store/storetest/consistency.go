package storetest

import "testing"

// Each of these counts rows that must not exist.
var inconsistencies = map[string]string{
	"clusters whose count is not their crashes": `
		SELECT count(*) FROM clusters c WHERE count <> (SELECT count(*) FROM crashes WHERE cluster_id = c.id)
			+ (SELECT COALESCE(sum(count), 0) FROM dropped_crashes WHERE cluster_id = c.id)`,
	"clusters whose branches do not add up": `
		SELECT count(*) FROM clusters c WHERE (count, trusted_count) <> (
			SELECT COALESCE(sum(count), 0), COALESCE(sum(trusted_count), 0) FROM cluster_facets WHERE cluster_id = c.id AND facet = 'branch')`,
	"counts outside their signature's cluster": `
		SELECT count(*) FROM dropped_crashes d
		WHERE NOT EXISTS (SELECT 1 FROM signatures g WHERE g.signature = d.signature AND g.cluster_id = d.cluster_id)`,
	"summary rows that count nothing": `
		SELECT count(*) FROM (SELECT count FROM cluster_days UNION ALL SELECT count FROM cluster_tallies UNION ALL SELECT count FROM cluster_facets) AS sums
		WHERE count <= 0`,
	"clusters whose days do not add up": `
		SELECT count(*) FROM clusters c WHERE count <> (SELECT COALESCE(sum(count), 0) FROM cluster_days WHERE cluster_id = c.id)`,
	"clusters whose tallies do not add up": `
		SELECT count(*) FROM clusters c WHERE count <> (SELECT COALESCE(sum(count), 0) FROM cluster_tallies WHERE cluster_id = c.id)`,
	"crashes or signatures in a merged or missing cluster": `
		SELECT count(*) FROM (SELECT cluster_id FROM crashes WHERE cluster_id IS NOT NULL UNION SELECT cluster_id FROM signatures) held
		WHERE NOT EXISTS (SELECT 1 FROM clusters WHERE id = held.cluster_id AND merged_into IS NULL)`,
	"unpinned crashes outside their signature's cluster": `
		SELECT count(*) FROM crashes c JOIN reports r ON r.id = c.report_id WHERE c.cluster_id IS NOT NULL AND NOT c.pinned
		AND NOT EXISTS (SELECT 1 FROM signatures g WHERE g.project_id = r.project_id AND g.signature = c.signature AND g.cluster_id = c.cluster_id)`,
	"builds that are not when their first crash was": `
		SELECT count(*) FROM (
			SELECT project_id, component, name, min(at) AS at FROM (
				SELECT r.project_id, c.component, CASE WHEN c.version <> '' THEN c.version ELSE r.commit_id END AS name, c.created_at AS at
				FROM crashes c JOIN reports r ON r.id = c.report_id WHERE r.trusted AND c.side_branch = '' AND c.cluster_id IS NOT NULL
				UNION ALL SELECT k.project_id, d.component, CASE WHEN d.version <> '' THEN d.version ELSE d.commit_id END, d.created_at
				FROM dropped_crashes d JOIN clusters k ON k.id = d.cluster_id WHERE d.trusted AND d.side_branch = '') AS seen
			WHERE name <> '' GROUP BY 1, 2, 3
			UNION ALL SELECT project_id, component, name, first_seen FROM builds) AS twice
		GROUP BY project_id, component, name, at HAVING count(*) <> 2
		UNION ALL SELECT 0 ORDER BY 1 DESC`,
	"reports without a crash": `
		SELECT count(*) FROM reports r WHERE NOT EXISTS (SELECT 1 FROM crashes WHERE report_id = r.id)`,
}

// CheckConsistent fails a test unless every signature has one cluster and every count equals its rows.
func CheckConsistent(t testing.TB, source string) {
	t.Helper()
	db := SQL(t, source)
	for what, query := range inconsistencies {
		var n int
		if err := db.QueryRow(query).Scan(&n); err != nil || n != 0 {
			t.Errorf("%d %s (%v)", n, what, err)
		}
	}
	checkLabels(t, db)
}

// Count counts a table's rows.
func Count(t testing.TB, source, table string) (n int) {
	t.Helper()
	if err := SQL(t, source).QueryRow(`SELECT count(*) FROM ` + table).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}
