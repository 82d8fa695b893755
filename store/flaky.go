package store

import (
	"context"
	"database/sql"
	"time"
)

// Flake counts the crashes of one cluster in one test that passed on retry.
type Flake struct {
	ClusterID     int64
	Package, Test string
	Count         int64
	LastSeen      time.Time
}

// Flakes lists a project's flaky tests since a time, the most frequent first.
func (s *Queries) Flakes(ctx context.Context, projectID int64, since time.Time, limit int) ([]Flake, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (f Flake, err error) {
		err = rows.Scan(&f.ClusterID, &f.Package, &f.Test, &f.Count, millis{&f.LastSeen})
		return f, err
	}, `SELECT cluster_id, test_package, test, count(*), max(created_at) FROM crashes
		WHERE passed_on_retry AND created_at >= $2 AND (SELECT project_id FROM clusters WHERE id = cluster_id) = $1
		GROUP BY cluster_id, test_package, test ORDER BY 4 DESC, 1, 2, 3 LIMIT $3`, projectID, toMillis(since), limit)
}
