package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dejapanic/dejapanic/store"
)

// Posts that arrive while a project's commit is under way share the next one.
// Nobody waits for company, so a lone post is no slower.

const (
	maxGroup = 128
	// commitTimeout turns a stuck database into an error that clients retry.
	commitTimeout = 30 * time.Second
)

// A ticket is a draft's place in the queue.
type ticket struct {
	draft  *draft
	report *store.Report
	err    error
	done   chan struct{}
}

func (in *Ingester) enqueue(ctx context.Context, projectID int64, d *draft) (*store.Report, error) {
	t := &ticket{draft: d, done: make(chan struct{})}
	in.mu.Lock()
	queue, running := in.waiting[projectID]
	in.waiting[projectID] = append(queue, t)
	in.mu.Unlock()
	if !running {
		go in.drain(projectID)
	}
	select {
	case <-t.done:
		return t.report, t.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (in *Ingester) drain(projectID int64) {
	for {
		in.mu.Lock()
		queue := in.waiting[projectID]
		if len(queue) == 0 {
			delete(in.waiting, projectID)
			in.mu.Unlock()
			return
		}
		n := min(len(queue), maxGroup)
		in.waiting[projectID] = queue[n:]
		in.mu.Unlock()
		in.commitGroup(projectID, queue[:n])
	}
}

func (in *Ingester) commitGroup(projectID int64, group []*ticket) {
	drafts := make([]*draft, len(group))
	for i, t := range group {
		drafts[i] = t.draft
	}
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	reports, err := in.commit(ctx, projectID, drafts)
	cancel()
	if err != nil && len(group) > 1 && !errors.Is(err, store.ErrUnavailable) {
		// One bad report must not fail those that came with it.
		for i := range group {
			in.commitGroup(projectID, group[i:i+1])
		}
		return
	}
	for i, t := range group {
		if t.err = err; err == nil {
			t.report = reports[i]
		}
		close(t.done)
	}
}

func (in *Ingester) commit(ctx context.Context, projectID int64, drafts []*draft) (reports []*store.Report, err error) {
	// No HTTP server stands behind this goroutine to catch a panic.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("store a report: %v", fault)
		}
	}()
	var b *batch
	err = in.store.Update(ctx, projectID, func(tx store.Internal, p *store.Project) (err error) {
		if b, err = newBatch(ctx, tx, p, drafts); err != nil {
			return err
		}
		reports, err = b.write(ctx, drafts)
		return err
	})
	if err != nil {
		return nil, err
	}
	if in.opts.Stored != nil {
		for _, r := range b.added {
			in.opts.Stored(r)
		}
	}
	return reports, nil
}
