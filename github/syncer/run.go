// Package syncer keeps a project in step with GitHub: its issues, their crashes, and the fixes that closed them.
package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
)

// A run brings one project up to date with GitHub. It is the only way in:
// imports, polls and webhooks all ask for one, and it believes only what GitHub
// says now, so neither repeats nor the order of events can mislead it.

// The phases of a run, in order.
const (
	phaseRepository = "repository"
	phaseIssues     = "issues"
	phaseComments   = "comments"
	phaseLinks      = "links"
	phaseFixes      = "fixes"
	phaseWrites     = "writes"
)

var phases = []string{phaseRepository, phaseIssues, phaseComments, phaseLinks, phaseFixes, phaseWrites, ""}

const (
	// stepTime leaves a job the rest of its timeout to save how far it came.
	stepTime = 35 * time.Second
	// After these retries, half a minute in all, a run fails until the next poll.
	maxRetries = 6
	firstRetry = 500 * time.Millisecond
)

// Actor is whom a cluster's history names for what follows from GitHub.
const Actor = "GitHub"

// Syncer makes the runs of one database's projects.
type Syncer struct {
	DB     *store.DB
	Access *rest.Access
	Writer *writing.Writer
	// Ingest stores what is imported, and Maintain carries out closes.
	Ingest   *ingest.Ingester
	Maintain *maintain.Service
	// FirstRelease, if set, returns the first release that has a commit, or "" if it cannot tell.
	FirstRelease func(ctx context.Context, p *store.Project, commit string) string
	// Poll is the time between a project's runs.
	Poll time.Duration

	clock clock.Clock
	// unanswered holds the comparisons that have failed recently.
	unanswered *clock.Cache[comparison, failure]
	// members caches whether a login may write to a repository.
	members *clock.Cache[[2]string, bool]
}

// New returns a Syncer. Its Ingest and Maintain ask it about commits, so the caller sets them afterwards.
func New(db *store.DB, access *rest.Access, writer *writing.Writer, poll time.Duration) *Syncer {
	return &Syncer{
		DB: db, Access: access, Writer: writer, Poll: poll, clock: db.Clock(),
		unanswered: clock.NewCache[comparison, failure](db.Clock(), 1000, failureLife),
		members:    clock.NewCache[[2]string, bool](db.Clock(), 10_000, membershipLife),
	}
}

type run struct {
	syncer  *Syncer
	clock   clock.Clock
	project *store.Project
	// sync is how far the run has come, which tracker saves.
	sync    *store.Sync
	tracker store.Tracker
	github  rest.Client
	oneOff  *OneOff // nil on a server
	// failures holds the errors that this phase has skipped.
	failures []error
}

// Step works on a project's run for a while. It returns whether there is more to do, and when.
func (f *Syncer) Step(ctx context.Context, projectID int64, oneOff *OneOff) (more bool, wait time.Duration, err error) {
	r := &run{syncer: f, clock: f.clock, tracker: f.DB.Tracker(projectID), oneOff: oneOff}
	if r.sync, err = r.tracker.Sync(ctx); err != nil {
		return false, 0, err
	}
	if r.project, err = f.DB.ProjectByID(ctx, projectID); err != nil {
		return false, 0, err
	}
	if asked := r.sync.Imports > r.sync.ImportsServed; asked || r.sync.Phase == "" {
		r.begin(asked)
	}
	if wait := r.clock.Until(r.sync.WaitUntil); wait > 0 {
		return true, wait, nil
	}
	working, cancel := context.WithTimeout(ctx, stepTime)
	defer cancel()
	err = r.work(working)
	switch {
	case ctx.Err() != nil:
		return true, 0, ctx.Err()
	case err != nil && working.Err() != nil:
		return true, 0, nil
	case err != nil:
		return r.waitOrGiveUp(ctx, err)
	}
	latest, err := r.tracker.Sync(ctx)
	return err == nil && latest.Wanted(), 0, err
}

func (r *run) begin(asked bool) {
	r.sync.ImportsServed, r.sync.NudgesServed = r.sync.Imports, r.sync.Nudges
	r.sync.Phase, r.sync.Asked, r.sync.StartedAt, r.sync.WaitUntil, r.sync.Retries = phaseRepository, asked, r.clock.Now(), time.Time{}, 0
	r.sync.PutOff = nil
	if asked {
		r.sync.Trouble = ""
	}
}

func (r *run) work(ctx context.Context) (err error) {
	if r.github, err = r.syncer.Access.For(ctx, r.project.Name); err != nil {
		return err
	}
	do := map[string]func(context.Context) error{
		phaseRepository: r.readRepository, phaseIssues: r.readIssues, phaseComments: r.readComments,
		phaseLinks: r.checkIssues, phaseFixes: r.examineCloses, phaseWrites: r.write,
	}
	for r.sync.Phase != "" {
		if err := do[r.sync.Phase](ctx); err != nil && !errors.Is(err, errManySetbacks) {
			return err
		}
		if err := r.endPhase(); err != nil {
			return err
		}
		r.sync.Phase = phases[slices.Index(phases, r.sync.Phase)+1]
		if r.sync.Phase == "" {
			r.sync.FinishedAt = r.clock.Now()
		}
		if err := r.advance(ctx, r.tracker); err != nil {
			return err
		}
	}
	return nil
}

// advance saves the run's position, which it has just reached without trouble.
func (r *run) advance(ctx context.Context, t store.Tracker) error {
	r.sync.Trouble, r.sync.WaitUntil, r.sync.Retries = "", time.Time{}, 0
	if r.oneOff != nil {
		r.oneOff.Progress(statusOf(r.sync, r.clock.Now()))
	}
	if r.sync.Phase == "" {
		return t.SaveProgress(ctx, &r.sync.Progress, r.clock.Now().Add(r.syncer.Poll))
	}
	return t.SaveProgress(ctx, &r.sync.Progress, r.clock.Now())
}

// waitOrGiveUp decides whether to wait after an error or to give up, from the position that was last saved.
func (r *run) waitOrGiveUp(ctx context.Context, cause error) (more bool, wait time.Duration, err error) {
	refusal, fromGitHub := errors.AsType[*rest.Error](cause)
	if _, invalid := errors.AsType[*problem.Error](cause); !fromGitHub && !invalid {
		return true, 0, cause
	}
	saved, err := r.tracker.Sync(ctx)
	if err != nil {
		return true, 0, err
	}
	r.sync.Issues, r.sync.Comments, r.sync.Trouble = saved.Issues, saved.Comments, cause.Error()
	switch {
	case fromGitHub && refusal.RetryAfter > 0:
		r.sync.WaitUntil = r.clock.Now().Add(refusal.RetryAfter)
	case fromGitHub && refusal.Transient() && r.sync.Retries < maxRetries:
		r.sync.WaitUntil = r.clock.Now().Add(firstRetry << r.sync.Retries)
		r.sync.Retries++
	default:
		if rest.HasStatus(cause, http.StatusBadRequest, http.StatusUnprocessableEntity) { // perhaps a cursor has expired
			r.sync.Issues.Next, r.sync.Comments.Next = "", ""
		}
		r.sync.Phase, r.sync.WaitUntil, r.sync.FinishedAt = "", time.Time{}, r.clock.Now()
		return false, 0, r.tracker.SaveProgress(ctx, &r.sync.Progress, r.clock.Now().Add(r.syncer.Poll))
	}
	return true, max(r.clock.Until(r.sync.WaitUntil), 0), r.tracker.SaveProgress(ctx, &r.sync.Progress, r.sync.WaitUntil)
}

// importing reports whether the project follows all of its repository, or only the issues that it links.
func (r *run) importing() bool { return r.sync.ImportsServed > 0 }

func (r *run) readRepository(ctx context.Context) error {
	var repo store.Repo
	_, err := r.github.Get(ctx, "repos/"+r.project.Name, "", &repo)
	if rest.HasStatus(err, http.StatusNotFound) {
		return r.loseRepository(ctx)
	}
	if err != nil {
		return err
	}
	repo.Name = cmp.Or(repo.Name, r.project.Name)
	if r.sync.Repo.ID != 0 && repo.ID != r.sync.Repo.ID { // the name is another repository's now
		r.sync.Issues, r.sync.Comments, r.sync.Imported, r.sync.Baseline = store.Walk{}, store.Walk{}, false, 0
	}
	project, err := r.tracker.SaveRepo(ctx, repo, r.sync.Repo.DefaultBranch)
	if invalid, ok := errors.AsType[*problem.Error](err); ok {
		return problem.Invalid("the repository is now %s, but %s", repo.Name, invalid)
	}
	if err == nil {
		r.project, r.sync.Repo = project, repo
	}
	return err
}

// loseRepository makes the project private if its repository was seen before and is now hidden.
func (r *run) loseRepository(ctx context.Context) error {
	if strings.EqualFold(r.sync.Repo.Name, r.project.Name) {
		if _, err := r.syncer.DB.EditProject(ctx, r.project.ID, func(p *store.Project) { p.Public = false }); err != nil {
			return err
		}
		if err := r.tracker.SetPrivate(ctx, r.project.Name, true); err != nil {
			return err
		}
	}
	r.sync.Repo.Name = "" // so that a maintainer can make the project public again
	if !r.importing() {
		return nil // a project need not be on GitHub to link issues there
	}
	hint := "the credentials cannot see it"
	if r.github.Anonymous {
		hint = "it is private and needs a token"
	}
	return &rest.Error{Status: http.StatusNotFound, Reason: fmt.Sprintf("GitHub has no repository %s, or %s", r.project.Name, hint)}
}

// write does nothing until the first import has ended, since every issue would look new.
func (r *run) write(ctx context.Context) error {
	if r.github.Anonymous || r.importing() && !r.sync.Imported {
		return nil
	}
	if err := r.putOff("An issue that was filed", r.syncer.Writer.SettleFilings(ctx, r.project, r.github, r.sync.Repo)); err != nil {
		return err
	}
	return r.putOff("A write", r.syncer.Writer.WriteDue(ctx, r.project, r.github, r.sync.Baseline))
}
