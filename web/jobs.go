package web

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	// Jobs are short steps, so that one killed with its process is soon taken up again.
	jobTimeout = 45 * time.Second
	jobRescue  = time.Minute
	jobGrace   = 3 * time.Second
)

type retentionArgs struct{}

func (retentionArgs) Kind() string { return "retention" }

// A resume job finishes the long moves and deletions that a stopped process left, and ends the ignores that are due.
type resumeArgs struct{}

func (resumeArgs) Kind() string { return "resume" }

const resumePeriod = time.Minute

func (s *Server) newJobs(config Config) (*river.Client[*sql.Tx], error) {
	jobs := &river.Config{
		Workers:                     river.NewWorkers(),
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		JobTimeout:                  jobTimeout,
		RescueStuckJobsAfter:        jobRescue,
		SoftStopTimeout:             jobGrace,
		CompletedJobRetentionPeriod: time.Hour,
		Logger:                      slog.New(warningsOnly{slog.Default().Handler()}),
	}
	if config.JobPace > 0 {
		jobs.FetchPollInterval, jobs.FetchCooldown = config.JobPace, river.FetchCooldownMin
		jobs.RetryPolicy = retryAfter(config.JobPace)
		jobs.TestOnly = true // no random pause before the first periodic jobs
	}
	s.Alerts.Register(jobs, cmp.Or(config.AlertPeriod, 30*time.Second))
	s.GitHub.Register(jobs)
	river.AddWorker(jobs.Workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[retentionArgs]) error {
		return goOnLater(ctx, s.dropOld(ctx, config))
	}))
	river.AddWorker(jobs.Workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[resumeArgs]) error {
		return goOnLater(ctx, errors.Join(s.Maintain.EndIgnores(ctx), s.Maintain.Resume(ctx)))
	}))
	jobs.PeriodicJobs = append(jobs.PeriodicJobs, every(resumePeriod, resumeArgs{}), every(time.Hour, retentionArgs{}))
	return river.NewClient(s.Store.JobDriver(), jobs)
}

// retryAfter runs a job again a fixed time after it failed.
type retryAfter time.Duration

func (d retryAfter) NextRetry(*rivertype.JobRow) time.Time {
	return time.Now().Add(time.Duration(d)) //nolint:forbidigo // River schedules by the real time
}

func every(period time.Duration, args river.JobArgs) *river.PeriodicJob {
	return river.NewPeriodicJob(river.PeriodicInterval(period),
		func() (river.JobArgs, *river.InsertOpts) { return args, &river.InsertOpts{MaxAttempts: 5} },
		&river.PeriodicJobOpts{RunOnStart: true})
}

// goOnLater takes a job that ran out of time for one that has more to do, not one that failed.
func goOnLater(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return river.JobSnooze(time.Second)
	}
	return err
}

// dropOld goes by this replica's settings, whoever queued the job.
func (s *Server) dropOld(ctx context.Context, config Config) error {
	if err := errors.Join(s.Store.EmptyLog(ctx), s.Store.DropOldReceipts(ctx)); err != nil {
		return err
	}
	if config.ReportRetention > 0 {
		projects, err := s.Store.Projects(ctx)
		if err != nil {
			return err
		}
		for _, p := range projects {
			dropped, err := s.Store.DropOldReports(ctx, p.ID, s.Store.Now().Add(-config.ReportRetention))
			if dropped > 0 {
				slog.Info("dropped old reports", "project", p.Name, "reports", dropped)
			}
			if err != nil {
				return err
			}
		}
	}
	if config.Retention == 0 {
		return nil
	}
	dropped, err := s.Store.DropOldText(ctx, s.Store.Now().Add(-config.Retention))
	if dropped > 0 {
		slog.Info("dropped the text of old reports", "reports", dropped)
	}
	return err
}

// warningsOnly hides River's running commentary.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
