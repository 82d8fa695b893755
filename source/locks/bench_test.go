package locks_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source/locks"
)

const routes = 500

// oneFile is a tree of a single file.
type oneFile string

func (f oneFile) Dir(string) (string, bool) { return "", false }

func (f oneFile) Files(context.Context, string) (map[string]string, error) {
	return map[string]string{"bank.go": string(f)}, nil
}

// pileUp returns a program, and its dump with each goroutine waiting for the lock of the next account, by one of many routes.
func pileUp(goroutines int) (oneFile, string) {
	var code, dump strings.Builder
	code.WriteString("package bank\nimport \"sync\"\ntype Account struct{ mu sync.Mutex }\nfunc swap(a, b *Account) {\na.mu.Lock()\nb.mu.Lock()\nb.mu.Unlock()\na.mu.Unlock()\n}\n")
	for route := range routes {
		fmt.Fprintf(&code, "func route%d(a, b *Account) { swap(a, b) }\n", route)
	}
	dump.WriteString("SIGQUIT: quit\n\ngoroutine 1 [select (no cases)]:\nmain.main()\n\t/src/main.go:3 +0x1d\n")
	for i := range goroutines {
		const heap = 0xc000100000
		held, wanted := heap+8*i, heap+8*((i+1)%goroutines)
		if i == 1 { // the first two wait for each other
			wanted = heap
		}
		fmt.Fprintf(&dump, "\ngoroutine %d [sync.Mutex.Lock, 9 minutes]:\nsync.(*Mutex).lockSlow(%#x)\n\t/go/src/sync/mutex.go:149 +0x15d\nsync.(*Mutex).Lock(...)\n\t/go/src/sync/mutex.go:70\n", i+2, wanted)
		fmt.Fprintf(&dump, "example.com/bank.swap(%#x, %#x)\n\t/src/bank.go:6 +0x5d\nexample.com/bank.route%d(0x0?, 0x0?)\n\t/src/bank.go:%d +0x2d\n", held, wanted, i%routes, 10+i%routes)
		dump.WriteString("created by net/http.(*Server).Serve in goroutine 1\n\t/go/src/net/http/server.go:3464 +0x485\n")
	}
	return oneFile(code.String()), dump.String()
}

// BenchmarkExplain reports the time to explain 100,000 goroutines, source and all, against that to read them,
// and against that to explain a tenth as many. The aims are at most 2 and 12.
func BenchmarkExplain(b *testing.B) {
	sizes := []int{10_000, 100_000, 1_000_000}
	reading, explaining := map[int]float64{}, map[int]float64{}
	least := func(times map[int]float64, size int, start time.Time) {
		if times[size] == 0 {
			times[size] = math.Inf(1)
		}
		times[size] = min(times[size], time.Since(start).Seconds())
	}
	for b.Loop() {
		for _, size := range sizes {
			tree, text := pileUp(size)
			for range 3 {
				start := time.Now()
				report, err := parse.Read(strings.NewReader(text))
				if err != nil {
					b.Fatal(err)
				}
				least(reading, size, start)
				start = time.Now()
				places, withLocks := hang.Places(&report.Crashes[0])
				code, err := locks.Read(b.Context(), tree, map[string][]hang.Place{"bank.go": places[1:]}, withLocks)
				if err != nil {
					b.Fatal(err)
				}
				if h := hang.Explain(&report.Crashes[0], hang.Options{Code: code}); h.Cause != hang.LockOrder {
					b.Fatal(h.Summary)
				}
				least(explaining, size, start)
			}
		}
	}
	b.ReportMetric(explaining[100_000]/reading[100_000], "x-reading")
	b.ReportMetric(explaining[100_000]/explaining[10_000], "x-for-100k")
	b.ReportMetric(explaining[1_000_000]/explaining[100_000], "x-for-1M")
	b.ReportMetric(1000*explaining[100_000], "ms")
}
