package follow

import (
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/web/api/wire"
)

// An answer is the server's to one post. Its report is nil if the post failed.
type answer struct {
	report *wire.Report
	first  bool
}

// tell passes on the answers to posts that went side by side. Any of them may have been the one that
// started or reopened a cluster, so that one is told first, and stands for the others of its cluster.
func (s *sender) tell(answers []answer) {
	var others []answer
	toldOf := map[int64]bool{}
	isToldOf := func(c wire.Crash) bool { return c.Cluster != nil && toldOf[c.Cluster.ID] }
	isUntold := func(c wire.Crash) bool { return !isToldOf(c) }
	for _, a := range answers {
		switch {
		case a.report == nil:
		case s.takeNews(a.report):
			s.opts.Answered(*a.report, true)
			for _, c := range a.report.Crashes {
				if c.Cluster != nil {
					toldOf[c.Cluster.ID] = true
				}
			}
		default:
			others = append(others, a)
		}
	}
	for _, a := range others {
		s.opts.Answered(*a.report, a.first && slices.ContainsFunc(a.report.Crashes, isUntold))
	}
}

// takeNews reports whether a report has news that has not been told lately, and notes that it now is.
// The same news can come again and again: a crash stays new on a side branch.
func (s *sender) takeNews(report *wire.Report) (fresh bool) {
	isFresh := func(news string) bool {
		if at, _ := s.told.Get(news); time.Since(at) <= repeatWindow {
			return false
		}
		s.told.Add(news, time.Now())
		return true
	}
	if report.Notice != "" && !isFresh(report.Notice) {
		report.Notice = ""
	}
	for _, c := range report.Crashes {
		if c.Cluster != nil && slices.Contains([]string{"new", "regression", "recurred"}, c.Verdict) {
			fresh = isFresh(c.Verdict+" "+c.Cluster.URL) || fresh
		}
	}
	return fresh
}
