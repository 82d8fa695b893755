package triage

import (
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/parse"
)

// Status is where a cluster stands.
type Status string

// The statuses.
const (
	StatusOpen     Status = "open"
	StatusResolved Status = "resolved"
	StatusIgnored  Status = "ignored"
)

// Flag asks a maintainer to look at a cluster. Setting its status clears it.
type Flag string

// The flags.
const (
	FlagRegression  Flag = "regression"  // it reopened in a build that has the fix
	FlagUnconfirmed Flag = "unconfirmed" // a stranger reported it from such a build
	FlagRecurred    Flag = "recurred"    // it came back in a build that may have the fix
)

// Cluster is the signatures that are one bug. The fields with a JSON name are
// those that a stored answer remembers.
type Cluster struct {
	ID      int64    `json:"id"`
	Title   string   `json:"title"`
	Status  Status   `json:"status"`
	FixedIn []string `json:"fixed_in,omitempty"`
	Count   int64    `json:"count"`
	// Versions holds the highest hundred, in order. Strangers' only fill the places that trusted reports leave.
	Versions []string `json:"versions,omitempty"`
	// Issues are its links, oldest first. Mentions are the issues that have it only in a comment.
	Issues   []*Issue `json:"issues,omitempty"`
	Mentions []*Issue `json:"-"`

	ProjectID  int64        `json:"-"`
	Kind       parse.Kind   `json:"-"`
	Message    string       `json:"-"`
	Site       *parse.Frame `json:"-"`
	Flag       Flag         `json:"-"`
	FixCommit  string       `json:"-"`
	ResolvedAt time.Time    `json:"-"`
	FirstSeen  time.Time    `json:"-"`
	LastSeen   time.Time    `json:"-"`
	// TrustedCount is how many of its crashes came in trusted reports.
	TrustedCount int64 `json:"-"`
	// OnlyBranch is the side branch that all its crashes came from, if there is one.
	// Where it has trusted crashes, only those count.
	OnlyBranch string `json:"-"`
	// SideOnly says, in the same way, that none came from the default branch.
	SideOnly bool `json:"-"`
	// FaultAddress is that of its latest crash before it was resolved.
	FaultAddress string `json:"-"`
	// FirstVersion is its lowest version or, of those that cannot be ordered, the first seen.
	FirstVersion string `json:"-"`
	// NextBuild, if set, says that its fix is in every build that is first seen after ResolvedAt.
	NextBuild *NextBuild `json:"-"`
	// IgnoreUntil is when an ignored cluster opens again.
	IgnoreUntil IgnoreUntil `json:"-"`
	Assignee    string      `json:"-"`
	// Renamed says that a maintainer chose its title.
	Renamed bool `json:"-"`
	// MergedInto is its successor, or 0.
	MergedInto int64 `json:"-"`

	// StrangerVersions are those of Versions that no trusted report has named.
	StrangerVersions []string `json:"-"`
}

// NextBuild is a fix that no build is named for.
type NextBuild struct {
	// After is the highest version that had the crash. One that can be ordered has the fix only if it is higher.
	After string `json:"after,omitempty"`
}

// IgnoreUntil ends an ignore, at whichever comes first. Its zero value never does.
type IgnoreUntil struct {
	Time time.Time `json:"time,omitzero"`
	// Count is the TrustedCount that ends it. In an [Edit], it is how many more.
	Count int64 `json:"count,omitempty"`
	// Version is the last that is ignored: a crash from a newer one ends it.
	Version string `json:"version,omitempty"`
}

// Standing is the part of a cluster that its life cycle changes.
type Standing struct {
	Status      Status      `json:"status"`
	Flag        Flag        `json:"flag,omitempty"`
	FixedIn     []string    `json:"fixed_in,omitempty"`
	FixCommit   string      `json:"fix_commit,omitempty"`
	ResolvedAt  time.Time   `json:"resolved_at,omitzero"`
	NextBuild   *NextBuild  `json:"next_build,omitempty"`
	IgnoreUntil IgnoreUntil `json:"ignore_until,omitzero"`
}

// Standing returns where a cluster stands.
func (c *Cluster) Standing() Standing {
	return Standing{
		Status: c.Status, Flag: c.Flag, FixedIn: c.FixedIn, FixCommit: c.FixCommit, ResolvedAt: c.ResolvedAt,
		NextBuild: c.NextBuild, IgnoreUntil: c.IgnoreUntil,
	}
}

// SetStanding puts a cluster where it stood, as an undo does.
func (c *Cluster) SetStanding(s Standing) {
	c.Status, c.Flag, c.FixedIn, c.FixCommit, c.ResolvedAt = s.Status, s.Flag, s.FixedIn, s.FixCommit, s.ResolvedAt
	c.NextBuild, c.IgnoreUntil = s.NextBuild, s.IgnoreUntil
}

// Equal reports whether two standings are the same.
func (s Standing) Equal(other Standing) bool {
	sameFix := slices.Equal(s.FixedIn, other.FixedIn) && s.FixCommit == other.FixCommit &&
		s.ResolvedAt.Equal(other.ResolvedAt) && (s.NextBuild == nil) == (other.NextBuild == nil)
	a, b := s.IgnoreUntil, other.IgnoreUntil
	sameEnd := a.Time.Equal(b.Time) && a.Count == b.Count && a.Version == b.Version
	return s.Status == other.Status && s.Flag == other.Flag && sameFix && sameEnd
}
