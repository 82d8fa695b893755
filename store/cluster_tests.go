package store

import (
	"context"
	"database/sql"
)

// ClusterTest is a test that has failed with a cluster's crash.
type ClusterTest struct {
	Cluster int64
	Name    string
}

// IndexNewTests makes clusters findable by the tests that no trusted crash of theirs has named yet,
// each in about the given number of rows. Call it before the crashes are counted.
func (tx *Tx) IndexNewTests(ctx context.Context, maxRows map[ClusterTest]int) error {
	var asked [][]any
	for test := range maxRows {
		asked = append(asked, []any{test.Cluster, test.Name})
	}
	unseen, err := queryEach(ctx, tx.Queries, func(rows *sql.Rows) (test ClusterTest, err error) {
		err = rows.Scan(&test.Cluster, &test.Name)
		return test, err
	}, `SELECT $1, $2 WHERE NOT `+some(`cluster_facets WHERE cluster_id = $1 AND facet = '`+facetTest+`' AND value = $2 AND trusted_count > 0`), asked)
	if err != nil {
		return err
	}
	names, allowed := map[int64][]string{}, map[int64]int{}
	for _, test := range unseen {
		names[test.Cluster] = append(names[test.Cluster], test.Name)
		allowed[test.Cluster] += maxRows[test]
	}
	for id := range names {
		if err := tx.IndexTests(ctx, id, names[id], allowed[id]); err != nil {
			return err
		}
	}
	return nil
}
