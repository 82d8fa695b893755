package triage

import (
	"strings"
	"time"
)

// Each function here changes a cluster by the table of transitions, and returns
// the lines for its history. With none, its standing is as it was.

// OnCrash takes a crash that is about to be counted in c.
func OnCrash(c *Cluster, s Crash, verdict Verdict) []Event {
	if c.Status != StatusResolved && (s.Trusted || c.TrustedCount == 0) {
		c.FaultAddress = s.FaultAddress
	}
	t := apply(situation{cause: crashCame, cluster: c, crash: s, verdict: verdict})
	if t == nil {
		return nil
	}
	return []Event{s.event(c, t.action, t.news)}
}

// event is the line that a crash adds to its cluster's history.
func (s Crash) event(c *Cluster, action Action, news bool) Event {
	news = news && !s.Quiet && c.Status != StatusIgnored
	return Event{Action: action, News: news, Detail: s.Version, Commit: s.Commit, Component: s.Component, SideBranch: s.SideBranch, CreatedAt: s.At}
}

// OnTime takes the passing of time.
func OnTime(c *Cluster, now time.Time) []Event {
	return history(c, apply(situation{cause: timePassed, cluster: c, now: now}), "", now)
}

// OnEdit takes a maintainer's change of status or fix, at edit.At.
func OnEdit(c *Cluster, edit Edit) ([]Event, error) {
	standing, err := askedBy(edit, c)
	if err != nil {
		return nil, err
	}
	return history(c, apply(situation{cause: edited, cluster: c, asked: standing}), edit.Actor, edit.At), nil
}

// OnClose takes the close of a linked issue. later is the crashes that came after it
// but were stored before it was known, as in an import: they are judged as if they came now.
func OnClose(c *Cluster, x Close, reopenedSince bool, later []Crash, actor string) []Event {
	s := closing(c, x)
	s.cause, s.reopenedSince = issueClosed, reopenedSince
	events := history(c, apply(s), actor, x.At)
	if events == nil {
		return nil
	}
	return append(events, JudgeAgain(c, later)...)
}

// JudgeAgain takes stored crashes as if they came now, and returns the last change that they made. It is no news.
func JudgeAgain(c *Cluster, crashes []Crash) (last []Event) {
	for _, crash := range crashes {
		crash.Quiet = true
		if c.Status != StatusResolved {
			break
		}
		if flagged := OnCrash(c, crash, Judge(c, crash)); flagged != nil {
			last = flagged
		}
	}
	return last
}

func closing(c *Cluster, x Close) situation {
	return situation{cluster: c, close: x, asked: FixedBy(x).Standing()}
}

// FixedBy returns a cluster as a close would leave it.
func FixedBy(x Close) *Cluster {
	c := &Cluster{Status: StatusResolved, FixCommit: strings.ToLower(x.Commit), ResolvedAt: x.At}
	if x.Version != "" {
		c.FixedIn = []string{x.Version}
	}
	return c
}

// OnReopen takes the reopening of an issue whose close was x.
func OnReopen(c *Cluster, x Close, actor string, now time.Time) []Event {
	return history(c, apply(situation{cause: issueReopened, cluster: c, close: x}), actor, now)
}

// OnMerge takes another cluster, with its crashes, into c. It must not hide a live bug.
func OnMerge(c, other *Cluster, crashes []Crash, now time.Time) []Event {
	s := situation{cause: merged, cluster: c, other: other}
	var by Crash
	if c.Status == StatusResolved {
		s.flag, by = wouldFlag(c, crashes)
	}
	events := history(c, apply(s), "", now)
	if events != nil && c.Flag != "" {
		events[0].Detail, events[0].Commit, events[0].Component = by.Version, by.Commit, by.Component
	}
	return events
}

// OnDelete takes the loss of some of a cluster's crashes, which leaves others. If the flag stays,
// raisedBy is the crash that raises it now.
func OnDelete(c *Cluster, gone, left []Crash, now time.Time) (events []Event, raisedBy Crash) {
	if raised, _ := wouldFlag(c, gone); c.Flag == "" || gravity(raised) < gravity(c.Flag) {
		return nil, Crash{}
	}
	flag, raisedBy := wouldFlag(c, left)
	return history(c, apply(situation{cause: crashesDeleted, cluster: c, flag: flag}), "", now), raisedBy
}

// wouldFlag returns the flag that some crashes would raise against a cluster's fix, and the crash that does it.
func wouldFlag(c *Cluster, crashes []Crash) (flag Flag, by Crash) {
	trial := *c
	trial.Status, trial.Flag, trial.Count = StatusResolved, "", 1
	for _, s := range crashes {
		if OnCrash(&trial, s, Judge(&trial, s)) != nil {
			by = s
		}
	}
	return trial.Flag, by
}

func history(c *Cluster, t *transition, actor string, at time.Time) []Event {
	if t == nil {
		return nil
	}
	fix := strings.TrimSpace(strings.Join(c.FixedIn, ", ") + " " + c.FixCommit)
	if c.NextBuild != nil {
		fix = strings.TrimSpace("the next build " + fix)
	}
	return []Event{{Actor: actor, Action: t.action, News: t.news, Detail: fix + c.UntilWords(), CreatedAt: at}}
}
