package triage

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func stands(c *Cluster) string { return strings.TrimSpace(fmt.Sprint(c.Status, " ", c.Flag)) }

func TestEachVerdictRuleTakesItsExample(t *testing.T) {
	for _, rule := range verdictRules {
		if got := ruleFor(rule.example.cluster, rule.example.crash); got.name != rule.name {
			t.Errorf("the example of %q goes to %q", rule.name, got.name)
		}
	}
}

func TestEachTransitionTakesItsExample(t *testing.T) {
	for _, row := range transitions {
		s := row.example
		s.cause, s.cluster = row.cause, new(*s.cluster)
		if got := apply(s); got == nil || got.name != row.name || stands(s.cluster) != row.result {
			t.Errorf("the example of %q goes to %v, and leaves it %q", row.name, got, stands(s.cluster))
		}
	}
}

func TestWhatChangesNothing(t *testing.T) {
	before, after := exampleTime.Add(-time.Hour), exampleTime.Add(time.Hour)
	crash := func(s Crash) func(*Cluster) []Event {
		return func(c *Cluster) []Event { return OnCrash(c, s, Judge(c, s)) }
	}
	withFix := []Crash{{Version: "v3.0.0", Trusted: true, At: after}}
	for name, test := range map[string]struct {
		cluster *Cluster
		do      func(*Cluster) []Event
	}{
		"an old build":                 {fixedIn("v2.0.0"), crash(Crash{Version: "v1.0.0", Trusted: true, At: after})},
		"a side branch's regression":   {fixedIn("v2.0.0"), crash(Crash{Version: "v2.0.0", SideBranch: "try", Trusted: true, At: after})},
		"a report from before the fix": {fixedIn("v2.0.0"), crash(Crash{Trusted: true, At: before})},
		"a close that was no fix":      {regressed(), func(c *Cluster) []Event { return OnClose(c, Close{}, false, nil, "") }},
		"a close from before a reopen": {regressed(), func(c *Cluster) []Event { return OnClose(c, Close{Fixed: true}, true, nil, "") }},
		"another issue's reopening": {fixedIn("v2.0.0"), func(c *Cluster) []Event {
			return OnReopen(c, Close{Fixed: true, At: before}, "", after)
		}},
		"an ignored cluster's crashes": {fixedIn("v2.0.0"), func(c *Cluster) []Event {
			return OnMerge(c, &Cluster{Status: StatusIgnored}, withFix, after)
		}},
		"one of two regressions going": {regressedFrom("v2.0.0"), func(c *Cluster) []Event { return eventsOf(OnDelete(c, withFix, withFix, after)) }},
		"an innocent crash going":      {regressedFrom("v2.0.0"), func(c *Cluster) []Event { return eventsOf(OnDelete(c, []Crash{{Version: "v1.0.0"}}, nil, after)) }},
	} {
		was := test.cluster.Standing()
		if events := test.do(test.cluster); events != nil || !was.Equal(test.cluster.Standing()) {
			t.Errorf("%s: %v, and it is %s", name, events, stands(test.cluster))
		}
	}
}

func regressedFrom(version string) *Cluster {
	c := fixedIn(version)
	c.Status, c.Flag = StatusOpen, FlagRegression
	return c
}

func TestACloseJudgesLaterCrashesByTheirCommits(t *testing.T) {
	const fix = "abc1234"
	for has, want := range map[bool]string{true: "open regression", false: "resolved"} {
		c := &Cluster{Status: StatusOpen, Count: 2}
		later := []Crash{{Commit: "def5678", Trusted: true, At: exampleTime.Add(time.Hour), Evidence: Evidence{History: StateOf(has, true)}}}
		if OnClose(c, Close{Fixed: true, Commit: fix, At: exampleTime}, false, later, "GitHub"); stands(c) != want {
			t.Errorf("with the fix %t it is %q, want %q", has, stands(c), want)
		}
	}
}

func TestEachEchoTakesItsExample(t *testing.T) {
	for _, row := range repeats {
		s := row.example
		if got := Repeats(s.cluster, s.crash, s.verdict); got[len(got)-1].Event.Action != row.action {
			t.Errorf("the example of %q gives %v", row.name, got)
		}
	}
}

func eventsOf(events []Event, _ Crash) []Event { return events }
