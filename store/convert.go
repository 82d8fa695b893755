package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// A conversion is the part of a migration that SQL cannot do. The migration asks
// for it with a row in the conversions table, and it runs before the database is
// used. It works on one project, in steps, and can be stopped and run again.
type conversion struct {
	name string
	run  func(s *DB, ctx context.Context, projectID int64) error
}

var conversions = []conversion{
	{"share answers", (*DB).shareAnswers},
	{"index names", (*DB).reindexAll},
}

func (s *DB) finishConversions(ctx context.Context) error {
	for _, c := range conversions {
		asked, err := queryAll(ctx, s.Queries, scanValue[int64], `SELECT id FROM projects, conversions WHERE conversions.name = $1 AND NOT deleted ORDER BY id`, c.name)
		if err != nil {
			return err
		}
		for _, projectID := range asked {
			if err := c.run(s, ctx, projectID); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
		if len(asked) > 0 {
			if err := s.exec(ctx, `DELETE FROM conversions WHERE name = $1`, c.name); err != nil {
				return err
			}
		}
	}
	return nil
}

// shareAnswers cuts the first release's answers, which were whole JSON objects, into parts.
func (s *DB) shareAnswers(ctx context.Context, projectID int64) error {
	after := ""
	return s.InSteps(ctx, projectID, func(tx *Tx) (more bool, err error) {
		reports, err := tx.ReportsAfter(ctx, projectID, after, 10)
		for _, r := range reports {
			if err := tx.shareAnswersOf(ctx, r); err != nil {
				return false, err
			}
			after = r.ID
		}
		return len(reports) > 0, err
	})
}

func (tx *Tx) shareAnswersOf(ctx context.Context, r *Report) error {
	parts := &partSet{byID: map[string]part{}, keepVersions: true}
	var rows [][]any
	for _, c := range r.Crashes {
		if !strings.HasPrefix(c.storedAnswer, "{") {
			continue
		}
		if err := json.Unmarshal([]byte(c.storedAnswer), &c.Answer); err != nil {
			return fmt.Errorf("crash %s: %w", c.ID, err)
		}
		rows = append(rows, []any{c.ID.Report, c.ID.Index, parts.encode(c.Answer)})
	}
	if err := tx.saveParts(ctx, parts, dayOf(r.CreatedAt)); err != nil {
		return err
	}
	return tx.execRows(ctx, `UPDATE crashes SET answer = $3 WHERE report_id = $1 AND position = $2`, rows)
}

// reindexAll also tells strangers' versions and branches from the others, and
// drops what answers said of clusters that the first release deleted.
func (s *DB) reindexAll(ctx context.Context, projectID int64) error {
	ids, err := s.ClusterIDs(ctx, projectID)
	if err != nil {
		return err
	}
	return s.InSteps(ctx, projectID, func(tx *Tx) (more bool, err error) {
		if len(ids) == 0 {
			return false, tx.exec(ctx, `DELETE FROM answer_parts WHERE project_id = $1 AND cluster_id <> 0
				AND NOT EXISTS (SELECT 1 FROM clusters WHERE id = cluster_id)`, projectID)
		}
		c, err := tx.ClusterRow(ctx, ids[0])
		ids = ids[1:]
		if err != nil {
			return false, err
		}
		for _, step := range []func(context.Context, *triage.Cluster) error{tx.recountSpan, tx.recountVersions, tx.Reindex} {
			if err := step(ctx, c); err != nil {
				return false, err
			}
		}
		return true, tx.saveCounts(ctx, []*triage.Cluster{c})
	})
}

// A migration that changes some crash's signature asks for this conversion. Package maintain does it.
const signAgain = "sign again"

// MustSignAgain reports whether the stored signatures are of an earlier release.
func (s *Queries) MustSignAgain(ctx context.Context) (bool, error) {
	return queryOne(ctx, s, scanValue[bool], `SELECT `+some(`conversions WHERE name = $1`), signAgain)
}

// RecordSignedAgain notes that the stored signatures are now this release's.
func (s *Queries) RecordSignedAgain(ctx context.Context) error {
	return s.exec(ctx, `DELETE FROM conversions WHERE name = $1`, signAgain)
}
