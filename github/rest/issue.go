package rest

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Post is an issue's opening text or a comment. It has only the fields that
// are used, since go-github's types cost more to decode than a page does to fetch.
type Post struct {
	ID          int64                  `json:"id"`
	URL         string                 `json:"html_url"`
	Body        string                 `json:"body"`
	User        struct{ Login string } `json:"user"`
	Association string                 `json:"author_association"`
	CreatedAt   time.Time              `json:"created_at"`
	UpdatedAt   time.Time              `json:"updated_at"`
}

// Trusted reports whether the author belongs to the repository. Anyone else is a stranger.
func (p *Post) Trusted() bool {
	return slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, p.Association)
}

// Issue is an issue or a pull request.
type Issue struct {
	Post
	Number        int       `json:"number"`
	Title         string    `json:"title"`
	State         string    `json:"state"`
	StateReason   string    `json:"state_reason"`
	Locked        bool      `json:"locked"`
	ClosedAt      time.Time `json:"closed_at"`
	RepositoryURL string    `json:"repository_url"`
	Milestone     struct {
		Title, State string
	} `json:"milestone"`
	Pull *struct {
		MergedAt time.Time `json:"merged_at"`
	} `json:"pull_request"`
}

// Comment is one on an issue or a pull request.
type Comment struct {
	Post
	IssueURL string `json:"issue_url"`
}

// IssueNumber returns that of the comment's issue, or 0.
func (c *Comment) IssueNumber() int {
	number, _ := strconv.Atoi(c.IssueURL[strings.LastIndexByte(c.IssueURL, '/')+1:])
	return number
}

var (
	repoInAPI  = regexp.MustCompile(`/repos/(\w[\w.-]*/[\w.-]+)(?:/|$)`)
	repoInPage = regexp.MustCompile(`/(\w[\w.-]*/[\w.-]+)/(?:issues|pull)/\d+$`)
)

// Repo returns the repository that the issue is in now, or asked if GitHub does not say.
func (i *Issue) Repo(asked string) string {
	if repo := RepoOf(i.RepositoryURL); repo != "" {
		return repo
	}
	if m := repoInPage.FindStringSubmatch(i.URL); m != nil {
		return m[1]
	}
	return asked
}

// IssuePath is an issue's address in the API.
func IssuePath(repo string, number int) string {
	return "repos/" + repo + "/issues/" + strconv.Itoa(number)
}

// RepoOf returns the repository that an address of the API names, or "".
func RepoOf(address string) string {
	if m := repoInAPI.FindStringSubmatch(address); m != nil {
		return m[1]
	}
	return ""
}

// InRepo returns the address of an issue's page under its repository's present name.
func InRepo(address, repo string) string {
	if at := repoInPage.FindStringSubmatchIndex(address); at != nil {
		return address[:at[2]] + repo + address[at[3]:]
	}
	return address
}

// CommentsOf lists all of an issue's comments, of which it has at most 2,500.
func (c Client) CommentsOf(ctx context.Context, repo string, number int) ([]Comment, error) {
	return GetAll[Comment](ctx, c, IssuePath(repo, number)+"/comments", 2500/pageSize)
}
