// Package join puts together the crashes that a log shipper sends line by line, in any
// number of batches. The lines wait in the database, so that a kill loses none and any
// replica can take any batch.
package join

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/parse/cut"
	"github.com/dejapanic/dejapanic/store"
)

// Waits is how long lines wait.
type Waits struct {
	// Settle lets a batch that was overtaken arrive, and the next one of a shipper that sends each second.
	Settle time.Duration
	// Unfinished is for the rest of a crash that stops in mid-stack.
	Unfinished time.Duration
	// Retry is how long a shipper may take to try again, after the server's start or between two batches.
	Retry time.Duration
}

// DefaultWaits suits shippers that send each second, and try again within half a minute, as the Collector does.
var DefaultWaits = Waits{Settle: 2 * time.Second, Unfinished: 10 * time.Second, Retry: 45 * time.Second}

const (
	// MaxWaitingBytes is how much of a project's lines may wait before its shippers have to.
	MaxWaitingBytes = 32 << 20
	// remembered is how long a batch that is sent again is known. Shippers give up after minutes.
	remembered = time.Hour
	// roundBytes keeps one source's storm from holding up the others. The longest crash fits in it, so that each round gets on.
	roundBytes = 2 * cut.MaxText
	// crashesPerCommit keeps the project's lock short.
	crashesPerCommit = 100
)

// ErrFull asks a shipper to wait.
var ErrFull = errors.New("crashes arrive faster than they can be read: try again shortly")

// Joiner keeps fragments, and submits their crashes.
type Joiner struct {
	db      *store.DB
	ingest  *ingest.Ingester
	clock   clock.Clock
	waits   Waits
	started time.Time
}

// New returns a Joiner. Nothing is submitted until it runs.
func New(db *store.DB, in *ingest.Ingester, waits Waits) *Joiner {
	return &Joiner{db: db, ingest: in, clock: db.Clock(), waits: cmp.Or(waits, DefaultWaits), started: db.Clock().Now()}
}

// Add returns once the fragments are on disk.
func (j *Joiner) Add(ctx context.Context, projectID int64, fragments []*Fragment) error {
	if len(fragments) == 0 {
		return nil
	}
	if waiting, err := j.db.FragmentBytes(ctx, projectID); err != nil || waiting > MaxWaitingBytes {
		return cmp.Or(err, ErrFull)
	}
	now, rows := j.clock.Now(), make([]store.Fragment, len(fragments))
	for i, f := range fragments {
		text, err := f.encode()
		if err != nil {
			return err
		}
		rows[i] = store.Fragment{
			ProjectID: projectID, Source: f.Source, Digest: f.Digest, Position: cmp.Or(f.Position, now.UnixNano()),
			ArrivedAt: now, DueAt: now.Add(j.waits.Settle), Lines: text,
		}
	}
	return j.db.AddFragments(ctx, rows)
}

// Run submits the crashes of the lines that have waited enough, until ctx ends.
func (j *Joiner) Run(ctx context.Context) {
	const afterFailure = 5 * time.Second
	forgetting := j.clock.After(time.Minute)
	for pause := time.Duration(0); ; {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-forgetting:
			forgetting = j.clock.After(time.Minute)
			err = j.db.ForgetFragments(ctx, j.clock.Now())
		case <-j.clock.After(pause):
			pause, err = j.readDue(ctx)
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("could not read the lines that log shippers sent: they stay, for another try", "error", err)
			pause = afterFailure
		}
	}
}

// readDue gives each source that is due a round, and returns how long to pause.
func (j *Joiner) readDue(ctx context.Context) (pause time.Duration, failure error) {
	const most = 100
	due, failure := j.db.DueSources(ctx, j.clock.Now(), most)
	for _, f := range due {
		if err := guard.Err(func() error { return j.round(ctx, f.ProjectID, f.Source) }); !errors.Is(err, store.ErrFragmentsTaken) {
			failure = cmp.Or(failure, err)
		}
	}
	if len(due) == most {
		return 0, failure
	}
	// Each round reads an open crash again from its start, so one that is still coming gets no round after round.
	return j.waits.Settle / 4, failure
}

// Submit stores many crashes, in several commits.
func Submit(ctx context.Context, in *ingest.Ingester, project *store.Project, crashes []ingest.Submission) error {
	if len(crashes) == 1 {
		_, err := in.Submit(ctx, project, crashes[0]) // which shares a commit with others' posts
		return err
	}
	for some := range slices.Chunk(crashes, crashesPerCommit) {
		if _, err := in.SubmitAll(ctx, project, some); err != nil {
			return err
		}
	}
	return nil
}
