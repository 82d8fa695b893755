package intake_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/dejapanic/dejapanic/ingest/otlp/otlptest"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

const envelopes = "/api/1/envelope/"

func (s *service) envelope(body string, headers ...string) webtest.Response {
	s.t.Helper()
	return s.Do("", "POST", envelopes, body, append(headers, "X-Sentry-Auth", "Sentry sentry_version=7, sentry_key="+s.token.Token)...)
}

func compress(encoding, text string) string {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&packed)
	case "deflate":
		w = zlib.NewWriter(&packed)
	case "br":
		w = brotli.NewWriterLevel(&packed, 1)
	case "zstd":
		w, _ = zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest))
	}
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

var encodings = []string{"gzip", "deflate", "br", "zstd"}

func TestAnEventJoinsTheClusterOfItsLog(t *testing.T) {
	onEach(t, func(s *service) {
		s.Post(nilAuthor, "")
		event := otlptest.Event(nilAuthor, fields{
			"release": "shelf@1.2.0", "environment": "production", "server_name": "web-1", "timestamp": anHourAgo,
			"tags": fields{"tenant": "north", "api_key": "hunter2hunter2hunter2"},
		})
		for range 2 {
			s.envelope(otlptest.Envelope(7, event)).Want(http.StatusOK, fmt.Sprintf(`{"id":"%032x"}`, 7))
		}
		s.equal("crashes after a repeated id", s.count(), 2)
		var got wire.Report
		for _, r := range s.reports() {
			if len(r.Labels) > 0 {
				got = r
			}
		}
		s.equal("version", strings.TrimPrefix(got.Version, "v"), "1.2.0")
		s.equal("labels", []string{got.Labels["environment"], got.Labels["host"], got.Labels["tenant"]}, "[production web-1 north]")
		s.equal("a secret in a tag is kept", strings.Contains(fmt.Sprint(got.Labels), "hunter2"), false)
		s.equal("time", got.Crashes[0].At.Unix(), anHourAgo.Unix())

		s.envelope(otlptest.Envelope(8, event)).Want(http.StatusOK)
		s.equal("crashes after another id", s.count(), 3)
	})
}

func TestAnOlderSDKSendsAnEventAlone(t *testing.T) {
	s := onSQLite(t)
	event := otlptest.Event(nilAuthor, fields{"event_id": strings.Repeat("a", 32)})
	for range 2 {
		s.Do("", "POST", "/api/1/store/?sentry_key="+s.token.Token, event).Want(http.StatusOK, `"id":"aaaa`)
	}
	s.equal("crashes", s.count(), 1)
}

func TestTheKeyMayComeInAnyOfItsPlaces(t *testing.T) {
	s := onSQLite(t)
	s.equal("the DSN", s.token.DSN, strings.Replace(s.URL, "://", "://"+s.token.Token+"@", 1)+"/1")
	event, key := otlptest.Event(nilAuthor, nil), s.token.Token
	withDSN := fmt.Sprintf("{\"dsn\":%q}\n{\"type\":\"event\"}\n%s", s.token.DSN, event)
	s.Do("", "POST", envelopes, otlptest.Envelope(1, event), "X-Sentry-Auth", "Sentry sentry_key="+key+",sentry_version=7").Want(200)
	s.Do("", "POST", envelopes, otlptest.Envelope(2, event), "Authorization", "Sentry sentry_version=7, sentry_key="+key).Want(200)
	s.Do("", "POST", "/api/1/envelope?sentry_version=7&sentry_key="+key, otlptest.Envelope(3, event)).Want(200)
	s.Do("", "POST", envelopes, withDSN).Want(200)
	s.envelope(withDSN).Want(200)
	s.equal("crashes", s.count(), 5)

	body := otlptest.Envelope(4, event)
	reader := webtest.JSON[wire.Token](s.Admin("POST", webtest.Project+"/tokens", `{"name":"reader","read_only":true}`))
	s.equal("a read-only token's DSN", reader.DSN, "")
	s.Do("", "POST", envelopes, body).Want(http.StatusForbidden, "no key")
	s.Do("", "POST", envelopes+"?sentry_key=wrong", body).Want(http.StatusUnauthorized)
	s.Do("", "POST", envelopes+"?sentry_key="+reader.Token, body).Want(http.StatusForbidden)
	s.Do("", "POST", "/api/2/envelope/?sentry_key="+key, body).Want(http.StatusForbidden, "ends in /1")
	s.Do("", "POST", envelopes+"?sentry_key=other", withDSN, "X-Sentry-Auth", "Sentry sentry_key="+key).Want(http.StatusForbidden, "two different keys")
	s.Admin("DELETE", fmt.Sprint(webtest.Project, "/tokens/", s.token.ID), "").Want(http.StatusNoContent)
	s.envelope(body).Want(http.StatusUnauthorized)
	s.equal("crashes after refusals", s.count(), 5)
}

func TestGuessingKeysIsToldToPause(t *testing.T) {
	s := onSQLite(t)
	s = &service{Server: webtest.Start(t, rateLimited(s.database)), t: t, token: s.token}
	body := otlptest.Envelope(1, otlptest.Event(nilAuthor, nil))
	var got webtest.Response
	for try := 0; got.Status != http.StatusTooManyRequests && try < 1000; try++ {
		got = s.Do("", "POST", envelopes+"?sentry_key=wrong", body)
	}
	got.Want(http.StatusTooManyRequests)
	s.equal("the rate limit", got.Header.Get("X-Sentry-Rate-Limits"), got.Header.Get("Retry-After")+"::key")
	s.envelope(body).Want(http.StatusOK)
}

func TestEnvelopesMayBeCompressed(t *testing.T) {
	s := onSQLite(t)
	for i, encoding := range encodings {
		packed := compress(encoding, otlptest.Envelope(i, otlptest.Event(nilAuthor, nil)))
		s.envelope(packed[:len(packed)/2], "Content-Encoding", encoding).Want(http.StatusBadRequest, encoding)
		s.envelope(packed, "Content-Encoding", encoding).Want(http.StatusOK)
	}
	s.equal("crashes", s.count(), len(encodings))
	s.envelope("{}", "Content-Encoding", "lz4").Want(http.StatusUnsupportedMediaType, "lz4")
}

func TestBombsAreRefused(t *testing.T) {
	s := onSQLite(t)
	for _, encoding := range encodings {
		bomb := compress(encoding, strings.Repeat("\n", 21<<20))
		s.envelope(bomb, "Content-Encoding", encoding).Want(http.StatusRequestEntityTooLarge, "20 MiB")
		s.export(bomb, "Content-Encoding", encoding).Want(http.StatusRequestEntityTooLarge, "20 MiB")
	}
}

func TestOtherItemsAreCountedAndDropped(t *testing.T) {
	s := onSQLite(t)
	attachment := "two\nlines"
	s.envelope(otlptest.Envelope(1, otlptest.Event(nilAuthor, nil)) + fmt.Sprintf("{\"type\":\"attachment\",\"length\":%d}\n%s", len(attachment), attachment)).Want(200)
	s.envelope("{}\n{\"type\":\"session\"}\n{}\n{\"type\":\"<made up>\"}\n{}\n").Want(200, "{}")
	s.envelope("{}").Want(200)
	s.envelope(otlptest.Envelope(2, `{"message":"the cache is cold"}`)).Want(200)
	s.envelope(otlptest.Envelope(3, `{"exception":{"values":[{"type":"KeyError","stacktrace":{"frames":[{"filename":"app.py","function":"get","lineno":3}]}}]}}`)).Want(200)
	s.equal("crashes", s.count(), 1)
	s.Admin("GET", "/metrics", "").Want(200, `protocol="sentry",type="attachment"} 1`, `type="session"} 1`, `type="other"} 1`, `type="no_stack"} 2`)
	s.Admin("GET", "/projects/acme/shelf/settings", "").Want(200, "server started: 2.", "attachment (1), other (1), session (1)")
}

func TestMalformedEnvelopesSayWhy(t *testing.T) {
	s := onSQLite(t)
	event := otlptest.Event(nilAuthor, nil)
	for _, c := range []struct {
		body, want string
		status     int
	}{
		{"", "not its header", 400},
		{nilAuthor, "not its header", 400},
		{"{}\n[]\n{}", "item 1", 400},
		{"{}\n{}\n{}", "no type", 400},
		{"{}\n{\"type\":\"event\",\"length\":9}\n{}", "its length is 9", 400},
		{"{}\n{\"type\":\"event\",\"length\":-1}\n{}", "its length is -1", 400},
		{"{}\n{\"type\":\"event\",\"length\":1}\n{}", "no newline", 400},
		{otlptest.Envelope(1, event) + "{\"type\":\"event\"}\n" + event, "only one event", 400},
		{otlptest.Envelope(1, event) + "damaged", "item 2", 400},
		{otlptest.Envelope(1, `{"exception":7}`), "wrong type", 400},
		{otlptest.Envelope(1, `{"tags":`+strings.Repeat("[", 500_000)+`}`), "not valid", 400},
		{otlptest.Envelope(1, `{"message":"`+strings.Repeat("x", 1<<20)+`"}`), "1 MiB", 413},
		{"{}\n" + strings.Repeat("{\"type\":\"span\"}\n{}\n", 1001), "1000 items", 413},
	} {
		got := s.envelope(c.body).Want(c.status, c.want)
		s.equal("the header says "+c.want, strings.Contains(got.Header.Get("X-Sentry-Error"), c.want), true)
	}
	s.equal("crashes", s.count(), 0)
}
