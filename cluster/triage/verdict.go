// Package triage is a cluster's life cycle and its verdicts: what a crash, an
// edit, a close on GitHub, a merge or a deletion does to a cluster. It changes
// the values that it is given and nothing else; the time is an argument too.
package triage

import (
	"fmt"
	"time"
)

// Verdict is what a submitter is told about one crash.
type Verdict string

// The verdicts.
const (
	VerdictNew        Verdict = "new"        // no cluster matched, or only this side branch has seen it
	VerdictKnown      Verdict = "known"      // its cluster is open or ignored
	VerdictFixed      Verdict = "fixed"      // resolved, and this build lacks the fix
	VerdictRegression Verdict = "regression" // resolved, and this build has the fix
	VerdictRecurred   Verdict = "recurred"   // resolved, and there is no telling
	VerdictIncomplete Verdict = "incomplete" // cut before its site
	VerdictDropped    Verdict = "dropped"    // a maintainer's rule drops it, so it is not stored
)

// A verdictRule is a row of verdictRules.
type verdictRule struct {
	name    string
	when    func(c *Cluster, s Crash) bool
	verdict Verdict
	example situation
}

// verdictRules is tried in order.
var verdictRules = []verdictRule{
	{
		name:    "cut before its site",
		when:    func(_ *Cluster, s Crash) bool { return s.Incomplete },
		verdict: VerdictIncomplete,
		example: situation{crash: Crash{Incomplete: true}},
	},
	{
		name: "no cluster matches",
		when: func(c *Cluster, _ Crash) bool {
			return c == nil || c.Count == 0 && c.Status == StatusOpen
		},
		verdict: VerdictNew,
	},
	{
		name:    "only this side branch has it",
		when:    onlyOnThisBranch,
		verdict: VerdictNew,
		example: situation{
			cluster: &Cluster{Status: StatusOpen, Count: 2, TrustedCount: 1, OnlyBranch: "try"},
			crash:   Crash{SideBranch: "try", Trusted: true},
		},
	},
	{
		name:    "it has come from side branches to the default one",
		when:    arrives,
		verdict: VerdictNew,
		example: situation{cluster: onlyOnBranches(), crash: Crash{Trusted: true}},
	},
	{
		name:    "open or ignored",
		when:    func(c *Cluster, _ Crash) bool { return c.Status != StatusResolved },
		verdict: VerdictKnown,
		example: situation{cluster: &Cluster{Status: StatusIgnored}},
	},
	{
		name:    "it happened while the cluster was open",
		when:    func(c *Cluster, s Crash) bool { return s.predates(c) && JudgeFix(c, s).State != LacksFix },
		verdict: VerdictKnown,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Version: "v2.1.0", Late: true, At: exampleTime.Add(-time.Hour)}},
	},
	{
		name:    "the build has the fix, but this may be another bug with the same stack",
		when:    func(c *Cluster, s Crash) bool { return s.Evidence.SharesStack != 0 && JudgeFix(c, s).State == HasFix },
		verdict: VerdictRecurred,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Version: "v2.1.0", Evidence: Evidence{SharesStack: 2}}},
	},
	{
		name:    "the build has the fix",
		when:    func(c *Cluster, s Crash) bool { return JudgeFix(c, s).State == HasFix },
		verdict: VerdictRegression,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Version: "v2.1.0"}},
	},
	{
		name:    "the build lacks the fix",
		when:    func(c *Cluster, s Crash) bool { return JudgeFix(c, s).State == LacksFix },
		verdict: VerdictFixed,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Version: "v1.9.0"}},
	},
	{
		name:    "there is no telling",
		when:    func(*Cluster, Crash) bool { return true },
		verdict: VerdictRecurred,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Version: "nightly"}},
	},
}

// onlyOnThisBranch reports whether a crash is new on its branch. A stranger's paste does not
// count against that, since anyone can paste a failed job's log. A linked issue does.
func onlyOnThisBranch(c *Cluster, s Crash) bool {
	onlyPasted := s.Trusted && c.TrustedCount == 0
	return c.Status == StatusOpen && s.SideBranch != "" && (c.OnlyBranch == s.SideBranch || onlyPasted) && !inAnIssue(c)
}

func arrives(c *Cluster, s Crash) bool {
	return c.Status == StatusOpen && c.SideOnly && s.Trusted && s.SideBranch == "" && !inAnIssue(c)
}

func inAnIssue(c *Cluster) bool {
	return c.Count > c.TrustedCount && len(c.Issues)+len(c.Mentions) > 0
}

func onlyOnBranches() *Cluster {
	return &Cluster{Status: StatusOpen, Count: 2, TrustedCount: 2, SideOnly: true}
}

// Judge gives the verdict on a crash that belongs in c, which may be nil, before it is counted there.
func Judge(c *Cluster, s Crash) Verdict { return ruleFor(c, s).verdict }

func ruleFor(c *Cluster, s Crash) *verdictRule {
	for i := range verdictRules {
		if verdictRules[i].when(c, s) {
			return &verdictRules[i]
		}
	}
	panic("the last rule takes every crash")
}

// Explain is what a submitter should know besides the verdict: some sentences, each with a space before it.
func Explain(c *Cluster, s Crash, verdict Verdict) (text string) {
	cameBack := verdict == VerdictRegression || verdict == VerdictRecurred
	if cameBack || verdict == VerdictFixed {
		text = " " + JudgeFix(c, s).Reason
	}
	switch {
	case s.Evidence.SharesStack != 0:
		text += fmt.Sprintf(" Cluster %d is another bug with the same stack, and the source cannot yet tell which of them this is.", s.Evidence.SharesStack)
	case cameBack && c.FaultAddress != "" && s.FaultAddress != "" && c.FaultAddress != s.FaultAddress:
		text += fmt.Sprintf(" The fault address is %s, and was %s before the fix, so this may be another bug at the same site.", s.FaultAddress, c.FaultAddress)
	case verdict == VerdictNew && c != nil && c.Count > c.TrustedCount && s.Trusted:
		text += " It has also been pasted without a token, which does not count here."
	}
	return text
}
