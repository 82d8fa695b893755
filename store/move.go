package store

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// A crash that is not pinned belongs in its signature's cluster. Moving a
// signature takes a moment, however many crashes it has: they are strays then,
// and MoveStrays takes them over in steps. Counts always go with the rows.

// Selection names part of a cluster.
type Selection struct {
	// Signatures move with all their crashes, also those to come.
	Signatures []string
	// Crashes move alone, and are pinned where they go.
	Crashes []triage.CrashID
}

// strayStep is how many rows one step looks at: some 50 ms of work.
const strayStep = 500

// A strayCursor is how far a cluster has been searched for strays.
type strayCursor struct {
	At    int64          `json:"at"`
	Crash triage.CrashID `json:"crash"`
	// Dropped is the last row of dropped_crashes, which come after the crashes.
	Dropped     int64 `json:"dropped"`
	CrashesDone bool  `json:"crashes_done"`
}

// MoveSignatures moves those of some signatures that are in one cluster to another, and returns them.
func (tx *Tx) MoveSignatures(ctx context.Context, fromID, toID int64, values []string) ([]string, error) {
	clipped := make([]string, len(values))
	for i, value := range values {
		clipped[i] = clip(value, maxName)
	}
	moved, err := queryIn(ctx, tx.Queries, scanValue[string],
		`UPDATE signatures SET cluster_id = $2 WHERE cluster_id = $1 AND signature IN (...) RETURNING signature`, distinct(clipped), fromID, toID)
	if err != nil {
		return nil, err
	}
	return moved, tx.expectStrays(ctx, fromID)
}

// MoveAllSignatures moves every signature of one cluster to another, and returns them.
func (tx *Tx) MoveAllSignatures(ctx context.Context, fromID, toID int64) ([]string, error) {
	moved, err := queryAll(ctx, tx.Queries, scanValue[string], `UPDATE signatures SET cluster_id = $2 WHERE cluster_id = $1 RETURNING signature`, fromID, toID)
	if err != nil {
		return nil, err
	}
	return distinct(moved), tx.expectStrays(ctx, fromID)
}

func (tx *Tx) expectStrays(ctx context.Context, clusterID int64) error {
	return tx.saveStrayCursor(ctx, clusterID, strayCursor{At: math.MinInt64})
}

func (tx *Tx) saveStrayCursor(ctx context.Context, clusterID int64, cursor strayCursor) error {
	return tx.exec(ctx, `
		INSERT INTO cluster_moves (cluster_id, project_id, reached) VALUES ($1, $2, $3)
		ON CONFLICT (cluster_id) DO UPDATE SET reached = excluded.reached`, clusterID, tx.Project.ID, asJSON{cursor})
}

// CountSelected counts the crashes of a cluster that would move with a selection.
func (s *Queries) CountSelected(ctx context.Context, clusterID int64, part Selection) (n int64, err error) {
	signatures := make([]string, len(part.Signatures))
	for i, value := range part.Signatures {
		signatures[i] = clip(value, maxName)
	}
	signatures = distinct(signatures)
	counts, err := queryIn(ctx, s, scanValue[int64], `SELECT count FROM cluster_tallies WHERE cluster_id = $1 AND signature IN (...)`, signatures, clusterID)
	if err != nil {
		return 0, err
	}
	for _, count := range counts {
		n += count
	}
	// A pinned crash does not go with its signature.
	pinned, err := queryIn(ctx, s, scanValue[int64], `SELECT position FROM crashes WHERE pinned AND cluster_id = $1 AND signature IN (...)`, signatures, clusterID)
	if err != nil {
		return 0, err
	}
	n -= int64(len(pinned))
	seen := map[triage.CrashID]bool{}
	for _, id := range part.Crashes {
		found, err := queryAll(ctx, s, scanCrash, selectCrash+` WHERE report_id = $1 AND position = $2 AND cluster_id = $3`, clip(id.Report, maxName), id.Index, clusterID)
		if err != nil {
			return 0, err
		}
		if len(found) > 0 && !seen[id] && (found[0].Pinned || !slices.Contains(signatures, found[0].Signature)) {
			seen[id] = true
			n++
		}
	}
	return n, nil
}

// ProjectsWithStrays lists those in which a move is under way, or was cut short.
func (s *Queries) ProjectsWithStrays(ctx context.Context) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64], `SELECT DISTINCT project_id FROM cluster_moves`)
}

// MoveStrays takes one step with the project's strays, and reports whether there
// was one to take. settled is a cluster that this step has left without any, or 0.
func (tx *Tx) MoveStrays(ctx context.Context) (worked bool, settled int64, err error) {
	var cursor strayCursor
	clusterID, err := queryOne(ctx, tx.Queries, func(rows *sql.Rows) (id int64, err error) {
		err = rows.Scan(&id, asJSON{&cursor})
		return id, err
	}, `SELECT cluster_id, reached FROM cluster_moves WHERE project_id = $1 ORDER BY cluster_id LIMIT 1`, tx.Project.ID)
	if errors.Is(err, ErrNotFound) {
		return false, 0, nil
	}
	if err != nil {
		return false, 0, err
	}
	step := tx.moveStrayCrashes
	if cursor.CrashesDone {
		step = tx.moveStrayCounts
	}
	more, err := step(ctx, clusterID, &cursor)
	switch {
	case err != nil:
		return false, 0, err
	case more:
		return true, 0, tx.saveStrayCursor(ctx, clusterID, cursor)
	}
	return true, clusterID, tx.exec(ctx, `DELETE FROM cluster_moves WHERE cluster_id = $1`, clusterID)
}

func (tx *Tx) moveStrayCrashes(ctx context.Context, clusterID int64, cursor *strayCursor) (more bool, err error) {
	crashes, err := queryAll(ctx, tx.Queries, scanCrash, selectCrash+`
		WHERE cluster_id = $1 AND (created_at, report_id, position) > ($2, $3, $4) ORDER BY created_at, report_id, position LIMIT $5`,
		clusterID, cursor.At, cursor.Crash.Report, cursor.Crash.Index, strayStep)
	if err != nil {
		return false, err
	}
	signatures := make([]string, len(crashes))
	for i, c := range crashes {
		signatures[i], cursor.At, cursor.Crash = c.Signature, toMillis(c.CreatedAt), c.ID
	}
	cursor.CrashesDone = len(crashes) < strayStep
	homeOf, err := tx.homes(ctx, clusterID, signatures)
	if err != nil {
		return false, err
	}
	byHome := map[int64][]*Crash{}
	for _, c := range crashes {
		if home := homeOf(c.Signature); !c.Pinned && home != clusterID {
			byHome[home] = append(byHome[home], c)
		}
	}
	for _, home := range slices.Sorted(maps.Keys(byHome)) {
		if err := tx.moveCrashes(ctx, byHome[home], home, false); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (tx *Tx) moveStrayCounts(ctx context.Context, clusterID int64, cursor *strayCursor) (more bool, err error) {
	counts, err := queryAll(ctx, tx.Queries, scanDropped, selectDropped+` WHERE cluster_id = $1 AND id > $2 ORDER BY id LIMIT $3`, clusterID, cursor.Dropped, strayStep)
	if err != nil {
		return false, err
	}
	signatures := make([]string, len(counts))
	for i, d := range counts {
		signatures[i], cursor.Dropped = d.signature, d.id
	}
	homeOf, err := tx.homes(ctx, clusterID, signatures)
	if err != nil {
		return false, err
	}
	var rows [][]any
	var changes []occurrence
	for _, d := range counts {
		if home := homeOf(d.signature); home != clusterID {
			rows, changes = append(rows, []any{d.id, home}), append(changes, d.movedTo(home)...)
		}
	}
	if err := tx.execRows(ctx, `UPDATE dropped_crashes SET cluster_id = $2, storm = NULL WHERE id = $1`, rows); err != nil {
		return false, err
	}
	return len(counts) == strayStep, tx.recount(ctx, changes)
}

// homes says where a cluster's crashes with some signatures belong. One whose
// signature has no row stays with the cluster, or with its successor.
func (tx *Tx) homes(ctx context.Context, clusterID int64, signatures []string) (func(signature string) int64, error) {
	own, err := tx.successor(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	known, err := tx.KnownSignatures(ctx, tx.Project.ID, signatures)
	return func(signature string) int64 {
		if g, ok := known[signature]; ok {
			return g.ClusterID
		}
		return own.ID
	}, err
}

// PinCrashes puts crashes in a cluster, where they stay wherever their signatures go.
func (tx *Tx) PinCrashes(ctx context.Context, crashes []*Crash, clusterID int64) error {
	return tx.moveCrashes(ctx, crashes, clusterID, true)
}

func (tx *Tx) moveCrashes(ctx context.Context, crashes []*Crash, toID int64, pinned bool) error {
	var changes []occurrence
	byPosition := map[int][]string{}
	for _, c := range crashes {
		changes = append(changes, c.occurrence().movedTo(toID)...)
		byPosition[c.ID.Index] = append(byPosition[c.ID.Index], c.ID.Report)
	}
	for position, reports := range byPosition {
		err := execIn(ctx, tx.Queries, `UPDATE crashes SET cluster_id = $1, pinned = $2 WHERE position = $3 AND report_id IN (...)`, reports, toID, pinned, position)
		if err != nil {
			return err
		}
	}
	return tx.follow(ctx, slices.Concat(slices.Collect(maps.Values(byPosition))...), changes)
}

// follow brings counts, links and the search for tests in line with crashes of some reports that have moved or changed.
func (tx *Tx) follow(ctx context.Context, reportIDs []string, changes []occurrence) error {
	if err := tx.recount(ctx, changes); err != nil {
		return err
	}
	var clusters []int64
	tests := map[int64][]string{}
	for _, o := range changes {
		clusters = append(clusters, o.cluster)
		if o.count > 0 && o.cluster != 0 && o.test != "" {
			tests[o.cluster] = append(tests[o.cluster], o.test)
		}
	}
	for clusterID, names := range tests {
		if err := tx.IndexTests(ctx, clusterID, names, maxRowsPerCluster); err != nil {
			return err
		}
	}
	issues, err := queryIn(ctx, tx.Queries, scanValue[int64], `SELECT issue_id FROM reports WHERE id IN (...) AND issue_id + 0 IS NOT NULL`, distinct(reportIDs))
	if err != nil {
		return err
	}
	return tx.relink(ctx, clusters, issues)
}
