package triage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dejapanic/dejapanic/github/tracker"
	"github.com/dejapanic/dejapanic/store"
)

// Each function here changes a cluster by the table of transitions, and returns
// the lines for its history. With none, its standing is as it was.

// Crash takes a crash that is about to be counted in c.
func Crash(c *store.Cluster, s Sighting, verdict store.Verdict) []store.Event {
	if c.Status != store.StatusResolved && (s.Trusted || c.TrustedCount == 0) {
		c.FaultAddress = s.FaultAddress
	}
	t := apply(situation{cause: crashCame, cluster: c, crash: s, verdict: verdict})
	if t == nil {
		return nil
	}
	return []store.Event{s.event(c, t.action, t.news)}
}

// event is the line that a crash adds to its cluster's history.
func (s Sighting) event(c *store.Cluster, action store.Action, news bool) store.Event {
	news = news && !s.Quiet && c.Status != store.StatusIgnored
	return store.Event{Action: action, News: news, Detail: s.Version, Commit: s.Commit, SideBranch: s.SideBranch, CreatedAt: s.At}
}

// Wait takes the passing of time.
func Wait(c *store.Cluster, now time.Time) []store.Event {
	return history(c, apply(situation{cause: timePassed, cluster: c, now: now}), "", now)
}

// Edit takes a maintainer's change of status or fix, at edit.At.
func Edit(c *store.Cluster, edit store.ClusterEdit) ([]store.Event, error) {
	standing, err := askedBy(edit, c)
	if err != nil {
		return nil, err
	}
	return history(c, apply(situation{cause: edited, cluster: c, asked: standing}), edit.Actor, edit.At), nil
}

// Close takes the close of a linked issue. later is the crashes that came after it
// but were stored before it was known, as in an import: they are judged as if they came now.
func Close(c *store.Cluster, x tracker.Close, reopenedSince bool, later []Sighting, actor string) []store.Event {
	s := closing(c, x)
	s.cause, s.reopenedSince = issueClosed, reopenedSince
	events := history(c, apply(s), actor, x.At)
	if events == nil {
		return nil
	}
	var last []store.Event
	for _, crash := range later {
		crash.Quiet = true
		if flagged := Crash(c, crash, Judge(c, crash)); flagged != nil {
			last = flagged
		}
	}
	return append(events, last...)
}

func closing(c *store.Cluster, x tracker.Close) situation {
	return situation{cluster: c, close: x, asked: Standing(FixedBy(x))}
}

// FixedBy returns a cluster as a close would leave it.
func FixedBy(x tracker.Close) *store.Cluster {
	c := &store.Cluster{Status: store.StatusResolved, FixCommit: strings.ToLower(x.Commit), ResolvedAt: x.At}
	if x.Version != "" {
		c.FixedIn = []string{x.Version}
	}
	return c
}

// Reopen takes the reopening of an issue whose close was x.
func Reopen(c *store.Cluster, x tracker.Close, actor string, now time.Time) []store.Event {
	return history(c, apply(situation{cause: issueReopened, cluster: c, close: x}), actor, now)
}

// Merge takes another cluster, with its crashes, into c. It must not hide a live bug.
func Merge(c, other *store.Cluster, crashes []Sighting, now time.Time) []store.Event {
	s := situation{cause: merged, cluster: c, other: other}
	var version string
	if c.Status == store.StatusResolved {
		s.flag, version = wouldFlag(c, crashes)
	}
	events := history(c, apply(s), "", now)
	if events != nil && c.Flag != "" {
		events[0].Detail = version
	}
	return events
}

// Delete takes the deletion of some of a cluster's crashes, which leaves others.
func Delete(c *store.Cluster, gone, left []Sighting, now time.Time) []store.Event {
	if raised, _ := wouldFlag(c, gone); c.Flag == "" || gravity(raised) < gravity(c.Flag) {
		return nil
	}
	flag, _ := wouldFlag(c, left)
	return history(c, apply(situation{cause: crashesDeleted, cluster: c, flag: flag}), "", now)
}

// wouldFlag returns the flag that some crashes would raise against a cluster's fix, and the version that does it.
func wouldFlag(c *store.Cluster, crashes []Sighting) (flag store.Flag, version string) {
	trial := *c
	trial.Status, trial.Flag, trial.Count = store.StatusResolved, "", 1
	for _, s := range crashes {
		if Crash(&trial, s, Judge(&trial, s)) != nil {
			version = s.Version
		}
	}
	return trial.Flag, version
}

func history(c *store.Cluster, t *transition, actor string, at time.Time) []store.Event {
	if t == nil {
		return nil
	}
	fix := strings.TrimSpace(strings.Join(c.FixedIn, ", ") + " " + c.FixCommit)
	if c.NextBuild != nil {
		fix = strings.TrimSpace("the next build " + fix)
	}
	return []store.Event{{Actor: actor, Action: t.action, News: t.news, Detail: fix + Until(c), CreatedAt: at}}
}

// Until says when a cluster's ignore ends, as in "until 2026-03-01, or a version after v1.2.0", or is empty.
func Until(c *store.Cluster) string {
	var ends []string
	if until := c.IgnoreUntil; !until.Time.IsZero() {
		ends = append(ends, strings.TrimSuffix(until.Time.Format("2006-01-02 15:04 MST"), " 00:00 UTC"))
	}
	if left := c.IgnoreUntil.Count - c.TrustedCount; c.IgnoreUntil.Count > 0 {
		ends = append(ends, english.Plural(int(max(left, 1)), "more crash", "more crashes"))
	}
	if c.IgnoreUntil.Version != "" {
		ends = append(ends, "a version after "+c.IgnoreUntil.Version)
	}
	if ends == nil {
		return ""
	}
	return "until " + strings.Join(ends, ", or ")
}

// Standing returns where a cluster stands.
func Standing(c *store.Cluster) store.Standing {
	return store.Standing{
		Status: c.Status, Flag: c.Flag, FixedIn: c.FixedIn, FixCommit: c.FixCommit, ResolvedAt: c.ResolvedAt,
		NextBuild: c.NextBuild, IgnoreUntil: c.IgnoreUntil,
	}
}

// SetStanding puts a cluster where it stood, as an undo does.
func SetStanding(c *store.Cluster, s store.Standing) {
	c.Status, c.Flag, c.FixedIn, c.FixCommit, c.ResolvedAt = s.Status, s.Flag, s.FixedIn, s.FixCommit, s.ResolvedAt
	c.NextBuild, c.IgnoreUntil = s.NextBuild, s.IgnoreUntil
}

// Same reports whether two standings are one.
func Same(a, b store.Standing) bool {
	sameFix := slices.Equal(a.FixedIn, b.FixedIn) && a.FixCommit == b.FixCommit && a.ResolvedAt.Equal(b.ResolvedAt) && (a.NextBuild == nil) == (b.NextBuild == nil)
	sameEnd := a.IgnoreUntil.Time.Equal(b.IgnoreUntil.Time) && a.IgnoreUntil.Count == b.IgnoreUntil.Count && a.IgnoreUntil.Version == b.IgnoreUntil.Version
	return a.Status == b.Status && a.Flag == b.Flag && sameFix && sameEnd
}

// Face picks the crash that a cluster is named for, or nil if there are none. A
// trusted one comes first; then its present one, so that a merge does not rename it.
func Face(c *store.Cluster, oldestFirst []*store.Crash) *store.Crash {
	if len(oldestFirst) == 0 {
		return nil
	}
	merit := func(crash *store.Crash) (n int) {
		sameSite := crash.Site == nil && c.Site == nil && c.Message != "" || crash.Site != nil && c.Site != nil && crash.Site.Func == c.Site.Func
		for _, has := range []bool{crash.Trusted, sameSite, crash.Site != nil, crash.Message == c.Message} {
			if n *= 2; has {
				n++
			}
		}
		return n
	}
	return slices.MaxFunc(oldestFirst, func(a, b *store.Crash) int { return cmp.Compare(merit(a), merit(b)) })
}
