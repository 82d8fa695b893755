package sentry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
)

// ReadEvent returns a submission for each crash in an event: none if it has no Go stack,
// and mostly one. The id in the envelope's header outranks the event's own.
func ReadEvent(header Header, payload []byte) (crashes []ingest.Submission, id string, err error) {
	var e event
	if err := decodeObject(payload, &e); err != nil {
		return nil, "", fmt.Errorf("the event is not valid: %w", err)
	}
	id = NormalID(cmp.Or(header.EventID, e.ID))
	reading, err := e.reading()
	if reading == nil {
		return nil, id, err
	}
	labels := e.labels()
	if warning := labels.Warning(); warning != "" {
		reading.Warn(warning)
	}
	s := ingest.Submission{Labels: labels.Set(), At: e.Timestamp.Time, Trusted: true, Live: true}
	release := version.ReadRelease(e.Release)
	s.Component, s.Version, s.Commit = release.Component, release.Version, release.Commit
	for i, one := range reading.Split() {
		s.Reading = one
		if id != "" {
			s.Key = fmt.Sprint("sentry ", id, " ", i)
		}
		crashes = append(crashes, s)
	}
	return crashes, id, nil
}

func (e *event) labels() (labels label.Builder) {
	labels.Add(label.Environment, e.Environment)
	labels.Add(label.Host, e.ServerName)
	labels.Add(label.Trace, e.Contexts.Trace.ID)
	for _, key := range slices.Sorted(maps.Keys(e.Tags)) {
		labels.Add(key, e.Tags[key])
	}
	return labels
}

// NormalID returns an event's id in one of its two spellings.
func NormalID(id string) string { return strings.ToLower(strings.ReplaceAll(id, "-", "")) }

// reading returns nil for an event with no Go stack.
func (e *event) reading() (*ingest.Reading, error) {
	text := e.text()
	// A dump that a program forwards as a message says more than the stack of the code that sent it.
	if strings.Contains(text, "\n") && parse.MayHoldCrash(text) {
		if reading, err := ingest.Read(strings.NewReader(text)); err == nil && len(reading.Crashes()[0].Frames) > 0 {
			return reading, nil
		}
	}
	crash := parse.Crash{
		Kind: parse.KindTrace, Message: text,
		GoVersion: e.Contexts.Runtime.Version, OS: e.Contexts.OS.Name, Arch: e.Contexts.Device.Arch,
	}
	if e.panicked() {
		crash.Kind = parse.KindPanic
	}
	crash.Frames = e.stack().goFrames()
	if len(crash.Frames) == 0 {
		return nil, nil
	}
	if e.panicked() {
		crash.Frames = belowHandlers(crash.Frames, e.SDK.Version)
	}
	return ingest.ReadCrash(crash)
}

// outermost returns the error that wraps all the event's others.
func (e *event) outermost() exception {
	if len(e.Exceptions) == 0 {
		return exception{}
	}
	return e.Exceptions[len(e.Exceptions)-1]
}

func (e *event) text() string {
	return cmp.Or(e.outermost().Value, e.LogEntry.Formatted, e.Message.Formatted, e.LogEntry.Template, e.Message.Template, e.outermost().Type)
}

// panicked goes by the level, which is all that sentry-go's Recover sets.
func (e *event) panicked() bool {
	last := e.outermost()
	unhandled := last.Mechanism.Handled != nil && !*last.Mechanism.Handled
	return e.Level == "fatal" || unhandled || strings.HasPrefix(last.Type, "runtime.")
}

// stack returns where a panic was raised, or where an error's first cause was made.
func (e *event) stack() stacktrace {
	var stacks []stacktrace
	for _, x := range e.Exceptions {
		stacks = append(stacks, x.Stacktrace)
	}
	if e.panicked() {
		slices.Reverse(stacks)
	}
	for _, chosen := range []func(thread) bool{
		func(t thread) bool { return t.Crashed },
		func(t thread) bool { return t.Current || len(e.Threads) == 1 },
	} {
		if i := slices.IndexFunc(e.Threads, chosen); i >= 0 {
			stacks = append(stacks, e.Threads[i].Stacktrace)
		}
	}
	if i := slices.IndexFunc(stacks, func(s stacktrace) bool { return len(s.Frames) > 0 }); i >= 0 {
		return stacks[i]
	}
	return e.Stacktrace
}
