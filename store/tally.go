package store

import (
	"context"
	"database/sql"
	"time"
)

const dayMillis = 24 * 60 * 60 * 1000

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
func (s *database) Tallies(ctx context.Context, clusterID int64, limit int) ([]Tally, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (t Tally, err error) {
		err = rows.Scan(&t.Version, &t.Signature, &t.SiteLine, &t.Count)
		return t, err
	}, `SELECT version, signature, site_line, count FROM cluster_tallies WHERE cluster_id = $1
		ORDER BY count DESC, version, signature, site_line LIMIT $2`, clusterID, limit)
}

// Days maps each cluster to the days since a time on which it was seen, in order.
func (s *database) Days(ctx context.Context, clusters []*Cluster, since time.Time) (map[int64][]Day, error) {
	days := map[int64][]Day{}
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (d Day, err error) {
		var id, day int64
		err = rows.Scan(&id, &day, &d.Count)
		d.Start = time.UnixMilli(day * dayMillis).UTC()
		days[id] = append(days[id], d)
		return d, err
	}, `SELECT cluster_id, day, count FROM cluster_days WHERE day >= $1 AND cluster_id IN (...) ORDER BY cluster_id, day`,
		clusterIDs(clusters), toMillis(since)/dayMillis)
	return days, err
}

// tally adds new crashes to the summary tables.
func (s *database) tally(ctx context.Context, crashes []*Crash) error {
	type dayKey struct{ cluster, day int64 }
	type tallyKey struct {
		cluster            int64
		version, signature string
		line               int
	}
	days, tallies := map[dayKey]int64{}, map[tallyKey]int64{}
	for _, c := range crashes {
		if c.ClusterID == 0 {
			continue
		}
		key := tallyKey{cluster: c.ClusterID, version: c.Version, signature: c.Signature}
		if c.Site != nil {
			key.line = c.Site.Line
		}
		tallies[key]++
		days[dayKey{c.ClusterID, toMillis(c.CreatedAt) / dayMillis}]++
	}
	var dayRows, tallyRows [][]any
	for k, n := range days {
		dayRows = append(dayRows, []any{k.cluster, k.day, n})
	}
	for k, n := range tallies {
		tallyRows = append(tallyRows, []any{k.cluster, k.version, k.signature, k.line, n})
	}
	err := s.insert(ctx, `
		INSERT INTO cluster_days (cluster_id, day, count) VALUES (...)
		ON CONFLICT (cluster_id, day) DO UPDATE SET count = cluster_days.count + excluded.count`, dayRows)
	if err != nil {
		return err
	}
	return s.insert(ctx, `
		INSERT INTO cluster_tallies (cluster_id, version, signature, site_line, count) VALUES (...)
		ON CONFLICT (cluster_id, version, signature, site_line) DO UPDATE SET count = cluster_tallies.count + excluded.count`, tallyRows)
}
