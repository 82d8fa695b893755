package store

import "context"

// DeleteProject deletes a project and all in it, for good. It is gone for
// everyone at once, and its rows follow in steps.
func (s *DB) DeleteProject(ctx context.Context, id int64) error {
	err := s.Update(ctx, id, func(tx *Tx) error {
		return tx.execEach(ctx, []string{
			`UPDATE projects SET deleted = TRUE WHERE id = $1`,
			`DELETE FROM project_names WHERE project_id = $1`,
			`DELETE FROM tokens WHERE project_id = $1`,
			`DELETE FROM destinations WHERE project_id = $1`,
			`DELETE FROM members WHERE project_id = $1`,
			`DELETE FROM sources WHERE project_id = $1`,
			`DELETE FROM github_syncs WHERE project_id = $1`,
			`DELETE FROM cluster_moves WHERE project_id = $1`,
		}, id)
	})
	if err != nil {
		return err
	}
	return s.PurgeDeletedProjects(context.WithoutCancel(ctx))
}

// purges empty a project's large tables. Each deletes a few rows, and returns a value for each.
var purges = []string{
	`DELETE FROM reports WHERE id IN (SELECT id FROM reports WHERE project_id = $1 LIMIT 100) RETURNING 1`,
	`DELETE FROM cluster_facets WHERE (cluster_id, facet, value) IN (
		SELECT cluster_id, facet, value FROM cluster_facets WHERE project_id = $1 LIMIT 2000) RETURNING 1`,
	`DELETE FROM clusters WHERE id IN (SELECT id FROM clusters WHERE project_id = $1 LIMIT 10) RETURNING 1`,
	`DELETE FROM answer_parts WHERE project_id = $1 AND id IN (SELECT id FROM answer_parts WHERE project_id = $1 LIMIT 2000) RETURNING 1`,
	`DELETE FROM builds WHERE project_id = $1 AND name IN (SELECT name FROM builds WHERE project_id = $1 LIMIT 2000) RETURNING 1`,
	`DELETE FROM name_tails WHERE (project_id, field, tail, head) IN (
		SELECT project_id, field, tail, head FROM name_tails WHERE project_id = $1 LIMIT 2000) RETURNING 1`,
}

// PurgeDeletedProjects removes the rows of deleted projects, also where a process was stopped midway.
func (s *DB) PurgeDeletedProjects(ctx context.Context) error {
	ids, err := queryAll(ctx, s.Queries, scanValue[int64], `SELECT id FROM projects WHERE deleted`)
	for _, id := range ids {
		if err := s.purge(ctx, id); err != nil {
			return err
		}
	}
	return err
}

func (s *DB) purge(ctx context.Context, projectID int64) error {
	issues, err := queryAll(ctx, s.Queries, scanValue[int64], `
		SELECT issue_id FROM links JOIN clusters ON clusters.id = cluster_id WHERE project_id = $1
		UNION SELECT issue_id FROM reports WHERE project_id = $1 AND issue_id IS NOT NULL`, projectID)
	if err != nil {
		return err
	}
	left := purges
	return s.inUnlockedSteps(ctx, func(q *Queries) (more bool, err error) {
		if len(left) > 0 {
			gone, err := queryAll(ctx, q, scanValue[int64], left[0], projectID)
			if len(gone) == 0 {
				left = left[1:]
			}
			return true, err
		}
		if err := q.exec(ctx, `DELETE FROM projects WHERE id = $1`, projectID); err != nil {
			return false, err
		}
		return false, execIn(ctx, q, `
			DELETE FROM issues WHERE id IN (...)
			AND NOT EXISTS (SELECT 1 FROM links WHERE issue_id = issues.id)
			AND NOT EXISTS (SELECT 1 FROM reports WHERE issue_id = issues.id)`, issues)
	})
}
