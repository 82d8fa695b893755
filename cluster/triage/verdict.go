// Package triage is a cluster's life cycle and its verdicts: what a crash, an
// edit, a close on GitHub, a merge or a deletion does to a cluster. It changes
// the values that it is given and nothing else; the time is an argument too.
package triage

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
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

// Sighting is what triage knows of a crash.
type Sighting struct {
	Version, Commit string
	// Releases holds those that its lines fit, if it states no build.
	Releases []string
	// SideBranch is empty for the default branch.
	SideBranch   string
	FaultAddress string
	Trusted      bool
	Incomplete   bool
	// Quiet keeps it out of alerts and feeds.
	Quiet bool
	At    time.Time
	// Late says that it is posted a good while after it happened, as in a backfill.
	Late bool
	// HasFix holds what the repository's history has told of its build, by fixing commit.
	HasFix map[string]bool
	// BuildSeen and FixSeen say when its build, and the build that a fix names, were first seen. See [FixedByTime].
	BuildSeen, FixSeen time.Time
}

// predates reports whether a crash that is posted late happened before a cluster was resolved.
func (s Sighting) predates(c *Cluster) bool { return s.Late && s.At.Before(c.ResolvedAt) }

// BuildToAsk names the commit or tag whose history can tell whether a sighting has a cluster's fix, if there is one.
func (s Sighting) BuildToAsk(c *Cluster) string {
	if c.FixCommit == "" {
		return ""
	}
	build := cmp.Or(s.Commit, version.Commit(s.Version))
	// A release's tag serves too, but fixed_in comes first: it knows of backports.
	if build == "" && len(c.FixedIn) == 0 && version.Valid(s.Version) {
		return s.Version
	}
	return build
}

// Backports names the releases of older lines that have a cluster's fix as another commit.
// A build that descends from one has the fix too. There are none to ask about if its version tells.
func (s Sighting) Backports(c *Cluster) []string {
	if _, told := version.HasFix(s.Version, c.FixedIn); told || len(c.FixedIn) < 2 {
		return nil
	}
	return version.Highest(c.FixedIn, len(c.FixedIn))[:len(c.FixedIn)-1]
}

// fix says whether a build has a cluster's fix.
type fix int

const (
	noTelling fix = iota
	hasFix
	lacksFix
)

func (s Sighting) fixOf(c *Cluster) fix {
	has, known := s.HasFix[c.FixCommit]
	// A backport is another commit, so history's "no" yields to a version that has the fix.
	if byVersion, told := version.HasFix(s.Version, c.FixedIn); !known || byVersion {
		has, known = byVersion, told
	}
	if !known {
		has, known = allHaveFix(s.Releases, c.FixedIn)
	}
	if !known {
		has, known = s.hasFixByTime(c)
	}
	switch {
	case !known:
		return noTelling
	case has:
		return hasFix
	}
	return lacksFix
}

// allHaveFix says what holds for every one of some releases, if anything does.
func allHaveFix(releases, fixedIn []string) (has, known bool) {
	for i, release := range releases {
		this, ok := version.HasFix(release, fixedIn)
		if !ok || i > 0 && this != has {
			return false, false
		}
		has = this
	}
	return has, len(releases) > 0
}

// A verdictRule is a row of verdictRules.
type verdictRule struct {
	name    string
	when    func(c *Cluster, s Sighting) bool
	verdict Verdict
	example situation
}

// verdictRules is tried in order.
var verdictRules = []verdictRule{
	{
		name:    "cut before its site",
		when:    func(_ *Cluster, s Sighting) bool { return s.Incomplete },
		verdict: VerdictIncomplete,
		example: situation{crash: Sighting{Incomplete: true}},
	},
	{
		name: "no cluster matches",
		when: func(c *Cluster, _ Sighting) bool {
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
			crash:   Sighting{SideBranch: "try", Trusted: true},
		},
	},
	{
		name:    "it has come from side branches to the default one",
		when:    arrives,
		verdict: VerdictNew,
		example: situation{cluster: onlyOnBranches(), crash: Sighting{Trusted: true}},
	},
	{
		name:    "open or ignored",
		when:    func(c *Cluster, _ Sighting) bool { return c.Status != StatusResolved },
		verdict: VerdictKnown,
		example: situation{cluster: &Cluster{Status: StatusIgnored}},
	},
	{
		name:    "it happened while the cluster was open",
		when:    func(c *Cluster, s Sighting) bool { return s.predates(c) && s.fixOf(c) != lacksFix },
		verdict: VerdictKnown,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Sighting{Version: "v2.1.0", Late: true, At: exampleTime.Add(-time.Hour)}},
	},
	{
		name:    "the build has the fix",
		when:    func(c *Cluster, s Sighting) bool { return s.fixOf(c) == hasFix },
		verdict: VerdictRegression,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Sighting{Version: "v2.1.0"}},
	},
	{
		name:    "the build lacks the fix",
		when:    func(c *Cluster, s Sighting) bool { return s.fixOf(c) == lacksFix },
		verdict: VerdictFixed,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Sighting{Version: "v1.9.0"}},
	},
	{
		name:    "there is no telling",
		when:    func(*Cluster, Sighting) bool { return true },
		verdict: VerdictRecurred,
		example: situation{cluster: fixedIn("v2.0.0"), crash: Sighting{Version: "nightly"}},
	},
}

// onlyOnThisBranch takes no stranger's paste for a sign that a branch's crash is
// not its own: anyone can paste a failed job's log. An issue is such a sign.
func onlyOnThisBranch(c *Cluster, s Sighting) bool {
	onlyPasted := s.Trusted && c.TrustedCount == 0
	return c.Status == StatusOpen && s.SideBranch != "" && (c.OnlyBranch == s.SideBranch || onlyPasted) && !inAnIssue(c)
}

func arrives(c *Cluster, s Sighting) bool {
	return c.Status == StatusOpen && c.SideOnly && s.Trusted && s.SideBranch == "" && !inAnIssue(c)
}

func inAnIssue(c *Cluster) bool {
	return c.Count > c.TrustedCount && len(c.Issues)+len(c.Mentions) > 0
}

func onlyOnBranches() *Cluster {
	return &Cluster{Status: StatusOpen, Count: 2, TrustedCount: 2, SideOnly: true}
}

// Judge gives the verdict on a crash that belongs in c, which may be nil, before it is counted there.
func Judge(c *Cluster, s Sighting) Verdict { return ruleFor(c, s).verdict }

func ruleFor(c *Cluster, s Sighting) *verdictRule {
	for i := range verdictRules {
		if verdictRules[i].when(c, s) {
			return &verdictRules[i]
		}
	}
	panic("the last rule takes every crash")
}

// Caveat is what a submitter should know besides the verdict, with a space before it, or "".
func Caveat(c *Cluster, s Sighting, verdict Verdict) string {
	cameBack := verdict == VerdictRegression || verdict == VerdictRecurred
	switch {
	case cameBack && c.FaultAddress != "" && s.FaultAddress != "" && c.FaultAddress != s.FaultAddress:
		return fmt.Sprintf(" The fault address is %s, and was %s before the fix, so this may be another bug at the same site.", s.FaultAddress, c.FaultAddress)
	case verdict == VerdictNew && c != nil && c.Count > c.TrustedCount && s.Trusted:
		return " It has also been pasted without a token, which does not count here."
	}
	return ""
}
