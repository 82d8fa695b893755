package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/store"
)

// Posts that arrive while a project's commit is under way share the next one.
// Nobody waits for company, so a lone post is no slower.

const (
	// maxGroup is how many crashes share a commit. It keeps the lock short even if each must be placed.
	maxGroup = 128
	// commitTimeout turns a stuck database into an error that clients retry.
	commitTimeout = 30 * time.Second
)

// A ticket is a report's place in the queue.
type ticket struct {
	pending *pendingReport
	report  *store.Report
	err     error
	done    chan struct{}
}

func (in *Ingester) enqueue(ctx context.Context, projectID int64, r *pendingReport) (*store.Report, error) {
	t := &ticket{pending: r, done: make(chan struct{})}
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
		n := groupSize(queue)
		in.waiting[projectID] = queue[n:]
		in.mu.Unlock()
		in.commitGroup(projectID, queue[:n])
	}
}

func groupSize(queue []*ticket) (n int) {
	for crashes := 0; n < len(queue); n++ {
		crashes += len(queue[n].pending.crashes)
		if crashes > maxGroup && n > 0 {
			break
		}
	}
	return n
}

func (in *Ingester) commitGroup(projectID int64, group []*ticket) {
	pending := make([]*pendingReport, len(group))
	for i, t := range group {
		pending[i] = t.pending
	}
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	reports, err := in.commit(ctx, projectID, pending)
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

func (in *Ingester) commit(ctx context.Context, projectID int64, pending []*pendingReport) ([]*store.Report, error) {
	b := &batch{
		budget: in.opts.StrangerBudget, storms: in.storms,
		counted: map[int64]*triage.Cluster{}, costs: map[*pendingReport]int64{}, caught: map[int64]int64{},
		alerted: map[alertKey]bool{}, alertedBefore: map[alertKey]bool{}, tests: map[store.ClusterTest]int{},
	}
	var reports []*store.Report
	err := guard.Err(func() error {
		return in.db.Update(ctx, projectID, func(tx *store.Tx) (err error) {
			if b.placer, err = newPlacer(ctx, tx.Queries, tx.Project, in.caches.take(tx), pending...); err != nil {
				return err
			}
			b.tx = tx
			reports, err = b.write(ctx, pending)
			return err
		})
	})
	if err != nil {
		for _, key := range b.stormed {
			in.storms.takeBack(key)
		}
		return nil, fmt.Errorf("store a report: %w", err)
	}
	in.keepCache(b)
	for r, cost := range b.costs {
		in.senders.add(b.project, r.sender, in.db.Now(), cost)
	}
	for _, r := range b.added {
		in.tellStored(r)
	}
	return reports, nil
}

// keepCache leaves the next commit what this one knows. The store alone knows the neighbours and links that it has added.
func (in *Ingester) keepCache(b *batch) {
	if slices.ContainsFunc(b.added, func(r *store.Report) bool { return r.IssueID != 0 }) {
		return
	}
	if b.addedSignature {
		clear(b.neighbours)
	}
	in.caches.put(b.project.ID, b.cache)
}

// tellStored only logs a panic: the report is on disk, and its sender must hear so.
func (in *Ingester) tellStored(r *store.Report) {
	tell := in.opts.Stored
	if r.ID == "" {
		tell = in.opts.Counted
	}
	if tell == nil {
		return
	}
	guard.Do(func() { tell(r) })
}
