// Package wire is the JSON of the HTTP API, for the server and its client.
// Fields may be added, never renamed or removed.
package wire

import (
	"encoding/json"
	"time"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/parse"
)

// Nullable is a string that is null when empty.
type Nullable string

// MarshalJSON implements [json.Marshaler].
func (n Nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}

// NoticeHeader says that a request has created its project. It is not in the body, which a repeated request gets again.
const NoticeHeader = "X-Dejapanic-Notice"

// Problem is an error, as in RFC 9457.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

// List is a page of a list.
type List[T any] struct {
	Items []T      `json:"items"`
	Next  Nullable `json:"next"`
	// Missing holds the words of a search that the items lack.
	Missing []string `json:"missing,omitempty"`
}

// Report is a submission and the answer to it. One that was only matched or counted has no id or url.
type Report struct {
	ID      Nullable `json:"id"`
	URL     Nullable `json:"url"`
	Project string   `json:"project"`
	// Public says that anyone can read the project.
	Public    bool      `json:"public"`
	CreatedAt time.Time `json:"created_at"`
	Version   string    `json:"version"`
	Commit    string    `json:"commit"`
	Branch    string    `json:"branch"`
	SourceURL string    `json:"source_url"`
	// Labels are those that all its crashes have.
	Labels   map[string]string `json:"labels"`
	Redacted []string          `json:"redacted"`
	Warnings []string          `json:"warnings"`
	Crashes  []Crash           `json:"crashes"`
	// Repeats, in the answer to a post, is how many more like it were counted.
	Repeats int `json:"repeats,omitempty"`
	// Notice is where a client keeps the answer's NoticeHeader.
	Notice string `json:"-"`
}

// Deleted counts what a deletion took.
type Deleted struct {
	Reports int `json:"reports"`
}

// Crash is one failure and its verdict.
type Crash struct {
	ID        Nullable     `json:"id"`
	Kind      string       `json:"kind"`
	Message   string       `json:"message"`
	Site      *parse.Frame `json:"site"`
	Signature string       `json:"signature"`
	Test      string       `json:"test"`
	Version   string       `json:"version"`
	Truncated bool         `json:"truncated"`
	Verdict   string       `json:"verdict"`
	// Summary is the verdict in a sentence or two; Reason is why it was placed there.
	Summary string    `json:"summary"`
	Reason  string    `json:"reason"`
	Cluster *Cluster  `json:"cluster"`
	Similar []Similar `json:"similar"`
	// Code is the line at fault, for those who may read the source.
	Code string `json:"code,omitempty"`
	// Hang explains a dump. Only those who may read the source are told what that shows.
	Hang *hang.Record `json:"hang,omitempty"`
	// Matches names the releases that its lines fit, if it states no build.
	Matches string `json:"matches,omitempty"`
	// ProbableFix is set if a commit was found that its build lacks.
	ProbableFix *ProbableFix `json:"probable_fix,omitempty"`
	// Package is its test's, and Rerun the command that runs FuzzInput again.
	Package       string `json:"package,omitempty"`
	FuzzInput     string `json:"fuzz_input,omitempty"`
	Rerun         string `json:"rerun,omitempty"`
	PassedOnRetry bool   `json:"passed_on_retry,omitempty"`
	// LogFile is the file that it was found in, if that came in an archive or with others.
	LogFile string `json:"log_file,omitempty"`
	// At is when it happened.
	At     time.Time         `json:"at,omitzero"`
	Labels map[string]string `json:"labels,omitempty"`
}

// Similar is a near miss.
type Similar struct {
	Cluster Cluster `json:"cluster"`
	Score   float64 `json:"score"`
	Reason  string  `json:"reason"`
}

// Cluster is a cluster as an answer names it.
type Cluster struct {
	ID       int64    `json:"id"`
	URL      string   `json:"url"`
	Title    string   `json:"title"`
	Status   string   `json:"status"`
	FixedIn  []string `json:"fixed_in"`
	Count    int64    `json:"count"`
	Versions []string `json:"versions"`
	Issues   []Issue  `json:"issues"`
}

// ListedCluster is a cluster as a list has it.
type ListedCluster struct {
	Cluster
	Project   string       `json:"project"`
	Kind      string       `json:"kind"`
	Message   string       `json:"message"`
	Site      *parse.Frame `json:"site"`
	Flag      Nullable     `json:"flag"`
	FixCommit Nullable     `json:"fix_commit"`
	FirstSeen time.Time    `json:"first_seen"`
	LastSeen  time.Time    `json:"last_seen"`
	Mentions  []Issue      `json:"mentions"`
	// FirstVersion is the one in which it was new.
	FirstVersion     Nullable     `json:"first_version"`
	FixedInNextBuild bool         `json:"fixed_in_next_build"`
	IgnoreUntil      *IgnoreUntil `json:"ignore_until"`
	Assignee         Nullable     `json:"assignee"`
	ProbableFix      *ProbableFix `json:"probable_fix,omitempty"`
}

// FullCluster is a cluster asked for by its id.
type FullCluster struct {
	ListedCluster
	Frames     []parse.Frame   `json:"frames"`
	Signatures []string        `json:"signatures"`
	Similar    []Similar       `json:"similar"`
	Upstream   []ListedCluster `json:"upstream"`
	Notes      []string        `json:"notes"`
	History    *History        `json:"history,omitempty"`
	Labels     []LabelCounts   `json:"labels"`
	// OtherLabels counts the crashes with a key that is past the cluster's limit.
	OtherLabels int64 `json:"other_labels"`
	// Sampled says that some of its crashes are counted, and have no report.
	Sampled bool `json:"sampled"`
	// Hang explains its sample, if that is a dump. Frames are then the stuck goroutine's.
	Hang *hang.Record `json:"hang,omitempty"`
}

// LabelCounts is a cluster's trusted crashes by the values of one key, the commonest first.
type LabelCounts struct {
	Key    string       `json:"key"`
	Values []LabelCount `json:"values"`
	// Other counts the crashes whose value is not among Values.
	Other int64 `json:"other"`
}

// LabelCount is how many crashes have a value.
type LabelCount struct {
	Value string `json:"value"`
	Count int64  `json:"count"`
}

// History is what a project's repository says about a cluster.
type History struct {
	LastChange     *Commit  `json:"last_change"`
	Suspects       []Commit `json:"suspects"`
	PerhapsFixedBy *Commit  `json:"perhaps_fixed_by"`
	FixedIn        Nullable `json:"perhaps_fixed_in"`
	FixReason      Nullable `json:"fix_reason"`
	// FixCandidates holds other commits worth a look, the best first.
	FixCandidates []Candidate `json:"fix_candidates"`
	Dependency    *Dependency `json:"dependency"`
	Owners        []string    `json:"owners"`
	Note          Nullable    `json:"note"`
}

// ProbableFix is what a repository's history suggests for an open cluster.
type ProbableFix struct {
	Summary string   `json:"summary"`
	Release Nullable `json:"release"`
	// Commit and Reason are for those who may read the code.
	Commit *Commit  `json:"commit"`
	Reason Nullable `json:"reason"`
}

// Candidate is a commit that may be a fix, with the first release that has it.
type Candidate struct {
	Commit
	Release Nullable `json:"release"`
	Reason  string   `json:"reason"`
}

// Dependency is the module inside which a crash happened.
type Dependency struct {
	Module  string   `json:"module"`
	Version Nullable `json:"version"`
	Code    Nullable `json:"code"`
	FixedIn Nullable `json:"fixed_in"`
	Reason  Nullable `json:"reason"`
}

// Commit is a change in a repository.
type Commit struct {
	Hash    string    `json:"hash"`
	Author  string    `json:"author"`
	Subject string    `json:"subject"`
	Date    time.Time `json:"date"`
}

// Source is a project's repository, and how its mirror stands: off, fetching, ready or failed.
type Source struct {
	Enabled bool `json:"enabled"`
	// Chosen says that a maintainer has turned it on or off.
	Chosen bool     `json:"chosen"`
	URL    Nullable `json:"url"`
	// Public says that anyone who can read the project may see the code.
	Public    bool       `json:"public"`
	State     string     `json:"state"`
	Detail    Nullable   `json:"detail"`
	FetchedAt *time.Time `json:"fetched_at"`
}

// Issue is a linked issue or pull request. Its state is null until GitHub has been reached.
type Issue struct {
	URL         string   `json:"url"`
	Repo        string   `json:"repo"`
	Number      int      `json:"number"`
	Title       string   `json:"title,omitempty"`
	State       Nullable `json:"state"`
	StateReason Nullable `json:"state_reason"`
}

// Duplicates is a cluster with several of its project's issues, oldest first.
type Duplicates struct {
	Cluster ListedCluster `json:"cluster"`
	Issues  []Issue       `json:"issues"`
}

// Project is a project and its settings.
type Project struct {
	Name   string `json:"name"`
	URL    string `json:"url"`
	Public bool   `json:"public"`
	// Modules are as set or, with ModulesGuessed, as its crashes have shown.
	Modules        []string `json:"modules"`
	ModulesGuessed bool     `json:"modules_guessed"`
	Helpers        []string `json:"helpers"`
	DefaultBranch  Nullable `json:"default_branch"`
}

// Token is a project's submit token. Token is its value, shown once.
type Token struct {
	ID        int64     `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	ReadOnly  bool      `json:"read_only"`
	Token     string    `json:"token,omitempty"`
	// DSN is for Sentry's SDKs. It holds the token, so it is given only with that.
	DSN string `json:"dsn,omitempty"`
}

// Alert is a project's outgoing webhook.
type Alert struct {
	URL       Nullable `json:"url"`
	Secret    Nullable `json:"secret"`
	LastError Nullable `json:"last_error"`
	// Refused says that LastError was final, so that message is not sent again.
	Refused  bool              `json:"refused"`
	Events   []string          `json:"events"`
	Branches []string          `json:"branches"`
	Labels   map[string]string `json:"labels"`
}

// Import is how a project's import from GitHub stands: running, waiting, done
// or failed, or none before the first.
type Import struct {
	State string   `json:"state"`
	Phase Nullable `json:"phase"`
	// Detail is why it waits or has failed, and Until when the wait ends.
	Detail     Nullable     `json:"detail"`
	Until      *time.Time   `json:"until"`
	Issues     int          `json:"issues"`
	Comments   int          `json:"comments"`
	StartedAt  *time.Time   `json:"started_at"`
	FinishedAt *time.Time   `json:"finished_at"`
	Unreadable []Unreadable `json:"unreadable"`
}

// Unreadable is a gist or attachment that an import could not read.
type Unreadable struct {
	URL    string `json:"url"`
	Issue  int    `json:"issue"`
	Reason string `json:"reason"`
}
