package store

import (
	"context"
	"database/sql"
	"strings"
)

// These serve a change to what is already stored, such as a newer redaction.

// ReplaceReport saves a report's labels and, if SetText gave it another, its text and where its crashes lie in that.
func (tx *Tx) ReplaceReport(ctx context.Context, r *Report) error {
	if err := tx.replaceCommit(ctx, r); err != nil {
		return err
	}
	err := tx.exec(ctx, `UPDATE reports SET version = $2, branch = $3, url = $4, redacted = $5 WHERE id = $1`,
		r.ID, r.Version, r.Branch, r.URL, asJSON{r.Redacted})
	if err != nil || r.packed == nil {
		return err
	}
	if err := tx.exec(ctx, `UPDATE reports SET text = $2 WHERE id = $1 AND text IS NOT NULL`, r.ID, r.packed); err != nil {
		return err
	}
	rows := make([][]any, len(r.Crashes))
	for i, c := range r.Crashes {
		rows[i] = []any{r.ID, c.ID.Index, c.TextStart, c.TextEnd}
	}
	return tx.execRows(ctx, `UPDATE crashes SET text_start = $3, text_end = $4 WHERE report_id = $1 AND position = $2`, rows)
}

// replaceCommit changes a report's commit, which its crashes may be counted by.
func (tx *Tx) replaceCommit(ctx context.Context, r *Report) error {
	crashes, err := queryAll(ctx, tx.Queries, scanCrash, selectCrash+` WHERE report_id = $1`, r.ID)
	if err != nil || len(crashes) == 0 || crashes[0].Commit == r.Commit {
		return err
	}
	var changes []occurrence
	for _, c := range crashes {
		changes = append(changes, c.occurrence().removed())
		c.Commit = r.Commit
		changes = append(changes, c.occurrence())
	}
	if err := tx.exec(ctx, `UPDATE reports SET commit_id = $2 WHERE id = $1`, r.ID, r.Commit); err != nil {
		return err
	}
	return tx.recount(ctx, changes)
}

const ofProjectsClusters = `cluster_id IN (SELECT id FROM clusters WHERE project_id = $1)`

// looseTexts are the columns that repeat what people sent, and that nothing else is counted by.
var looseTexts = []struct{ table, column, ofProject string }{
	{"answer_parts", "text", `project_id = $1`},
	{"events", "detail", `project_id = $1`},
	{"events", "labels", `project_id = $1`},
	{"events", "audience", `project_id = $1`},
	{"events", "commit_id", `project_id = $1`},
	{"events", "component", `project_id = $1`},
	{"neighbours", "reason", ofProjectsClusters},
	{"signatures", "reason", `project_id = $1`},
	{"clusters", "title", `project_id = $1`},
	{"clusters", "message", `project_id = $1`},
	{"issues", "title", `id IN (SELECT issue_id FROM links WHERE ` + ofProjectsClusters + `)`},
}

// RewriteTexts changes a project's titles, reasons and history, and what retention
// has left of its tests, versions, branches and labels. It returns how many texts it changed.
func (s *DB) RewriteTexts(ctx context.Context, projectID int64, rewrite func(string) string) (int, error) {
	var changes []func(*Tx) error
	for _, loose := range looseTexts {
		names := strings.NewReplacer("TABLE", loose.table, "COLUMN", loose.column, "OURS", loose.ofProject)
		_, err := queryAll(ctx, s.Queries, func(rows *sql.Rows) (none struct{}, err error) {
			var old string
			err = rows.Scan(&old)
			if fresh := rewrite(old); fresh != old {
				changes = append(changes, func(tx *Tx) error {
					return tx.exec(ctx, names.Replace(`UPDATE TABLE SET COLUMN = $3 WHERE OURS AND COLUMN = $2`), projectID, old, fresh)
				})
			}
			return none, err
		}, names.Replace(`SELECT DISTINCT COLUMN FROM TABLE WHERE OURS`), projectID)
		if err != nil {
			return 0, err
		}
	}
	_, err := queryAll(ctx, s.Queries, func(rows *sql.Rows) (none struct{}, err error) {
		d, err := scanDropped(rows)
		if d.rewritten(rewrite) != d.occurrence {
			changes = append(changes, func(tx *Tx) error { return tx.rewriteDropped(ctx, d.id, rewrite) })
		}
		return none, err
	}, selectDropped+` WHERE `+ofProjectsClusters, projectID)
	if err != nil || len(changes) == 0 {
		return 0, err
	}
	left := changes
	return len(changes), s.InSteps(ctx, projectID, func(tx *Tx) (more bool, err error) {
		err, left = left[0](tx), left[1:]
		return len(left) > 0, err
	})
}

func (o occurrence) rewritten(rewrite func(string) string) occurrence {
	o.version, o.sideBranch, o.test = rewrite(o.version), rewrite(o.sideBranch), rewrite(o.test)
	o.component, o.commit = rewrite(o.component), rewrite(o.commit)
	o.tallied = o.tallied.Rewritten(rewrite)
	return o
}

func (tx *Tx) rewriteDropped(ctx context.Context, id int64, rewrite func(string) string) error {
	found, err := queryAll(ctx, tx.Queries, scanDropped, selectDropped+` WHERE id = $1`, id)
	if err != nil || len(found) == 0 {
		return err
	}
	old, fresh := found[0].occurrence, found[0].rewritten(rewrite)
	err = tx.exec(ctx, `UPDATE dropped_crashes SET version = $2, side_branch = $3, test = $4, tallied = $5, component = $6, commit_id = $7, storm = NULL WHERE id = $1`,
		id, fresh.version, fresh.sideBranch, fresh.test, string(fresh.tallied), fresh.component, fresh.commit)
	if err != nil {
		return err
	}
	return tx.recount(ctx, []occurrence{old.removed(), fresh})
}
