package ingest

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
)

// Reading is the crashes of a log, without its secrets. Each way to make one redacts it.
type Reading struct {
	crashes []parse.Crash
	// parts holds the text of each crash.
	parts    []redact.Clean
	warnings []string
	// redacted names the kinds of secret that were taken out.
	redacted []string
	// size is how many bytes it was read from.
	size int64
}

// ReadCrash makes a reading of a crash that came from elsewhere, such as another tool's event.
func ReadCrash(c parse.Crash) (*Reading, error) {
	// Reading it back holds it to the reader's limits, and to what its text will give later.
	report, err := parse.Read(strings.NewReader(c.Text()))
	if err != nil {
		return nil, err
	}
	if len(report.Crashes) != 1 {
		return nil, problem.Invalid("a crash needs a message or a frame")
	}
	report.Warnings = nil
	return redactLog(*report, int64(len(report.Parts[0])))
}

// Parsed redacts a report that package parse has made, without reading its text again. It takes the report over.
func Parsed(report *parse.Report) (*Reading, error) {
	return redactLog(*report, int64(len(report.Text)))
}

// Crashes returns the crashes, of which there is at least one. The caller must not change them.
func (r *Reading) Crashes() []parse.Crash { return r.crashes }

// Text returns a log that holds just the crashes.
func (r *Reading) Text() string {
	var text strings.Builder
	for _, part := range r.parts {
		text.WriteString(part.String())
	}
	return text.String()
}

// Warnings says what was cut or left out.
func (r *Reading) Warnings() []string { return r.warnings }

// Warn adds a warning.
func (r *Reading) Warn(warning string) {
	r.warnings = append(slices.Clip(r.warnings), redact.String(warning))
}

// NoteRedacted adds kinds of secret that were taken out before the log was read.
func (r *Reading) NoteRedacted(kinds []string) { r.redacted = withKinds(r.redacted, kinds) }

// Only returns a reading of some of the crashes, given by their indexes.
func (r *Reading) Only(indexes ...int) *Reading {
	if len(indexes) == len(r.crashes) {
		return r
	}
	some := &Reading{warnings: r.warnings, redacted: r.redacted}
	for _, i := range indexes {
		some.crashes, some.parts = append(some.crashes, r.crashes[i]), append(some.parts, r.parts[i])
		some.size += int64(len(r.parts[i].String()))
	}
	return some
}

// Split returns a reading for each crash.
func (r *Reading) Split() []*Reading {
	readings := make([]*Reading, len(r.crashes))
	for i := range readings {
		readings[i] = r.Only(i)
	}
	return readings
}
