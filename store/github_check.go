package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// followed selects the issues that a project has a link to or has read, as i, with their checks as k.
const followed = `
	FROM issues i LEFT JOIN github_checks k ON k.issue_id = i.id AND k.project_id = $1
	WHERE (k.issue_id IS NOT NULL OR i.id IN (
		SELECT l.issue_id FROM links l JOIN clusters c ON c.id = l.cluster_id
		WHERE l.kind = 'manual' AND c.project_id = $1 AND c.merged_into IS NULL))`

// Unchecked lists the linked issues that GitHub has not confirmed since a time,
// and those that an event has touched. Of the repository listed, whose changes
// are known from its list, it has only the touched.
func (t Tracker) Unchecked(ctx context.Context, listed string, since time.Time) ([]*triage.Issue, error) {
	return queryAll(ctx, t.s, scanIssue, `SELECT `+issueColumns+followed+`
		AND (COALESCE(k.checked_at, 0) = 0 OR i.repo_key <> $2 AND k.checked_at < $3
			AND EXISTS (SELECT 1 FROM links l WHERE l.issue_id = i.id AND l.kind <> 'removed'))
		ORDER BY i.id`, t.project, strings.ToLower(listed), toMillis(since))
}

// Touch asks for a look at a few of a repository's issues: those with the oldest
// checks before a time and, with unread, some whose files could not be read.
func (t Tracker) Touch(ctx context.Context, repo string, before time.Time, limit int, unread bool) error {
	err := t.s.exec(ctx, `
		UPDATE github_checks SET checked_at = 0 WHERE project_id = $1 AND issue_id IN (
			SELECT k.issue_id FROM github_checks k JOIN issues i ON i.id = k.issue_id
			WHERE k.project_id = $1 AND i.repo_key = $2 AND k.checked_at < $3 ORDER BY k.checked_at, k.issue_id LIMIT $4)`,
		t.project, strings.ToLower(repo), toMillis(before), limit)
	if err != nil || !unread {
		return err
	}
	return t.s.exec(ctx, `
		UPDATE github_checks SET checked_at = 0, etag = '' WHERE project_id = $1 AND issue_id IN (
			SELECT DISTINCT issue_id FROM github_finds WHERE project_id = $1 AND failure <> '' ORDER BY issue_id DESC LIMIT $2)`, t.project, limit)
}

// TouchIssue asks for a look at one issue, if its last was before a time. It reports whether it was.
func (t Tracker) TouchIssue(ctx context.Context, issueID int64, before time.Time) (bool, error) {
	touched, err := queryAll(ctx, t.s, scanValue[int64], `SELECT issue_id FROM github_checks
		WHERE project_id = $1 AND issue_id = $2 AND checked_at > 0 AND checked_at < $3`, t.project, issueID, toMillis(before))
	if err != nil || len(touched) == 0 {
		return false, err
	}
	return true, t.s.exec(ctx, `UPDATE github_checks SET checked_at = 0 WHERE project_id = $1 AND issue_id = $2`, t.project, issueID)
}

// ETag returns the ETag from an issue's latest check, if any.
func (t Tracker) ETag(ctx context.Context, issueID int64) (string, error) {
	return queryOne(ctx, t.s, scanValue[string], `SELECT COALESCE(max(etag), '') FROM github_checks WHERE project_id = $1 AND issue_id = $2`, t.project, issueID)
}

// SaveCheck notes that GitHub has just answered about an issue.
func (t Tracker) SaveCheck(ctx context.Context, issueID int64, etag string) error {
	return t.s.exec(ctx, `
		INSERT INTO github_checks (issue_id, project_id, checked_at, etag) VALUES ($1, $2, $3, $4)
		ON CONFLICT (issue_id, project_id) DO UPDATE SET checked_at = $3, etag = $4`, issueID, t.project, toMillis(t.s.Now()), clip(etag, maxName))
}

// SetPrivate says whether the titles of a repository's issues are to be hidden from other projects.
func (t Tracker) SetPrivate(ctx context.Context, repo string, private bool) error {
	return t.s.exec(ctx, `UPDATE issues SET private = $2 WHERE repo_key = $1 AND private <> $2`, strings.ToLower(repo), private)
}

// MoveIssue gives a stored issue its new address, and sets to.ID.
func (t Tracker) MoveIssue(ctx context.Context, id int64, to *triage.Issue) error {
	return t.s.transact(ctx, func(tx *Queries) error {
		twin, err := tx.Issue(ctx, to.Repo, to.Number)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		if err == nil && twin.ID != id {
			if err := tx.absorbIssue(ctx, id, twin.ID); err != nil {
				return err
			}
		}
		to.ID = id
		return tx.exec(ctx, `UPDATE issues SET repo_key = $2, repo = $3, number = $4, url = $5, private = $6 WHERE id = $1`,
			id, strings.ToLower(to.Repo), to.Repo, to.Number, to.URL, to.Private)
	})
}

// absorbIssue makes one row of two that turn out to be the same issue.
func (s *Queries) absorbIssue(ctx context.Context, id, twinID int64) error {
	moves := []string{`UPDATE reports SET issue_id = $1 WHERE issue_id = $2`}
	for table, owner := range map[string]string{
		"links": "cluster_id", "github_closes": "cluster_id",
		"github_finds": "project_id", "github_checks": "project_id", "github_writes": "project_id",
	} {
		moves = append(moves, `UPDATE `+table+` SET issue_id = $1 WHERE issue_id = $2 AND `+owner+` NOT IN (SELECT `+owner+` FROM `+table+` WHERE issue_id = $1)`)
	}
	if err := s.execEach(ctx, moves, id, twinID); err != nil {
		return err
	}
	return s.exec(ctx, `DELETE FROM issues WHERE id = $1`, twinID)
}

// DropIssue forgets an issue that is gone, with its links. Its reports stay.
func (t Tracker) DropIssue(ctx context.Context, issue *triage.Issue, actor string) error {
	return t.s.locked(ctx, t.project, func(tx *Tx) error {
		clusters, err := queryAll(ctx, tx.Queries, scanValue[int64], `SELECT c.id FROM links l JOIN clusters c ON c.id = l.cluster_id
			WHERE l.issue_id = $2 AND l.kind IN ('manual', 'body') AND c.project_id = $1`, t.project, issue.ID)
		if err != nil {
			return err
		}
		for _, id := range clusters {
			if err := tx.AddEvents(ctx, id, triage.Event{Actor: actor, Action: triage.ActionUnlinked, Detail: issue.URL}); err != nil {
				return err
			}
		}
		return tx.execEach(ctx, []string{`UPDATE reports SET issue_id = NULL WHERE issue_id = $1`, `DELETE FROM issues WHERE id = $1`}, issue.ID)
	})
}
