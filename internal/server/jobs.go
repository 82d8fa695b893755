package server

import (
	"cmp"
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/dejapanic/dejapanic/internal/alert"
)

const (
	// Jobs are short steps, so that one killed with its process is soon taken up again.
	jobTimeout = 45 * time.Second
	jobRescue  = time.Minute
	jobGrace   = 3 * time.Second
)

type retentionArgs struct{}

func (retentionArgs) Kind() string { return "retention" }

func (s *Server) newJobs(config Config, baseURL string) (*river.Client[*sql.Tx], error) {
	jobs := &river.Config{
		Workers:                     river.NewWorkers(),
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		JobTimeout:                  jobTimeout,
		RescueStuckJobsAfter:        jobRescue,
		SoftStopTimeout:             jobGrace,
		CompletedJobRetentionPeriod: time.Hour,
		Logger:                      slog.New(warningsOnly{slog.Default().Handler()}),
	}
	alert.Register(jobs, s.Store, baseURL, cmp.Or(config.AlertPeriod, 30*time.Second))
	s.GitHub.Register(jobs)
	river.AddWorker(jobs.Workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[retentionArgs]) error {
		if config.Retention == 0 {
			return nil // queued by a replica, or an earlier start, with another setting
		}
		dropped, err := s.Store.DropOldText(ctx, time.Now().Add(-config.Retention))
		if dropped > 0 {
			slog.Info("dropped the text of old reports", "reports", dropped)
		}
		return err
	}))
	if config.Retention > 0 {
		jobs.PeriodicJobs = append(jobs.PeriodicJobs, river.NewPeriodicJob(river.PeriodicInterval(time.Hour),
			func() (river.JobArgs, *river.InsertOpts) { return retentionArgs{}, &river.InsertOpts{MaxAttempts: 5} },
			&river.PeriodicJobOpts{RunOnStart: true}))
	}
	return river.NewClient(s.Store.JobDriver(), jobs)
}

// warningsOnly hides River's running commentary.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
