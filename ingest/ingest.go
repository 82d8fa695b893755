// Package ingest is the one write path: it reads a log, redacts it, places its
// crashes in clusters, stores them and gives each a verdict.
package ingest

import (
	"context"
	"sync"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// Options are an Ingester's optional parts.
type Options struct {
	// Ancestry is called outside any transaction.
	Ancestry Ancestry
	// Source looks a crash up in its project's repository, outside any transaction. It returns
	// nil if the project has none, and an error that a submitter may see if that is not at hand.
	Source func(ctx context.Context, project *store.Project, c *parse.Crash, f *cluster.Fingerprint) (*source.Finding, error)
	// Stored is told of each report once it is on disk.
	Stored func(*store.Report)
	// Counted is told of each report that a storm has counted and not kept.
	Counted func(*store.Report)
	// StrangerBudget is how many bytes a day the reports that are not trusted may store
	// in one project. It also holds each to a multiple of its size. 0 lifts both.
	StrangerBudget int64
}

// Ingester writes reports to a store. It is safe for concurrent use.
type Ingester struct {
	db      *store.DB
	opts    Options
	senders *senders
	storms  *storms
	caches  *caches

	mu sync.Mutex
	// waiting has an entry for each project whose writer is running.
	waiting map[int64][]*ticket
}

// New returns an Ingester that writes to db.
func New(db *store.DB, opts Options) *Ingester {
	return &Ingester{db: db, opts: opts, senders: newSenders(), storms: newStorms(), caches: newCaches(), waiting: map[int64][]*ticket{}}
}

// Submit stores a report, and returns it once it is on disk. A repeat under the
// same key returns the first report again. A report has no ID if it was not kept:
// rules have dropped it, or a storm has only counted it.
func (in *Ingester) Submit(ctx context.Context, project *store.Project, s Submission) (*store.Report, error) {
	r, err := in.prepare(ctx, project, s)
	if err != nil {
		return nil, err
	}
	if r.charged && in.senders.add(project, r.sender, in.db.Now(), 0) >= max(in.opts.StrangerBudget/sharesOfBudget, 1) {
		return nil, budgetSpent(in.db.Now())
	}
	in.writeLikelyText(r)
	return in.enqueue(ctx, project.ID, r)
}

// SubmitAll stores reports in order, all or none.
func (in *Ingester) SubmitAll(ctx context.Context, project *store.Project, submissions []Submission) ([]*store.Report, error) {
	pending := make([]*pendingReport, len(submissions))
	for i, s := range submissions {
		r, err := in.prepare(ctx, project, s)
		if err != nil {
			return nil, err
		}
		in.writeLikelyText(r)
		pending[i] = r
	}
	return in.commit(ctx, project.ID, pending)
}

// writeLikelyText compresses a text before the project is locked, unless it will hardly be kept.
func (in *Ingester) writeLikelyText(r *pendingReport) {
	r.written = !in.storms.mayGoUnkept(r)
	if !r.written {
		return
	}
	rows := make([]*store.Crash, len(r.crashes))
	for i, c := range r.crashes {
		rows[i] = &c.Row
	}
	writeText(&r.report, rows, r.crashes)
}

// Match gives the answer that Submit would, and stores nothing.
func (in *Ingester) Match(ctx context.Context, project *store.Project, s Submission) (*store.Report, error) {
	r, err := in.prepare(ctx, project, s)
	if err != nil {
		return nil, err
	}
	p, err := newPlacer(ctx, in.db.Queries, project, newCache(), r)
	if err != nil {
		return nil, err
	}
	return p.match(ctx, r)
}
