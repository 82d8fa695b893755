package storetest

import (
	"database/sql"
	"maps"
	"testing"

	"github.com/dejapanic/dejapanic/internal/label"
)

// checkLabels counts every cluster's labels afresh, and looks for each label that is not counted in the index.
func checkLabels(t testing.TB, db *sql.DB) {
	t.Helper()
	type facet struct {
		cluster    int64
		key, value string
	}
	var (
		f               facet
		n               int64
		trusted         bool
		labels, tallied label.Set
	)
	stored, fresh := map[facet]int64{}, map[facet]int64{}
	eachRow(t, db, `SELECT cluster_id, substr(facet, 7), value, count FROM cluster_facets WHERE facet LIKE 'label:%'`,
		[]any{&f.cluster, &f.key, &f.value, &n}, func() { stored[f] = n })
	eachRow(t, db, `
		SELECT cluster_id, tallied, 1 FROM crashes WHERE cluster_id IS NOT NULL AND tallied <> ''
		UNION ALL SELECT cluster_id, tallied, count FROM dropped_crashes`, []any{&f.cluster, &tallied, &n}, func() {
		for key, value := range tallied.All() {
			fresh[facet{f.cluster, key, value}] += n
		}
	})
	if !maps.Equal(stored, fresh) {
		t.Errorf("the clusters count the labels %v, and their crashes have %v", stored, fresh)
	}

	eachRow(t, db, `
		SELECT labels, tallied, trusted, (SELECT count(*) FROM crash_labels l WHERE l.report_id = c.report_id AND l.position = c.position)
		FROM crashes c JOIN reports r ON r.id = c.report_id WHERE labels <> '' OR tallied <> ''`, []any{&labels, &tallied, &trusted, &n}, func() {
		named := tallied.Only(func(_, value string) bool { return value != "" })
		unnamed := len(labels.Pairs()) - len(named.Pairs())
		if trusted && (!labels.Has(named) || n != int64(unnamed)) || !trusted && (tallied != "" || n != 0) {
			t.Errorf("a crash (trusted: %t) has the labels %q, is counted by %q, and has %d in the index", trusted, labels, tallied, n)
		}
	})
}

// eachRow scans each row of a query into some values, and then calls visit.
func eachRow(t testing.TB, db *sql.DB, query string, into []any, visit func()) {
	t.Helper()
	rows, err := db.Query(query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			t.Fatal(err)
		}
		visit()
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
}
