package join

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/store"
)

// round submits the crashes in a source's first fragments, and then replaces those with what
// must wait. A kill between the two does no harm, since the crashes have keys.
func (j *Joiner) round(ctx context.Context, projectID int64, source string) error {
	fragments, more, err := j.dueFragments(ctx, projectID, source)
	if err != nil || len(fragments) == 0 {
		return err
	}
	var (
		crashes []ingest.Submission
		left    []store.Fragment
	)
	// Lines that cannot be read are dropped, or they would fail each round.
	guard.Do(func() { crashes, left = j.read(fragments, more) })
	if len(crashes) > 0 {
		project, err := j.db.ProjectByID(ctx, projectID)
		if err != nil {
			return err
		}
		if err := Submit(ctx, j.ingest, project, crashes); err != nil {
			return err
		}
	}
	return j.db.ReplaceFragments(ctx, fragments, left, j.clock.Now().Add(remembered))
}

// dueFragments returns a source's fragments but for those at the end that have just come, and whether more follow.
func (j *Joiner) dueFragments(ctx context.Context, projectID int64, source string) (fragments []store.Fragment, more bool, err error) {
	fragments, more, err = j.db.Fragments(ctx, projectID, source, roundBytes)
	due := len(fragments)
	for !more && due > 0 && j.isSettling(fragments[due-1]) {
		due--
	}
	more = more || due < len(fragments)
	// Lines that come late sort above a crash that has been sent. That crash must not cut them short.
	for due > 1 && fragments[due-1].DueAt.After(j.clock.Now()) && isSent(fragments[due-1]) {
		due--
	}
	return fragments[:due], more, err
}

func isSent(f store.Fragment) bool {
	l, err := decode(f.Lines)
	return err == nil && l.Sent
}

// isSettling reports whether a fragment has just come. What an earlier round has left is due later than that.
func (j *Joiner) isSettling(f store.Fragment) bool {
	return f.DueAt.After(j.clock.Now()) && f.DueAt.Sub(f.ArrivedAt) <= j.waits.Settle
}

// read returns the crashes that are over, and what is to be left of the fragments.
func (j *Joiner) read(fragments []store.Fragment, more bool) (crashes []ingest.Submission, left []store.Fragment) {
	l := newLog()
	var sent *lines // the latest crash, if it has been submitted
	rest := fragments[len(fragments)-1]
	for i, f := range fragments {
		fragment := must(decode(f.Lines))
		fragments[i].Lines = nil // the log has its own copy
		if l.add(fragment); fragment.Sent {
			sent = &fragment
		}
		rest.ArrivedAt = later(rest.ArrivedAt, f.ArrivedAt)
	}
	var keep *lines
	keep, rest.DueAt = j.whatWaits(l, sent, rest.ArrivedAt, more)
	for _, piece := range l.pieces {
		crashes = append(crashes, l.submissions(piece)...)
	}
	if keep == nil {
		return crashes, nil
	}
	rest.Digest, rest.Lines = rand.Text(), must(keep.encode())
	return crashes, []store.Fragment{rest}
}

// whatWaits decides on the log's end: which lines to keep, and until when. It ends a crash that has waited enough.
func (j *Joiner) whatWaits(l *log, sent *lines, arrived time.Time, more bool) (*lines, time.Time) {
	now := j.clock.Now()
	giveUp := arrived.Add(j.waits.Unfinished)
	if arrived.Before(j.started) { // the rest may have met a server that was down
		giveUp = j.started.Add(j.waits.Retry)
	}
	forget := later(arrived, j.started).Add(j.waits.Retry)
	switch open, gathering := l.cutter.Open(); {
	case gathering && isRest(open) && sent != nil:
		return sent, later(forget, now.Add(j.waits.Settle))
	case gathering && isRest(open) && !more && now.Before(forget): // its start may have been overtaken
		return &lines{Entries: l.from(open.Start)}, forget
	case gathering && more:
		return &lines{Entries: l.from(open.Start)}, now.Add(j.waits.Settle)
	case gathering && open.Unfinished && now.Before(giveUp):
		return &lines{Entries: l.from(open.Start)}, giveUp
	case gathering:
		l.cutter.Flush()
		return &lines{Entries: head(l.from(open.Start)), Sent: true}, now.Add(j.waits.Retry)
	case len(l.pieces) > 0 && l.pieces[len(l.pieces)-1].Clipped: // more of it is on its way
		return &lines{Entries: head(l.from(l.pieces[len(l.pieces)-1].Start)), Sent: true}, now.Add(j.waits.Retry)
	case len(l.pieces) == 0 && (more || now.Before(forget)):
		return sent, later(forget, now.Add(j.waits.Settle))
	}
	return nil, now
}

// must panics on an error in decoding or encoding lines, which only a bug in this package can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
