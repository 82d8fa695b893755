package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/fatih/color"
	"github.com/mattn/go-isatty"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/watch"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// A shell's statuses for a command that cannot be run.
const (
	exitNotExecutable exitStatus = 126
	exitNotFound      exitStatus = 127
)

type runCommand struct {
	reportFlags
	labelFlag
	followFlags
	issuesFlags
	HangAfter time.Duration `env:"DEJAPANIC_HANG_AFTER" placeholder:"10m" help:"Send SIGQUIT to a command that is silent for this long, so that a hang leaves a dump."`
	Always    bool          `env:"DEJAPANIC_ALWAYS" help:"Submit even if the command passes, as when a flaky test passed on retry."`
	Command   []string      `arg:"" passthrough:"partial" help:"The command and its arguments, after --."`
}

func (*runCommand) Help() string {
	return `Output, signals and the exit status pass through untouched. If the command fails, its crashes
are submitted or, with no server, summed up. Nothing that goes wrong with that changes the status.

With --follow the command is a service: each crash is sent as it appears, also one
that the service survives. It can be a container's entry point.

Examples:

    dejapanic run -- go test ./...
    dejapanic run --hang-after 10m -- make integration
    dejapanic run --always --failures -- make test
    dejapanic run --github acme/shelf -- go test ./...
    dejapanic run --follow --project acme/shelf --label environment=production -- go run .`
}

func (c *runCommand) Run() (err error) {
	if c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	if c.Source != "" && c.GitHub == "" && !c.serverless() {
		return errors.New("a server reads the source itself: leave out --source")
	}
	if len(c.Command) == 0 {
		return errors.New("name a command after --, as in: dejapanic run -- make test")
	}
	if c.labels, err = c.parseLabels(); err != nil {
		return err
	}
	if len(c.Label) > 0 && c.GitHub != "" {
		return errors.New("--label needs a server: --github stores nothing")
	}
	if c.Follow {
		return c.follow()
	}
	var (
		mu      sync.Mutex
		streams []*ingest.Logs
	)
	result, err := watch.Run(c.Command, watch.Options{HangAfter: c.HangAfter}, func(output io.Reader) {
		logs := c.newLogs()
		// Each read is also a write, so small ones would cost more than the search.
		_ = logs.Add(bufio.NewReaderSize(output, inputBuffer)) // what came before a broken pipe still counts
		mu.Lock()
		defer mu.Unlock()
		streams = append(streams, logs)
	})
	if err != nil {
		return notStarted(err)
	}
	if result.Success() && !result.Hung && !c.Always {
		streams = nil
	}
	c.report(streams, result)
	return exitStatus(result.Exit())
}

func notStarted(err error) exitStatus {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		say("%v: check the command's name and your PATH. A line of shell needs sh -c before it", err)
		return exitNotFound
	}
	say("%v: check that it is a program, and may be run", err)
	return exitNotExecutable
}

func sayKilled() {
	say("the command was killed (SIGKILL), so it left no dump: most often, the machine or container ran out of memory")
}

func (c *runCommand) report(streams []*ingest.Logs, result watch.Result) {
	var reports []outgoing
	for _, logs := range streams {
		if reading, err := c.readingOf(logs); err == nil {
			reports = append(reports, outgoing{reading: reading, builtHere: true})
		}
	}
	killed := result.Killed() && !result.Hung
	if len(reports) > 0 || killed || !c.unexplained.Empty() {
		color.NoColor = color.NoColor || !isatty.IsTerminal(os.Stderr.Fd())
		fmt.Fprintln(os.Stderr) // the command's last line may be unfinished
	}
	if killed {
		sayKilled()
	}
	if c.GitHub == "" && c.serverless() {
		c.sumUp(reports)
		return
	}
	// send has said what failed. The step's outputs must not then say that there was no crash.
	if answers, err := c.verdicts(reports); len(answers) > 0 || err == nil {
		c.tell(os.Stderr, answers)
	} else {
		c.unexplained.Print(os.Stderr)
	}
}

func (c *runCommand) verdicts(reports []outgoing) ([]wire.Report, error) {
	if c.GitHub != "" {
		return c.matchIssues(&c.reportFlags, reports)
	}
	return c.send("/reports", reports, true)
}

// sumUp tells of the crashes as inspect does.
func (c *runCommand) sumUp(reports []outgoing) {
	if len(reports) == 0 {
		c.unexplained.Print(os.Stderr)
		return
	}
	const name = "the output"
	inspect := inspectCommand{JSON: c.JSON, sourceFlag: c.sourceFlag, Files: []string{name}}
	var all parse.Report
	for _, o := range reports {
		all.Crashes, all.Warnings = append(all.Crashes, o.reading.Crashes()...), append(all.Warnings, o.reading.Warnings()...)
	}
	out := os.Stderr
	if c.JSON {
		out = os.Stdout
	}
	err := inspect.prepare()
	if err == nil {
		err = inspect.write(out, name, &all)
	}
	if err != nil {
		say("%v", err)
	}
	c.unexplained.Print(os.Stderr)
	say("no server is named, so nothing was sent. To hear whether a crash is new, run dejapanic login URL, or give --server or --github OWNER/REPO")
}
