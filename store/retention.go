package store

import (
	"context"
	"errors"
	"time"
)

const isSample = `EXISTS (SELECT 1 FROM signatures WHERE sample_report = reports.id)`

// DropOldText drops the text of reports written before a time, except each
// signature's sample, and returns how many it dropped. Counts stay as they are.
func (s *DB) DropOldText(ctx context.Context, before time.Time) (dropped int, err error) {
	for after := ""; ; {
		ids, err := queryAll(ctx, s.Queries, scanValue[string],
			`SELECT id FROM reports WHERE id > $1 AND created_at < $2 AND text IS NOT NULL ORDER BY id LIMIT $3`,
			after, toMillis(before), rowsPerStatement)
		if err != nil || len(ids) == 0 {
			return dropped, err
		}
		after = ids[len(ids)-1]
		// Short transactions, so that posts get their turn in between.
		err = s.transact(ctx, func(q *Queries) error {
			done, err := queryIn(ctx, q, scanValue[string], `UPDATE reports SET text = NULL WHERE id IN (...) AND NOT `+isSample+` RETURNING id`, ids)
			dropped += len(done)
			return err
		})
		if err != nil {
			return dropped, err
		}
	}
}

// mayBeDropped leaves the reports that something rests on: samples, those of issues, and those with a pinned crash.
const mayBeDropped = `issue_id IS NULL AND NOT ` + isSample + ` AND NOT EXISTS (SELECT 1 FROM crashes WHERE report_id = reports.id AND pinned)`

// DropOldReports deletes a project's reports that were written before a time, and
// returns how many. Their crashes stay counted, and still follow merges and splits.
func (s *DB) DropOldReports(ctx context.Context, projectID int64, before time.Time) (dropped int, err error) {
	for after := ""; ; {
		ids, err := queryAll(ctx, s.Queries, scanValue[string],
			`SELECT id FROM reports WHERE project_id = $1 AND id > $2 AND created_at < $3 ORDER BY id LIMIT $4`,
			projectID, after, toMillis(before), 20*reportsPerDrop)
		if err != nil {
			return dropped, err
		}
		if len(ids) == 0 {
			return dropped, errors.Join(s.dropOldParts(ctx, projectID, before), s.dropOldLabels(ctx, projectID, before))
		}
		after = ids[len(ids)-1]
		var touched []int64
		err = s.InSteps(ctx, projectID, func(tx *Tx) (more bool, err error) {
			if len(ids) == 0 { // search must lose their words
				err, touched = tx.reindexByID(ctx, touched[0]), touched[1:]
				return len(touched) > 0, err
			}
			some := ids[:min(len(ids), reportsPerDrop)]
			n, clusters, err := tx.dropReports(ctx, some)
			ids, dropped, touched = ids[len(some):], dropped+n, distinct(append(touched, clusters...))
			return len(ids)+len(touched) > 0, err
		})
		if err != nil {
			return dropped, err
		}
	}
}

// reportsPerDrop keeps a step short even if each report holds as many crashes as it may.
const reportsPerDrop = 50

// dropReports returns how many it has dropped, and their clusters.
func (tx *Tx) dropReports(ctx context.Context, ids []string) (dropped int, clusters []int64, err error) {
	ids, err = queryIn(ctx, tx.Queries, scanValue[string], `SELECT id FROM reports WHERE id IN (...) AND `+mayBeDropped, ids)
	if err != nil {
		return 0, nil, err
	}
	err = execIn(ctx, tx.Queries, `
		INSERT INTO dropped_crashes (`+droppedColumns+`)
		SELECT c.cluster_id, c.signature, c.version, c.side_branch, c.test, c.site_line, r.trusted, c.tallied, min(c.created_at), max(c.created_at), count(*),
			c.component, r.commit_id
		FROM crashes c JOIN reports r ON r.id = c.report_id WHERE c.report_id IN (...) AND c.cluster_id IS NOT NULL
		GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 12, 13, c.created_at / 86400000`, ids)
	if err != nil {
		return 0, nil, err
	}
	clusters, err = queryIn(ctx, tx.Queries, scanValue[int64], `SELECT DISTINCT cluster_id FROM crashes WHERE report_id IN (...) AND cluster_id IS NOT NULL`, ids)
	if err != nil {
		return 0, nil, err
	}
	return len(ids), clusters, execIn(ctx, tx.Queries, `DELETE FROM reports WHERE id IN (...)`, ids)
}

func (tx *Tx) reindexByID(ctx context.Context, clusterID int64) error {
	c, err := tx.successor(ctx, clusterID)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return tx.Reindex(ctx, c)
}

// dropOldLabels counts old crashes' labels as "other", where they name machines or people. The public ones stay, and those that the alerts want.
func (s *DB) dropOldLabels(ctx context.Context, projectID int64, before time.Time) error {
	ids, err := queryAll(ctx, s.Queries, scanValue[int64],
		`SELECT id FROM dropped_crashes WHERE `+ofProjectsClusters+` AND last_at < $2 AND tallied <> '' AND NOT masked`, projectID, toMillis(before))
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.InSteps(ctx, projectID, func(tx *Tx) (more bool, err error) {
		some := ids[:min(len(ids), rowsPerStatement)]
		ids = ids[len(some):]
		wanted, err := tx.AlertLabels(ctx)
		if err != nil {
			return false, err
		}
		counts, err := queryIn(ctx, tx.Queries, scanDropped, selectDropped+` WHERE id IN (...)`, some)
		if err != nil {
			return false, err
		}
		var rows [][]any
		var changes []occurrence
		for _, d := range counts {
			masked := d.occurrence
			masked.tallied = d.tallied.Masked("", wanted)
			rows, changes = append(rows, []any{d.id, string(masked.tallied)}), append(changes, d.removed(), masked)
		}
		if err := tx.execRows(ctx, `UPDATE dropped_crashes SET tallied = $2, masked = TRUE, storm = NULL WHERE id = $1`, rows); err != nil {
			return false, err
		}
		return len(ids) > 0, tx.tally(ctx, changes)
	})
}

// dropOldParts deletes the parts that only dropped answers, and the few that outlive them, have used.
func (s *DB) dropOldParts(ctx context.Context, projectID int64, before time.Time) error {
	ids, err := queryAll(ctx, s.Queries, scanValue[string], `SELECT id FROM answer_parts WHERE project_id = $1 AND day < $2`, projectID, dayOf(before))
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.InSteps(ctx, projectID, func(tx *Tx) (more bool, err error) {
		some := ids[:min(len(ids), rowsPerStatement)]
		ids = ids[len(some):]
		return len(ids) > 0, execIn(ctx, tx.Queries, `DELETE FROM answer_parts WHERE project_id = $1 AND day < $2 AND id IN (...)`, some, projectID, dayOf(before))
	})
}
