package otlp

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/parse/cut"
)

// These many ordinary records are kept around those that may be part of a crash:
// above for a logger's words, and below for a long message and to show that the crash is over.
const recordsAbove, recordsBelow = 10, 200

// textKeys name the line in a body that is a map, as Fluent Bit, Vector and journald have it.
var textKeys = []string{"log", "message", "MESSAGE", "msg", "body"}

// A record is one log record and its resource.
type record struct {
	plog.LogRecord
	from *resource
	text string
	// suspect says that its text may be part of a crash.
	suspect bool
}

// ReadLogs finds the crashes in the attributes of records, and the lines that may be parts of one.
func ReadLogs(logs plog.Logs) (b Batch) {
	records := make([]record, 0, logs.LogRecordCount())
	suspects := false
	for _, resourceLogs := range logs.ResourceLogs().All() {
		from := &resource{attributes: resourceLogs.Resource().Attributes()}
		for _, scope := range resourceLogs.ScopeLogs().All() {
			for _, logged := range scope.LogRecords().All() {
				r := record{LogRecord: logged, from: from, text: textOf(logged.Body())}
				if !b.addRecord(r) {
					r.suspect = cut.MayBelong(r.text)
					records, suspects = append(records, r), suspects || r.suspect
				}
			}
		}
	}
	if suspects {
		b.addFragments(records)
	}
	return b
}

func textOf(body pcommon.Value) string {
	switch body.Type() {
	case pcommon.ValueTypeBytes:
		return string(body.Bytes().AsRaw())
	case pcommon.ValueTypeMap:
		for _, key := range textKeys {
			if value, ok := body.Map().Get(key); ok {
				return value.Str()
			}
		}
	}
	return body.Str()
}

func (r record) maps() []pcommon.Map {
	if r.Body().Type() == pcommon.ValueTypeMap {
		return []pcommon.Map{r.Attributes(), r.Body().Map()}
	}
	return []pcommon.Map{r.Attributes()}
}

// addRecord takes a record that has a whole crash in its fields, and reports whether it had.
func (b *Batch) addRecord(r record) bool {
	exception, stack := stackIn(r.Attributes(), 1)
	if r.Body().Type() == pcommon.ValueTypeMap && !stack {
		_, stack = stackIn(r.Body().Map(), 1)
	}
	if !exception && !stack {
		return false
	}
	// Fields that a shipper has parsed out of the text would give its crash a second time.
	inText := strings.Count(r.text, ".go:") > 1 && parse.MayHoldCrash(r.text)
	_, stated := r.Attributes().Get(stacktraceKey)
	e := event{message: r.text, fields: r.maps(), at: r.Timestamp(), seen: r.ObservedTimestamp()}
	switch {
	case inText && !stated, !stated && r.Body().Type() == pcommon.ValueTypeMap && r.isOnlyInText():
		return false
	case inText:
		e.message = ""
	}
	if stack {
		e.origin, e.sender = originOf(r.from.origin(), r.TraceID(), e.fields...), r.from.name()+r.TraceID().String()+r.SpanID().String()
		if b.addEvent(e) {
			return true
		}
	}
	if exception {
		b.Stackless++
	}
	return false
}

// isOnlyInText reports whether the text is the one field of a map that may hold a stack.
func (r record) isOnlyInText() bool {
	for _, value := range fields(r.maps()...) {
		if text := value.Str(); text != r.text && strings.Contains(text, "\n") && parse.MayHoldCrash(text) {
			return false
		}
	}
	return true
}

// addFragments sorts the records by their source, and keeps of each the part that may hold crashes.
func (b *Batch) addFragments(records []record) {
	var sources []string
	bySource := map[string][]record{}
	for _, r := range records {
		source := r.from.name() + streamName(r.maps()...)
		if bySource[source] == nil {
			sources = append(sources, source)
		}
		bySource[source] = append(bySource[source], r)
	}
	for _, source := range sources {
		all := bySource[source]
		first, last := slices.IndexFunc(all, func(r record) bool { return r.suspect }), len(all)-1
		if first < 0 {
			continue
		}
		for !all[last].suspect {
			last--
		}
		b.Fragments = append(b.Fragments, newFragment(digest(source), all[max(0, first-recordsAbove):min(len(all), last+1+recordsBelow)]))
	}
}

func newFragment(source string, records []record) join.Fragment {
	first := records[0]
	f := join.Fragment{Source: source, Position: int64(cmp.Or(first.ObservedTimestamp(), first.Timestamp()))}
	// With no clock, a repeat and a retry look alike. Both then count.
	if f.Digest = rand.Text(); f.Position != 0 {
		parts := []string{source}
		for _, r := range records {
			parts = append(parts, fmt.Sprint(uint64(r.Timestamp()), uint64(r.ObservedTimestamp())), r.text)
		}
		f.Digest = digest(parts...)
	}
	equals := map[string]int{}
	for start, end := 0, 1; start < len(records); start, end = end, end+1 {
		for end < len(records) && !records[end].suspect {
			end++
		}
		r := records[start]
		var text strings.Builder
		for _, r := range records[start:end] {
			text.WriteString(strings.TrimSuffix(r.text, "\n") + "\n")
		}
		// A clock finer than milliseconds tells the line in whatever batch it comes again.
		id := f.Digest
		if r.Timestamp()%1e6 != 0 {
			id = digest(source, strconv.FormatUint(uint64(r.Timestamp()), 10), r.text)
		}
		equals[id]++
		f.Entries = append(f.Entries, join.Entry{
			ID: id + "." + strconv.Itoa(equals[id]), Text: text.String(), At: timeOf(r.Timestamp()), Seen: timeOf(r.ObservedTimestamp()),
			Origin: originOf(r.from.origin(), r.TraceID(), r.maps()...),
		})
	}
	return f
}
