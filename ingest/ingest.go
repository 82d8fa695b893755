// Package ingest is the one write path: it reads a log, redacts it, places its
// crashes in clusters, stores them and gives each a verdict.
package ingest

import (
	"context"
	"sync"

	"github.com/dejapanic/dejapanic/internal/private"
	"github.com/dejapanic/dejapanic/store"
)

// Options are an Ingester's optional parts.
type Options struct {
	// Ancestry reports whether the build at a commit or tag includes a fixing
	// commit. It is called outside any transaction, and may answer "not known".
	Ancestry func(ctx context.Context, project *store.Project, fix, build string) (has, known bool)
	// Stored is told of each report once it is on disk.
	Stored func(*store.Report)
}

// Ingester writes reports to a store. It is safe for concurrent use.
type Ingester struct {
	store store.Internal
	opts  Options

	mu sync.Mutex
	// waiting has an entry for each project whose writer is running.
	waiting map[int64][]*ticket
}

// New returns an Ingester that writes to s.
func New(s *store.Store, opts Options) *Ingester {
	return &Ingester{store: s.Internal(private.Key{}), opts: opts, waiting: map[int64][]*ticket{}}
}

// Submit stores a report, and returns it once it is on disk. A repeated key
// returns the first report again.
func (in *Ingester) Submit(ctx context.Context, project *store.Project, s Submission) (*store.Report, error) {
	d, err := in.prepare(ctx, project, s)
	if err != nil {
		return nil, err
	}
	d.report.SetText(s.Reading.Text)
	return in.enqueue(ctx, project.ID, d)
}

// SubmitAll stores reports in order, all or none.
func (in *Ingester) SubmitAll(ctx context.Context, project *store.Project, submissions []Submission) ([]*store.Report, error) {
	drafts := make([]*draft, len(submissions))
	for i, s := range submissions {
		d, err := in.prepare(ctx, project, s)
		if err != nil {
			return nil, err
		}
		d.report.SetText(s.Reading.Text)
		drafts[i] = d
	}
	return in.commit(ctx, project.ID, drafts)
}

// Match gives the answer that Submit would, and stores nothing.
func (in *Ingester) Match(ctx context.Context, project *store.Project, s Submission) (*store.Report, error) {
	d, err := in.prepare(ctx, project, s)
	if err != nil {
		return nil, err
	}
	b, err := newBatch(ctx, in.store, project, []*draft{d})
	if err != nil {
		return nil, err
	}
	return b.match(ctx, d)
}
