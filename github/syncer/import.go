package syncer

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// An import saves this often, and whenever this many reports are waiting.
	savePeriod = time.Second
	maxPending = 100
)

// An importer reads issues and comments, and saves what it finds in batches.
// Reports go first, under keys, and then the finds with the run's position: so
// after a kill between the two, the pages are read again and nothing doubles.
type importer struct {
	run *run
	// known has the numbers of the issues that are stored.
	known map[int]bool
	// retry says to fetch again the files that could not be read.
	retry bool

	listings    map[int]*store.Listing
	threads     map[int]*thread
	submissions []ingest.Submission
	submitted   []*store.Find
	savedAt     time.Time
}

func (r *run) newImporter(ctx context.Context) (*importer, error) {
	im := &importer{run: r, known: map[int]bool{}, listings: map[int]*store.Listing{}, threads: map[int]*thread{}, savedAt: r.clock.Now()}
	numbers, err := r.tracker.Numbers(ctx, r.sync.Repo.Name)
	for _, number := range numbers {
		im.known[number] = true
	}
	return im, err
}

func (r *run) readIssues(ctx context.Context) error {
	if !r.importing() {
		return nil
	}
	return readList(ctx, r, rest.Issues(r.sync.Repo.Name), &r.sync.Issues, (*importer).readIssue)
}

func (r *run) readComments(ctx context.Context) error {
	if !r.importing() {
		return nil
	}
	err := readList(ctx, r, rest.Comments(r.sync.Repo.Name), &r.sync.Comments, (*importer).readComment)
	r.sync.Imported = r.sync.Imported || err == nil
	return err
}

func readList[T any](ctx context.Context, r *run, l rest.List[T], position *store.Walk, read func(*importer, context.Context, *T) error) error {
	im, err := r.newImporter(ctx)
	if err != nil {
		return err
	}
	fetching, stop := context.WithCancel(ctx)
	defer stop()
	for p := range l.Walk(fetching, r.github, *position) {
		if p.Err != nil {
			return errors.Join(p.Err, im.save(ctx))
		}
		for i := range p.Items {
			if err := read(im, ctx, &p.Items[i]); err != nil {
				return err
			}
		}
		*position, r.sync.Retries = p.Walk, 0
		if position.Next == "" {
			return im.save(ctx)
		}
		if len(im.submissions) >= maxPending || im.run.clock.Since(im.savedAt) > savePeriod {
			if err := im.save(ctx); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// readIssue skips a pull request's text: a dump there is a copy of an issue's, or from code that is not merged.
func (im *importer) readIssue(ctx context.Context, i *rest.Issue) error {
	l := issuetext.Listing(im.run.syncer.Access.Site, im.run.sync.Repo.Name, i)
	im.listings[l.Number] = l
	if !im.run.sync.Imported {
		im.run.sync.Baseline = max(im.run.sync.Baseline, l.Number)
	}
	if writing.HasFilingMarker(i.Body) { // its crash is counted already
		if err := im.run.syncer.Writer.Adopt(ctx, im.run.project, im.run.sync.Repo, i); err != nil {
			return err
		}
		im.known[l.Number] = true
	}
	t := im.threads[l.Number]
	if t == nil && !im.known[l.Number] && !issuetext.Promising(i.Body) {
		return nil
	}
	t, err := im.thread(ctx, l.Number)
	if err != nil {
		return err
	}
	t.Listing = l
	if l.Pull {
		return nil
	}
	if im.run.sync.Imported && l.State == "closed" {
		earlier, err := im.run.tracker.Listing(ctx, l.Number)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		t.wasClosed = err == nil && earlier.State == "closed"
	}
	return im.readPost(ctx, t, &i.Post, 0)
}

func (im *importer) readComment(ctx context.Context, c *rest.Comment) error {
	number := c.IssueNumber()
	if number == 0 || !issuetext.Promising(c.Body) && (!im.known[number] || c.UpdatedAt.Equal(c.CreatedAt)) {
		return nil
	}
	t, err := im.thread(ctx, number)
	if rest.HasStatus(err, http.StatusNotFound, http.StatusGone) {
		return nil // its issue has just been deleted
	}
	if err != nil || t.Pull {
		return err
	}
	return im.readPost(ctx, t, &c.Post, c.ID)
}

func (im *importer) thread(ctx context.Context, number int) (t *thread, err error) {
	if t := im.threads[number]; t != nil {
		return t, nil
	}
	t = &thread{Listing: im.listings[number]}
	if t.Listing == nil {
		t.Listing, err = im.run.tracker.Listing(ctx, number)
	}
	if errors.Is(err, store.ErrNotFound) { // it was opened after the issues were listed
		var found rest.Issue
		if _, err = im.run.github.Get(ctx, rest.IssuePath(im.run.sync.Repo.Name, number), "", &found); err == nil {
			if err := im.readIssue(ctx, &found); err != nil || im.threads[number] != nil {
				return im.threads[number], err
			}
			t.Listing = issuetext.Listing(im.run.syncer.Access.Site, im.run.sync.Repo.Name, &found)
		}
	}
	if err == nil && im.known[number] {
		t.finds, err = im.run.tracker.Finds(ctx, im.run.sync.Repo.Name, number)
	}
	if err != nil {
		return nil, err
	}
	im.threads[number] = t
	return t, nil
}

func (im *importer) save(ctx context.Context) error {
	var submissions []ingest.Submission
	var finds []*store.Find
	for i, f := range im.submitted {
		if slices.Contains(im.threads[f.Number].finds, f) { // else it was edited again within this batch
			submissions, finds = append(submissions, im.submissions[i]), append(finds, f)
		}
	}
	if len(submissions) > 0 {
		reports, err := im.run.syncer.Ingest.SubmitAll(ctx, im.run.project, submissions)
		if err != nil {
			return err
		}
		for i, report := range reports {
			finds[i].ReportID = report.ID
		}
	}
	if err := im.deleteGone(ctx); err != nil {
		return err
	}
	err := im.run.syncer.DB.Update(ctx, im.run.project.ID, func(tx *store.Tx) error {
		p := tx.Project
		im.run.project = p
		if err := im.saveThreads(ctx, tx); err != nil {
			return err
		}
		if err := tx.Tracker(p.ID).SaveListings(ctx, im.listings); err != nil {
			return err
		}
		retries := im.run.sync.Retries
		defer func() { im.run.sync.Retries = retries }() // saving is no sign that GitHub is well
		return im.run.advance(ctx, tx.Tracker(p.ID))
	})
	clear(im.listings)
	clear(im.threads)
	im.submissions, im.submitted, im.savedAt = nil, nil, im.run.clock.Now()
	return err
}

// deleteGone deletes the reports of the finds that an edit has replaced or taken out.
func (im *importer) deleteGone(ctx context.Context) error {
	var gone []string
	for number, t := range im.threads {
		if !t.changed || !im.known[number] {
			continue
		}
		stored, err := im.run.tracker.FoundReports(ctx, im.run.sync.Repo.Name, number)
		if err != nil {
			return err
		}
		gone = append(gone, slices.DeleteFunc(stored, func(id string) bool {
			return slices.ContainsFunc(t.finds, func(f *store.Find) bool { return f.ReportID == id })
		})...)
	}
	if len(gone) == 0 {
		return nil
	}
	return im.run.syncer.Maintain.DeleteReports(ctx, im.run.project.ID, gone)
}

func (im *importer) saveThreads(ctx context.Context, tx *store.Tx) error {
	for number, t := range im.threads {
		if !t.changed && (!im.known[number] || im.listings[number] == nil) {
			continue
		}
		issue := issuetext.Stored(im.run.sync.Repo, t.Listing)
		if err := tx.SaveIssue(ctx, issue); err != nil {
			return err
		}
		im.known[number] = true
		if !t.changed {
			continue
		}
		if err := tx.Tracker(im.run.project.ID).SaveFinds(ctx, issue.ID, t.finds); err != nil {
			return err
		}
	}
	return nil
}
