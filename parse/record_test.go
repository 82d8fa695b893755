package parse_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/parse/logrecord"
)

const (
	loggedStack = "goroutine 7 [running]:\nruntime/debug.Stack()\n\t/go/src/runtime/debug/stack.go:26 +0x5e\npanic({0x1, 0x2})\n\t/go/src/runtime/panic.go:783 +0x132\n" +
		"main.weigh(0x1)\n\t/src/press.go:46 +0x1d\ncreated by main.main in goroutine 1\n\t/src/main.go:9 +0x17\n"
	bareStack = "main.weigh\n\t/src/press.go:46\nmain.main\n\t/src/main.go:9\nruntime.main\n\t/go/src/runtime/proc.go:285\n"
	plainDump = "panic: no crates\n\ngoroutine 1 [running]:\nmain.weigh(0x1)\n\t/src/press.go:46 +0x1d\nmain.main()\n\t/src/main.go:9 +0x17\n"
)

// wrapLines wraps each line of a text by a format.
func wrapLines(format, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if !strings.Contains(format, "%q") {
			line = strings.TrimSuffix(line, "\n")
		}
		fmt.Fprintf(&out, format+"\n", line)
	}
	return out.String()
}

// recordsOf describes each crash's record in a line.
func recordsOf(parts []string) string {
	var lines []string
	for _, part := range parts {
		record := logrecord.Read(part)
		line := "undated"
		if !record.At.IsZero() {
			line = record.At.Format(time.RFC3339Nano)
		}
		for _, f := range record.Fields {
			line += " " + f.Key + "=" + f.Value
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestACrashKeepsItsOwnRecord(t *testing.T) {
	stack := strconv.Quote(loggedStack)
	zap := func(second int, pod string) string {
		return fmt.Sprintf(`{"ts":177236640%d.25,"msg":"panic","pod":%q,"stacktrace":%q}`+"\n", second, pod, bareStack)
	}
	const earlier = `{"time":"2026-03-01T08:00:00Z","level":"INFO","msg":"served","user":"","trace_id":"other"}` + "\n"
	for name, test := range map[string]struct{ log, want string }{
		"JSON": {
			earlier + `{"time":"2026-03-01T13:00:00.5+01:00","msg":"panic","stack":` + stack + `,"k8s":{"pod":"a"},"tags":["x",2],"ok":true,"no":null}`,
			"2026-03-01T12:00:00.5Z time=2026-03-01T13:00:00.5+01:00 msg=panic k8s.pod=a tags=x, 2 ok=true",
		},
		"logfmt": {
			`time=2026-03-01T12:00:00Z level=ERROR msg="panic recovered" stack=` + stack + ` env=prod`,
			"2026-03-01T12:00:00Z time=2026-03-01T12:00:00Z level=ERROR msg=panic recovered env=prod",
		},
		"each of a loop": {
			zap(1, "a") + zap(2, "b"),
			"2026-03-01T12:00:01.25Z ts=1772366401.25 msg=panic pod=a\n2026-03-01T12:00:02.25Z ts=1772366402.25 msg=panic pod=b",
		},
		"behind a prefix":      {"web-1  | " + zap(1, "a"), "2026-03-01T12:00:01.25Z ts=1772366401.25 msg=panic pod=a"},
		"a console encoder":    {"2026-03-01T13:00:00.000+0100\tERROR\tpanic recovered\t{\"env\": \"prod\"}\n" + bareStack, "2026-03-01T12:00:00Z env=prod"},
		"a list of frames":     {`{"level":"error","stack":[{"func":"main.weigh","line":"46","source":"/src/press.go"},{"func":"main.main","line":"9","source":"/src/main.go"}],"time":1772366400000}`, "2026-03-01T12:00:00Z level=error time=1772366400000"},
		"a shipper's, joined":  {fmt.Sprintf(`{"date":1772366400.0,"log":%q,"kubernetes":{"pod_name":"a"}}`, plainDump), "2026-03-01T12:00:00Z date=1772366400.0 kubernetes.pod_name=a"},
		"one for each line":    {wrapLines(`{"log":%q,"stream":"stderr","time":"2026-03-01T12:00:00Z"}`, plainDump), "2026-03-01T12:00:00Z stream=stderr time=2026-03-01T12:00:00Z"},
		"journald's":           {wrapLines(`{"__REALTIME_TIMESTAMP":"1772366400000000","MESSAGE":%q,"_HOSTNAME":"a"}`, plainDump), "2026-03-01T12:00:00Z __REALTIME_TIMESTAMP=1772366400000000 _HOSTNAME=a"},
		"inside a shipper's":   {wrapLines(`{"log":%q,"host":"h","time":"2026-03-01T12:00:09Z"}`, zap(1, "a")), "2026-03-01T12:00:01.25Z ts=1772366401.25 msg=panic pod=a host=h time=2026-03-01T12:00:09Z"},
		"a prefix's time":      {wrapLines("2026-03-01T12:00:00.123456789Z stderr F %s", plainDump), "2026-03-01T12:00:00.123456789Z"},
		"a prefix's Unix time": {wrapLines("1772366400.000000 host shop[7]: %s", plainDump), "2026-03-01T12:00:00Z"},
		"a line's time":        {"2026-03-01 12:00:00 UTC panic recovered: no crates\n" + loggedStack, "2026-03-01T12:00:00Z"},

		"a time with no zone":         {"2026/03/01 12:00:00 panic recovered: no crates\n" + loggedStack, "undated"},
		"a field's time with no zone": {`{"time":"2026-03-01 12:00:00","stack":` + stack + `}`, "undated time=2026-03-01 12:00:00"},
		"a time in the message":       {"panic recovered: it expired at 2020-01-01T00:00:00Z\n" + loggedStack, "undated"},
		"a duration":                  {`{"time":12.5,"stack":` + stack + `}`, "undated time=12.5"},
		"JSON in the message":         {`panic recovered: bad order {"host":"theirs"}` + "\n" + loggedStack, "undated"},
		"the record above a crash":    {earlier + plainDump, "undated"},
		"a list of records":           {"[" + strings.TrimSpace(earlier) + `,{"msg":"panic","stack":` + stack + `}]`, "undated"},
		"a plain crash, then a logged one": {
			plainDump + "restarting\n" + fmt.Sprintf(`{"pod":"a","log":%q}`, plainDump), "undated\nundated pod=a",
		},
	} {
		report := read(t, test.log)
		if got := recordsOf(report.Parts); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
		if again := recordsOf(read(t, report.Text).Parts); again != recordsOf(report.Parts) {
			t.Errorf("%s: its text gives %s", name, again)
		}
	}
}

func TestALargeRecordIsCutAndSaysSo(t *testing.T) {
	fields := fmt.Sprintf(`"body":%q,"a b=\n":"\u0000\n⋮⋮ end"`, strings.Repeat("x", 5000))
	for i := range 150 {
		fields += fmt.Sprintf(`,"f%d":%d`, i, i)
	}
	text := read(t, fmt.Sprintf(`{%s,"stack":%q}`, fields, loggedStack)).Text
	got := logrecord.Read(read(t, text).Parts[0])
	if len(got.Fields) != 100 || got.Fields[0].Value != strings.Repeat("x", 1000)+"…" || got.Fields[1] != (logrecord.Field{Key: "a_b__", Value: "\x00\n⋮⋮ end"}) || got.LeftOut != 52 {
		t.Errorf("%d fields, and %d left out: %.1200q", len(got.Fields), got.LeftOut, got.Fields)
	}
}
