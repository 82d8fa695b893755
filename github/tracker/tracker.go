// Package tracker holds the records that tie a project to its GitHub issues.
// Package github gives them meaning and package store keeps them; they are here
// so that they are no part of store's promise to other programs.
package tracker

import "time"

// Sync is a project's standing with GitHub.
type Sync struct {
	// Imports and Nudges count the runs that people, and that events, have asked for.
	Imports, Nudges int64
	Progress
}

// Wanted reports whether a run has been asked for since the latest began.
func (s *Sync) Wanted() bool { return s.Imports > s.ImportsServed || s.Nudges > s.NudgesServed }

// Progress is all that a run needs in order to go on after a restart.
type Progress struct {
	ImportsServed int64 `json:"imports_served"`
	NudgesServed  int64 `json:"nudges_served"`
	// Phase is empty between runs. Asked says that a person is waiting for this one.
	Phase      string    `json:"phase"`
	Asked      bool      `json:"asked"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at"`

	Repo     Repo `json:"repo"`
	Issues   Walk `json:"issues"`
	Comments Walk `json:"comments"`
	// Imported says that the first import is complete. Baseline is the highest issue that it saw.
	Imported bool `json:"imported"`
	Baseline int  `json:"baseline"`

	// Trouble is why the run waits until WaitUntil or, if that is zero, why it failed.
	Trouble   string    `json:"trouble"`
	WaitUntil time.Time `json:"wait_until"`
	Retries   int       `json:"retries"`
	// PutOff says what the latest run has left for the next, and why.
	PutOff []string `json:"put_off,omitempty"`
}

// Repo is a repository, with the names that GitHub gives its fields.
type Repo struct {
	ID            int64  `json:"id"`
	Name          string `json:"full_name"`
	Private       bool   `json:"private"`
	DefaultBranch string `json:"default_branch"`
	HasIssues     *bool  `json:"has_issues"`
	Owner         struct {
		Type string `json:"type"`
	} `json:"owner"`
}

// Walk is a position in one of GitHub's lists.
type Walk struct {
	// Next is the page to read, or empty between walks.
	Next string `json:"next"`
	// Since is how far the list is known to have been read.
	Since time.Time `json:"since"`
	// Began is GitHub's time at the first page, and Latest the last change seen.
	Began  time.Time `json:"began"`
	Latest time.Time `json:"latest"`
	// ETag is that of the page at ETagURL, which was a whole walk.
	ETag    string `json:"etag"`
	ETagURL string `json:"etag_url"`
	// Read counts the items in all walks, and Highest is the greatest id among them.
	Read    int   `json:"read"`
	Highest int64 `json:"highest"`
}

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

// Close is the closing of an issue that is linked to a cluster.
type Close struct {
	ClusterID, IssueID int64
	Number             int
	Pull               bool
	StateReason        string
	At                 time.Time
	// ExaminedAt is zero until the rest is known.
	ExaminedAt time.Time
	// Fixed says that a commit or a merged pull request closed it.
	Fixed           bool
	Commit, Version string
}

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
	// Spent holds the times of the last hour's writes.
	Spent     []time.Time `json:"spent"`
	LastError string      `json:"last_error"`
	Filings   []Filing    `json:"filings,omitempty"`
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

// Sighting is the first crash by which an issue is in a cluster.
type Sighting struct {
	Report             string
	Index              int
	Signature, Version string
}
