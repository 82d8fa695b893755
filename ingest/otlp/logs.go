package otlp

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/parse/cut"
)

// textKeys name the line in a body that is a map, as Fluent Bit, Vector and journald have it.
var textKeys = []string{"log", "message", "MESSAGE", "msg", "body"}

// A record is one log record and its resource.
type record struct {
	plog.LogRecord
	from  *resource
	scope pcommon.InstrumentationScope
	text  string
	// suspect says that its text may be part of a crash.
	suspect bool
}

// A LogReader finds the crashes in the attributes of records, and the lines that may be parts of one.
// Its zero value is ready for one request, which may come in parts.
type LogReader struct {
	batch Batch
	// quiet is the last part, while no part has had a line of a crash.
	quiet   []record
	sources []*source
	byName  map[string]*source
	keys    streamKeys
}

// Read takes the next part of the request.
func (l *LogReader) Read(logs plog.Logs) {
	records := make([]record, 0, logs.LogRecordCount())
	suspects := false
	for _, resourceLogs := range logs.ResourceLogs().All() {
		from := &resource{attributes: resourceLogs.Resource().Attributes()}
		for _, scope := range resourceLogs.ScopeLogs().All() {
			for _, logged := range scope.LogRecords().All() {
				r := record{LogRecord: logged, from: from, scope: scope.Scope(), text: textOf(logged.Body())}
				if !l.batch.addRecord(r) {
					r.suspect = cut.MayBelong(r.text)
					records, suspects = append(records, r), suspects || r.suspect
				}
			}
		}
	}
	// Most requests have no crash, and are not worth sorting by source.
	if !suspects && len(l.sources) == 0 {
		l.quiet = records
		return
	}
	for _, r := range append(l.quiet, records...) {
		l.sourceOf(r).add(r)
	}
	l.quiet = nil
}

func (l *LogReader) sourceOf(r record) *source {
	if l.byName == nil {
		l.byName, l.keys = map[string]*source{}, streamKeys{}
	}
	name := r.from.name() + l.keys.streamName(r.scope, r.maps()...)
	if l.byName[name] == nil {
		l.byName[name] = &source{name: digest(name)}
		l.sources = append(l.sources, l.byName[name])
	}
	return l.byName[name]
}

// Batch returns what the request held, once all of it has been read.
func (l *LogReader) Batch() Batch {
	for _, s := range l.sources {
		if fragment := s.end(); fragment != nil {
			l.batch.Fragments = append(l.batch.Fragments, fragment)
		}
	}
	return l.batch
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
