package otlp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/parse"
)

// Batch is what one request holds of crashes.
type Batch struct {
	// Crashes came whole, each in the attributes of one record or span.
	Crashes []ingest.Submission
	// Fragments is lines that may be parts of crashes.
	Fragments []*join.Fragment
	// Stackless counts the exceptions that had no Go stack.
	Stackless int

	// seen counts equal events, so that each has a key of its own.
	seen map[string]int
}

const (
	stacktraceKey = "exception.stacktrace"
	messageKey    = "exception.message"
	typeKey       = "exception.type"
)

// An event is a log record or a span's event that has a stack in a field.
type event struct {
	message string
	fields  []pcommon.Map
	origin  *join.Origin
	// at is its own time, and seen when a shipper read it.
	at, seen pcommon.Timestamp
	// sender names its resource, and its span if it has one.
	sender string
}

// addEvent writes the event as a JSON logger would, which the reader knows with all its ways to name a message and a stack.
func (b *Batch) addEvent(e event) (found bool) {
	record := map[string]string{}
	for key, value := range fields(e.fields...) {
		if text := scalar(value); text != "" {
			record[key] = text
		}
	}
	if e.message != "" {
		record["msg"] = e.message
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(record) // strings cannot fail

	key := digest(e.sender, fmt.Sprint(uint64(e.at), uint64(e.seen)), line.String())
	reading, err := ingest.Read(&line)
	if err != nil || len(reading.Crashes()[0].Frames) == 0 {
		return false
	}
	if b.seen == nil {
		b.seen = map[string]int{}
	}
	for _, one := range reading.Split() {
		s := ingest.Submission{
			Reading: one, Component: e.origin.Component, Version: e.origin.Version, Commit: e.origin.Commit, Labels: e.origin.Labels,
			At: timeOf(e.at), DefaultAt: timeOf(e.seen), Trusted: true, Live: true,
		}
		// With no clock, a repeat and a retry look alike. Both then count.
		b.seen[key]++
		if e.at != 0 || e.seen != 0 {
			s.Key = "otlp " + key + " " + strconv.Itoa(b.seen[key])
		}
		b.Crashes = append(b.Crashes, s)
	}
	return true
}

func timeOf(t pcommon.Timestamp) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return t.AsTime()
}

// stackIn reports whether some attributes tell of an exception, and whether one may hold a Go stack.
func stackIn(attributes pcommon.Map, depth int) (exception, stack bool) {
	for key, value := range attributes.All() {
		exception = exception || key == stacktraceKey || key == messageKey || key == typeKey
		switch value.Type() {
		case pcommon.ValueTypeStr:
			text := value.Str()
			stack = stack || (key == stacktraceKey || strings.IndexByte(text, '\n') >= 0) && parse.MayHoldCrash(text)
		case pcommon.ValueTypeMap:
			if depth < maxNesting && !stack {
				_, stack = stackIn(value.Map(), depth+1)
			}
		}
	}
	return exception, stack
}

// ReadTraces finds the crashes in the events of spans.
func ReadTraces(traces ptrace.Traces) (b Batch) {
	for _, spans := range traces.ResourceSpans().All() {
		from := &resource{attributes: spans.Resource().Attributes()}
		for _, scope := range spans.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				for _, e := range span.Events().All() {
					exception, stack := stackIn(e.Attributes(), 1)
					if found := stack && b.addSpanEvent(from, span, e); exception && !found {
						b.Stackless++
					}
				}
			}
		}
	}
	return b
}

func (b *Batch) addSpanEvent(from *resource, span ptrace.Span, e ptrace.SpanEvent) bool {
	at := e.Timestamp()
	if at == 0 {
		at = span.EndTimestamp()
	}
	return b.addEvent(event{
		fields: []pcommon.Map{e.Attributes()},
		origin: originOf(from.origin(), span.TraceID(), e.Attributes(), span.Attributes()),
		at:     at,
		sender: from.name() + span.TraceID().String() + span.SpanID().String(),
	})
}
