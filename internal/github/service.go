package github

import (
	"context"
	"log/slog"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejapanic/dejapanic/store"
)

// linkWait is how long a person who links an issue waits for its title.
const linkWait = 3 * time.Second

// Config says which GitHub to call, and as whom.
type Config struct {
	Site  Site
	Token string
}

// Service is the server's side of GitHub.
type Service struct {
	Site   Site
	store  *store.Store
	client *gh.Client
}

// New returns a Service that keeps what it learns in s.
func New(s *store.Store, config Config) *Service {
	return &Service{Site: config.Site, store: s, client: config.Site.Client(config.Token)}
}

// Link ties a cluster to the issue at an address. With GitHub out of reach the
// link is kept without a title or state.
func (s *Service) Link(ctx context.Context, clusterID int64, address, actor string) error {
	issue, err := s.Site.ParseIssueURL(address)
	if err != nil {
		return err
	}
	if err := s.describe(ctx, issue); err != nil {
		slog.Info("linked an issue that GitHub did not describe", "url", issue.URL, "error", err)
	}
	return s.store.Link(ctx, clusterID, issue, actor)
}

func (s *Service) describe(ctx context.Context, issue *store.Issue) error {
	ctx, cancel := context.WithTimeout(ctx, linkWait)
	defer cancel()
	owner, name, _ := strings.Cut(issue.Repo, "/")
	found, _, err := s.client.Issues.Get(ctx, owner, name, issue.Number)
	if err != nil {
		return err
	}
	repo, _, err := s.client.Repositories.Get(ctx, owner, name)
	issue.Private = err != nil || repo.GetPrivate()
	issue.Title, issue.State, issue.StateReason = found.GetTitle(), found.GetState(), found.GetStateReason()
	issue.Pull, issue.Locked = found.IsPullRequest(), found.GetLocked()
	issue.CreatedAt, issue.UpdatedAt, issue.ClosedAt = found.GetCreatedAt().Time, found.GetUpdatedAt().Time, found.GetClosedAt().Time
	return nil
}
