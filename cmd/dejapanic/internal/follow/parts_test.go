package follow

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/spool"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse/cut"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// If these change, an upgrade counts every followed file again.
func TestKeysStayAsReleased(t *testing.T) {
	for above, want := range map[string]string{
		"ready\n":                             "68fbf46844baa29da4481331da106446-0",
		"2026-03-01T09:00:01Z ready\n":        "ec1d4191242891d429bbef0b8baeaa10-0",
		"2026-03-01T09:00:01.123456Z ready\n": "1e3df75cbb95448bd074e3b74f30f5e2-0",
	} {
		var at place
		piece := cut.Piece{Sign: int64(len(above)), Above: above, Head: "panic: no crates\n\ngoroutine 1 [running]:\n"}
		at.see([]byte(above + piece.Head))
		at.moveTo(piece)
		if got := newKeys("pod=a\n", "web-1", func(_, _ string) bool { return true }).ofLog(&at, piece); got != want {
			t.Errorf("below %q: got %s, want %s", above, got, want)
		}
	}
}

func TestAnOutputNeverWaitsForTheSearch(t *testing.T) {
	skipped, output := 0, &stream{kind: outputSource}
	b := newBacklog(func(bytes int) { skipped += bytes })
	noise := make([]byte, 3*backlogBytes) // which cannot be compressed
	_, _ = rand.Read(noise)
	b.write(output, noise, stamp{})
	if b.bytes > backlogBytes {
		t.Errorf("the backlog takes %d bytes", b.bytes)
	}
	var kept []byte
	for c, _ := b.take(); c != nil; c, _ = b.take() {
		if c.gap != 0 && kept != nil || c.gap != skipped && kept == nil {
			t.Errorf("after %d bytes, %d are skipped", len(kept), c.gap)
		}
		kept = append(kept, c.text()...)
	}
	if string(kept) != string(noise[skipped:]) {
		t.Errorf("%d bytes were skipped, and the %d that were kept are not the rest", skipped, len(kept))
	}
}

func TestNewsIsToldBeforeItsRepeats(t *testing.T) {
	var said []string
	s := &sender{opts: Options{Answered: func(report wire.Report, first bool) {
		if first {
			said = append(said, report.Crashes[0].Verdict+" "+report.Crashes[0].Cluster.URL)
		}
	}}}
	s.told, _ = simplelru.NewLRU[string, time.Time](9, nil)
	of := func(id int64, verdict string, first bool) answer {
		return answer{&wire.Report{Crashes: []wire.Crash{{Verdict: verdict, Cluster: &wire.Cluster{ID: id, URL: fmt.Sprint(id)}}}}, first}
	}
	s.tell([]answer{of(1, "known", true), of(2, "known", true), {}, of(1, "new", false), of(3, "known", true), of(3, "regression", false)})
	s.tell([]answer{of(1, "new", false)})
	if got, want := strings.Join(said, ", "), "new 1, regression 3, known 2"; got != want {
		t.Errorf("said %q, want %q", got, want)
	}
}

// Wherever reading breaks off or skips, each crash that is found has the key that it has in an unbroken reading.
func TestAStopOrAGapMakesNoOtherCrash(t *testing.T) {
	crash := sample.Text("nil-author", "v1.0.0")
	for _, turn := range []string{crash, fmt.Sprintf(`{"level":"error","msg":"panic recovered","stack":%q}`+"\n", crash)} {
		log := []byte(strings.Repeat(turn, 8))
		read := func(kind sourceKind, text []byte, gapStart, gapEnd int, end func(*backlog, *stream)) (found []string) {
			f := &Follower{backlog: newBacklog(nil), spool: spool.New("", spool.DiskLimit, nil), notices: &notices{}}
			finder, s := newFinder(f), &stream{kind: kind}
			finder.search(&chunk{stream: s, data: text[:gapStart]})
			finder.search(&chunk{stream: s, data: text[gapEnd:], gap: gapEnd - gapStart})
			end(f.backlog, s)
			finder.end(s, s.stop)
			for _, c := range finder.found {
				found = append(found, c.Key)
			}
			return found
		}
		caughtUp := func(*backlog, *stream) {}
		closed := func(b *backlog, s *stream) { b.close(); b.write(s, log, stamp{}) }
		whole := read(fileSource, log, 0, 0, caughtUp)
		if len(whole) != 8 {
			t.Fatalf("an unbroken reading finds %d", len(whole))
		}
		for at := 4 * len(turn); at < 5*len(turn); at += 23 {
			for name, found := range map[string][]string{
				"a file that is being written": read(fileSource, log[:at], 0, 0, caughtUp),
				"a pipe that has more":         read(pipeSource, log[:at], 0, 0, closed),
				"a pipe with a gap":            read(pipeSource, log, at, at+len(turn), caughtUp),
			} {
				if len(found) == 0 || slices.ContainsFunc(found, func(key string) bool { return !slices.Contains(whole, key) }) {
					t.Fatalf("%s, at %d: found %v, and not some of %v", name, at, found, whole)
				}
			}
		}
	}
}
