package stress

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// BenchmarkRepeatSize measures what a known crash stores, each time from a new
// build, in a cluster with five neighbours that have 100 versions each, and then 1,000.
func BenchmarkRepeatSize(b *testing.B) {
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			source := storetest.New(b, kind)
			h := newHistory(b, source)
			h.add(1200, 100, func(i int) int { return i })
			b.ReportMetric(0, "ns/op")
			const repeats = 1000
			for _, versions := range []int{100, 1000} {
				h.add(versions*familySize, familySize, func(i int) int { return i % familySize })
				before := storedBytes(b, source)
				h.add(repeats, 1, func(int) int { return 0 })
				b.ReportMetric((storedBytes(b, source)-before)/repeats, fmt.Sprintf("B/repeat-after-%d-versions", versions))
			}
			if kind == "sqlite" { // PostgreSQL uses freed room again, but its files do not shrink
				before := storedBytes(b, source)
				dropped, err := h.store.DropOldReports(b.Context(), h.project.ID, time.Now().Add(time.Hour))
				check(b, err)
				b.ReportMetric((before-storedBytes(b, source))/float64(dropped), "B/report-freed-by-retention")
			}
		})
	}
}

// BenchmarkFilters compares 6,000 varied clusters with a hundredth of that. Each filter finds the same few in both.
func BenchmarkFilters(b *testing.B) {
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			serve := func(clusters int) *webtest.Server {
				source := storetest.New(b, kind)
				newHistory(b, source).add(2*clusters, familySize, func(i int) int { return i % clusters })
				analyze(b, source)
				return webtest.Start(b, web.Config{Database: source})
			}
			small, large := serve(60), serve(6000)
			family := spelled(1)
			version, _ := describedBuild(2)
			b.ReportMetric(0, "ns/op")
			for name, query := range map[string]string{
				"function": "function=ledger).settle" + family, "part-of-function": "function=" + ("settle" + family)[3:], "common-function": "function=ledger",
				"no-function": "function=zzz", "file": "file=/" + strings.ToLower(family) + ".go", "test": "test=Test" + family,
				"version": "version=" + version, "no-kind": "kind=race", "common-kind": "kind=panic",
			} {
				timed := func(s *webtest.Server) func() float64 {
					return func() float64 {
						start := time.Now()
						body := s.Admin("GET", "/projects/acme/shelf?"+query, "").Want(http.StatusOK).Body
						if found := strings.Contains(body, `href="/clusters/`); found == strings.HasPrefix(name, "no-") {
							b.Fatalf("%s found clusters: %t", query, found)
						}
						return time.Since(start).Seconds()
					}
				}
				times := medians(41, timed(small), timed(large))
				b.ReportMetric(times[1]/times[0], "x-small-"+name)
			}
		})
	}
}

// BenchmarkIngestVaried is BenchmarkIngest over 2,000 clusters with their neighbours, from builds that keep changing.
func BenchmarkIngestVaried(b *testing.B) {
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			const clusters = 2000
			source := storetest.New(b, kind)
			newHistory(b, source).add(3*clusters, 3, func(i int) int { return i % clusters })
			analyze(b, source)
			s := webtest.Start(b, web.Config{Database: source})
			post := func(n int) (query, body string) {
				version, commit := describedBuild(2000 + n/500)
				return "?version=" + version + "&commit=" + commit, variedCrash(n * 7919 % clusters)
			}
			rates := medians(5, variedRate(b, s.URL+reports, post), variedRate(b, bareHandler(b, kind), post))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rates[0], "reports/s")
			b.ReportMetric(rates[0]/rates[1], "x-bare-rate")
		})
	}
}

// BenchmarkRules compares the rate of posts that 100 rules are tried on, in vain, with that of a project without rules.
func BenchmarkRules(b *testing.B) {
	for _, kind := range storetest.Kinds {
		b.Run(kind, func(b *testing.B) {
			with, without := seeded(b, kind, 1), seeded(b, kind, 1)
			for i := range 100 {
				field := []string{"message", "function", "file", "test"}[i%4]
				with.Admin("POST", webtest.Project+"/rules", fmt.Sprintf(`{%q:%q}`, field, spelled(i))).Want(http.StatusCreated)
			}
			rates := medians(7, postRate(b, with.URL+reports, hotCrash), postRate(b, without.URL+reports, hotCrash))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rates[0]/rates[1], "x-rate-without")
		})
	}
}
