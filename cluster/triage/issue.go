package triage

import (
	"slices"
	"strings"
	"time"
)

// Issue is a GitHub issue or pull request, as last seen. The fields with a JSON
// name are those that a stored answer remembers.
type Issue struct {
	URL    string `json:"url"`
	Repo   string `json:"repo"`
	Number int    `json:"number"`
	// State is "open" or "closed", or empty while GitHub has not been reached.
	State       string `json:"state,omitempty"`
	StateReason string `json:"state_reason,omitempty"`

	ID     int64  `json:"-"`
	Title  string `json:"-"`
	Pull   bool   `json:"-"`
	Locked bool   `json:"-"`
	// Private says that its repository is. Its title then shows only in that
	// repository's own, private project.
	Private                        bool      `json:"-"`
	CreatedAt, UpdatedAt, ClosedAt time.Time `json:"-"`
}

// OwnIssues returns those of a cluster's links that are issues, not pull requests, of the named repository.
func (c *Cluster) OwnIssues(repo string) []*Issue {
	return slices.DeleteFunc(slices.Clone(c.Issues), func(i *Issue) bool { return i.Pull || !strings.EqualFold(i.Repo, repo) })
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
