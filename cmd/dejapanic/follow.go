package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/follow"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/watch"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// followMemory is a soft limit, so that a large dump does not use up the memory of the service's container.
const followMemory = 26 << 20

// followFlags are shared by run and submit.
type followFlags struct {
	Follow bool   `help:"Send each crash of a running service as it appears. It needs --project."`
	Spool  string `env:"DEJAPANIC_SPOOL" placeholder:"DIR" predictor:"folder" help:"With --follow, where crashes wait while the server is down. By default, in the user's cache folder."`
	// LastWait is how long the last crashes get once the service has ended. Docker kills
	// a container ten seconds after it asks it to stop. Only tests set it.
	LastWait time.Duration `hidden:"" env:"DEJAPANIC_LAST_WAIT" default:"3s"`
}

// A conflict is a flag that makes no sense with --follow.
type conflict struct {
	given     bool
	flag, why string
}

func refuseConflicts(conflicts ...conflict) error {
	for _, c := range conflicts {
		if c.given {
			return fmt.Errorf("--follow does not go with %s: %s", c.flag, c.why)
		}
	}
	return nil
}

func (f *reportFlags) failuresConflict() conflict {
	return conflict{f.Failures, "--failures", "it reads a service's log, and not the results of tests"}
}

// followOptions takes the build from flags alone, and not from git or
// a CI system: the folder that a service runs in says nothing of its build.
func (f *reportFlags) followOptions(spool, host string, followed []string) (follow.Options, error) {
	server, err := f.client()
	if err == nil && f.Project == "" {
		err = fmt.Errorf("--follow does not take the project from git, since a service may run in any folder: set --project or DEJAPANIC_PROJECT, as in --project %s",
			cmp.Or(gitJob().Project, "owner/repo"))
	}
	build := ingest.Submission{Version: f.Version, Commit: f.Commit, Branch: f.Branch, URL: f.URL}
	err = cmp.Or(err, checkProject(f.Project), build.Validate())
	if err != nil {
		return follow.Options{}, err
	}
	query := url.Values{}
	for name, value := range map[string]string{"version": f.Version, "commit": f.Commit, "branch": f.Branch, "url": f.URL} {
		if value != "" {
			query.Set(name, redact.String(value))
		}
	}
	if f.Token == "" {
		say("warning: with no token these reports are a stranger's, which only a public project takes: set --token or DEJAPANIC_TOKEN, or run dejapanic login")
	}
	debug.SetMemoryLimit(followMemory)
	return follow.Options{
		Server: server, Project: f.Project, Identity: fmt.Sprintf("%q %q", f.Token, followed),
		Build: query, Labels: f.labels, Host: host, Spool: spool, Say: say,
	}, nil
}

func (c *submitCommand) follow() error {
	if err := refuseConflicts(c.failuresConflict(),
		conflict{cmp.Or(c.FailOn...) != "", "--fail-on", "set up an alert to hear of a service's new crashes"},
		conflict{len(c.Files) > 1, "several files", "start one follower for each"},
	); err != nil {
		return err
	}
	opts, err := c.followOptions(c.Spool, c.defaultHost(), c.Files)
	if err != nil {
		return err
	}
	opts.Answered = func(report wire.Report, first bool) {
		sayNotice(report.Notice)
		if c.JSON {
			_ = printJSON(report) // the crash has been sent, whoever listens
		} else if first {
			printBriefly(os.Stdout, report)
		}
	}
	stopped, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(stopped, stop) // a second signal ends it at once

	follower := follow.Start(opts)
	if name := inputNames(c.Files)[0]; name == stdinName {
		err = follower.Pipe(stopped, os.Stdin)
	} else {
		err = follower.File(stopped, name)
	}
	if err != nil {
		say("%v", err)
	}
	if ok := follower.Finish(stopped, c.LastWait, c.Timeout); !ok || err != nil {
		return exitError
	}
	return nil
}

func (c *runCommand) follow() error {
	if err := refuseConflicts(c.failuresConflict(),
		conflict{c.Always, "--always", "it sends every crash already"},
		conflict{c.GitHub != "", "--github", "it needs a server"},
		conflict{c.JSON, "--json", "standard output is the service's"},
	); err != nil {
		return err
	}
	read := func(io.Reader) {}
	if opts, err := c.followOptions(c.Spool, c.defaultHost(), c.Command); err != nil {
		say("warning: the command runs, but its crashes are not sent: %v", err)
	} else {
		opts.Answered = func(report wire.Report, first bool) {
			sayNotice(report.Notice)
			if first {
				printBriefly(os.Stderr, report)
			}
		}
		follower := follow.Start(opts)
		read = follower.Output
		ended, end := context.WithCancel(context.Background())
		end()
		defer follower.Finish(ended, c.LastWait, c.LastWait)
	}
	result, err := watch.Run(c.Command, watch.Options{HangAfter: c.HangAfter, Service: true}, read)
	if err != nil {
		return notStarted(err)
	}
	if result.Killed() && !result.Hung {
		sayKilled()
	}
	return exitStatus(result.Code())
}

// printBriefly quotes nothing of a crash, since its line may go into a log that is searched for crashes in turn.
func printBriefly(out io.Writer, report wire.Report) {
	for _, c := range report.Crashes {
		where := string(report.URL)
		if c.Cluster != nil {
			where = c.Cluster.URL
		}
		printLine(out, "dejapanic: sent a crash (%s) %s", c.Verdict, where)
	}
}
