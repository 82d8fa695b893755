package stress

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/ingest/otlp"
	"github.com/dejapanic/dejapanic/ingest/otlp/otlptest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func submitToken(s *webtest.Server) string {
	return webtest.JSON[wire.Token](s.Admin("POST", webtest.Project+"/tokens", `{"name":"service"}`)).Token
}

// quietBatch is a thousand records of ten pods: lines as a shipper reads them from files, or an SDK's messages with attributes.
func quietBatch(fromSDK bool) (records []otlptest.Record) {
	for i := range 1000 {
		path, at := fmt.Sprint("/books/", i*7919%977), time.Now()
		r := otlptest.Record{
			Resource: otlptest.Fields{"service.name": "shelf", "k8s.pod.name": fmt.Sprint("web-", i/100), "k8s.namespace.name": "shop"}, At: at,
			Attributes: otlptest.Fields{"log.iostream": "stdout", "log.file.path": "/var/log/pods/shop_web/shelf/0.log"},
			Body:       fmt.Sprintf(`{"time":%q,"level":"INFO","caller":"web/server.go:29","msg":"served","path":%q,"status":200}`, at.Format(time.RFC3339Nano), path),
		}
		if fromSDK {
			r.Body, r.Attributes = "served a request", otlptest.Fields{"url.path": path, "http.response.status_code": 200, "http.request.method": "GET"}
		}
		records = append(records, r)
	}
	return records
}

// BenchmarkQuietOTLP compares batches that hold no crash with only decoding them: in this process, and
// as requests. The target is at most twice the time, and nothing written.
func BenchmarkQuietOTLP(b *testing.B) {
	for _, batch := range []struct {
		name, body string
		encoding   otlp.Encoding
		decoder    plog.Unmarshaler
	}{
		{"protobuf-lines", otlptest.Protobuf(quietBatch(false)...), otlp.Protobuf, new(plog.ProtoUnmarshaler)},
		{"protobuf-SDK", otlptest.Protobuf(quietBatch(true)...), otlp.Protobuf, new(plog.ProtoUnmarshaler)},
		{"JSON-lines", otlptest.JSON(quietBatch(false)...), otlp.JSON, new(plog.JSONUnmarshaler)},
	} {
		b.Run(batch.name, func(b *testing.B) {
			decode := func(body []byte) {
				if _, err := batch.decoder.UnmarshalLogs(body); err != nil {
					b.Error(err)
				}
			}
			timed := func(do func(body []byte)) func() float64 {
				return func() float64 {
					body, start := []byte(batch.body), time.Now()
					for range 100 {
						do(body)
					}
					return time.Since(start).Seconds()
				}
			}
			times := medians(11, timed(decode), timed(func(body []byte) {
				logs, err := otlp.DecodeLogs(body, batch.encoding)
				check(b, err)
				new(otlp.LogReader).Read(logs)
			}))

			source := storetest.New(b, "sqlite")
			s := webtest.Start(b, web.Config{Database: source})
			s.Admin("PATCH", webtest.Project, `{}`).Want(http.StatusOK)
			bare := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body := make([]byte, r.ContentLength)
				_, _ = io.ReadFull(r.Body, body) // decoding fails if it is cut
				decode(body)
			}))
			defer bare.Close()
			token := submitToken(s)
			rate := func(address string) func() float64 {
				return requestRate(b, func(int) *http.Request {
					return newPost(address, batch.body, "Authorization", "Bearer "+token, "Content-Type", string(batch.encoding))
				}, http.StatusOK)
			}
			rates := medians(3, rate(bare.URL), rate(s.URL+"/otlp/v1/logs"))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[1]/times[0], "x-decoding-time")
			b.ReportMetric(rates[0]/rates[1], "x-decoding-handler-time")
			b.ReportMetric(1000*rates[1], "records/s")
			b.ReportMetric(float64(storetest.Count(b, source, "fragments")+storetest.Count(b, source, "reports")+storetest.Count(b, source, "receipts")), "rows")
		})
	}
}

// BenchmarkEnvelopes compares one crash in Sentry's envelopes with its dump on the raw route: posted as usual,
// and as a follower does, where it too has a key and is sampled. The target is at least 0.8.
func BenchmarkEnvelopes(b *testing.B) {
	event := otlptest.Event(hotCrash, otlptest.Fields{"release": "shelf@v1.1.0", "environment": "production", "server_name": "web-1"})
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			s, raw, live := seeded(b, kind, 1), seeded(b, kind, 1), seeded(b, kind, 1)
			token, liveToken := submitToken(s), submitToken(live)
			rates := medians(5,
				requestRate(b, func(n int) *http.Request {
					return newPost(s.URL+"/api/1/envelope/", otlptest.Envelope(n, event), "X-Sentry-Auth", "Sentry sentry_version=7, sentry_key="+token)
				}, http.StatusOK),
				postRate(b, raw.URL+reports, hotCrash),
				requestRate(b, func(n int) *http.Request {
					const query = "?live=true&label=environment=production&label=host=web-1"
					return newPost(live.URL+reports+query, hotCrash, "Authorization", "Bearer "+liveToken, "Idempotency-Key", fmt.Sprint(n))
				}, http.StatusOK, http.StatusCreated))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rates[0], "envelopes/s")
			b.ReportMetric(rates[0]/rates[1], "x-raw-rate")
			b.ReportMetric(rates[0]/rates[2], "x-raw-live-rate")
		})
	}
}

// BenchmarkStorm stores a million repeats of one crash from twenty pods over a day, each with its own key and trace id. The target is under 200 MB.
func BenchmarkStorm(b *testing.B) {
	const repeats, day = 1_000_000, 24 * time.Hour
	reading, err := ingest.Read(strings.NewReader(hotCrash))
	check(b, err)
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			source := storetest.New(b, kind)
			h := newHistory(b, source)
			before, start := storedBytes(b, source), time.Now()
			var submissions []ingest.Submission
			for i := range repeats {
				submissions = append(submissions, ingest.Submission{
					Reading: reading, Trusted: true, Live: true, Key: rand.Text(), At: start.Add(-day + day/repeats*time.Duration(i)),
					Labels: label.Line(label.Environment, "production") + label.Line(label.Pod, fmt.Sprint("web-", i%20)) + label.Line(label.Trace, rand.Text()),
				})
				if len(submissions) == 1000 {
					_, err := h.in.SubmitAll(b.Context(), h.project, submissions)
					check(b, err)
					submissions = nil
				}
			}
			var counted int
			if check(b, storetest.SQL(b, source).QueryRow(`SELECT sum(count) FROM clusters`).Scan(&counted)); counted != repeats {
				b.Errorf("%d were counted", counted)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((storedBytes(b, source)-before)/1e6, "MB")
			b.ReportMetric(float64(storetest.Count(b, source, "reports")), "kept")
			b.ReportMetric(repeats/time.Since(start).Seconds(), "crashes/s")
		})
	}
}
