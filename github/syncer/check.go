package syncer

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/store"
)

// No list shows a deletion or a transfer, so each run also asks about a few of
// the imported issues that hold a crash, and about every other linked issue.

const (
	recheckAge  = 24 * time.Hour
	maxRechecks = 10
	// originalAge is how long the issue that an answer names is believed to be there still.
	originalAge = 10 * time.Minute
)

func (r *run) checkIssues(ctx context.Context) error {
	listed := ""
	if r.importing() {
		listed = r.sync.Repo.Name
		before, limit := r.sync.StartedAt.Add(-recheckAge), maxRechecks
		// A person who asks for another import wants issues checked again, but not those that a first import has just read.
		again := r.sync.Asked && r.oneOff == nil && !r.sync.FinishedAt.IsZero()
		switch {
		case again:
			before = r.sync.StartedAt
		case r.oneOff != nil && r.oneOff.Focus != nil:
			limit = 0
		case r.github.Anonymous:
			limit = 1
		}
		if err := r.tracker.Touch(ctx, listed, before, limit, again); err != nil {
			return err
		}
	}
	if err := r.checkTouched(ctx, listed); err != nil || r.oneOff == nil || r.oneOff.Focus == nil {
		return err
	}
	for range maxRechecks { // if an original has gone, the next takes its place
		if touched, err := r.touchOriginals(ctx); err != nil || !touched {
			return err
		}
		if err := r.checkTouched(ctx, listed); err != nil {
			return err
		}
	}
	return nil
}

// touchOriginals asks for a look at the oldest issue of each cluster that a one-off run is about.
func (r *run) touchOriginals(ctx context.Context) (some bool, err error) {
	ids, err := r.oneOff.Focus()
	if err != nil {
		return false, err
	}
	clusters, err := r.syncer.DB.ClustersByID(ctx, ids)
	if err != nil {
		return false, err
	}
	for _, c := range clusters {
		if issues := c.OwnIssues(r.project.Name); len(issues) > 0 {
			touched, err := r.tracker.TouchIssue(ctx, issues[0].ID, r.sync.StartedAt.Add(-originalAge))
			if err != nil {
				return false, err
			}
			some = some || touched
		}
	}
	return some, nil
}

func (r *run) checkTouched(ctx context.Context, listed string) error {
	issues, err := r.tracker.Unchecked(ctx, listed, r.sync.StartedAt)
	if err != nil || len(issues) == 0 {
		return err
	}
	im, err := r.newImporter(ctx)
	if err != nil {
		return err
	}
	im.retry = true
	c := checker{run: r, importer: im, repos: map[string]store.Repo{}}
	if r.sync.Repo.Name != "" {
		c.repos[strings.ToLower(r.sync.Repo.Name)] = r.sync.Repo
	}
	for _, issue := range issues {
		if err := r.putOff(fmt.Sprintf("Issue %d of %s", issue.Number, issue.Repo), c.check(ctx, issue)); err != nil {
			return err
		}
	}
	return nil
}

// A checker asks about single issues, and reads again those that have changed.
type checker struct {
	run      *run
	importer *importer
	// repos holds the repositories that it has asked about, by their names in lower case.
	repos map[string]store.Repo
}

// client uses the project's own credentials where the App is not installed. They
// read any public repository, and the limit without them is 60 requests an hour.
func (c checker) client(ctx context.Context, repo string) (rest.Client, error) {
	api, err := c.run.syncer.Access.For(ctx, repo)
	if err == nil && api.Anonymous {
		return c.run.github, nil
	}
	return api, err
}

// repo asks about a repository once. One that these credentials cannot see counts as private, so that its titles stay hidden.
func (c checker) repo(ctx context.Context, name string) (store.Repo, error) {
	if repo, ok := c.repos[strings.ToLower(name)]; ok {
		return repo, nil
	}
	api, err := c.client(ctx, name)
	if err != nil {
		return store.Repo{}, err
	}
	var repo store.Repo
	if _, err := api.Get(ctx, "repos/"+name, "", &repo); rest.Absent(err) {
		repo.Private = true
	} else if err != nil {
		return repo, err
	}
	repo.Name = name
	c.repos[strings.ToLower(name)] = repo
	return repo, c.run.tracker.SetPrivate(ctx, name, repo.Private)
}

func (c checker) check(ctx context.Context, old *triage.Issue) error {
	repo, err := c.repo(ctx, old.Repo)
	if err != nil {
		return err
	}
	api, err := c.client(ctx, old.Repo)
	if err != nil {
		return err
	}
	etag, err := c.run.tracker.ETag(ctx, old.ID)
	if err != nil {
		return err
	}
	var found rest.Issue
	a, err := api.Get(ctx, rest.IssuePath(old.Repo, old.Number), etag, &found)
	switch {
	// 410 also means that issues are switched off, or that the API's version is retired.
	case rest.HasStatus(err, http.StatusGone) && repo.ID != 0 && (repo.HasIssues == nil || *repo.HasIssues):
		return c.run.tracker.DropIssue(ctx, old, Actor)
	case rest.Absent(err), err == nil && (a.Unchanged || found.Number == 0):
		return c.run.tracker.SaveCheck(ctx, old.ID, a.ETag)
	case err != nil:
		return err
	}
	if repo, err = c.repo(ctx, found.Repo(old.Repo)); err != nil {
		return err
	}
	listing := issuetext.Listing(c.run.syncer.Access.Site, repo.Name, &found)
	now := issuetext.Stored(repo, listing)
	if !strings.EqualFold(now.Repo, old.Repo) || now.Number != old.Number {
		if repo.Private && c.run.project.Public { // even its new address is a secret
			return c.run.tracker.DropIssue(ctx, old, Actor)
		}
		if err := c.run.tracker.MoveIssue(ctx, old.ID, now); err != nil {
			return err
		}
	}
	if err := c.run.syncer.DB.SaveIssue(ctx, now); err != nil {
		return err
	}
	if strings.EqualFold(repo.Name, c.run.sync.Repo.Name) {
		c.importer.known[listing.Number], c.importer.listings[listing.Number] = true, listing
		if err := c.reread(ctx, &found); err != nil {
			return err
		}
		if err := c.importer.save(ctx); err != nil {
			return err
		}
	}
	return c.run.tracker.SaveCheck(ctx, old.ID, a.ETag)
}

// reread reads an imported issue again, and forgets what was found in comments that are gone.
func (c checker) reread(ctx context.Context, found *rest.Issue) error {
	if !c.run.importing() {
		return nil
	}
	if err := c.importer.readIssue(ctx, found); err != nil {
		return err
	}
	t, err := c.importer.thread(ctx, found.Number)
	if err != nil || !slices.ContainsFunc(t.finds, func(f *store.Find) bool { return f.CommentID != 0 }) {
		return err
	}
	comments, err := c.run.github.CommentsOf(ctx, c.run.sync.Repo.Name, found.Number)
	if rest.Absent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	present := map[int64]bool{0: true}
	for i := range comments {
		present[comments[i].ID] = true
	}
	t.drop(func(f *store.Find) bool { return !present[f.CommentID] })
	for i := range comments {
		if err := c.importer.readPost(ctx, t, &comments[i].Post, comments[i].ID); err != nil {
			return err
		}
	}
	return nil
}
