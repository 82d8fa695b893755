package ingest

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// Reading is the crashes of a log, without its secrets. [Read] and [NewReading]
// make one. One that was made or changed by hand goes through NewReading when it is submitted.
type Reading struct {
	parse.Report
	// Redacted names the kinds of secret that were taken out.
	Redacted []string

	// made is the report as the constructor left it, and size the bytes that it was read from.
	made *parse.Report
	size int64
}

// NoCrashError says that a log holds no Go crash.
type NoCrashError struct {
	// Language is that of a trace which it does hold, if any.
	Language string
	// Warnings says what was not read, if anything.
	Warnings string
}

func (e *NoCrashError) Error() string {
	text := "no goroutine dump was found in the text"
	if e.Language != "" {
		text = "this is a " + e.Language + " trace, not Go: no goroutine dump was found"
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
}

// Add reads one more log.
func (l *Logs) Add(log io.Reader) error {
	counted := &countingReader{Reader: log}
	l.logs.Tests, l.logs.Failures = l.Tests, l.Failures
	err := l.logs.Add(counted)
	l.size += counted.bytes
	return err
}

// Reading returns the crashes of the logs so far. It takes warnings of any files that were skipped.
func (l *Logs) Reading(skipped []string) (*Reading, error) {
	report := l.logs.Report()
	for _, warning := range skipped {
		report.Warnings = append(report.Warnings, redact.String(warning))
	}
	if failed, more := l.Unexplained(); !l.Tests && len(failed) > 0 {
		report.Warnings = append(report.Warnings, nameFailures(failed, more))
	}
	return newReading(*report, l.size)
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
	if more += len(failed) - len(names); more > 0 {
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

// NewReading redacts crashes that came from anywhere, such as another tool's event.
// Only the report's Crashes are needed. Those that its Text holds keep their
// lines of context; for the others, a text is written.
func NewReading(report parse.Report) (*Reading, error) {
	given, err := parse.Read(strings.NewReader(report.Text))
	if err != nil {
		return nil, err
	}
	crashes := report.Crashes
	report.Crashes, report.Parts = nil, nil
	var size int64
	for _, c := range crashes {
		from := given
		at := slices.IndexFunc(given.Crashes, func(other parse.Crash) bool { return reflect.DeepEqual(c, other) })
		if at < 0 {
			// Reading it back holds it to the reader's limits, and to what its text will give later.
			if from, err = parse.Read(strings.NewReader(c.Text())); err != nil {
				return nil, err
			}
			if at = 0; len(from.Crashes) != 1 {
				return nil, problem.Invalid("a crash needs a message or a frame")
			}
		}
		report.Crashes, report.Parts = append(report.Crashes, from.Crashes[at]), append(report.Parts, from.Parts[at])
		size += int64(len(from.Parts[at]))
	}
	return newReading(report, size)
}

// newReading is the one constructor. It takes over a report that has a part for each crash.
func newReading(report parse.Report, size int64) (*Reading, error) {
	if len(report.Crashes) == 0 {
		return nil, &NoCrashError{Language: report.Language, Warnings: strings.Join(report.Warnings, " ")}
	}
	r := &Reading{Report: report, size: size}
	for i, part := range r.Parts {
		var found []string
		if r.Parts[i], found = redact.Text(part); r.Parts[i] != part {
			redactCrash(&r.Crashes[i])
		}
		r.noteRedacted(found)
	}
	r.seal()
	return r, nil
}

// Split returns a reading for each crash.
func (r *Reading) Split() []*Reading {
	if len(r.Crashes) == 1 {
		return []*Reading{r}
	}
	readings := make([]*Reading, len(r.Crashes))
	for i, part := range r.Parts {
		one := parse.Report{Crashes: r.Crashes[i : i+1 : i+1], Parts: []string{part}, Warnings: r.Warnings}
		readings[i] = &Reading{Report: one, Redacted: r.Redacted, size: int64(len(part))}
		readings[i].seal()
	}
	return readings
}

func (r *Reading) noteRedacted(kinds []string) {
	for _, kind := range kinds {
		if !slices.Contains(r.Redacted, kind) {
			r.Redacted = append(r.Redacted, kind)
		}
	}
}

func (r *Reading) seal() {
	r.Text = strings.Join(r.Parts, "")
	r.made = &parse.Report{Crashes: slices.Clone(r.Crashes), Parts: slices.Clone(r.Parts), Text: r.Text}
}

// sound returns a reading whose text holds just its crashes, and no secret: this one, unless it was made or changed by hand.
func (r *Reading) sound() (*Reading, error) {
	if r == nil {
		return nil, &NoCrashError{}
	}
	// These comparisons stop at equal pointers, so they cost little.
	if r.made != nil && r.Text == r.made.Text && slices.Equal(r.Parts, r.made.Parts) && reflect.DeepEqual(r.Crashes, r.made.Crashes) {
		return r, nil
	}
	fresh, err := NewReading(r.Report)
	if err == nil {
		fresh.noteRedacted(r.Redacted)
	}
	return fresh, err
}

// redactCrash takes out of a crash what was taken out of its text, which spares reading that again.
func redactCrash(c *parse.Crash) {
	c.Message, c.Test, c.Version = redact.String(c.Message), redact.String(c.Test), redact.String(c.Version)
	c.FuzzInput = redact.String(c.FuzzInput)
	clean := map[string]string{}
	redactFrame := func(f *parse.Frame) {
		if f == nil {
			return
		}
		if _, ok := clean[f.File]; !ok {
			clean[f.File] = redact.Path(f.File)
		}
		f.File = clean[f.File]
	}
	stacks := [][]parse.Frame{c.Frames, c.Previous}
	redactFrame(c.CreatedBy)
	for _, g := range c.Goroutines {
		stacks = append(stacks, g.Frames)
		redactFrame(g.CreatedBy)
	}
	for _, frames := range stacks {
		for i := range frames {
			redactFrame(&frames[i])
		}
	}
}

// Reread reads a stored report's text again, and returns a crash for each of
// its stored ones: nil where today's reader no longer finds it.
func Reread(r *store.Report, text []byte) ([]*parse.Crash, error) { return kept.Crashes(r, text) }
