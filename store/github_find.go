package store

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// Listing is what is remembered of every issue, whether or not it holds a crash.
type Listing struct {
	Number      int       `json:"number"`
	URL         string    `json:"url,omitempty"`
	Title       string    `json:"title,omitempty"`
	Author      string    `json:"author,omitempty"`
	State       string    `json:"state,omitempty"`
	StateReason string    `json:"state_reason,omitempty"`
	Pull        bool      `json:"pull,omitempty"`
	Locked      bool      `json:"locked,omitempty"`
	CreatedAt   time.Time `json:"created_at,omitzero"`
	UpdatedAt   time.Time `json:"updated_at,omitzero"`
	ClosedAt    time.Time `json:"closed_at,omitzero"`
	// Version is the one that its reporter ran, and Milestone the one that it was released in.
	Version   string `json:"version,omitempty"`
	Milestone string `json:"milestone,omitempty"`
}

// Find is the outcome of reading one text or file.
type Find struct {
	Number    int
	CommentID int64  // 0 for the issue's body
	File      string // empty for the text itself
	// Digest changes when its crashes do.
	Digest string
	// Dumps are the crashes that it added, in the report ReportID.
	Dumps    []Dump
	ReportID string
	Mention  bool
	// Failure is why a file could not be read.
	Failure string
	// FoundAt is zero for what a first import found.
	FoundAt time.Time
}

// Dump is enough of a crash to know a copy of it.
type Dump struct {
	Exact     string `json:"exact"` // a hash down to addresses and lines
	Message   string `json:"message"`
	Signature string `json:"signature"`
	Version   string `json:"version,omitempty"`
}

const selectFind = `
	SELECT i.number, f.comment_id, f.file, f.digest, f.dumps, f.report_id, f.mention, f.failure, f.found_at
	FROM github_finds f JOIN issues i ON i.id = f.issue_id WHERE f.project_id = $1 AND i.repo_key = $2`

func scanFind(rows *sql.Rows) (*Find, error) {
	var f Find
	return &f, rows.Scan(&f.Number, &f.CommentID, &f.File, &f.Digest, asJSON{&f.Dumps}, &f.ReportID, &f.Mention, &f.Failure, millis{&f.FoundAt})
}

// Finds lists what has been read in one of a repository's issues.
func (t Tracker) Finds(ctx context.Context, repo string, number int) ([]*Find, error) {
	return queryAll(ctx, t.s, scanFind, selectFind+` AND i.number = $3`, t.project, strings.ToLower(repo), number)
}

// Unread lists the files that could not be read, those of the newest issues first.
func (t Tracker) Unread(ctx context.Context, repo string, limit int) ([]*Find, error) {
	return queryAll(ctx, t.s, scanFind, selectFind+` AND f.failure <> '' ORDER BY i.number DESC, f.file LIMIT $3`, t.project, strings.ToLower(repo), limit)
}

// Numbers lists those of a repository's issues that are stored.
func (t Tracker) Numbers(ctx context.Context, repo string) ([]int, error) {
	return queryAll(ctx, t.s, scanValue[int], `SELECT number FROM issues WHERE repo_key = $1`, strings.ToLower(repo))
}

// Listing finds an issue as it was last listed.
func (t Tracker) Listing(ctx context.Context, number int) (*Listing, error) {
	return queryOne(ctx, t.s, func(rows *sql.Rows) (*Listing, error) {
		var l Listing
		return &l, rows.Scan(asJSON{&l})
	}, `SELECT listing FROM github_listings WHERE project_id = $1 AND number = $2`, t.project, number)
}

// SaveListings stores issues as they were listed.
func (t Tracker) SaveListings(ctx context.Context, listings map[int]*Listing) error {
	rows := make([][]any, 0, len(listings))
	for number, l := range listings {
		rows = append(rows, []any{t.project, number, asJSON{l}})
	}
	return t.s.transact(ctx, func(tx *Queries) error {
		return tx.insert(ctx, `
			INSERT INTO github_listings (project_id, number, listing) VALUES (...)
			ON CONFLICT (project_id, number) DO UPDATE SET listing = excluded.listing`, rows)
	})
}

// FoundReports lists the reports that a stored issue's finds have made.
func (t Tracker) FoundReports(ctx context.Context, repo string, number int) ([]string, error) {
	return queryAll(ctx, t.s, scanValue[string], `
		SELECT f.report_id FROM github_finds f JOIN issues i ON i.id = f.issue_id
		WHERE f.project_id = $1 AND i.repo_key = $2 AND i.number = $3 AND f.report_id <> ''`, t.project, strings.ToLower(repo), number)
}

// SaveFinds replaces all that was found in a stored issue.
func (t Tracker) SaveFinds(ctx context.Context, issueID int64, finds []*Find) error {
	rows := make([][]any, len(finds))
	for i, f := range finds {
		rows[i] = []any{t.project, issueID, f.CommentID, f.File, f.Digest, asJSON{f.Dumps}, f.ReportID, f.Mention, clip(f.Failure, maxName), toMillis(f.FoundAt)}
	}
	return t.s.transact(ctx, func(tx *Queries) error {
		err := tx.exec(ctx, `DELETE FROM github_finds WHERE project_id = $1 AND issue_id = $2`, t.project, issueID)
		if err != nil {
			return err
		}
		err = tx.insert(ctx, `
			INSERT INTO github_finds (project_id, issue_id, comment_id, file, digest, dumps, report_id, mention, failure, found_at) VALUES (...)`, rows)
		if err != nil {
			return err
		}
		return tx.exec(ctx, `INSERT INTO github_checks (issue_id, project_id, checked_at, etag) VALUES ($1, $2, $3, '') ON CONFLICT DO NOTHING`,
			issueID, t.project, toMillis(t.s.Now()))
	})
}

// Groups lists the clusters that hold several of a repository's issues, the one
// with the oldest issue first. With pending, one of the later issues must be open.
func (t Tracker) Groups(ctx context.Context, repo string, pending bool, offset, limit int) ([]int64, error) {
	return queryAll(ctx, t.s, scanValue[int64], `
		SELECT l.cluster_id FROM issues i JOIN links l ON l.issue_id = i.id JOIN clusters c ON c.id = l.cluster_id
		WHERE i.repo_key = $2 AND NOT i.pull AND l.kind IN ('manual', 'body') AND c.project_id = $1 AND c.merged_into IS NULL
		GROUP BY l.cluster_id
		HAVING count(*) > 1 AND (NOT $3 OR max(CASE WHEN i.state <> 'closed' THEN i.number ELSE 0 END) >
			min(CASE WHEN i.state_reason <> 'duplicate' THEN i.number END))
		ORDER BY min(i.number), l.cluster_id LIMIT $4 OFFSET $5`, t.project, strings.ToLower(repo), pending, limit, offset)
}

// IssueCrashes maps each issue of a cluster to the first crash by which it is there.
func (t Tracker) IssueCrashes(ctx context.Context, clusterID int64) (map[int64]Crash, error) {
	found := map[int64]Crash{}
	_, err := queryAll(ctx, t.s, func(rows *sql.Rows) (issueID int64, err error) {
		var c Crash
		err = rows.Scan(&issueID, &c.ID.Report, &c.ID.Index, &c.Signature, &c.Version, millis{&c.CreatedAt})
		found[issueID] = c // the last row wins
		return issueID, err
	}, `SELECT l.issue_id, c.report_id, c.position, c.signature, c.version, c.created_at
		FROM links l CROSS JOIN reports r CROSS JOIN crashes c
		WHERE l.cluster_id = $1 AND r.issue_id = l.issue_id AND c.report_id = r.id AND c.cluster_id + 0 = $1
		ORDER BY r.mention DESC, r.created_at DESC, c.position DESC`, clusterID)
	return found, err
}
