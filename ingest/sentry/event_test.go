package sentry_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/ingest/sentry"
)

// stack spells frames such as "serve:12", the outermost first, as sentry-go does.
func stack(frames string) string {
	var all []string
	for frame := range strings.FieldsSeq(frames) {
		function, line, _ := strings.Cut(frame, ":")
		all = append(all, fmt.Sprintf(`{"module":"main","function":%q,"abs_path":"/src/main.go","lineno":%s}`, function, line))
	}
	return `{"frames":[` + strings.Join(all, ",") + `]}`
}

func read(t *testing.T, event string) []ingest.Submission {
	t.Helper()
	crashes, _, err := sentry.ReadEvent(sentry.Header{}, []byte(event))
	if err != nil {
		t.Fatalf("%s: %v", event, err)
	}
	return crashes
}

// describe gives a crash's kind, message and functions, the innermost first.
func describe(crashes []ingest.Submission) (text string) {
	for _, s := range crashes {
		c := s.Reading.Crashes()[0]
		text += string(c.Kind) + " " + strconv.Quote(c.Message)
		for _, f := range c.Frames {
			text += " " + strings.TrimPrefix(f.Func, "main.")
		}
	}
	return text
}

func TestEachFormOfEvent(t *testing.T) {
	here, there := stack("main:9 weigh:46"), stack("main:9 open:3")
	const dump = "fatal error: concurrent map writes\n\ngoroutine 7 [running]:\nmain.tally(0x1)\n\t/src/main.go:5 +0x1d\n"
	for name, test := range map[string]struct{ event, want string }{
		"a recovered error":  {`{"level":"fatal","exception":[{"value":"jammed","stacktrace":` + here + `}]}`, `panic "jammed" weigh main`},
		"a recovered string": {`{"level":"fatal","message":"jammed","threads":[{"current":true,"stacktrace":` + here + `}]}`, `panic "jammed" weigh main`},
		"a list in values":   {`{"exception":{"values":[{"value":"jammed","mechanism":{"handled":false},"stacktrace":` + here + `}]}}`, `panic "jammed" weigh main`},
		"a log entry":        {`{"logentry":{"message":"jammed %d","formatted":"jammed 7"},"stacktrace":` + here + `}`, `trace "jammed 7" weigh main`},
		"the crashed thread": {`{"message":{"formatted":"jammed"},"threads":[{"stacktrace":` + there + `},{"crashed":true,"stacktrace":` + here + `}]}`, `trace "jammed" weigh main`},
		"an error is where its cause was made": {
			`{"level":"error","exception":[{"value":"no file","stacktrace":` + there + `},{"value":"weigh: no file","stacktrace":` + here + `}]}`, `trace "weigh: no file" open main`,
		},
		"a panic is where it was raised": {
			`{"level":"fatal","exception":[{"value":"no file","stacktrace":` + there + `},{"value":"weigh: no file","stacktrace":` + here + `}]}`, `panic "weigh: no file" weigh main`,
		},
		"a forwarded dump": {`{"message":` + strconv.Quote(dump) + `,"stacktrace":` + here + `}`, `fatal "concurrent map writes" tally`},
		"no stack":         {`{"level":"fatal","message":"jammed"}`, ""},
		"nulls":            {`{"message":null,"tags":null,"exception":null,"timestamp":null}`, ""},
		"another language": {`{"exception":[{"value":"jammed","stacktrace":{"frames":[{"function":"weigh","filename":"press.py","lineno":4}]}}]}`, ""},
	} {
		if got := describe(read(t, test.event)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestAHandlerIsNotTheSite(t *testing.T) {
	for _, test := range []struct{ sdk, frames, want string }{
		{"0.27.0", "main:9 serve:20 weigh:46 serve.func1:18", "weigh serve main"},
		{"0.27.0", "main:9 serve:20 weigh:46 recoverPanic:70", "weigh serve main"},
		{"0.27.0", "main:9 serve:20 serve.func1:25", "serve.func1 serve main"},
		{"0.27.0", "main:9 recoverOrders:30", "recoverOrders main"},
		{"0.50.0", "main:9 serve:20 each:5 serve.func1:18", "serve.func1 each serve main"},
		{"0.50.0", "logged:20 Mux.ServeHTTP:5 weigh:46 logged.func1:18", "weigh Mux.ServeHTTP logged"},
		{"0.27.0", "serve:9 logged:20 Context.Next:5 weigh:46 logged.func1:18 serve.func1:7", "weigh Context.Next logged serve"},
		{"0.50.0", "serve:20 serve.func2:15 serve.func1:12", "serve.func1 serve.func2 serve"},
		{"0.50.0", "main:9 serve:20 func1:18", "serve.func1 serve main"},
	} {
		event := fmt.Sprintf(`{"level":"fatal","sdk":{"version":%q},"exception":[{"value":"jammed","stacktrace":%s}]}`, test.sdk, stack(test.frames))
		if got := describe(read(t, event)); got != `panic "jammed" `+test.want {
			t.Errorf("%s from %s: got %s, want %s", test.frames, test.sdk, got, test.want)
		}
	}
}

func TestTimesTagsAndReleases(t *testing.T) {
	noon := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	for fields, want := range map[string]string{
		`"timestamp":1772366400.0,"tags":{"shard":7},"release":"shelf@1.2.0"`:                        "1.2.0  shard=7",
		`"timestamp":"2026-03-01T13:00:00+01:00","tags":[["shard","7"]],"release":"77d01ee4a"`:       " 77d01ee4a shard=7",
		`"timestamp":"2026-03-01T12:00:00","environment":"qa","server_name":"a","release":"1234567"`: "1234567  environment=qa, host=a",
		`"timestamp":1772366400,"release":"two\nlines"`:                                              "  ",
	} {
		s := read(t, `{`+fields+`,"stacktrace":`+stack("main:9")+`}`)[0]
		if got := s.Version + " " + s.Commit + " " + s.Labels.Words(); got != want || !s.At.Equal(noon) {
			t.Errorf("%s: got %q at %v, want %q", fields, got, s.At, want)
		}
	}
}
