package source_test

import (
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

// grown returns 400 releases of the sample program. Its files are padded to about
// 600 lines, and each changes in every fourth release. Release 200 keeps its lines.
func grown(paths []string) (revisions []sample.Revision) {
	base := sample.Revisions()[0]
	for n := range 400 {
		r := base
		r.Tag = fmt.Sprintf("v1.%d.0", n)
		for _, f := range base.Files.Files {
			if at := slices.Index(paths, f.Name); at >= 0 {
				change := (n + at) / 4
				text := strings.Repeat("// A line that moves the rest.\n", (change+400-(200+at)/4)%25) + string(f.Data)
				for i := range 90 {
					text += fmt.Sprintf("\nfunc filler%d(items []string) (n int) {\n\tfor _, item := range items {\n\t\tn += len(item) * %d\n\t}\n\treturn n\n}\n", i, change*(i/89))
				}
				r = sourcetest.With(r, f.Name, text)
			}
		}
		revisions = append(revisions, r)
	}
	return revisions
}

// BenchmarkFindReleases compares finding a crash's releases among 400, with nothing
// cached, to one "git cat-file --batch" over the same files. The targets are at most
// twice its time, and under 64 MiB.
func BenchmarkFindReleases(b *testing.B) {
	paths := []string{"catalog/book.go", "web/server.go", "main.go"}
	revisions := grown(paths)
	dir := sourcetest.Repository(b, revisions)
	sourcetest.Git(b, dir, "gc", "--quiet")
	var names strings.Builder
	for _, path := range paths {
		for _, r := range revisions {
			fmt.Fprintf(&names, "%s:%s\n", r.Tag, path)
		}
	}
	var finding, reading time.Duration
	var grew uint64
	for b.Loop() {
		repo := must(source.Open(b.Context(), dir))
		grew = max(grew, heapGrowth(func() {
			start := time.Now()
			found := locate(b, repo, sample.Text("nil-author", "v1.0.0"), "").Found
			finding += time.Since(start)
			if !slices.Contains(found.Releases(), "v1.200.0") || len(found.Statements) != 1 {
				b.Fatalf("got %+v", found)
			}
		}))
		git := exec.Command("git", "--git-dir="+dir, "cat-file", "--batch")
		git.Stdin, git.Stdout = strings.NewReader(names.String()), io.Discard
		start := time.Now()
		if err := git.Run(); err != nil {
			b.Fatal(err)
		}
		reading += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(finding.Seconds()*1000/float64(b.N), "ms/find")
	b.ReportMetric(finding.Seconds()/reading.Seconds(), "x-cat-file")
	b.ReportMetric(float64(grew)/(1<<20), "MiB")
}

// heapGrowth samples how far the heap, garbage included, grows during some work.
func heapGrowth(work func()) uint64 {
	heap := func() uint64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, done := heap(), make(chan struct{})
	peak := make(chan uint64)
	go func() {
		for most := before; ; most = max(most, heap()) {
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(2 * time.Millisecond):
			}
		}
	}()
	work()
	close(done)
	return <-peak - before
}
