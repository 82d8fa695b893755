package syncer

import (
	"context"
	"errors"
	"time"

	"github.com/dejapanic/dejapanic/store"
)

// The states of an import.
const (
	StateNone    = "none" // the project has never imported
	StateRunning = "running"
	StateWaiting = "waiting"
	StateDone    = "done"
	StateFailed  = "failed"
)

// maxUnread is how many unreadable files a status names.
const maxUnread = 100

// Status is how a project's import stands.
type Status struct {
	State string
	// Phase is what a running or waiting import is reading.
	Phase string
	// Detail is why it waits or has failed, and Until when the wait ends.
	Detail string
	Until  time.Time
	// Issues, which include pull requests, and Comments count what has been read so far.
	Issues, Comments      int
	StartedAt, FinishedAt time.Time
	// Unread lists the gists and attachments that could not be read.
	Unread []*store.Find
	// PutOff says what the latest run has left for the next, and why.
	PutOff []string
}

// Busy reports whether the import is under way.
func (s Status) Busy() bool { return s.State == StateRunning || s.State == StateWaiting }

// Status says how a project's import stands.
func (f *Syncer) Status(ctx context.Context, p *store.Project) (Status, error) {
	t := f.DB.Tracker(p.ID)
	sync, err := t.Sync(ctx)
	if errors.Is(err, store.ErrNotFound) || err == nil && sync.Imports == 0 {
		return Status{State: StateNone}, nil
	}
	if err != nil {
		return Status{}, err
	}
	status := statusOf(sync, f.clock.Now())
	status.Unread, err = t.Unread(ctx, p.Name, maxUnread)
	return status, err
}

func statusOf(s *store.Sync, now time.Time) Status {
	status := Status{Issues: s.Issues.Read, Comments: s.Comments.Read, StartedAt: s.StartedAt, PutOff: s.PutOff}
	switch {
	case s.Imports > s.ImportsServed:
		status.State, status.Phase = StateRunning, phaseRepository
	case now.Before(s.WaitUntil):
		status.State, status.Phase, status.Detail, status.Until = StateWaiting, s.Phase, s.Trouble, s.WaitUntil
	case s.Phase != "" && (s.Asked || !s.Imported || s.Trouble != ""):
		status.State, status.Phase = StateRunning, s.Phase
	case s.Trouble != "":
		status.State, status.Detail, status.FinishedAt = StateFailed, s.Trouble, s.FinishedAt
	default: // a poll is not worth a mention
		status.State, status.FinishedAt = StateDone, s.FinishedAt
	}
	return status
}
