package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/dejapanic/dejapanic/source"
)

// History is what a project's repository last said of a cluster.
type History struct {
	source.History
	ClusterID int64
	// SourceState and CrashesState stand for the repository and the crashes that were
	// looked at. CrashCount is the cluster's count when they were last found to hold.
	SourceState, CrashesState string
	CrashCount                int64
	SearchedAt                time.Time
}

// Histories finds those that some clusters have.
func (s *Queries) Histories(ctx context.Context, clusterIDs ...int64) (map[int64]*History, error) {
	all, err := queryIn(ctx, s, func(rows *sql.Rows) (*History, error) {
		var h History
		return &h, rows.Scan(&h.ClusterID, &h.SourceState, &h.CrashesState, &h.CrashCount, millis{&h.SearchedAt}, asJSON{&h.History})
	}, `SELECT cluster_id, source_state, crashes_state, crash_count, searched_at, history FROM cluster_histories WHERE cluster_id IN (...)`, distinct(clusterIDs))
	byCluster := map[int64]*History{}
	for _, h := range all {
		byCluster[h.ClusterID] = h
	}
	return byCluster, err
}

// SaveHistory returns [ErrNotFound] if the cluster has gone.
func (tx *Tx) SaveHistory(ctx context.Context, h *History) error {
	var fix source.Fix
	if h.Fix != nil {
		fix = *h.Fix
	}
	if _, err := tx.ClusterRow(ctx, h.ClusterID); err != nil {
		return err
	}
	return tx.exec(ctx, `
		INSERT INTO cluster_histories (cluster_id, source_state, crashes_state, crash_count, searched_at, fix_commit, fix_release, history)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (cluster_id) DO UPDATE
		SET source_state = $2, crashes_state = $3, crash_count = $4, searched_at = $5, fix_commit = $6, fix_release = $7, history = $8`,
		h.ClusterID, h.SourceState, h.CrashesState, h.CrashCount, toMillis(h.SearchedAt), fix.Hash, fix.Release, asJSON{h.History})
}

// HistoriesDue lists a project's open clusters whose history may be out of date, those that have waited longest first.
func (s *Queries) HistoriesDue(ctx context.Context, projectID int64, sourceState string, limit int) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64], `
		SELECT c.id FROM clusters c LEFT JOIN cluster_histories h ON h.cluster_id = c.id
		WHERE c.project_id = $1 AND c.status = 'open' AND c.merged_into IS NULL
			AND (h.cluster_id IS NULL OR h.source_state <> $2 OR h.crash_count <> c.count)
		ORDER BY COALESCE(h.searched_at, 0), c.last_seen DESC LIMIT $3`, projectID, sourceState, limit)
}

// DeleteHistories forgets all that a project's repository has said.
func (s *Queries) DeleteHistories(ctx context.Context, projectID int64) error {
	return s.exec(ctx, `DELETE FROM cluster_histories WHERE cluster_id IN (SELECT id FROM clusters WHERE project_id = $1)`, projectID)
}
