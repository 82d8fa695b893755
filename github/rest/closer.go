package rest

import (
	"context"
	"net/http"
	"strings"
	"time"
)

const closerQuery = `query($owner: String!, $name: String!, $number: Int!) {
	repository(owner: $owner, name: $name) { issue(number: $number) {
		timelineItems(itemTypes: [CLOSED_EVENT], last: 1) { nodes {
			... on ClosedEvent { closer { ... on PullRequest { number repository { nameWithOwner } } } }
		} }
	} }
}`

// Closer returns the number of the repository's pull request that last closed an issue, or 0.
// Only GraphQL tells, and only with credentials.
func (c Client) Closer(ctx context.Context, repo string, number int) (int, error) {
	type event struct {
		Closer struct {
			Number     int
			Repository struct{ NameWithOwner string }
		}
	}
	var answer struct {
		Data struct {
			Repository struct {
				Issue struct{ TimelineItems struct{ Nodes []event } }
			}
		}
		Errors []struct{ Type string }
	}
	owner, name, _ := strings.Cut(repo, "/")
	query := map[string]any{"query": closerQuery, "variables": map[string]any{"owner": owner, "name": name, "number": number}}
	// It is at /graphql on github.com's API host, and at /api/graphql beside an Enterprise server's /api/v3/.
	if err := c.Send(ctx, http.MethodPost, "../graphql", query, &answer); err != nil {
		return 0, err
	}
	for _, e := range answer.Errors { // these come with status 200
		if strings.HasPrefix(e.Type, "RATE_LIMIT") {
			return 0, &Error{Status: http.StatusTooManyRequests, RetryAfter: time.Minute, Reason: "GitHub's rate limit is reached"}
		}
	}
	for _, e := range answer.Data.Repository.Issue.TimelineItems.Nodes {
		if strings.EqualFold(e.Closer.Repository.NameWithOwner, repo) {
			return e.Closer.Number, nil
		}
	}
	return 0, nil
}
