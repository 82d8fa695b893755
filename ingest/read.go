package ingest

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// Reading is the crashes of a log, without its secrets.
type Reading struct {
	parse.Report
	// Redacted names the kinds of secret that were taken out.
	Redacted []string
}

// NoCrashError says that a log holds no Go crash.
type NoCrashError struct {
	// Language is that of a trace which it does hold, if any.
	Language string
}

func (e *NoCrashError) Error() string {
	if e.Language != "" {
		return "this is a " + e.Language + " trace, not Go: no goroutine dump was found"
	}
	return "no goroutine dump was found in the text"
}

// Read finds and redacts the crashes in a log. With none, the error is a [*NoCrashError].
func Read(log io.Reader) (*Reading, error) {
	report, err := parse.Read(log)
	if err != nil {
		return nil, err
	}
	if len(report.Crashes) == 0 {
		return nil, &NoCrashError{Language: report.Language}
	}
	r := &Reading{Report: *report}
	r.Text, r.Redacted = redact.Text(r.Text)
	for i := range r.Crashes {
		redactCrash(&r.Crashes[i], slices.Contains(r.Redacted, redact.HomeDirectory))
	}
	return r, nil
}

// redactCrash spares reading the redacted text a second time. A path can give
// away nothing but a home directory, and then the text did too.
func redactCrash(c *parse.Crash, paths bool) {
	c.Message, c.Test = redact.String(c.Message), redact.String(c.Test)
	if !paths {
		return
	}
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
func Reread(r *store.Report, text []byte) ([]*parse.Crash, error) {
	read, err := parse.Read(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	paired := make([]*parse.Crash, len(r.Crashes))
	if len(read.Crashes) == len(r.Crashes) {
		for i := range paired {
			paired[i] = &read.Crashes[i]
		}
		return paired, nil
	}
	rest := read.Crashes
	for i, stored := range r.Crashes {
		at := slices.IndexFunc(rest, func(c parse.Crash) bool {
			return c.Kind == stored.Kind && strings.HasPrefix(c.Message, strings.TrimSuffix(stored.Message, "…")) ||
				cluster.NewFingerprint(&c).Signature() == stored.Signature
		})
		if at >= 0 {
			paired[i], rest = &rest[at], rest[at+1:]
		}
	}
	return paired, nil
}
