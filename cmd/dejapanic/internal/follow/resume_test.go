package follow_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// untimed is a crash in a log with no times and no version.
var untimed = "starting up\n" + dumpOf(nilAuthor)

func (s *service) deploy(version string) { s.opts.Build = url.Values{"version": {version}} }

// versions returns those of the first cluster's crashes, in order. An unknown one is "?".
func (s *service) versions() (all []string) {
	for _, report := range s.reports() {
		all = append(all, "?"+report.Crashes[0].Version)
	}
	slices.Sort(all)
	return strings.Fields(strings.ReplaceAll(strings.Join(all, " "), "?v", "v"))
}

// rewrite is "service > log". The file gets a time of its own, however coarse the system's clock is.
func (s *service) rewrite(text string) {
	before := time.Time{}
	if info, err := os.Stat(s.log); err == nil {
		before = info.ModTime()
	}
	for time.Since(before) < 50*time.Millisecond {
		time.Sleep(10 * time.Millisecond)
	}
	check(os.WriteFile(s.log, []byte(text), 0o600))
}

func TestEqualOutputFromANewBuildCounts(t *testing.T) {
	s := newService(t)
	for _, version := range []string{"v1.0.0", "v1.0.0", "v1.1.0", "v1.1.0", "v1.0.0"} {
		s.deploy(version)
		s.pipe(untimed)
	}
	s.equal("versions", s.versions(), "[v1.0.0 v1.1.0]")
}

func TestTwoServicesEqualOutputCountsTwice(t *testing.T) {
	s := newService(t)
	folder := filepath.Dir(s.log)
	for _, name := range []string{"billing.log", "users.log"} {
		write(filepath.Join(folder, name), untimed)
	}
	for _, name := range []string{"billing.log", "users.log", "users.log", "billing.log"} {
		s.log = filepath.Join(folder, name)
		s.tail()()
	}
	s.equal("counts", s.counts(), "[2]")
}

func TestAnOldFileKeepsItsBuild(t *testing.T) {
	s := newService(t)
	s.deploy("v1.0.0")
	write(s.log, untimed)
	s.tail()()

	write(s.log, untimed) // by either build
	s.deploy("v1.1.0")
	stop := s.tail()
	s.await(2)
	write(s.log, untimed)
	s.await(3)
	stop()
	s.equal("after a restart", s.versions(), "[? v1.0.0 v1.1.0]")

	text := string(must(os.ReadFile(s.log)))
	s.rewrite(text)
	s.deploy("v1.2.0")
	s.tail()()
	s.tail()()
	s.equal("the same text, written again", s.versions(), "[? v1.0.0 v1.1.0 v1.2.0 v1.2.0 v1.2.0]")
}

// The last release kept no notes, and made the keys of a follower that has none.
func TestWhatAFollowerWithoutNotesSentIsNotCountedAgain(t *testing.T) {
	s := newService(t)
	write(s.log, untimed)
	s.deploy("v1.0.0")
	s.tail()()
	s.opts.Spool = t.TempDir()
	s.deploy("v1.1.0")
	s.tail()()
	s.equal("versions", s.versions(), "[v1.0.0]")
}

func TestEachTurnOfALoopThatTruncatesTheLogCounts(t *testing.T) {
	s := newService(t)
	write(s.log, untimed)
	stop := s.tail()
	s.await(1)
	for turn := range int64(3) {
		s.rewrite(untimed)
		s.await(turn + 2)
	}
	now := time.Now()
	check(os.Chtimes(s.log, now, now))
	stop()
	s.equal("after a touch", s.counts(), "[4]")

	stop = s.tail()
	s.rewrite(strings.Replace(untimed, "starting up", "starting UP", 1))
	s.await(5)
	s.rewrite(untimed)
	s.await(6)
	stop()
}

func TestACrashThatWasRotatedAwayMeanwhileIsFound(t *testing.T) {
	s := newService(t)
	write(s.log, untimed)
	s.tail()()

	write(s.log, mapRace)
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	must(z.Write(must(os.ReadFile(s.log))))
	check(z.Close())
	check(os.Remove(s.log))
	write(s.log+".2.gz", zipped.String())
	write(s.log+".1", served(1, 3)+pageIndex)
	write(strings.TrimSuffix(s.log, ".log")+"-2.log", served(2, 3)+pageIndex) // another service's
	write(s.log, served(3, 3))
	s.tail()()
	s.tail()()
	s.equal("counts, and a warning", []any{s.counts(), s.hasSaid("was replaced")}, "[[1 1 1] false]")

	s.rewrite(served(4, 1))
	s.tail()()
	s.equal("with no copy, a warning", s.hasSaid("was replaced while no follower ran"), true)
}

func TestCrashesUnderAMistypedProjectFollowItsCorrection(t *testing.T) {
	s := newService(t)
	right := s.opts.Project
	s.opts.Project, s.opts.Identity = right+"f", "shelf"
	s.failure.Store(http.StatusNotFound)
	s.pipe(nilAuthor)
	s.failure.Store(0)

	s.opts.Project, s.opts.Identity = right, "another service"
	s.pipe("")
	s.equal("another follower only names them", []any{s.counts(), s.hasSaid("move its files to")}, "[[] true]")
	s.opts.Identity = "shelf"
	s.pipe("")
	s.equal("their own sends them", []any{s.counts(), s.hasSaid("now go to")}, "[[1] true]")
}
