package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// Writing is what a project lets the server write to GitHub.
type Writing struct {
	// Comment and Label, unless empty, mark a new issue that duplicates an older one.
	Comment bool   `json:"comment"`
	Label   string `json:"label"`
	// Reopen reopens the issue of a cluster that regresses.
	Reopen bool `json:"reopen"`
	// Buttons lets maintainers post a comment or file an issue from a page.
	Buttons bool `json:"buttons"`

	// These say when each of the first three was turned on. Nothing earlier is acted on.
	// Since stands in for any that is zero: the first release kept one time for all.
	CommentSince time.Time `json:"comment_since,omitzero"`
	LabelSince   time.Time `json:"label_since,omitzero"`
	ReopenSince  time.Time `json:"reopen_since,omitzero"`
	Since        time.Time `json:"since"`
	// Auto is nil unless issues are filed with nobody asking.
	Auto *AutoFiling `json:"auto,omitempty"`
	// Spent holds the times of the last hour's writes.
	Spent     []time.Time `json:"spent"`
	LastError string      `json:"last_error"`
	Filings   []Filing    `json:"filings,omitempty"`
}

// AutoFiling says which trusted crashes of the default branch get an issue by themselves.
type AutoFiling struct {
	// New files a cluster that is new. Count, unless 0, files one that has had so many crashes.
	New    bool  `json:"new"`
	Count  int64 `json:"count"`
	PerDay int   `json:"per_day"`
	// Since is when it was turned on. A cluster must have crashed since then.
	Since time.Time `json:"since"`
	// Filed has the clusters of the last day's issues.
	Filed map[int64]time.Time `json:"filed,omitempty"`
}

// Unfiled lists the clusters that are due an issue, those with the most crashes first. A cluster
// that has ever been linked is not among them, even if its issue was closed or unlinked.
func (t Tracker) Unfiled(ctx context.Context, auto AutoFiling, limit int) ([]*triage.Cluster, error) {
	isNew := some(`events e WHERE e.cluster_id = c.id AND e.action = 'created' AND e.news AND e.side_branch = '' AND e.created_at >= $2`)
	wasLinked := some(`links l WHERE l.cluster_id = c.id AND l.kind <> 'mention'`) + ` OR ` + some(`events e WHERE e.cluster_id = c.id AND e.action = 'linked'`)
	return queryAll(ctx, t.s, scanCluster, selectCluster+`
		WHERE c.project_id = $1 AND c.status = 'open' AND c.last_seen >= $2 AND c.merged_into IS NULL AND c.trusted_count > 0 AND NOT c.side_only
			AND ($3 AND `+isNew+` OR c.trusted_count >= $4) AND NOT (`+wasLinked+`)
		ORDER BY c.trusted_count DESC, c.id LIMIT $5`, t.project, toMillis(auto.Since), auto.New, cmp.Or(auto.Count, math.MaxInt64), limit)
}

// Filing is an issue that has been sent to GitHub, and is not linked yet.
type Filing struct {
	ClusterID int64 `json:"cluster_id"`
	// Marker is hidden in its body.
	Marker string    `json:"marker"`
	Actor  string    `json:"actor"`
	At     time.Time `json:"at"`
	// Unanswered says that the request is over, and that GitHub may or may not have taken it.
	Unanswered bool `json:"unanswered"`
}

// Write is something written to an issue.
type Write struct {
	IssueID   int64
	Name      string
	CommentID int64
	Body      string
	// At is zero while it is not known whether GitHub took it.
	At time.Time
}

// Writing returns what the project lets the server write: nothing, until it is edited.
func (t Tracker) Writing(ctx context.Context) (Writing, error) {
	w, err := queryOne(ctx, t.s, func(rows *sql.Rows) (w Writing, err error) {
		err = rows.Scan(asJSON{&w})
		return w, err
	}, `SELECT settings FROM github_writing WHERE project_id = $1`, t.project)
	if errors.Is(err, ErrNotFound) {
		return w, nil
	}
	return w, err
}

// EditWriting changes a project's Writing under the project's lock, unless edit fails.
func (t Tracker) EditWriting(ctx context.Context, edit func(*Writing) error) error {
	return t.s.locked(ctx, t.project, func(tx *Tx) error {
		p := tx.Project
		w, err := tx.Tracker(p.ID).Writing(ctx)
		if err != nil {
			return err
		}
		if err := edit(&w); err != nil {
			return err
		}
		return tx.exec(ctx, `INSERT INTO github_writing (project_id, settings) VALUES ($1, $2) ON CONFLICT (project_id) DO UPDATE SET settings = $2`, p.ID, asJSON{w})
	})
}

// Write finds what was written to an issue under a name.
func (t Tracker) Write(ctx context.Context, issueID int64, name string) (*Write, error) {
	return queryOne(ctx, t.s, func(rows *sql.Rows) (*Write, error) {
		w := Write{IssueID: issueID, Name: name}
		return &w, rows.Scan(&w.CommentID, &w.Body, millis{&w.At})
	}, `SELECT comment_id, body, written_at FROM github_writes WHERE project_id = $1 AND issue_id = $2 AND name = $3`, t.project, issueID, name)
}

// Wrote reports whether a write with a name has been made to any issue.
func (t Tracker) Wrote(ctx context.Context, name string) (bool, error) {
	return queryOne(ctx, t.s, scanValue[bool], `SELECT `+some(`github_writes WHERE project_id = $1 AND name = $2 AND written_at <> 0`), t.project, name)
}

// SaveWrite records a write, or the intent of one.
func (t Tracker) SaveWrite(ctx context.Context, w *Write) error {
	return t.s.exec(ctx, `
		INSERT INTO github_writes (project_id, issue_id, name, comment_id, body, written_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (project_id, issue_id, name) DO UPDATE SET comment_id = $4, body = $5, written_at = $6`,
		t.project, w.IssueID, w.Name, w.CommentID, w.Body, toMillis(w.At))
}

// DropIntent forgets a write unless it was made.
func (t Tracker) DropIntent(ctx context.Context, issueID int64, name string) error {
	return t.s.exec(ctx, `DELETE FROM github_writes WHERE project_id = $1 AND issue_id = $2 AND name = $3 AND written_at = 0`, t.project, issueID, name)
}

// Newcomers lists, newest first, a repository's open and unlocked issues above a
// number whose own crash was found since a time and is an older issue's too.
// It also lists those on which a write with the given name has been made.
func (t Tracker) Newcomers(ctx context.Context, repo string, above int, since time.Time, written string, limit int) ([]*triage.Issue, error) {
	return queryAll(ctx, t.s, scanIssue, `SELECT `+issueColumns+` FROM issues i
		WHERE i.repo_key = $2 AND i.state = 'open' AND NOT i.locked AND NOT i.pull AND (
			i.id IN (SELECT issue_id FROM github_writes WHERE project_id = $1 AND name = $5 AND written_at <> 0)
			OR i.number > $3
			AND EXISTS (SELECT 1 FROM github_finds f WHERE f.project_id = $1 AND f.issue_id = i.id AND NOT f.mention AND f.found_at >= $4)
			AND EXISTS (SELECT 1 FROM links l JOIN links m ON m.cluster_id = l.cluster_id JOIN issues older ON older.id = m.issue_id
				WHERE l.issue_id = i.id AND older.repo_key = $2 AND older.number < i.number))
		ORDER BY i.number DESC LIMIT $6`, t.project, strings.ToLower(repo), above, toMillis(since), written, limit)
}

// Clusters lists those of the project's clusters that an issue is linked to, oldest first.
func (t Tracker) Clusters(ctx context.Context, issueID int64) ([]*triage.Cluster, error) {
	clusters, err := queryAll(ctx, t.s, scanCluster, selectCluster+` JOIN links l ON l.cluster_id = c.id
		WHERE l.issue_id = $2 AND l.kind IN ('manual', 'body') AND c.project_id = $1 AND c.merged_into IS NULL ORDER BY c.id`, t.project, issueID)
	if err != nil {
		return nil, err
	}
	return clusters, t.s.attachIssues(ctx, clusters)
}

// Regressions lists, newest first, the latest regression since a time of each cluster that is still open for it.
func (t Tracker) Regressions(ctx context.Context, since time.Time, limit int) ([]*triage.Event, error) {
	return queryAll(ctx, t.s, scanEvent, selectEvent+` WHERE news AND created_at >= $2 AND id IN (
			SELECT max(e.id) FROM clusters c JOIN events e ON e.cluster_id = c.id
			WHERE c.project_id = $1 AND c.flag <> '' AND c.flag = 'regression' AND c.merged_into IS NULL AND e.action = 'regressed' GROUP BY c.id)
		ORDER BY id DESC LIMIT $3`, t.project, toMillis(since), limit)
}
