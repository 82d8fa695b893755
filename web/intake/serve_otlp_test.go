package intake_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/dejapanic/dejapanic/ingest/otlp/otlptest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/webtest"
)

const (
	protobuf = "application/x-protobuf"
	nilError = "runtime error: invalid memory address or nil pointer dereference"
)

// nilStack is what debug.Stack gives in a handler that has recovered.
var nilStack = `goroutine 1 [running]:
runtime/debug.Stack()
	runtime/debug/stack.go:26 +0x5e
github.com/acme/shelf/web.recovered()
	github.com/acme/shelf/web/server.go:61 +0x45
panic({0x4a1b20?, 0x5a2e30?})
	runtime/panic.go:792 +0x132
` + nilAuthor[strings.Index(nilAuthor, "github.com/"):]

func (s *service) export(body string, headers ...string) webtest.Response {
	s.t.Helper()
	return s.Do(s.token.Token, "POST", "/otlp/v1/logs", body, append([]string{"Content-Type", protobuf}, headers...)...)
}

func (s *service) ship(records ...otlptest.Record) {
	s.t.Helper()
	s.export(otlptest.Protobuf(records...)).Want(http.StatusOK)
}

func TestAStackInARecordJoinsTheClusterOfItsLog(t *testing.T) {
	onEach(t, func(s *service) {
		s.Post(nilAuthor, "")
		resource := fields{"service.name": "shelf", "service.version": "v1.2.0", "deployment.environment.name": "staging"}
		for i, r := range []otlptest.Record{
			{Body: "request failed", Attributes: fields{"exception.type": "runtime.errorString", "exception.message": nilError, "exception.stacktrace": nilStack}},
			{Attributes: fields{"exception.stacktrace": nilAuthor}},
			{Body: "panic recovered", Attributes: fields{"error": nilError, "stack": nilStack}},
			{Body: fields{"msg": "panic recovered", "error": nilError, "stacktrace": nilStack}},
			{Body: nilAuthor, Attributes: fields{"exception.message": nilError, "exception.stacktrace": nilStack}},
		} {
			r.Resource, r.At = resource, anHourAgo.Add(time.Duration(i)*time.Second)
			s.ship(r)
			s.export(otlptest.JSON(r), "Content-Type", "application/json; charset=utf-8").Want(http.StatusOK, "{}")
			s.equal("crashes after a record and its retry", s.count(), 2+i)
		}
		oldest := s.reports()[5]
		s.equal("origin", []any{oldest.Version, oldest.Labels}, "[v1.2.0 map[environment:staging service:shelf]]")
		s.equal("time", oldest.Crashes[0].At.Unix(), anHourAgo.Unix())
	})
}

func TestEqualRecordsEachCount(t *testing.T) {
	s := onSQLite(t)
	r := otlptest.Record{Attributes: fields{"exception.stacktrace": nilAuthor}, At: anHourAgo}
	s.ship(r, r, r)
	s.ship(r, r, r)
	s.equal("crashes after a batch of three and its retry", s.count(), 3)
	r.At = time.Time{}
	s.ship(r)
	s.ship(r)
	s.equal("crashes after two with no clock", s.count(), 5)
}

func TestASpansExceptionIsACrash(t *testing.T) {
	onEach(t, func(s *service) {
		traces := ptrace.NewTraces()
		spans := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
		for i, stack := range []string{nilStack, "", "Traceback (most recent call last):\n  File \"app.py\", line 3, in get\nKeyError: 1"} {
			span := spans.AppendEmpty()
			span.SetTraceID(pcommon.TraceID{15: byte(i + 1)})
			event := span.Events().AppendEmpty()
			event.SetName("exception")
			event.SetTimestamp(pcommon.NewTimestampFromTime(anHourAgo))
			event.Attributes().PutStr("exception.message", nilError)
			event.Attributes().PutStr("exception.stacktrace", stack)
		}
		asProtobuf, _ := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
		asJSON, _ := new(ptrace.JSONMarshaler).MarshalTraces(traces)
		s.Do(s.token.Token, "POST", "/otlp/v1/traces", compress("gzip", string(asProtobuf)), "Content-Type", protobuf, "Content-Encoding", "gzip").Want(200)
		s.Admin("GET", "/metrics", "").Want(200, `protocol="otlp",type="no_stack"} 2`)
		s.Do(s.token.Token, "POST", "/otlp/v1/traces", string(asJSON), "Content-Type", "application/json").Want(200)
		s.equal("labels", s.reports()[0].Labels, "map[trace_id:00000000000000000000000000000001]")
		s.equal("the verdict on its log", s.Post(nilAuthor, "").Verdict, "known")
		s.equal("crashes", s.count(), 2)
	})
}

func TestABatchWithNoCrashWritesNothing(t *testing.T) {
	s := onSQLite(t)
	got := s.export(otlptest.Protobuf(otlptest.Lines("web-1", anHourAgo, `level=info msg="GET /book" status=200
{"level":"error","caller":"web/server.go:40","msg":"no such book"}
2026/03/01 10:00:00 server.go:23: closing (idle)
`)...)).Want(http.StatusOK)
	s.equal("the answer", []string{got.Header.Get("Content-Type"), got.Body}, []string{protobuf, ""})
	s.export("").Want(http.StatusOK)
	s.equal("rows", []int{storetest.Count(t, s.database, "fragments"), storetest.Count(t, s.database, "reports")}, "[0 1]")
}

func TestOTLPRefusesWithAStatus(t *testing.T) {
	s := onSQLite(t)
	says := func(r webtest.Response, code int, want string) {
		t.Helper()
		var answer status.Status
		if err := proto.Unmarshal([]byte(r.Want(code).Body), &answer); err != nil || !strings.Contains(answer.GetMessage(), want) {
			t.Errorf("got %q, %v; want %q", answer.GetMessage(), err, want)
		}
	}
	says(s.Do("", "POST", "/otlp/v1/logs", "", "Content-Type", protobuf), 401, "Bearer TOKEN")
	says(s.Do("wrong", "POST", "/otlp/v1/logs", "", "Content-Type", protobuf), 401, "token")
	says(s.Admin("POST", "/otlp/v1/logs", "", "Content-Type", protobuf), 403, "project")
	says(s.export("", "Content-Type", "application/grpc"), 415, "not gRPC")
	says(s.export(nilAuthor), 400, "not an OTLP request")
	says(s.export(strings.Repeat("\x0a\x00", 1_100_000)), 413, "smaller batches")
	s.export("{", "Content-Type", "application/json").Want(400, `"message":`)
	s.export(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":`+strings.Repeat(`{"arrayValue":{"values":[`, 50_000), "Content-Type", "application/json").Want(400, "nested too deeply")
}

func TestSentrysExporterHasItsOwnRoute(t *testing.T) {
	s := onSQLite(t)
	body := otlptest.Protobuf(otlptest.Record{Attributes: fields{"exception.stacktrace": nilAuthor}})
	post := func(path, key string) webtest.Response {
		return s.Do("", "POST", path, body, "Content-Type", protobuf, "X-Sentry-Auth", "Sentry sentry_version=7, sentry_key="+key)
	}
	post("/api/1/integration/otlp/v1/logs/", s.token.Token).Want(200)
	s.equal("crashes", s.count(), 1)
	body = ""
	post("/api/1/integration/otlp/v1/traces/", s.token.Token).Want(200)
	post("/api/2/integration/otlp/v1/traces/", s.token.Token).Want(403, "another project")
}
