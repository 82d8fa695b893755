package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
)

// BenchmarkDupes runs the real program on 10,000 issues and 50,000 comments. Its
// peers fetch the same pages: with go-github, and as bytes that nobody looks at.
// The fake answers from memory, so "no latency" is the hardest case there is.
func BenchmarkDupes(b *testing.B) {
	program := filepath.Join(b.TempDir(), "dejapanic")
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	hub := largeTracker(b)
	runDupes(b, program, hub, b.TempDir()) // the fake renders each item once
	for _, latency := range []time.Duration{0, 10 * time.Millisecond} {
		b.Run(fmt.Sprint("latency=", latency), func(b *testing.B) {
			hub.Intercept(func(http.ResponseWriter, *http.Request) bool { time.Sleep(latency); return false })
			for b.Loop() {
				cache := b.TempDir()
				hub.Requests()
				took, peak := runDupes(b, program, hub, cache)
				requests := hub.Requests()
				again, _ := runDupes(b, program, hub, cache)
				b.ReportMetric(float64(len(requests)), "requests")
				b.ReportMetric(peak, "MiB")
				b.ReportMetric(took.Seconds(), "s")
				b.ReportMetric(again.Seconds(), "s-again")
				b.ReportMetric(took.Seconds()/fetchPages(b, hub, requests, true).Seconds(), "x-go-github")
				b.ReportMetric(took.Seconds()/fetchPages(b, hub, requests, false).Seconds(), "x-bytes")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// largeTracker has a crash in one issue of twenty and one comment of two hundred.
func largeTracker(b *testing.B) *githubtest.GitHub {
	hub, random, dumps := githubtest.New(b), rand.New(rand.NewPCG(1, 2)), sample.All()
	repo := hub.Repo(sample.Project)
	text := func(oneIn int) string {
		prose := strings.Repeat("It would be good if the shelf could do this as well. ", 1+random.IntN(20))
		if random.IntN(oneIn) > 0 {
			return prose
		}
		dump := dumps[random.IntN(len(dumps))]
		return prose + "\n" + crashIssue(dump.Bug, dump.Version)
	}
	for n := range 10_000 {
		issue := repo.Issue(fmt.Sprint("Issue number ", n), text(20))
		for range 5 {
			issue.Comment(text(200))
		}
		switch random.IntN(4) {
		case 0:
			issue.Fix()
		case 1, 2:
			issue.Close("completed")
		}
	}
	return hub
}

func runDupes(b *testing.B, program string, hub *githubtest.GitHub, cache string) (took time.Duration, peakMiB float64) {
	var out strings.Builder
	command := exec.Command(program, "dupes", sample.Project, "--json", "--github-url", hub.URL, "--github-token", githubtest.Token, "--cache-dir", cache)
	command.Stdout, command.Stderr = &out, &out
	start := time.Now()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil || !strings.Contains(out.String(), "10,000 issues and 50,000 comments") || !strings.Contains(out.String(), `"issues":[`) {
				b.Fatalf("%v: %s", err, &out)
			}
			return time.Since(start), peakMiB
		case <-time.After(20 * time.Millisecond):
			// Not its rusage, which starts from this process's peak.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			var kiB float64
			if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
				_, _ = fmt.Sscan(rest, &kiB)
			}
			peakMiB = max(peakMiB, kiB/1024)
		}
	}
}

func fetchPages(b *testing.B, hub *githubtest.GitHub, requests []githubtest.Request, decode bool) time.Duration {
	client, start := hub.Site.Client(githubtest.Token), time.Now()
	for _, r := range requests {
		var into any = io.Discard
		switch issues, comments := strings.Contains(r.Path, "/issues?"), strings.Contains(r.Path, "/issues/comments?"); {
		case !issues && !comments:
			continue
		case decode && issues:
			into = new([]*gh.Issue)
		case decode:
			into = new([]*gh.IssueComment)
		}
		request, err := client.NewRequest(http.MethodGet, r.Path[1:], nil)
		if err == nil {
			_, err = client.Do(b.Context(), request, into)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	return time.Since(start)
}
