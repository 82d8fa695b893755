package ingest

import (
	"context"
	"errors"

	"github.com/dejapanic/dejapanic/store"
)

// regroupStep is how much one transaction does, so that posts wait only briefly.
const regroupStep = 100

// RegroupOptions steer [Ingester.Regroup].
type RegroupOptions struct {
	// DryRun does it all in one transaction and takes that back. The project's
	// posts wait meanwhile.
	DryRun bool
	// Progress is told how many more reports have been read.
	Progress func(reports int)
}

// Regrouping is what a regrouping did.
type Regrouping struct {
	// Crashes were read again; Resigned of them got another signature. Unread
	// ones stay as they were: their text was dropped, or no longer gives them.
	Crashes, Resigned, Unread int
	// Moves has a line for each signature that changed cluster.
	Moves []string
}

var errDryRun = errors.New("dry run")

// Regroup reads a project's stored text again under the current scheme and
// settings. Ids, links, statuses, merges and splits are kept. It can be stopped
// and run again, also beside a running server.
func (in *Ingester) Regroup(ctx context.Context, project *store.Project, opts RegroupOptions) (*Regrouping, error) {
	result := &Regrouping{}
	if !opts.DryRun {
		return result, result.run(ctx, in.store, project.ID, opts)
	}
	err := in.store.Update(ctx, project.ID, func(tx store.Internal, _ *store.Project) error {
		if err := result.run(ctx, tx, project.ID, opts); err != nil {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return result, err
}

func (r *Regrouping) run(ctx context.Context, s store.Internal, projectID int64, opts RegroupOptions) error {
	err := inSteps(ctx, s, projectID, func(tx store.Internal, p *store.Project, after string) (last string, err error) {
		reports, err := tx.ReportsAfter(ctx, p.ID, after, regroupStep)
		if err != nil {
			return "", err
		}
		for _, report := range reports {
			if err := r.reread(ctx, tx, p, report); err != nil {
				return "", err
			}
			last = report.ID
		}
		if opts.Progress != nil {
			opts.Progress(len(reports))
		}
		return last, nil
	})
	if err != nil {
		return err
	}
	err = inSteps(ctx, s, projectID, func(tx store.Internal, p *store.Project, after int64) (int64, error) {
		return tx.Refresh(ctx, p, after, regroupStep)
	})
	if err != nil {
		return err
	}
	return inSteps(ctx, s, projectID, func(tx store.Internal, p *store.Project, after int64) (int64, error) {
		last, moves, err := tx.Resettle(ctx, p, after, regroupStep)
		r.Moves = append(r.Moves, moves...)
		return last, err
	})
}

// inSteps runs step, a transaction each time, until it returns the zero cursor.
func inSteps[C comparable](ctx context.Context, s store.Internal, projectID int64, step func(store.Internal, *store.Project, C) (C, error)) error {
	var cursor, end C
	for {
		err := s.Update(ctx, projectID, func(tx store.Internal, p *store.Project) (err error) {
			cursor, err = step(tx, p, cursor)
			return err
		})
		if err != nil || cursor == end {
			return err
		}
	}
}

func (r *Regrouping) reread(ctx context.Context, tx store.Internal, p *store.Project, report *store.Report) error {
	text, err := tx.ReportText(ctx, report.ID)
	if errors.Is(err, store.ErrNotFound) {
		r.Unread += len(report.Crashes)
		return nil
	}
	if err != nil {
		return err
	}
	crashes, err := Reread(report, text)
	if err != nil {
		return err
	}
	for i, stored := range report.Crashes {
		if crashes[i] == nil {
			r.Unread++
			continue
		}
		r.Crashes++
		dc := newDraftCrash(p, crashes[i])
		if dc.incomplete {
			continue
		}
		if dc.crash.Signature != stored.Signature {
			r.Resigned++
		}
		stored.Kind, stored.Message, stored.Site, stored.Test = dc.crash.Kind, dc.crash.Message, dc.crash.Site, dc.crash.Test
		fresh := &store.Signature{Value: dc.crash.Signature, Fingerprint: dc.fingerprint, Frames: dc.frames}
		if err := tx.Resign(ctx, p, stored, fresh); err != nil {
			return err
		}
	}
	return nil
}
