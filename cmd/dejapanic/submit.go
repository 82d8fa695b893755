package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// exitGated is the status for a verdict that --fail-on names.
const exitGated exitStatus = 1

// logFlags are shared by submit and match.
type logFlags struct {
	reportFlags
	FailOn []string `env:"DEJAPANIC_FAIL_ON" enum:"new,known,fixed,regression,recurred,incomplete,unexplained," placeholder:"VERDICT" help:"Exit with 1 on these verdicts, such as new,regression. unexplained is a failed test that no crash accounts for."`
	Files  []string `arg:"" optional:"" name:"file" help:"Logs, or a folder, zip or tar of them, gzipped or not. With none, or with -, standard input is read."`
}

type submitCommand struct {
	logFlags
	labelFlag
	followFlags
}

func (*submitCommand) Help() string {
	return `Only the crashes and the version are sent, with secrets taken out. If the server
is down, the report is saved to a file for later and the status is still 0.

With --follow it reads a pipe to its end, or one file for ever, through rotations,
and sends each crash as it appears. A log that is read again counts nothing twice.

Examples:

    dejapanic submit test.log
    kubectl logs --previous api-0 | dejapanic submit --project acme/shelf --version v1.2.0
    dejapanic submit --fail-on new,regression,unexplained test.log
    kubectl logs -f --timestamps api-0 | dejapanic submit --follow --project acme/shelf --label pod=api-0`
}

func (c *submitCommand) Run() (err error) {
	if c.labels, err = c.parseLabels(); err != nil {
		return err
	}
	if c.Follow {
		return c.follow()
	}
	return c.sendLogs(true, func(reports []outgoing) ([]wire.Report, error) { return c.send("/reports", reports, true) })
}

func (f *logFlags) sendLogs(store bool, send func([]outgoing) ([]wire.Report, error)) error {
	var reports []outgoing
	failed := false
	for _, name := range inputNames(f.Files) {
		found, err := f.readOutgoing(name)
		if none, ok := errors.AsType[*ingest.NoCrashError](err); ok {
			say("%s: %v: %s", displayName(name), none, whatToSend)
		} else if err != nil {
			say("%v", err)
			failed = true
		}
		reports = append(reports, found...)
	}
	answers, err := send(reports)
	if len(answers) > 0 || err == nil {
		f.tell(os.Stdout, answers)
	} else {
		f.unexplained.Print(os.Stderr)
	}
	if _, passing := errors.AsType[*client.UnavailableError](err); failed || err != nil && (!passing || !store) {
		return exitError
	}
	if slices.Contains(f.FailOn, "unexplained") && f.unexplained.Count() > 0 {
		return exitGated
	}
	for _, report := range answers {
		for _, crash := range report.Crashes {
			if slices.Contains(f.FailOn, crash.Verdict) {
				return exitGated
			}
		}
	}
	return nil
}

// readOutgoing returns a report for each log in a file that has a crash.
func (f *logFlags) readOutgoing(name string) (reports []outgoing, err error) {
	none := &ingest.NoCrashError{}
	var quiet quietLogs
	skipped, err := eachLog(name, func(path string, file io.Reader) (err error) {
		var o outgoing
		if path != name || len(f.Files) > 1 {
			o.file = path
		}
		log := bufio.NewReaderSize(file, ci.MaxSavedLine)
		var pairs []string
		o.job, pairs, o.key = ci.ReadSaved(log)
		if o.labels, err = label.Parse(pairs); err != nil {
			return err
		}
		o.saved = o.key != ""
		logs := f.newLogs()
		if err := logs.Add(log); err != nil {
			return err
		}
		if o.reading, err = f.readingOf(logs); err == nil {
			reports = append(reports, o)
		} else if errors.As(err, &none) {
			if path != name {
				quiet.add(path)
			}
			return nil
		}
		return err
	})
	quiet.say()
	sayWarnings(name, skipped)
	if err == nil && len(reports) == 0 {
		return nil, none
	}
	return reports, err
}
