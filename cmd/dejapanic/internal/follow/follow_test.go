package follow_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/follow"
	"github.com/dejapanic/dejapanic/web/webtest"
)

var morning = time.Date(2026, time.March, 1, 9, 0, 0, 0, time.UTC)

// served is some ordinary lines, from a minute of the morning on.
func served(minute, lines int) string {
	var log strings.Builder
	for i := range lines {
		fmt.Fprintf(&log, "%s INFO served /books/%d\n", morning.Add(time.Duration(minute)*time.Minute+time.Duration(i)*time.Millisecond).Format(time.RFC3339Nano), i)
	}
	return log.String()
}

// dumpOf is a sample without the lines above its headline.
func dumpOf(text string) string { return text[strings.Index(text, "panic: "):] }

func TestACrashIsSentWhileThePipeStaysOpen(t *testing.T) {
	s := newService(t)
	s.opts.Labels = "environment=production\n"
	from, to, err := os.Pipe()
	check(err)
	f, ended := follow.Start(s.opts), make(chan error)
	go func() { ended <- f.Pipe(t.Context(), from) }()

	must(to.WriteString("starting shelf v1.4.0\n" + served(0, 5000) + dumpOf(nilAuthor)))
	s.await(1)
	report := s.reports()[0]
	s.equal("origin", []any{report.Crashes[0].Version, report.Labels}, "[v1.4.0 map[environment:production host:web-1]]")
	s.equal("signature", report.Crashes[0].Signature, webtest.JSON[struct{ Crashes []struct{ Signature string } }](
		s.Admin("POST", webtest.Project+"/match", nilAuthor)).Crashes[0].Signature)

	must(to.WriteString(strings.TrimSuffix(mapRace, "\n")))
	s.await(1, 1)
	check(to.Close())
	s.equal("error, and all sent", []any{<-ended, s.finish(f)}, []any{nil, true})
	s.equal("counts at the end", s.counts(), "[1 1]")
}

func TestALogThatIsReadAgainCountsNothingTwice(t *testing.T) {
	s := newService(t)
	var parts []string
	for minute := range 6 {
		parts = append(parts, served(minute, 3)+dumpOf(nilAuthor))
	}
	s.pipe(strings.Join(parts[:4], ""))
	s.equal("four turns of a loop", s.counts(), "[4]")
	s.pipe(strings.Join(parts[:4], ""))
	s.equal("the same again", s.counts(), "[4]")
	s.pipe(strings.Join(parts[2:], ""))
	s.equal("an overlap", s.counts(), "[6]")
	s.pipe(strings.SplitAfterN(parts[4], "\n", 9)[8] + parts[5])
	s.equal("from the middle of a crash", []any{s.counts(), s.hasSaid("middle of a crash")}, "[[6] true]")
	s.equal("the time of the last", s.reports()[0].Crashes[0].At.UTC().Truncate(time.Second), morning.Add(5*time.Minute))

	s.opts.Labels = "pod=another\n"
	s.pipe(parts[0])
	s.equal("another pod's", s.counts(), "[7]")
}

func TestALogWithNoTimesIsKnownByItsStart(t *testing.T) {
	s := newService(t)
	s.pipe(strings.Repeat(nilAuthor, 5))
	s.pipe(strings.Repeat(nilAuthor, 7))
	s.equal("a log that has grown", s.counts(), "[7]")
	s.pipe("another start\n" + nilAuthor)
	s.equal("another log", s.counts(), "[8]")
}

func TestALogInUTF16IsTheSameLog(t *testing.T) {
	s := newService(t)
	s.pipe(must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(nilAuthor)))
	s.equal("counts", s.counts(), "[1]")
	s.pipe(nilAuthor)
	s.equal("counts after the same in UTF-8", s.counts(), "[1]")
}

func TestALogMayBeginWithACrashThatHasNoHeadline(t *testing.T) {
	s := newService(t)
	s.pipe("failed: runtime error: integer divide by zero\nmain.share\n\t/src/main.go:7\nmain.main\n\t/src/main.go:3\n")
	s.pipe("\nruntime stack:\nruntime.throw({0x1, 0x2})\n\t/go/src/runtime/panic.go:1 +0x1\n\n" + nilAuthor[strings.Index(nilAuthor, "goroutine "):])
	s.equal("counts", s.counts(), "[1 1]")
}

func TestEachRunOfAServiceCounts(t *testing.T) {
	s := newService(t)
	for range 3 {
		f := follow.Start(s.opts)
		f.Output(iotest.OneByteReader(strings.NewReader(dumpOf(nilAuthor))))
		f.Output(strings.NewReader("starting shelf v1.4.0\n"))
		s.equal("all sent", s.finish(f), true)
	}
	s.equal("counts", s.counts(), "[3]")
	s.equal("the version, from its other output", s.reports()[0].Crashes[0].Version, "v1.4.0")
}

func TestAFileIsFollowedThroughRotations(t *testing.T) {
	s := newService(t)
	stop := s.tail()
	webtest.Eventually(t, "the notice", func() bool { return s.hasSaid("not there yet") })
	write(s.log, served(0, 10)+nilAuthor)
	s.await(1)

	check(os.Rename(s.log, s.log+".1"))
	write(s.log, served(1, 10)+nilAuthor)
	s.await(2)
	write(s.log+".1", served(2, 10)+mapRace) // the runtime still has the old file
	s.await(2, 1)

	// As logrotate's copytruncate does, with a crash just before, and a new text that is longer than the old.
	check(os.WriteFile(s.log+".2", append(must(os.ReadFile(s.log)), served(3, 10)+nilAuthor...), 0o600))
	check(os.WriteFile(s.log, []byte(served(4, 500)+nilAuthor), 0o600))
	s.await(4, 1)

	check(os.Remove(s.log))
	write(s.log, served(5, 10)+nilAuthor)
	s.await(5, 1)
	stop()

	write(s.log, served(6, 10)+pageIndex)
	stop = s.tail()
	s.await(5, 1, 1)
	stop()
	s.equal("after a restart", s.counts(), "[5 1 1]")
}

func TestOnlyTextIsFollowed(t *testing.T) {
	s := newService(t)
	write(s.log, "\x1f\x8b\x08\x00")
	f := follow.Start(s.opts)
	defer s.finish(f)
	for path, want := range map[string]string{s.log: "gzipped", filepath.Dir(s.log): "is a folder"} {
		if err := f.File(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

// spooled returns all the text in the spool.
func (s *service) spooled() (text string) {
	for _, path := range must(filepath.Glob(s.opts.Spool + "/*/*")) {
		file := must(os.Open(path))
		text += string(must(io.ReadAll(must(gzip.NewReader(file)))))
		check(file.Close())
	}
	return text
}

func TestCrashesWaitForTheServerWithoutTheirSecrets(t *testing.T) {
	s := newService(t)
	s.failure.Store(http.StatusBadGateway)
	ok := s.pipe(served(0, 1) + "dial postgres://shelf:hunter2hunter2@db/shelf\n" + dumpOf(nilAuthor))
	s.equal("no failure, and a notice", []bool{ok, s.hasSaid("for the next start: 1")}, "[true true]")
	s.equal("the line waits, and its secret", []bool{strings.Contains(s.spooled(), "postgres://"), strings.Contains(s.spooled(), "hunter2")}, "[true false]")

	s.tail()
	write(s.log, mapRace)
	webtest.Eventually(t, "the notice", func() bool { return s.hasSaid("crashes wait in the spool") })
	s.failure.Store(0)
	s.await(1, 1)
	webtest.Eventually(t, "an empty spool", func() bool { return len(must(filepath.Glob(s.opts.Spool+"/*/*"))) == 0 })
}

func TestARefusalLosesNothing(t *testing.T) {
	s := newService(t)
	s.failure.Store(http.StatusNotFound)
	s.equal("ok, and a notice", []bool{s.pipe(nilAuthor), s.hasSaid("the server refuses")}, "[false true]")
	s.failure.Store(0)
	s.equal("once it is mended", []any{s.pipe(""), s.counts()}, "[true [1]]")
}

func TestWithNoFolderCrashesWaitInMemory(t *testing.T) {
	s := newService(t)
	write(s.log, "")
	s.opts.Spool = s.log // which is no folder
	s.equal("sent, with a warning", []any{s.pipe(nilAuthor), s.counts(), s.hasSaid("only wait in memory")}, "[true [1] true]")
	s.failure.Store(http.StatusBadGateway)
	s.equal("ok, and a notice", []bool{s.pipe(mapRace), s.hasSaid("are lost: 1")}, "[false true]")
}
