package cluster_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/memindex"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
)

// crowded makes the n-th crash of a large project. Alike ones share their
// message and all their outer frames; the others share them with one in fifty.
func crowded(inner string, n int, alike bool) *parse.Crash {
	message, route := nilPointer, 0
	if !alike {
		route = n % 50
		message = fmt.Sprintf("shelf %c%c is locked", 'a'+route%26, 'a'+route/26)
	}
	return crash(message, fmt.Sprintf("%s ~svc.call%d ~web.route%[2]d ~web.auth.func1 ~web.(*Server).Serve main.run main.main", inner, route))
}

func crowd(size int, alike bool) *memindex.Index {
	index := new(memindex.Index)
	for n := range size {
		index.File(cluster.NewFingerprint(crowded(fmt.Sprintf("~p%d.f%[1]d", n), n, alike)), 0)
	}
	return index
}

// BenchmarkPlace reports how many times longer an unseen signature takes to place
// among 100,000 than among 1,000. The target is at most 2.
func BenchmarkPlace(b *testing.B) {
	for _, alike := range []bool{false, true} {
		b.Run(fmt.Sprintf("alike=%t", alike), func(b *testing.B) {
			indexes := [2]*memindex.Index{crowd(1000, alike), crowd(100_000, alike)}
			var took [2]time.Duration
			n := 0
			for b.Loop() {
				n++
				f := cluster.NewFingerprint(crowded(fmt.Sprintf("~new%d.g%[1]d", n), n, alike))
				for i, index := range indexes {
					start := time.Now()
					if p, err := cluster.Place(b.Context(), index, f, shelf); err != nil || p.Cluster != 0 {
						b.Fatal(p, err)
					}
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[1].Microseconds())/float64(n), "µs/place")
			b.ReportMetric(took[1].Seconds()/took[0].Seconds(), "x-of-1000")
		})
	}
}

// BenchmarkSignature reports a crash's signature as a share of reading it.
func BenchmarkSignature(b *testing.B) {
	for _, bug := range []string{"nil-author", "upstream", "lock-order"} {
		b.Run(bug, func(b *testing.B) {
			text := sample.Text(bug, "v1.2.0")
			var reading, signing time.Duration
			for b.Loop() {
				start := time.Now()
				c := read(b, text)
				between := time.Now()
				signature(c)
				reading, signing = reading+between.Sub(start), signing+time.Since(between)
			}
			b.ReportMetric(float64(signing.Microseconds())/float64(b.N), "µs/signature")
			b.ReportMetric(signing.Seconds()/reading.Seconds(), "x-of-reading")
		})
	}
}
