// Package otlptest writes requests as Sentry's SDKs and OTLP's exporters do, for
// tests that need more of them, or stranger ones, than the real clients would send.
package otlptest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/dejapanic/dejapanic/parse"
)

// Fields is a JSON object, or some attributes.
type Fields = map[string]any

// Event returns the event that sentry-go makes of a recovered panic, given the runtime's dump of it.
func Event(dump string, more Fields) string {
	crash := must(parse.Read(strings.NewReader(dump))).Crashes[0]
	var frames []Fields
	for _, f := range slices.Backward(crash.Frames) {
		name := strings.LastIndexByte(f.Func, '/') + 1
		name += strings.IndexByte(f.Func[name:], '.')
		frames = append(frames, Fields{"module": f.Func[:name], "function": f.Func[name+1:], "abs_path": f.File, "lineno": f.Line, "in_app": true})
	}
	event := Fields{
		"level": "fatal", "platform": "go", "sdk": Fields{"name": "sentry.go", "version": "0.50.0"},
		"exception": []Fields{{"type": "runtime.errorString", "value": crash.Message, "stacktrace": Fields{"frames": frames}}},
	}
	maps.Copy(event, more)
	return string(must(json.Marshal(event)))
}

// Envelope wraps an event. Its id is a number, spelled as the protocol has it.
func Envelope(id int, event string) string {
	return fmt.Sprintf("{\"event_id\":\"%032x\"}\n{\"type\":\"event\",\"length\":%d}\n%s\n", id, len(event), event)
}

// Record is one log record.
type Record struct {
	Resource, Attributes Fields
	// Body is a line, or Fields.
	Body any
	At   time.Time
}

// Lines returns a record for each line of a pod's log, a microsecond apart.
func Lines(pod string, at time.Time, log string) (records []Record) {
	for line := range strings.Lines(log) {
		at = at.Add(time.Microsecond + 1)
		records = append(records, Record{
			Resource:   Fields{"k8s.pod.name": pod, "deployment.environment.name": "production"},
			Attributes: Fields{"log.iostream": "stderr"}, Body: strings.TrimSuffix(line, "\n"), At: at,
		})
	}
	return records
}

// Grown adds waiting goroutines to a dump until it has a size.
func Grown(dump string, size int) string {
	var text strings.Builder
	text.WriteString(dump)
	for n := 100; text.Len() < size; n++ {
		fmt.Fprintf(&text, "\ngoroutine %d [select]:\n", n)
		for depth := range 2 + n%5 {
			fmt.Fprintf(&text, "github.com/acme/shelf/queue.(*Worker).step%d(0xc000%06x, {0x9a2f40, 0xc0001b2000})\n", depth, n*64)
			fmt.Fprintf(&text, "\t/src/shelf/queue/worker.go:%d +0x%x\n", 40+depth*17, 29+depth)
		}
		text.WriteString("created by github.com/acme/shelf/queue.Start in goroutine 1\n\t/src/shelf/queue/start.go:21 +0x6b\n")
	}
	return text.String()
}

// Logs puts records in a batch. Neighbours with equal resources share one.
func Logs(records []Record) plog.Logs {
	logs := plog.NewLogs()
	var scope plog.ScopeLogs
	for i, r := range records {
		if i == 0 || !maps.Equal(r.Resource, records[i-1].Resource) {
			resource := logs.ResourceLogs().AppendEmpty()
			check(resource.Resource().Attributes().FromRaw(r.Resource))
			scope = resource.ScopeLogs().AppendEmpty()
		}
		record := scope.LogRecords().AppendEmpty()
		check(record.Body().FromRaw(r.Body))
		check(record.Attributes().FromRaw(r.Attributes))
		if !r.At.IsZero() {
			record.SetTimestamp(pcommon.NewTimestampFromTime(r.At))
		}
	}
	return logs
}

// Protobuf returns the body of a request that exports some records.
func Protobuf(records ...Record) string {
	return string(must(new(plog.ProtoMarshaler).MarshalLogs(Logs(records))))
}

// JSON is Protobuf in the other encoding.
func JSON(records ...Record) string {
	return string(must(new(plog.JSONMarshaler).MarshalLogs(Logs(records))))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
