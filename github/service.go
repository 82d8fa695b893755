// Package github keeps clusters and GitHub's issues in step. It runs the packages
// under it as jobs, on webhooks, and for a command that has no server.
package github

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/github/syncer"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
)

// linkWait is how long a person who links an issue waits for its title.
const linkWait = 3 * time.Second

// Config says which GitHub to call, and as whom.
type Config struct {
	Site  rest.Site
	Token string
	// SharedToken says that others need the token's hourly requests too, as a repository's other workflows do.
	SharedToken bool
	// App, if any, is used where it is installed, and Token elsewhere.
	App *rest.App
	// WebhookSecret turns on the webhook.
	WebhookSecret string
	// Poll is the time between a project's runs; 5 minutes if 0.
	Poll time.Duration
	// WritesPerHour caps what is written for one project; 20 if 0.
	WritesPerHour int
	// BaseURL, if any, is where people reach the server. What is written links there.
	BaseURL string
}

// Service is the server's side of GitHub.
type Service struct {
	Site   rest.Site
	Access *rest.Access
	Syncer *syncer.Syncer
	Writer *writing.Writer

	db            *store.DB
	maintain      *maintain.Service
	jobs          *river.Client[*sql.Tx]
	webhookSecret string
}

// New returns a Service that keeps what it learns in db.
func New(db *store.DB, config Config) *Service {
	access := &rest.Access{Site: config.Site, Token: config.Token, App: config.App}
	if config.SharedToken {
		access.Share = new(rest.Share)
	}
	writer := &writing.Writer{DB: db, Access: access, PerHour: cmp.Or(config.WritesPerHour, 20), BaseURL: config.BaseURL}
	return &Service{
		Site: config.Site, Access: access, Writer: writer, Syncer: syncer.New(db, access, writer, cmp.Or(config.Poll, 5*time.Minute)),
		db: db, webhookSecret: config.WebhookSecret,
	}
}

// Connect gives the Service the parts that are built on it: jobs runs what Register added, and is nil with no server.
func (s *Service) Connect(in *ingest.Ingester, m *maintain.Service, jobs *river.Client[*sql.Tx]) {
	s.Syncer.Ingest, s.Syncer.Maintain, s.Writer.Maintain = in, m, m
	s.maintain, s.jobs = m, jobs
}

// Import starts to read a project's issues, or what has changed in them, and keeps doing so from then on.
func (s *Service) Import(ctx context.Context, projectID int64) error {
	return s.ask(ctx, projectID, true)
}

// File opens an issue for a cluster that has no open one, links it, and follows it from then on.
func (s *Service) File(ctx context.Context, p *store.Project, c *triage.Cluster, d writing.Draft, actor string) error {
	// A run also looks for an issue whose filing got no answer.
	filed := s.Writer.File(ctx, p, c, d, actor)
	if refusal, ok := errors.AsType[*problem.Error](filed); filed != nil && (!ok || refusal.Status != http.StatusBadGateway) {
		return filed
	}
	return cmp.Or(filed, s.ask(context.WithoutCancel(ctx), p.ID, false))
}

// SetAutoFiling turns filing by itself on or, with nil, off. Issues are filed by the project's runs, so it has those from now on.
func (s *Service) SetAutoFiling(ctx context.Context, projectID int64, auto *store.AutoFiling) error {
	if err := s.Writer.SetAuto(ctx, projectID, auto); err != nil || auto == nil {
		return err
	}
	return s.ask(ctx, projectID, false)
}

// PostDuplicate puts a group's comment on one of its later issues. If that has gone, a run finds out at once.
func (s *Service) PostDuplicate(ctx context.Context, p *store.Project, c *triage.Cluster, number int) error {
	failed := s.Writer.PostDuplicate(ctx, p, c, number)
	if refusal, ok := errors.AsType[*problem.Error](failed); ok && refusal.Status == http.StatusBadGateway {
		return errors.Join(failed, s.ask(ctx, p.ID, false))
	}
	return failed
}

// FollowRename comes before a project is given a name. One that imports its issues can
// only take its repository's, since it finds them by that name. They then move with it.
func (s *Service) FollowRename(ctx context.Context, p *store.Project, name string) error {
	t := s.db.Tracker(p.ID)
	sync, err := t.Sync(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || sync.Imports == 0 || sync.Repo.Name == "" || strings.EqualFold(name, p.Name) {
		return err
	}
	var repo store.Repo
	c, err := s.Access.For(ctx, p.Name)
	if err == nil {
		_, err = c.Get(ctx, "repos/"+p.Name, "", &repo) // a former name leads to the present one
	}
	switch {
	case err != nil && !rest.Absent(err):
		return problem.New(http.StatusBadGateway, "GitHub could not be asked for the repository's name, so nothing was saved: try again shortly")
	case !strings.EqualFold(repo.Name, name):
		return problem.New(http.StatusConflict, "this project follows the issues of %s: rename the repository on GitHub first, and the project follows", p.Name)
	}
	_, err = t.SaveRepo(ctx, repo, sync.Repo.DefaultBranch)
	return err
}

var shortIssue = regexp.MustCompile(`^([\w.-]+/[\w.-]+)?#?(\d+)$`)

// Issue reads an issue's address, or its short name as seen from a project: 12, #12 or acme/shop#12.
func (s *Service) Issue(p *store.Project, name string) (*triage.Issue, error) {
	name = strings.TrimSpace(name)
	if m := shortIssue.FindStringSubmatch(name); m != nil && (m[1] == "" || strings.Contains(name, "#")) {
		name = s.Site.Web.JoinPath(cmp.Or(m[1], p.Name), "issues", m[2]).String()
	}
	return s.Site.ParseIssueURL(name)
}

// Link ties a cluster to the issue with a name. One that GitHub does not describe
// is kept without a title or state, which a later run fills in; doubt then says why.
func (s *Service) Link(ctx context.Context, c *triage.Cluster, name, actor string) (doubt string, err error) {
	p, err := s.db.ProjectByID(ctx, c.ProjectID)
	if err != nil {
		return "", err
	}
	issue, err := s.Issue(p, name)
	if err != nil {
		return "", err
	}
	switch described, err := s.describe(ctx, issue); {
	case err == nil:
		issue = described
	case rest.HasStatus(err, http.StatusNotFound, http.StatusGone):
		doubt = fmt.Sprintf("GitHub has no issue %d in %s, or hides it from this server: check the number.", issue.Number, issue.Repo)
	default:
		doubt = fmt.Sprintf("GitHub could not confirm issue %d just now, so its title and state will come later.", issue.Number)
		slog.Info("linked an issue that GitHub did not describe", "url", issue.URL, "error", err)
	}
	if err := s.maintain.Link(ctx, c.ID, issue, actor); err != nil {
		return "", err
	}
	return doubt, s.ask(ctx, c.ProjectID, false)
}

// describe keeps the address that was given. If the issue has moved, the next run follows it.
func (s *Service) describe(ctx context.Context, named *triage.Issue) (*triage.Issue, error) {
	ctx, cancel := s.db.Clock().WithTimeout(ctx, linkWait)
	defer cancel()
	c, err := s.Access.For(ctx, named.Repo)
	if err != nil {
		return nil, err
	}
	var found rest.Issue
	if _, err := c.Get(ctx, rest.IssuePath(named.Repo, named.Number), "", &found); err != nil {
		return nil, err
	}
	var repo store.Repo
	_, err = c.Get(ctx, "repos/"+found.Repo(named.Repo), "", &repo)
	described := issuetext.Stored(store.Repo{Name: named.Repo, Private: err != nil || repo.Private}, issuetext.Listing(s.Site, named.Repo, &found))
	described.URL, described.Number = named.URL, named.Number
	return described, nil
}
