package github

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/github/syncer"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// Survey finds the duplicates in a repository with the server's importer, but no server.
type Survey struct {
	Config Config
	// Store keeps what was read, so that the next survey fetches only what has changed.
	Store *store.DB
	// Source, if set, is the repository's code.
	Source *source.Repo
	// Dependencies, if set, has the code of the modules that it requires.
	Dependencies source.Dependencies
	// Progress is told how the import stands, now and then.
	Progress func(syncer.Status)
}

// Findings are a survey's result.
type Findings struct {
	syncer.Status
	Groups []writing.Group
	// Recurring are lone closed issues whose crash was reported again, in comments.
	Recurring []writing.Group
	// Fixes holds the commits that the source suggests, by cluster. ProbablyFixed are the lone open issues that have one.
	Fixes         map[int64]*source.Fix
	ProbablyFixed []writing.Group
	// SourceNotes says what of the source could not be searched.
	SourceNotes []string
	// Unexamined counts the closed issues that the next survey will look for a fix in.
	Unexamined int
}

// shortWait is the longest that a survey waits for a rate limit when it serves one question.
const shortWait = 70 * time.Second

// A visit is one use of a survey's store.
type visit struct {
	*Survey
	db      *store.DB
	service *Service
	in      *ingest.Ingester
	project *store.Project
	oneOff  syncer.OneOff
	status  syncer.Status
	// sourceApplied says that the stored crashes have been grouped by their statements.
	sourceApplied bool
	sourceNotes   []string
}

// Run reads a repository, waiting out any rate limit.
func (v *Survey) Run(ctx context.Context, repo string) (*Findings, error) {
	at, err := v.open(ctx, repo)
	if err != nil {
		return nil, err
	}
	if err := at.read(ctx, math.MaxInt64); err != nil {
		return nil, err
	}
	found := &Findings{Status: at.status, Unexamined: at.oneOff.Unexamined}
	if found.Groups, err = at.service.Writer.Groups(ctx, at.project, false, 0, math.MaxInt32); err != nil {
		return nil, err
	}
	found.Recurring, err = recurring(ctx, at.db, at.project)
	if err != nil {
		return nil, err
	}
	return found, at.addFixes(ctx, found)
}

func (v *Survey) open(ctx context.Context, repo string) (at *visit, err error) {
	db := v.Store
	// The source is applied after the import, where no report has to wait for it.
	at = &visit{Survey: v, db: db, service: New(db, v.Config), in: ingest.New(v.Store, ingest.Options{}), oneOff: syncer.OneOff{Progress: v.Progress}}
	at.service.Connect(at.in, maintain.New(db, at.hasFix), nil)
	if v.Source != nil {
		at.service.Syncer.FirstRelease = func(ctx context.Context, _ *store.Project, commit string) string {
			tag, _ := v.Source.FirstRelease(ctx, commit) // GitHub is asked instead
			return tag
		}
	}
	if err := errors.Join(at.service.maintain.Upgrade(ctx), at.service.maintain.FinishUpgrade(ctx)); err != nil {
		return nil, err
	}
	if at.project, err = db.EnsureProject(ctx, repo); err != nil {
		return nil, err
	}
	return at, db.Tracker(at.project.ID).Ask(ctx, true)
}

// read brings the store up to date. At a longer wait than patience it stops, and the next visit goes on from there.
func (at *visit) read(ctx context.Context, patience time.Duration) error {
	for at.status.State != syncer.StateDone {
		_, wait, err := at.service.Syncer.Step(ctx, at.project.ID, &at.oneOff)
		if err != nil {
			return err
		}
		if at.project, err = at.db.ProjectByID(ctx, at.project.ID); err != nil {
			return err
		}
		if at.status, err = at.service.Syncer.Status(ctx, at.project); err != nil {
			return err
		}
		if at.status.State == syncer.StateFailed {
			return errors.New(at.status.Detail)
		}
		if wait > patience {
			break
		}
		at.Progress(at.status)
		if err := clock.Sleep(ctx, at.db.Clock(), wait); err != nil {
			return err
		}
	}
	return at.applySource(ctx)
}

func (at *visit) applySource(ctx context.Context) error {
	if at.Source == nil || at.sourceApplied {
		return nil
	}
	at.sourceApplied = true
	return at.service.maintain.ApplySource(ctx, at.project.ID, at.Source, "", store.NewReportID())
}

// readFor is read for one question, which is about the clusters that ask returns once the issues are in.
func (at *visit) readFor(ctx context.Context, ask func() ([]int64, error)) error {
	at.oneOff.Focus = func() ([]int64, error) {
		if err := at.applySource(ctx); err != nil {
			return nil, err
		}
		return ask()
	}
	return at.read(ctx, shortWait)
}

// partial says why an answer may lack something, or is empty if all was read.
func (at *visit) partial() string {
	switch s := at.status; {
	case s.State != syncer.StateDone:
		return fmt.Sprintf("The answer is partial: %s, after %s and %s. A run with the same cache goes on from there after %s.",
			s.Detail, phrase.Count(s.Issues, "issue"), phrase.Count(s.Comments, "comment"), s.Until.UTC().Format("15:04 MST"))
	case len(s.PutOff) > 0:
		return "The answer is partial. Left for the next run: " + strings.Join(s.PutOff, "; ") + "."
	case at.oneOff.Unexamined > 0:
		return fmt.Sprintf("The answer is partial: the next run looks for the fix of %s.", phrase.Count(at.oneOff.Unexamined, "closed issue"))
	}
	return ""
}

func recurring(ctx context.Context, db *store.DB, p *store.Project) (groups []writing.Group, err error) {
	query := store.ClusterQuery{View: "closed-but-happening", Page: store.Page{Limit: 1000}}
	clusters, _, err := db.Clusters(ctx, p, query)
	for _, c := range clusters {
		if issues := c.OwnIssues(p.Name); len(issues) == 1 {
			groups = append(groups, writing.Group{Cluster: c, Members: []writing.Member{{Issue: issues[0], ReportedAgain: true}}})
		}
	}
	slices.SortFunc(groups, func(a, b writing.Group) int { return a.Members[0].Number - b.Members[0].Number })
	return groups, err
}
