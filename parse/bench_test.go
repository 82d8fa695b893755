package parse_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/DataDog/gostackparse"
	"github.com/maruel/panicparse/v2/stack"

	"github.com/dejapanic/dejapanic/parse"
)

// writeGoroutine writes a goroutine of eight frames whose stack is the same for an equal shape.
func writeGoroutine(w io.Writer, id, shape int) {
	fmt.Fprintf(w, "goroutine %d [chan receive, %d minutes]:\n", id, 1+id%9)
	for depth := range 8 {
		fmt.Fprintf(w, "example.org/orchard/press.(*Worker%d).step%d(%#x, {%#x, 0x7})\n\t/build/orchard/press/worker.go:%d +0x1d\n",
			shape, depth, 0xc000100000+id*64, 0xc000200000+id*8, 10+depth)
	}
	fmt.Fprint(w, "created by example.org/orchard/press.Start in goroutine 1\n\t/build/orchard/press/start.go:31 +0x85\n\n")
}

func bigDump(goroutines, shapes int) []byte {
	dump := bytes.NewBufferString("SIGQUIT: quit\nPC=0x474941 m=0 sigcode=0\n\n")
	for id := 1; id <= goroutines; id++ {
		writeGoroutine(dump, id, id%shapes)
	}
	return dump.Bytes()
}

// ciLog returns about size bytes of what a verbose test job prints, with no crash.
func ciLog(size int) []byte {
	lines := []string{
		"=== RUN   TestPress/crate_%d",
		"    press_test.go:41: weighed %d apples in the east shed",
		"--- PASS: TestPress/crate_%d (0.01s)",
		`level=info msg="request done" method=GET path=/v1/crates/%d status=200 took=3.1ms`,
		"I0506 09:00:01.118204       1 sync.go:88] resync of queue %d finished without changes",
		`{"level":"debug","caller":"press/queue.go:77","msg":"queue drained","crates":%d,"shed":"east"}`,
		"ok  \texample.org/orchard/press/part%d\t0.412s\tcoverage: 81.5%% of statements",
	}
	var log bytes.Buffer
	for i := 0; log.Len() < size; i++ {
		fmt.Fprintf(&log, "2031-05-06T09:%02d:%02d.%07dZ "+lines[i%len(lines)]+"\n", i/6000%60, i/100%60, i*7919%1e7, i)
	}
	return log.Bytes()
}

// fastest returns the least time of a few runs, which other work on the machine disturbs least.
func fastest(runs int, work func()) float64 {
	least := time.Duration(math.MaxInt64)
	for range runs {
		start := time.Now()
		work()
		least = min(least, time.Since(start))
	}
	return least.Seconds()
}

func mustRead(b *testing.B, r io.Reader) *parse.Report {
	report, err := parse.Read(r)
	if err != nil {
		b.Error(err)
	}
	return report
}

// benchmarkRead times Read on input, and reports how many times faster it is than each peer.
func benchmarkRead(b *testing.B, input []byte, goroutines int, peers map[string]func()) {
	ours := func() {
		if crashes := mustRead(b, bytes.NewReader(input)).Crashes; len(crashes) != 1 || crashes[0].GoroutineCount() != goroutines {
			b.Fatal("misread")
		}
	}
	b.SetBytes(int64(len(input)))
	b.ReportAllocs()
	for b.Loop() {
		ours()
	}
	for name, peer := range peers {
		theirs, mine := math.Inf(1), math.Inf(1)
		for range 9 { // in turns, so that both meet the same load
			theirs, mine = min(theirs, fastest(1, peer)), min(mine, fastest(1, ours))
		}
		b.ReportMetric(theirs/mine, "x-"+name)
	}
}

func withGostackparse(input []byte) func() {
	return func() { _, _ = gostackparse.Parse(bytes.NewReader(input)) }
}

func withPanicparse(input []byte) func() {
	return func() { _, _, _ = stack.ScanSnapshot(bytes.NewReader(input), io.Discard, &stack.Opts{}) }
}

func BenchmarkTypicalDump(b *testing.B) {
	dump := bigDump(5, 5)
	benchmarkRead(b, dump, 5, map[string]func(){"panicparse": withPanicparse(dump)})
}

func Benchmark5000Goroutines(b *testing.B) {
	dump := bigDump(5000, 50)
	benchmarkRead(b, dump, 5000, map[string]func(){"panicparse": withPanicparse(dump), "gostackparse": withGostackparse(dump)})
}

func Benchmark60MBLog(b *testing.B) {
	log := append(ciLog(60e6), template("2031-05-06T10:00:00.0000001Z LINE")(recorded(b, "nil"))...)
	peers := map[string]func(){"gostackparse": withGostackparse(log)}
	if grep, err := exec.LookPath("grep"); err == nil {
		file := filepath.Join(b.TempDir(), "log")
		if err := os.WriteFile(file, log, 0o600); err != nil {
			b.Fatal(err)
		}
		peers["grep"] = func() {
			if _, err := exec.Command(grep, "-c", "panic", file).Output(); err != nil {
				b.Error(err)
			}
		}
	}
	benchmarkRead(b, log, 1, peers)
}

// longLogs makes the nth stretch of each kind of log that grows large.
var longLogs = map[string]func(at string, n int) string{
	"ci": func(at string, n int) string {
		return fmt.Sprintf("%s ok  \texample.com/shop/internal/orders\t0.%03ds\n", at, n%1000)
	},
	// The search for versions stops at each v.
	"ci-many-v": func(at string, n int) string {
		return fmt.Sprintf("%s ok  \texample.org/orchard/v2/service/part%d\t0.%03ds\n", at, n%977, n%1000)
	},
	"json-lines": func(at string, n int) string {
		return fmt.Sprintf(`{"time":%q,"level":"info","caller":"orders/server.go:%d","msg":"request served","method":"GET","path":"/v1/orders/%d","status":200}`+"\n", at, 40+n%50, n)
	},
	"test-v": func(_ string, n int) string {
		return fmt.Sprintf("=== RUN   TestOrders/case_%[1]d\n    orders_test.go:41: saved order %[1]d\n--- PASS: TestOrders/case_%[1]d (0.00s)\n", n)
	},
	"test-json": func(at string, n int) (events string) {
		for _, event := range []string{`"run"`, `"output","Output":"=== RUN   TestOrders\n"`, `"output","Output":"--- PASS: TestOrders (0.00s)\n"`, `"pass"`} {
			events += fmt.Sprintf(`{"Time":%q,"Action":%s,"Package":"example.com/shop/internal/orders","Test":"TestOrders/case_%d"}`+"\n", at, event, n)
		}
		return events
	},
}

// BenchmarkProcess times the command on 256 MB of each kind of log, against a program that only calls gostackparse.
func BenchmarkProcess(b *testing.B) {
	dir := b.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, "../cmd/dejapanic", "./testdata/peer").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for name, stretch := range longLogs {
		b.Run(name, func(b *testing.B) {
			var lines bytes.Buffer
			for i := range 50_000 {
				lines.WriteString(stretch(fmt.Sprintf("2031-05-06T09:%02d:%02d.%07dZ", i/6000%60, i/100%60, i*7919%1e7), i))
			}
			file := filepath.Join(b.TempDir(), "log")
			if err := os.WriteFile(file, append(bytes.Repeat(lines.Bytes(), 256e6/lines.Len()), recorded(b, "nil")...), 0o600); err != nil {
				b.Fatal(err)
			}
			run := func(program string, args ...string) float64 {
				return fastest(1, func() {
					if err := exec.Command(filepath.Join(dir, program), append(args, file)...).Run(); err != nil {
						b.Fatal(err)
					}
				})
			}
			theirs, mine := math.Inf(1), math.Inf(1)
			for b.Loop() {
				for range 5 {
					theirs, mine = min(theirs, run("peer")), min(mine, run("dejapanic", "parse", "--json"))
				}
			}
			b.ReportMetric(theirs/mine, "x-gostackparse")
		})
	}
}

// repeated yields size bytes of piece after piece, without holding them.
func repeated(piece []byte, size int) io.Reader {
	readers := make([]io.Reader, size/len(piece)+1)
	for i := range readers {
		readers[i] = bytes.NewReader(piece)
	}
	return io.LimitReader(io.MultiReader(readers...), int64(size))
}

// endlessInputs holds pieces of the inputs that cost most when repeated.
func endlessInputs(b *testing.B) map[string][]byte {
	return map[string][]byte{
		"log":        ciLog(1 << 20),
		"line":       []byte(strings.Repeat("no end in sight ", 1<<12)),
		"crash-line": bytes.ReplaceAll(bigDump(100, 100), []byte("\n"), []byte(" ")),
		"goroutines": bytes.SplitN(bigDump(5000, 5000), []byte("\n\n"), 2)[1],
		"crashes":    []byte(strings.Repeat("restarting\n"+recorded(b, "system"), 100)),
	}
}

// BenchmarkScaling reports the time for ten times the input, which should be at most twelve times as long.
func BenchmarkScaling(b *testing.B) {
	report := func(name string, small, large func() io.Reader) {
		b.Run(name, func(b *testing.B) {
			var ratio float64
			for b.Loop() {
				ratio = fastest(3, func() { mustRead(b, large()) }) / fastest(3, func() { mustRead(b, small()) })
			}
			b.ReportMetric(ratio, "x-time-for-10x")
		})
	}
	for name, piece := range endlessInputs(b) {
		report(name, func() io.Reader { return repeated(piece, 3<<20) }, func() io.Reader { return repeated(piece, 30<<20) })
	}
	small, large := bigDump(10_000, 10_000), bigDump(100_000, 100_000)
	report("100000-distinct", func() io.Reader { return bytes.NewReader(small) }, func() io.Reader { return bytes.NewReader(large) })
}

// peakHeap returns by how many MiB the heap grew, garbage included, while work ran.
func peakHeap(work func()) float64 {
	heap := func() uint64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	base := heap()
	peak, done := base, make(chan struct{})
	go func() { defer close(done); work() }()
	for tick := time.Tick(time.Millisecond); ; {
		peak = max(peak, heap())
		select {
		case <-done:
			return float64(peak-base) / (1 << 20)
		case <-tick:
		}
	}
}

// BenchmarkMemory reads 256 MiB, and then twenty uploads at once, each long enough to reach every limit.
func BenchmarkMemory(b *testing.B) {
	for name, piece := range endlessInputs(b) {
		b.Run(name, func(b *testing.B) {
			var one, twenty float64
			for b.Loop() {
				one = peakHeap(func() { mustRead(b, repeated(piece, 256<<20)) })
				twenty = peakHeap(func() {
					var uploads sync.WaitGroup
					for range 20 {
						uploads.Go(func() { mustRead(b, repeated(piece, 12<<20)) })
					}
					uploads.Wait()
				})
			}
			b.ReportMetric(one, "MiB-peak")
			b.ReportMetric(twenty, "MiB-peak-of-20")
		})
	}
}
