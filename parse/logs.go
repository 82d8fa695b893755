package parse

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dejapanic/dejapanic/parse/internal/sift"
	"github.com/dejapanic/dejapanic/parse/internal/testlog"
)

// Logs reads several logs into one report, within one report's limits. Each has
// its own encoding, form and versions. The zero value is ready for use.
type Logs struct {
	// Tests reads all of each log for go test's results, and why each test failed.
	// Without it, they are read only from the first sign of a test near a crash or an end.
	Tests bool
	// Failures does that too, and makes a crash of [KindFailure] of each failed
	// test that no other crash accounts for, while the report has room.
	Failures bool

	reader reader
}

// Add reads one more log. After an error, the crashes before it are still in the report.
func (l *Logs) Add(log io.Reader) error { return l.AddFile("", log) }

// AddFile is [Logs.Add] for a log with a name, which its crashes then bear.
func (l *Logs) AddFile(name string, log io.Reader) error {
	r := &l.reader
	r.tests.Messages = l.Tests || l.Failures
	err := sift.Scan(transform.NewReader(log, unicode.BOMOverride(transform.Nop)), r)
	r.endLog(name, l.Failures)
	if err != nil {
		return fmt.Errorf("read log: %w", err)
	}
	return nil
}

// Report returns the crashes of the logs so far.
func (l *Logs) Report() *Report {
	r := &l.reader
	report := &Report{Warnings: r.warnings()}
	if len(r.finished) == 0 {
		report.Language = r.language
		return report
	}
	report.Crashes = make([]Crash, len(r.finished))
	for i, d := range r.finished {
		report.Crashes[i], report.Above = d.Crash, append(report.Above, d.further)
	}
	report.Text, report.Parts = keptText(r.finished, r.cuts)
	return report
}

// Unexplained returns the failed tests that none of the report's crashes
// accounts for, as crashes of [KindFailure], and how many more there are.
func (l *Logs) Unexplained() (failures []Crash, more int) {
	return l.reader.unexplained, l.reader.moreUnexplained
}

func (l *Logs) readOne(log io.Reader) (*Report, error) {
	if err := l.Add(log); err != nil {
		return nil, err
	}
	return l.Report(), nil
}

// endLog finishes the log's crashes, and resets the state that must not reach the next log.
func (r *reader) endLog(name string, failures bool) {
	r.endPassage()
	r.endTests(failures)
	r.flushSteps()
	for _, d := range r.finished {
		if !d.kept && !d.logEnded && d.Version == "" {
			d.Version, d.versionLine = r.versions.stated(&d.Crash)
			if d.Version == "" {
				d.NamedVersions = r.versions.named()
			}
		}
		if !d.logEnded {
			d.LogFile = name
		}
		d.logEnded = true
	}
	r.versions, r.tests = versions{}, testlog.Log{}
	r.kept = nil
	r.started, r.restart = false, false
}
