package github

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// Imports have a queue of their own, so that they hold up no alert.
	queue      = "github"
	scanPeriod = 30 * time.Second
	// A job that has just ended counts as running for a moment, and shuts out the next.
	handover = 3 * time.Second
)

// A scan queues a run for each project that is due.
type scanArgs struct {
	// Insist says that a run was asked for while the project's job existed.
	Insist bool `json:"insist"`
}

func (scanArgs) Kind() string { return "github_scan" }

func (scanArgs) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: 1} }

type runArgs struct {
	ProjectID int64 `json:"project_id"`
}

func (runArgs) Kind() string { return "github_run" }

func (runArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: queue, MaxAttempts: 3, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
}

// Register adds the jobs that import and poll.
func (s *Service) Register(jobs *river.Config) {
	jobs.Queues[queue] = river.QueueConfig{MaxWorkers: 2}
	river.AddWorker(jobs.Workers, river.WorkFunc(s.scan))
	river.AddWorker(jobs.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[runArgs]) error {
		more, wait, err := s.Syncer.Step(ctx, job.Args.ProjectID, nil)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return nil // the project is gone, or something in it, in which case the next scan goes on
		case ctx.Err() != nil, err == nil && more:
			return river.JobSnooze(wait)
		}
		return err
	}))
	jobs.PeriodicJobs = append(jobs.PeriodicJobs, river.NewPeriodicJob(river.PeriodicInterval(min(s.Syncer.Poll, scanPeriod)),
		func() (river.JobArgs, *river.InsertOpts) { return scanArgs{}, nil }, &river.PeriodicJobOpts{RunOnStart: true}))
}

func (s *Service) scan(ctx context.Context, job *river.Job[scanArgs]) error {
	projects, err := s.db.TrackersDue(ctx)
	if err != nil {
		return err
	}
	shutOut := false
	for _, id := range projects {
		result, err := s.jobs.Insert(ctx, runArgs{id}, nil)
		if err != nil {
			return err
		}
		// The job that was running when the run was asked for may have snoozed since, even for an hour.
		if job.Args.Insist && result.UniqueSkippedAsDuplicate && result.Job.State == rivertype.JobStateScheduled {
			if _, err := s.jobs.JobRetry(ctx, result.Job.ID); err != nil {
				return err
			}
			continue
		}
		shutOut = shutOut || result.UniqueSkippedAsDuplicate
	}
	if shutOut && job.Args.Insist && time.Since(job.CreatedAt) < handover { //nolint:forbidigo // River dates its jobs by the real time
		return river.JobSnooze(0)
	}
	return nil
}

func (s *Service) ask(ctx context.Context, projectID int64, toImport bool) error {
	if err := s.db.Tracker(projectID).Ask(ctx, toImport); err != nil {
		return err
	}
	return s.wake(ctx, projectID, toImport)
}

// wake spares a run that was asked for the wait for a scan. With urgent, it also cuts a job's snooze short.
func (s *Service) wake(ctx context.Context, projectID int64, urgent bool) error {
	result, err := s.jobs.Insert(ctx, runArgs{projectID}, nil)
	switch {
	case err != nil || !result.UniqueSkippedAsDuplicate:
	case result.Job.State == rivertype.JobStateRunning:
		_, err = s.jobs.Insert(ctx, scanArgs{Insist: true}, nil)
	case urgent:
		_, err = s.jobs.JobRetry(ctx, result.Job.ID)
	}
	return err
}

// Stored is told of each new report, so that a regression reopens its issue without waiting for a poll.
func (s *Service) Stored(report *store.Report) {
	regressed := func(c *store.Crash) bool { return c.Verdict == triage.VerdictRegression && c.SideBranch == "" }
	if !report.Trusted || !slices.ContainsFunc(report.Crashes, regressed) {
		return
	}
	ctx, cancel := s.db.Clock().WithTimeout(context.Background(), linkWait)
	defer cancel()
	writing, err := s.db.Tracker(report.ProjectID).Writing(ctx)
	if err == nil && writing.Reopen {
		err = s.ask(ctx, report.ProjectID, false)
	}
	if err != nil {
		slog.Warn("a regression's issue waits for the next poll", "error", err)
	}
}
