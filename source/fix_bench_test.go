package source_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

// longHistory writes a repository of 400 files. One commit in 20 changes the stack's file, and one fixes no-buyer.
func longHistory(b testing.TB, commits, fix int) string {
	start := sourcetest.Revisions()[0]
	till := fileOf(start, "till/till.go")
	var stream bytes.Buffer
	put := func(name, text string) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
	}
	for n := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter A <a@example.com> %d +0000\ndata 4\nWork\n", 1e9+n*3600)
		switch {
		case n == 0:
			put("go.mod", fileOf(start, "go.mod"))
			put("main.go", fileOf(start, "main.go"))
			put("till/till.go", till)
		case n == fix:
			till = strings.Replace(till, guard[0], guard[1], 1)
			fallthrough
		case n%20 == 0:
			put("till/till.go", till+strings.Repeat("\n// Filler.", 1000)+fmt.Sprintln(n))
		default:
			put(fmt.Sprintf("part%d/file%d.go", n%23, n%17), fmt.Sprintln("package part //", n))
		}
	}
	dir := b.TempDir()
	sourcetest.Git(b, dir, "init", "--bare", "--initial-branch=main")
	git := exec.Command("git", "-C", dir, "fast-import", "--quiet")
	git.Stdin = &stream
	must(git.Output())
	sourcetest.Git(b, dir, "repack", "-adfq")
	return dir
}

// timeSearch compares all that inspect asks of a repository, with nothing cached, to "git log" on the stack's files.
func timeSearch(b *testing.B, dir, crash string) (search, log time.Duration, grew uint64) {
	start := time.Now()
	var repo *source.Repo
	grew = heapGrowth(func() {
		repo = must(source.Open(b.Context(), dir))
		if history := historyOf(b, repo, crash, nil); history.Fix == nil {
			b.Fatalf("no fix was found: %+v", history)
		}
	})
	search = time.Since(start)
	args := []string{"log", "--"}
	seen := locate(b, repo, crash, "")
	for _, frame := range seen.Frames {
		if code := must(repo.Code(b.Context(), seen.Found, frame)); code != nil {
			args = append(args, code.Path)
		}
	}
	start = time.Now()
	sourcetest.Git(b, dir, args...)
	return search, time.Since(start), grew
}

// BenchmarkFindFix has these targets: three times the time of git log, 300 MiB, and ten times
// the time for ten times the history. Set DEJAPANIC_BENCH_SOURCE and DEJAPANIC_BENCH_CRASH to try a real repository and crash.
func BenchmarkFindFix(b *testing.B) {
	dir, crash, tenth := os.Getenv("DEJAPANIC_BENCH_SOURCE"), sourcetest.Crash(b, "no-buyer", "v1.0.0"), ""
	if dir == "" {
		dir, tenth = longHistory(b, 20_000, 5_000), longHistory(b, 2_000, 500)
	} else {
		crash = string(must(os.ReadFile(os.Getenv("DEJAPANIC_BENCH_CRASH"))))
	}
	var search, log, shorter time.Duration
	var most uint64
	for b.Loop() {
		s, l, grew := timeSearch(b, dir, crash)
		search, log, most = search+s, log+l, max(most, grew)
		if tenth != "" {
			s, _, _ = timeSearch(b, tenth, crash)
			shorter += s
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(search.Seconds()/log.Seconds(), "x-git-log")
	b.ReportMetric(float64(most)/(1<<20), "MiB")
	if tenth != "" {
		b.ReportMetric(search.Seconds()/shorter.Seconds(), "x-tenth")
	}
}
