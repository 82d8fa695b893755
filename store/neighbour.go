package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
)

// Neighbours maps each cluster to the nearest five of those that were found similar to it.
func (s *Queries) Neighbours(ctx context.Context, clusterIDs []int64) (map[int64][]cluster.Match, error) {
	found := map[int64][]cluster.Match{}
	_, err := queryEach(ctx, s, func(rows *sql.Rows) (m cluster.Match, err error) {
		var id, thousandths int64
		err = rows.Scan(&id, &m.Cluster, &thousandths, &m.Reason)
		m.Score = float64(thousandths) / 1000
		found[id] = append(found[id], m)
		return m, err
	}, `SELECT cluster_id, other_id, score, reason FROM neighbours
		WHERE cluster_id = $1 AND NOT different AND (SELECT merged_into FROM clusters WHERE id = other_id) IS NULL
		ORDER BY score DESC, other_id DESC LIMIT 5`, eachWith(distinct(clusterIDs)))
	for _, matches := range found {
		slices.SortFunc(matches, func(a, b cluster.Match) int {
			return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Cluster, a.Cluster))
		})
	}
	return found, err
}

// AddNeighbours records, on both sides, the near misses of a placement.
func (tx *Tx) AddNeighbours(ctx context.Context, clusterID int64, similar []cluster.Match) error {
	var rows [][]any
	for _, m := range similar {
		if m.Cluster != clusterID {
			rows = append(rows, neighbour{m.Cluster, int64(math.Round(m.Score * 1000)), clip(m.Reason, maxReason), false}.bothWays(clusterID, false)...)
		}
	}
	return tx.insert(ctx, insertNeighbours+`
		ON CONFLICT (cluster_id, other_id) DO UPDATE SET score = excluded.score, reason = excluded.reason, inherited = FALSE
		WHERE excluded.score > neighbours.score`, rows)
}

// KeepApart records that two clusters are different bugs, which are no longer shown as similar.
func (tx *Tx) KeepApart(ctx context.Context, a, b int64) error {
	return tx.insert(ctx, insertNeighbours+` ON CONFLICT (cluster_id, other_id) DO UPDATE SET different = TRUE, inherited = FALSE`,
		neighbour{other: b, different: true}.bothWays(a, false))
}

// IsKeptApart reports whether a maintainer has told a cluster from any other.
func (s *Queries) IsKeptApart(ctx context.Context, clusterID int64) (bool, error) {
	return queryOne(ctx, s, scanValue[bool], `SELECT `+some(`neighbours WHERE cluster_id = $1 AND different`), clusterID)
}

type neighbour struct {
	other, score int64
	reason       string
	different    bool
}

const insertNeighbours = `INSERT INTO neighbours (cluster_id, other_id, score, reason, different, inherited) VALUES (...)`

func (n neighbour) bothWays(clusterID int64, inherited bool) [][]any {
	return [][]any{{clusterID, n.other, n.score, n.reason, n.different, inherited}, {n.other, clusterID, n.score, n.reason, n.different, inherited}}
}

// inheritNeighbours gives a cluster copies of the rows that merges hide: those of
// the clusters merged into it, and its own to clusters that were merged away.
func (tx *Tx) inheritNeighbours(ctx context.Context, clusterID int64) error {
	err := tx.execEach(ctx, []string{
		`DELETE FROM neighbours WHERE cluster_id = $1 AND inherited`,
		`DELETE FROM neighbours WHERE other_id = $1 AND inherited`,
	}, clusterID)
	if err != nil {
		return err
	}
	hidden, err := queryAll(ctx, tx.Queries, func(rows *sql.Rows) (n neighbour, err error) {
		err = rows.Scan(&n.other, &n.score, &n.reason, &n.different)
		return n, err
	}, withFamily+` SELECT other_id, score, reason, different FROM neighbours
		WHERE cluster_id IN (SELECT id FROM family) AND NOT inherited
			AND (cluster_id <> $1 OR (SELECT merged_into FROM clusters WHERE id = other_id) IS NOT NULL)
		ORDER BY different DESC, score DESC, reason`, clusterID)
	if err != nil {
		return err
	}
	var rows [][]any
	done := map[int64]bool{clusterID: true}
	for _, n := range hidden {
		if done[n.other] {
			continue
		}
		other, err := tx.successor(ctx, n.other)
		if err != nil {
			return err
		}
		if !done[other.ID] {
			rows = append(rows, neighbour{other.ID, n.score, n.reason, n.different}.bothWays(clusterID, true)...)
		}
		done[n.other], done[other.ID] = true, true
	}
	return tx.insert(ctx, insertNeighbours+` ON CONFLICT DO NOTHING`, rows)
}
