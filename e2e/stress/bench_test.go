package stress

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/webtest"
)

const clients = 32

// medians measures the sides in turn, several times, since runs differ by a lot.
func medians(rounds int, sides ...func() float64) []float64 {
	samples := make([][]float64, len(sides))
	for range rounds {
		for i, measure := range sides {
			samples[i] = append(samples[i], measure())
		}
	}
	middle := make([]float64, len(sides))
	for i := range samples {
		middle[i] = slices.Sorted(slices.Values(samples[i]))[rounds/2]
	}
	return middle
}

// postRate returns a measure of how many bodies a second an address stores.
func postRate(b *testing.B, address, body string) func() float64 {
	return variedRate(b, address, func(int) (string, string) { return "", body })
}

// variedRate is postRate for posts that differ.
func variedRate(b *testing.B, address string, post func(n int) (query, body string)) func() float64 {
	return requestRate(b, func(n int) *http.Request {
		query, body := post(n)
		return newPost(address+query, body, "Authorization", "Bearer "+webtest.AdminToken)
	}, http.StatusCreated)
}

// newPost takes the names and values of headers in turn.
func newPost(address, body string, headers ...string) *http.Request {
	request, _ := http.NewRequest(http.MethodPost, address, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

// requestRate returns a measure of how many requests a second get one of some statuses.
func requestRate(b *testing.B, request func(n int) *http.Request, statuses ...int) func() float64 {
	var sent atomic.Int64
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	return func() float64 {
		defer client.CloseIdleConnections()
		var stored atomic.Int64
		var posting sync.WaitGroup
		start := time.Now()
		for range clients {
			posting.Go(func() {
				for time.Since(start) < 2*time.Second {
					response, err := client.Do(request(int(sent.Add(1))))
					if err != nil {
						b.Error(err)
						return
					}
					_, _ = io.Copy(io.Discard, response.Body)
					if response.Body.Close(); !slices.Contains(statuses, response.StatusCode) {
						b.Error("status", response.StatusCode)
						return
					}
					stored.Add(1)
				}
			})
		}
		posting.Wait()
		return float64(stored.Load()) / time.Since(start).Seconds()
	}
}

// bareHandler commits each body as one row, as durably as the store does.
func bareHandler(b *testing.B, kind string) string {
	db := storetest.SQL(b, storetest.New(b, kind))
	setUp, connections := `PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB)`, 1
	if kind == "postgres" {
		setUp, connections = `CREATE TABLE bodies (id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body BYTEA)`, 16
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	if _, err := db.Exec(setUp); err != nil {
		b.Fatal(err)
	}
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil {
			_, err = db.Exec(`INSERT INTO bodies (body) VALUES ($1)`, body)
		}
		if err == nil {
			w.WriteHeader(http.StatusCreated)
		}
	}))
	b.Cleanup(bare.Close)
	return bare.URL
}

const reports = webtest.Project + "/reports"

// BenchmarkIngest compares durable posts to one hot cluster with a bare commit of each body.
func BenchmarkIngest(b *testing.B) {
	for _, kind := range storetest.Kinds {
		for _, body := range []struct{ name, text string }{{"1KB-panic", hotCrash}, {"4KB-dump", sample.Text("out-of-memory", "v1.1.0")}} {
			b.Run(kind+"/"+body.name, func(b *testing.B) {
				s := seeded(b, kind, 1)
				rates := medians(5, postRate(b, s.URL+reports, body.text), postRate(b, bareHandler(b, kind), body.text))
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(rates[0], "reports/s")
				b.ReportMetric(rates[0]/rates[1], "x-bare-rate")
			})
		}
	}
}

// BenchmarkIngestWithSource compares posts of a known crash from a known build, with
// the project's source on and off. The target is at least 0.9.
func BenchmarkIngestWithSource(b *testing.B) {
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			on, off := seeded(b, kind, 1), seeded(b, kind, 1)
			on.Admin(http.MethodPut, webtest.Project+"/source", fmt.Sprintf(`{"enabled":true,"url":%q}`, sourcetest.Repository(b, sample.Revisions())))
			webtest.Eventually(b, "the source", func() bool { return on.Post(hotCrash, "").Code != "" })
			rates := medians(7, postRate(b, on.URL+reports, hotCrash), postRate(b, off.URL+reports, hotCrash))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rates[0], "reports/s")
			b.ReportMetric(rates[0]/rates[1], "x-rate-without")
		})
	}
}

// BenchmarkScale compares 100,000 clusters and a million crashes with a hundredth of that.
func BenchmarkScale(b *testing.B) {
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			small := seeded(b, kind, 1000)
			large := seeded(b, kind, 100_000)
			b.ReportMetric(0, "ns/op")
			const project = "/projects/" + sample.Project
			unseen := strings.Replace(hotCrash, "byline", "neverSeenBefore", 1)
			for _, request := range []struct{ name, method, path, body string }{
				{"list", "GET", project, ""},
				{"common-search", "GET", project + "?q=nil+pointer", ""},
				{"rare-search", "GET", project + "?q=nil+handler777x", ""},
				{"pasted-frame", "GET", project + "?q=" + url.QueryEscape(sample.Module+"/catalog.(*Book).byline(...) \t/src/catalog/book.go:21 +0x1d"), ""},
				{"partial-search", "GET", project + "?q=nil+pointer+nowhere", ""},
				{"cluster", "GET", "/clusters/1", ""},
				{"release", "GET", project + "/release?version=v1.1.0", ""},
				{"placing", "POST", webtest.Project + "/match", unseen},
			} {
				var size int
				timed := func(s *webtest.Server) func() float64 {
					return func() float64 {
						start := time.Now()
						size = len(s.Admin(request.method, request.path, request.body).Want(http.StatusOK, "nil pointer").Body)
						return time.Since(start).Seconds()
					}
				}
				times := medians(41, timed(small), timed(large))
				b.ReportMetric(times[1]/times[0], fmt.Sprintf("x-small-%s", request.name))
				b.Logf("%s: %.1f ms and %d KB at full size", request.name, 1000*times[1], size/1000)
			}
			empty := seeded(b, kind, 1)
			rates := medians(5, postRate(b, large.URL+reports, hotCrash), postRate(b, empty.URL+reports, hotCrash))
			b.ReportMetric(rates[0]/rates[1], "x-empty-ingest-rate")
		})
	}
}
