package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/parse"
)

// NoCrashError says that a log holds no Go crash.
type NoCrashError struct {
	// Language is that of a trace which it does hold, if any.
	Language string
	// Warnings says what was not read, if anything.
	Warnings string
	// Files names the logs that were read, if they had names.
	Files string
}

func (e *NoCrashError) Error() string {
	text := "no goroutine dump was found in " + cmp.Or(e.Files, "the text")
	if e.Language != "" {
		text = "this is a " + e.Language + " trace, not Go: no goroutine dump was found"
		if e.Files != "" {
			text += " in " + e.Files
		}
	}
	if e.Warnings != "" {
		text += ". " + strings.TrimSuffix(e.Warnings, ".")
	}
	return text
}

// Read finds and redacts the crashes in a log. With none, the error is a [*NoCrashError].
func Read(log io.Reader) (*Reading, error) {
	var logs Logs
	if err := logs.Add(log); err != nil {
		return nil, err
	}
	return logs.Reading(nil)
}

// Logs is [Read] for several logs, such as an archive's files. The zero value is ready for use.
type Logs struct {
	// Tests and Failures are as in [parse.Logs]. Without Tests, a warning names
	// the failed tests that no crash accounts for; with it, the caller does.
	Tests, Failures bool

	logs parse.Logs
	size int64
	// names holds the first few logs' names, and files counts all.
	names []string
	files int
}

const maxFilesNamed = 5

// Add reads one more log.
func (l *Logs) Add(log io.Reader) error { return l.AddFile("", log) }

// AddFile is [Logs.Add] for a log with a name, which its crashes then bear.
func (l *Logs) AddFile(name string, log io.Reader) error {
	name = redactFileName(name)
	l.files++
	if len(l.names) < maxFilesNamed {
		l.names = append(l.names, name)
	}
	counted := &countingReader{Reader: log}
	l.logs.Tests, l.logs.Failures = l.Tests, l.Failures
	err := l.logs.AddFile(name, counted)
	l.size += counted.bytes
	return err
}

// Reading returns the crashes of the logs so far. It takes warnings of any files that were skipped.
func (l *Logs) Reading(skipped []string) (*Reading, error) {
	report := l.logs.Report()
	report.Warnings = append(report.Warnings, skipped...)
	if failed, more := l.Unexplained(); !l.Tests && len(failed) > 0 {
		report.Warnings = append(report.Warnings, nameFailures(failed, more))
	}
	reading, err := redactLog(*report, l.size)
	if none, ok := errors.AsType[*NoCrashError](err); ok {
		none.Files = l.nameFiles()
	}
	return reading, err
}

func (l *Logs) nameFiles() string {
	if strings.Join(l.names, "") == "" {
		return ""
	}
	var names []string
	for _, name := range l.names {
		names = append(names, cmp.Or(name, "the text"))
	}
	if more := l.files - len(names); more > 0 {
		return strings.Join(names, ", ") + " or " + phrase.Count(more, "other file")
	}
	return strings.Join(names, " or ")
}

// Unexplained is [parse.Logs.Unexplained], without secrets.
func (l *Logs) Unexplained() (failures []parse.Crash, more int) {
	failures, more = l.logs.Unexplained()
	failures = slices.Clone(failures)
	for i := range failures {
		redactCrash(&failures[i])
	}
	return failures, more
}

func nameFailures(failed []parse.Crash, more int) string {
	const maxNamed = 10
	var names []string
	for _, c := range failed[:min(len(failed), maxNamed)] {
		names = append(names, cmp.Or(c.Test, c.TestPackage(), "a package"))
	}
	more += len(failed) - len(names)
	if more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return "These failed, and no crash accounts for them: " + strings.Join(names, ", ") + "."
}

type countingReader struct {
	io.Reader
	bytes int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.bytes += int64(n)
	return n, err
}
