package store

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// Closes lists, oldest first, the closes of a repository's linked issues that
// have not been examined, and those whose fix is in no known version yet.
// A close that acted on a cluster does not act again on the one that it is merged into.
func (t Tracker) Closes(ctx context.Context, repo string) ([]*triage.Close, error) {
	return queryAll(ctx, t.s, func(rows *sql.Rows) (*triage.Close, error) {
		var c triage.Close
		return &c, rows.Scan(&c.ClusterID, &c.IssueID, &c.Number, &c.Pull, &c.StateReason, millis{&c.At}, millis{&c.ExaminedAt}, &c.Fixed, &c.Commit)
	}, `SELECT c.id, i.id, i.number, i.pull, i.state_reason, i.closed_at, COALESCE(x.examined_at, 0), COALESCE(x.fixed, FALSE), COALESCE(x.commit_id, '')
		FROM issues i JOIN links l ON l.issue_id = i.id JOIN clusters c ON c.id = l.cluster_id
		LEFT JOIN github_closes x ON x.issue_id = i.id AND x.cluster_id = c.id AND x.closed_at = i.closed_at
		WHERE i.repo_key = $2 AND i.state = 'closed' AND i.closed_at <> 0 AND l.kind IN ('manual', 'body')
			AND c.project_id = $1 AND c.merged_into IS NULL
			AND (x.fixed AND c.status = 'resolved' AND c.resolved_at = x.closed_at AND c.fixed_in = 'null'
				OR x.issue_id IS NULL AND NOT EXISTS (
					SELECT 1 FROM github_closes y JOIN clusters m ON m.id = y.cluster_id
					WHERE y.issue_id = i.id AND y.closed_at = i.closed_at AND m.merged_into IS NOT NULL))
		ORDER BY i.closed_at, i.id`, t.project, strings.ToLower(repo))
}

// SaveClose records what a close was, so that it acts on its cluster once.
func (t Tracker) SaveClose(ctx context.Context, x *triage.Close) error {
	return t.s.exec(ctx, `
		INSERT INTO github_closes (issue_id, cluster_id, closed_at, fixed, commit_id, examined_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (issue_id, cluster_id) DO UPDATE SET closed_at = $3, fixed = $4, commit_id = $5, examined_at = $6`,
		x.IssueID, x.ClusterID, toMillis(x.At), x.Fixed, x.Commit, toMillis(t.s.Now()))
}

// ReopenedSince reports whether anyone but actor has reopened a cluster since an
// issue's first close. GitHub's times are in whole seconds.
func (t Tracker) ReopenedSince(ctx context.Context, x *triage.Close, actor string) (bool, error) {
	return queryOne(ctx, t.s, scanValue[bool], `SELECT `+some(`events
		WHERE cluster_id = $1 AND action IN ('reopened', 'regressed') AND actor <> $2 AND created_at >= $3
			AND NOT EXISTS (SELECT 1 FROM github_closes WHERE issue_id = $4 AND cluster_id = $1)`),
		x.ClusterID, actor, toMillis(x.At.Add(time.Second)), x.IssueID)
}

// UndoneCloses lists the examined closes of issues that have been reopened since.
func (t Tracker) UndoneCloses(ctx context.Context) ([]*triage.Close, error) {
	return queryAll(ctx, t.s, func(rows *sql.Rows) (*triage.Close, error) {
		var x triage.Close
		return &x, rows.Scan(&x.IssueID, &x.ClusterID, millis{&x.At}, &x.Fixed)
	}, `SELECT x.issue_id, x.cluster_id, x.closed_at, x.fixed
		FROM github_closes x JOIN issues i ON i.id = x.issue_id JOIN clusters c ON c.id = x.cluster_id
		WHERE c.project_id = $1 AND x.closed_at <> 0 AND (i.state = 'open' OR i.closed_at <> x.closed_at)`, t.project)
}

// ForgetClose marks a close as undone.
func (t Tracker) ForgetClose(ctx context.Context, x *triage.Close) error {
	return t.s.exec(ctx, `UPDATE github_closes SET closed_at = 0, fixed = FALSE WHERE issue_id = $1 AND cluster_id = $2`, x.IssueID, x.ClusterID)
}
