package store

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/label"
)

// dropped_crashes counts the crashes that have no report: retention has deleted
// it, or a storm never kept it. They follow their signatures like any other.

// stormSlice is the stretch of time that one row of a storm counts. Charts by the hour need it to divide an hour.
const stormSlice = 10 * time.Minute

// A droppedCrashes is one row: a count of equal crashes that have no report.
type droppedCrashes struct {
	id int64
	occurrence
}

const droppedColumns = `cluster_id, signature, version, side_branch, test, site_line, trusted, tallied, created_at, last_at, count, component, commit_id`

const selectDropped = `SELECT id, ` + droppedColumns + ` FROM dropped_crashes`

func scanDropped(rows *sql.Rows) (d droppedCrashes, err error) {
	err = rows.Scan(&d.id, &d.cluster, &d.signature, &d.version, &d.sideBranch, &d.test, &d.siteLine, &d.trusted, &d.tallied,
		millis{&d.at}, millis{&d.last}, &d.count, &d.component, &d.commit)
	return d, err
}

// maxStormRows is how many mixes of labels a cluster's storm is counted by in one stormSlice.
// A few keys with fifty values each would else take a row for every crash.
const maxStormRows = 200

// stormRow names the row that counts a crash which is not kept.
func (o occurrence) stormRow() int64 {
	return hashOf(o.signature, o.component, o.version, o.commit, o.sideBranch, o.test, o.siteLine, o.trusted, string(o.tallied), toMillis(o.at.Truncate(stormSlice)))
}

// A stormSpan is one cluster's stormSlice.
type stormSpan struct{ cluster, start int64 }

func (o occurrence) stormSpan() stormSpan {
	return stormSpan{o.cluster, toMillis(o.at.Truncate(stormSlice))}
}

// stormRows finds the rows that count the spans in which some labelled crashes fall.
func (tx *Tx) stormRows(ctx context.Context, crashes []occurrence) (map[stormSpan]map[int64]bool, error) {
	var asked [][]any
	rowsOf := map[stormSpan]map[int64]bool{}
	for _, o := range crashes {
		if span := o.stormSpan(); o.tallied != "" && rowsOf[span] == nil {
			rowsOf[span] = map[int64]bool{}
			asked = append(asked, []any{span.cluster, span.start, span.start + stormSlice.Milliseconds()})
		}
	}
	_, err := queryEach(ctx, tx.Queries, func(rows *sql.Rows) (row int64, err error) {
		var span stormSpan
		if err = rows.Scan(&span.cluster, &span.start, &row); err == nil {
			rowsOf[span][row] = true
		}
		return row, err
	}, `SELECT cluster_id, $2, COALESCE(storm, id) FROM dropped_crashes WHERE cluster_id = $1 AND created_at >= $2 AND created_at < $3 LIMIT `+strconv.Itoa(2*maxStormRows), asked)
	return rowsOf, err
}

// boundStorms counts a crash's labels as "other" where its own mix has no row and
// there is no room for one. The public ones stay, and those that the alerts want.
func (tx *Tx) boundStorms(ctx context.Context, crashes []occurrence) error {
	rowsOf, err := tx.stormRows(ctx, crashes)
	if err != nil {
		return err
	}
	for i, o := range crashes {
		if o.tallied == "" {
			continue
		}
		if rows, row := rowsOf[o.stormSpan()], o.stormRow(); rows[row] || len(rows) < maxStormRows {
			rows[row] = true
			continue
		}
		wanted, err := tx.AlertLabels(ctx)
		if err != nil {
			return err
		}
		crashes[i].tallied = o.tallied.Masked("", wanted)
	}
	return nil
}

// addStorms counts crashes that are not kept, those alike in one row. It changes their labels to those that it has counted.
func (tx *Tx) addStorms(ctx context.Context, crashes []occurrence) error {
	if err := tx.boundStorms(ctx, crashes); err != nil {
		return err
	}
	alike := map[[2]int64]*occurrence{}
	for _, o := range crashes {
		key := [2]int64{o.cluster, o.stormRow()}
		sum := alike[key]
		if sum == nil {
			alike[key] = &o
			continue
		}
		sum.count++
		if o.at.Before(sum.at) {
			sum.at = o.at
		} else if o.last.After(sum.last) {
			sum.last = o.last
		}
	}
	var rows [][]any
	for key, o := range alike {
		rows = append(rows, []any{o.cluster, o.signature, o.version, o.sideBranch, o.test, o.siteLine, o.trusted, string(o.tallied),
			toMillis(o.at), toMillis(o.last), o.count, o.component, o.commit, key[1]})
	}
	return tx.insert(ctx, `
		INSERT INTO dropped_crashes AS d (`+droppedColumns+`, storm) VALUES (...)
		ON CONFLICT (cluster_id, storm) WHERE storm IS NOT NULL DO UPDATE SET count = d.count + excluded.count,
			created_at = CASE WHEN excluded.created_at < d.created_at THEN excluded.created_at ELSE d.created_at END,
			last_at = CASE WHEN excluded.last_at > d.last_at THEN excluded.last_at ELSE d.last_at END`, rows)
}

// Unkept counts those of a cluster's crashes that have no report.
type Unkept struct {
	Count int64
	// More says that counting stopped early.
	More bool
}

// maxUnkeptRows keeps a page as quick after a month's storm as after an hour's.
const maxUnkeptRows = 10_000

// CountUnkept counts those of a cluster's crashes that have no report.
func (s *Queries) CountUnkept(ctx context.Context, clusterID int64) (Unkept, error) {
	return queryOne(ctx, s, func(rows *sql.Rows) (u Unkept, err error) {
		err = rows.Scan(&u.Count, &u.More)
		return u, err
	}, `SELECT CAST(COALESCE(sum(count), 0) AS BIGINT), `+some(`(SELECT 1 FROM dropped_crashes WHERE cluster_id = $1 LIMIT 1 OFFSET $2) AS further`)+`
		FROM (SELECT count FROM dropped_crashes WHERE cluster_id = $1 LIMIT $2) AS counted`, clusterID, maxUnkeptRows)
}

// Counted is some crashes alike that have no report.
type Counted struct {
	ID              int64
	Signature, Test string
	// Labels are as the cluster counts them.
	Labels label.Set
	Count  int64
}

// CountedAfter lists a cluster's crashes that have no report, in the order of their ids.
func (s *Queries) CountedAfter(ctx context.Context, clusterID, afterID int64, limit int) ([]Counted, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (Counted, error) {
		d, err := scanDropped(rows)
		return Counted{ID: d.id, Signature: d.signature, Test: d.test, Labels: d.tallied, Count: d.count}, err
	}, selectDropped+` WHERE cluster_id = $1 AND id > $2 ORDER BY id LIMIT $3`, clusterID, afterID, limit)
}

// A Spot is all that the counts know of where a crash failed. Crashes with one Spot failed at one statement.
type Spot struct {
	// Stack is a signature without its statement.
	Stack, Component, Version, Commit string
	SiteLine                          int
}

// Spot returns where a crash failed.
func (c *Crash) Spot() Spot {
	return Spot{cluster.StackSignature(c.Signature), c.Component, c.Version, c.Commit, c.SiteLine()}
}

// UnkeptAt lists the next rows of a cluster that count crashes at a spot with no statement, for [Tx.ReplaceUnkept].
func (s *Queries) UnkeptAt(ctx context.Context, clusterID int64, at Spot, afterID int64) ([]int64, error) {
	const there = ` WHERE cluster_id = $1 AND signature = $2 AND version = $3 AND site_line = $4`
	// The tally spares a search through the rows of a long storm.
	counted, err := queryOne(ctx, s, scanValue[bool], `SELECT `+some(`cluster_tallies`+there), clusterID, at.Stack, at.Version, at.SiteLine)
	if err != nil || !counted {
		return nil, err
	}
	return queryAll(ctx, s, scanValue[int64], `SELECT id FROM dropped_crashes`+there+` AND component = $5 AND commit_id = $6 AND id > $7 ORDER BY id LIMIT $8`,
		clusterID, at.Stack, at.Version, at.SiteLine, at.Component, at.Commit, afterID, strayStep)
}

// Latest names the last report and the last [Counted] that had been stored at some moment.
type Latest struct {
	Report  string
	Counted int64
}

// Latest returns the last report and count that are stored now.
func (s *Queries) Latest(ctx context.Context, projectID int64) (Latest, error) {
	return queryOne(ctx, s, func(rows *sql.Rows) (l Latest, err error) {
		err = rows.Scan(&l.Report, &l.Counted)
		return l, err
	}, `SELECT (SELECT COALESCE(max(id), '') FROM reports WHERE project_id = $1), (SELECT COALESCE(max(id), 0) FROM dropped_crashes)`, projectID)
}

// ReplaceUnkept gives some of what CountedAfter listed another signature and cluster, or with a nil one deletes it.
func (tx *Tx) ReplaceUnkept(ctx context.Context, ids []int64, g *Signature) error {
	counts, err := queryIn(ctx, tx.Queries, scanDropped, selectDropped+` WHERE id IN (...)`, ids)
	if err != nil {
		return err
	}
	var changes []occurrence
	for _, d := range counts {
		changes = append(changes, d.removed())
		if g != nil {
			d.cluster, d.signature = g.ClusterID, g.Value
			changes = append(changes, d.occurrence)
		}
	}
	if g == nil {
		err = execIn(ctx, tx.Queries, `DELETE FROM dropped_crashes WHERE id IN (...)`, ids)
	} else {
		err = execIn(ctx, tx.Queries, `UPDATE dropped_crashes SET cluster_id = $1, signature = $2, storm = NULL WHERE id IN (...)`, ids, g.ClusterID, g.Value)
	}
	if err != nil {
		return err
	}
	return tx.follow(ctx, nil, changes)
}
