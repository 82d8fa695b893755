package store

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
)

const maxNeighbours = 5

// Neighbours maps each cluster to the nearest of those that were found similar to it.
func (s *database) Neighbours(ctx context.Context, clusterIDs []int64) (map[int64][]cluster.Match, error) {
	found := map[int64][]cluster.Match{}
	for chunk := range slices.Chunk(distinct(clusterIDs), rowsPerStatement) {
		p := params{maxNeighbours}
		selects := make([]string, len(chunk))
		for i, id := range chunk {
			selects[i] = `SELECT * FROM (SELECT cluster_id, other_id, score, reason FROM neighbours
				WHERE cluster_id = ` + p.add(id) + ` AND NOT different ORDER BY score DESC, other_id DESC LIMIT $1) AS n`
		}
		_, err := queryAll(ctx, s, func(rows *sql.Rows) (m cluster.Match, err error) {
			var id, thousandths int64
			err = rows.Scan(&id, &m.Cluster, &thousandths, &m.Reason)
			m.Score = float64(thousandths) / 1000
			found[id] = append(found[id], m)
			return m, err
		}, strings.Join(selects, " UNION ALL "), p...)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// AddNeighbours records, on both sides, the near misses of a placement.
func (s *database) AddNeighbours(ctx context.Context, clusterID int64, similar []cluster.Match) error {
	var rows [][]any
	for _, m := range similar {
		if m.Cluster != clusterID {
			score, reason := int64(math.Round(m.Score*1000)), clip(m.Reason, maxMessage)
			rows = append(rows, []any{clusterID, m.Cluster, score, reason, false}, []any{m.Cluster, clusterID, score, reason, false})
		}
	}
	return s.transact(ctx, func(tx *database) error {
		return tx.insert(ctx, `
			INSERT INTO neighbours (cluster_id, other_id, score, reason, different) VALUES (...)
			ON CONFLICT (cluster_id, other_id) DO UPDATE SET score = excluded.score, reason = excluded.reason
			WHERE excluded.score > neighbours.score`, rows)
	})
}

// Distinguish records that two clusters are different bugs: they are no longer
// shown as similar, and regrouping keeps them apart.
func (s *database) Distinguish(ctx context.Context, id, otherID int64, actor string) error {
	return s.updatePair(ctx, id, otherID, func(tx *database, _ *Project, c, other *Cluster) error {
		if err := tx.keepApart(ctx, c.ID, other.ID); err != nil {
			return err
		}
		return tx.AddEvent(ctx, c, Event{Actor: actor, Action: ActionDistinguished, OtherID: other.ID})
	})
}

func (s *database) keepApart(ctx context.Context, a, b int64) error {
	return s.execEach(ctx, []string{
		`UPDATE signatures SET pinned = TRUE WHERE cluster_id IN ($1, $2)`,
		`INSERT INTO neighbours (cluster_id, other_id, score, reason, different) VALUES ($1, $2, 0, '', TRUE), ($2, $1, 0, '', TRUE)
		ON CONFLICT (cluster_id, other_id) DO UPDATE SET different = TRUE`,
	}, a, b)
}
