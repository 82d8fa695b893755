// Package alert tells a project's destinations of new and regressed clusters, and of what else each has chosen.
// The events table is its outbox: a job sends all that is waiting for a destination as one message,
// so a storm is one summary and a failed delivery loses nothing.
package alert

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// maxNews is as far as one message counts.
	maxNews = 10_000
	// After these attempts, some 16 minutes, the next scan starts afresh.
	maxAttempts = 6
	// Deliveries have a queue with many workers, so that destinations which hang hold up no others.
	queue        = "alerts"
	queueWorkers = 64
)

// Service sends the alerts of one database's projects.
type Service struct {
	DB *store.DB
	// BaseURL is where a message's links lead.
	BaseURL string
	// Mail is nil if the server cannot send e-mail.
	Mail *Mail
	// Owners returns who owns a cluster's site by CODEOWNERS. Pending says that this is still being found out.
	Owners func(ctx context.Context, c *triage.Cluster) (owners []string, pending bool, err error)
}

type scanArgs struct{}

func (scanArgs) Kind() string { return "alert_scan" }

type deliverArgs struct {
	DestinationID int64 `json:"destination_id"`
}

func (deliverArgs) Kind() string { return "alert_deliver" }

func (deliverArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queue, MaxAttempts: maxAttempts, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
}

// Register adds the jobs that send alerts, at most one message to a destination every period.
func (s *Service) Register(jobs *river.Config, period time.Duration) {
	jobs.Queues[queue] = river.QueueConfig{MaxWorkers: queueWorkers}
	river.AddWorker(jobs.Workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[scanArgs]) error {
		spikeErr := s.findSpikes(ctx)
		ids, err := s.DB.DestinationsWithNews(ctx)
		for _, id := range ids {
			if _, err := river.ClientFromContext[*sql.Tx](ctx).Insert(ctx, deliverArgs{id}, nil); err != nil {
				return err
			}
		}
		return errors.Join(err, spikeErr)
	}))
	river.AddWorker(jobs.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[deliverArgs]) error {
		switch err := s.deliver(ctx, job.Args.DestinationID); {
		case errors.Is(err, errOwnersPending):
			return river.JobSnooze(time.Second)
		case errors.Is(err, store.ErrNotFound): // the project or the destination is gone
			return nil
		default:
			return err
		}
	}))
	jobs.PeriodicJobs = append(jobs.PeriodicJobs, river.NewPeriodicJob(river.PeriodicInterval(period),
		func() (river.JobArgs, *river.InsertOpts) { return scanArgs{}, &river.InsertOpts{MaxAttempts: 1} },
		&river.PeriodicJobOpts{RunOnStart: true}))
}

func (s *Service) deliver(ctx context.Context, id int64) error {
	d, err := s.DB.Destination(ctx, id)
	if err != nil {
		return err
	}
	news, err := s.DB.News(ctx, d.ProjectID, d.LastEventID, maxNews)
	if err != nil || len(news) == 0 {
		return err
	}
	project, err := s.DB.ProjectByID(ctx, d.ProjectID)
	if err != nil {
		return err
	}
	wanted, err := s.chosen(ctx, d, project, news)
	if err != nil {
		return err
	}
	if len(wanted) > 0 {
		m, err := s.compose(ctx, project, wanted)
		if err != nil {
			return err
		}
		if attempt, final, err := s.send(ctx, d, m); err != nil {
			return err
		} else if !final {
			return errors.New(attempt.Error)
		}
	}
	return s.DB.AdvanceDestination(ctx, id, news[0].ID)
}

// A refusal is an answer that sending the same again would not change.
type refusal string

func (r refusal) Error() string { return string(r) }

// send makes one attempt, and records it. It is final if the message arrived or was refused.
func (s *Service) send(ctx context.Context, d *store.Destination, m *message) (attempt store.Delivery, final bool, err error) {
	attempt = store.Delivery{At: s.DB.Now(), Summary: m.summary}
	failure := KindNamed(d.Kind).send(ctx, s, d, m)
	if failure != nil {
		attempt.Error = failure.Error()
	}
	_, refused := errors.AsType[refusal](failure)
	return attempt, failure == nil || refused, s.DB.RecordDelivery(ctx, d, attempt, refused)
}

// Test sends one of a project's destinations an example, and returns how that went.
func (s *Service) Test(ctx context.Context, p *store.Project, id int64) (store.Delivery, error) {
	d, err := s.DB.Destination(ctx, id)
	if err != nil {
		return store.Delivery{}, err
	}
	if d.ProjectID != p.ID {
		return store.Delivery{}, store.ErrNotFound
	}
	attempt, _, err := s.send(ctx, d, s.example(p))
	return attempt, err
}
