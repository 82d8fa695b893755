package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

const issueColumns = `i.id, i.repo, i.number, i.url, i.title, i.state, i.state_reason, i.pull, i.locked, i.private,
	i.created_at, i.updated_at, i.closed_at`

func issueFields(i *triage.Issue) []any {
	return []any{&i.ID, &i.Repo, &i.Number, &i.URL, &i.Title, &i.State, &i.StateReason, &i.Pull, &i.Locked, &i.Private,
		millis{&i.CreatedAt}, millis{&i.UpdatedAt}, millis{&i.ClosedAt}}
}

func scanIssue(rows *sql.Rows) (*triage.Issue, error) {
	var i triage.Issue
	return &i, rows.Scan(issueFields(&i)...)
}

// Issue finds an issue that a link or a report names.
func (s *Queries) Issue(ctx context.Context, repo string, number int) (*triage.Issue, error) {
	return queryOne(ctx, s, scanIssue, `SELECT `+issueColumns+` FROM issues i WHERE repo_key = $1 AND number = $2`, strings.ToLower(repo), number)
}

// SaveIssue stores an issue and sets its ID. What is stored stays if it is newer, by UpdatedAt.
func (s *Queries) SaveIssue(ctx context.Context, i *triage.Issue) error {
	return s.transact(ctx, func(tx *Queries) (err error) {
		i.ID, err = queryOne(ctx, tx, scanValue[int64], `
			INSERT INTO issues (repo_key, repo, number, url, title, state, state_reason, pull, locked, private, created_at, updated_at, closed_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
			ON CONFLICT (repo_key, number) DO UPDATE SET repo = $2, url = $4, title = $5, state = $6, state_reason = $7,
				pull = $8, locked = $9, private = $10, created_at = $11, updated_at = $12, closed_at = $13
			WHERE excluded.updated_at >= issues.updated_at AND excluded.state <> '' RETURNING id`,
			strings.ToLower(i.Repo), i.Repo, i.Number, i.URL, clip(i.Title, maxMessage), i.State, i.StateReason,
			i.Pull, i.Locked, i.Private, toMillis(i.CreatedAt), toMillis(i.UpdatedAt), toMillis(i.ClosedAt))
		if !errors.Is(err, ErrNotFound) {
			return err
		}
		stored, err := tx.Issue(ctx, i.Repo, i.Number)
		if err == nil {
			i.ID = stored.ID
		}
		return err
	})
}

func (s *Queries) attachIssues(ctx context.Context, clusters []*triage.Cluster) error {
	owners := byID(clusters)
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (*triage.Issue, error) {
		var (
			i             triage.Issue
			clusterID     int64
			kind, project string
			public        bool
		)
		if err := rows.Scan(append(issueFields(&i), &clusterID, &kind, &project, &public)...); err != nil {
			return nil, err
		}
		if i.Private && (public || !strings.EqualFold(project, i.Repo)) {
			i.Title = ""
		}
		if c := owners[clusterID]; kind == linkMention {
			c.Mentions = append(c.Mentions, &i)
		} else {
			c.Issues = append(c.Issues, &i)
		}
		return &i, nil
	}, `SELECT `+issueColumns+`, l.cluster_id, l.kind, p.name, p.public
		FROM links l JOIN issues i ON i.id = l.issue_id JOIN clusters c ON c.id = l.cluster_id JOIN projects p ON p.id = c.project_id
		WHERE l.kind <> 'removed' AND l.cluster_id IN (...) ORDER BY i.repo_key <> lower(p.name), i.repo_key, i.created_at = 0, i.created_at, i.number`,
		clusterIDs(clusters))
	return err
}
