package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
)

// FixState says whether a build has a cluster's fix.
type FixState int

// The states.
const (
	FixUnknown FixState = iota
	HasFix
	LacksFix
)

// StateOf turns an answer that may be unknown into a state.
func StateOf(has, known bool) FixState {
	switch {
	case !known:
		return FixUnknown
	case has:
		return HasFix
	}
	return LacksFix
}

// Ruling says whether a build has a cluster's fix, and why.
type Ruling struct {
	State FixState
	// Reason is a sentence.
	Reason string
}

// A fixRule is one kind of evidence.
type fixRule struct {
	tell func(c *Cluster, s Crash) FixState
	// has and lacks are the reasons for its two answers.
	has, lacks string
	// example is a situation in which this row decides.
	example situation
}

// fixRules goes from the strongest evidence down. The first row that can tell decides.
var fixRules = []fixRule{
	{
		tell:    func(_ *Cluster, s Crash) FixState { return s.Evidence.History },
		has:     "The repository shows the fix in this build's history.",
		lacks:   "The repository shows that this build's history lacks the fix.",
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Version: "v1.0.0", Evidence: Evidence{History: HasFix}}},
	},
	{
		tell: func(c *Cluster, s Crash) FixState {
			return StateOf(true, s.Verdict == VerdictRegression && !s.At.Before(c.ResolvedAt))
		},
		has:     "When this crash came, its build was found to have the fix.",
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Commit: "abc1234", Verdict: VerdictRegression, At: exampleTime}},
	},
	{
		tell:    func(c *Cluster, s Crash) FixState { return StateOf(version.HasFix(s.versionFor(c), c.FixedIn)) },
		has:     "Its version is at or past the fix's.",
		lacks:   "Its version is older than the fix's.",
		example: situation{cluster: fixedIn("billing@1.0.1", "users@0.7.2"), crash: Crash{Version: "v0.8.0", Component: "users"}},
	},
	{
		tell: func(c *Cluster, s Crash) FixState {
			if s.Build().Name != "" || s.SideBranch != "" {
				return FixUnknown
			}
			return s.byFits(c)
		},
		has:     "Every release that its lines fit has the fix.",
		lacks:   "No release that its lines fit has the fix.",
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Fits: []string{"v2.0.0", "v2.0.1"}}},
	},
	{
		tell:    byFirstSeen,
		has:     "Its build is the fix's, or was first seen after the fix.",
		lacks:   "Its build, or a later one, had been seen before the fix.",
		example: situation{cluster: fixedIn("77d01ee"), crash: Crash{Commit: "abc1234", Trusted: true, At: exampleTime.Add(time.Hour)}},
	},
	{
		tell: func(c *Cluster, s Crash) FixState {
			return StateOf(false, s.Verdict == VerdictFixed && !s.At.Before(c.ResolvedAt))
		},
		lacks:   "When this crash came, its build was found to lack the fix.",
		example: situation{cluster: fixedIn("v2.0.0"), crash: Crash{Commit: "abc1234", Verdict: VerdictFixed, At: exampleTime}},
	},
}

// JudgeFix is the one place that decides whether the build of a crash has a cluster's fix.
func JudgeFix(c *Cluster, s Crash) Ruling {
	for _, rule := range fixRules {
		state := rule.tell(c, s)
		switch {
		case state == FixUnknown:
			continue
		case s.Contradicted && s.byFits(c) != state:
			return Ruling{FixUnknown, "Its lines do not match the build that it states."}
		case state == HasFix:
			return Ruling{state, rule.has}
		}
		return Ruling{state, rule.lacks}
	}
	return Ruling{FixUnknown, whyUnknown(c, s)}
}

func whyUnknown(c *Cluster, s Crash) string {
	v := s.versionFor(c)
	switch {
	case !c.NamesFix():
		return "No version or commit is named as the fix."
	case len(s.Fits) > 0 && s.Build().Name == "":
		return "It states no version, and its lines do not settle it."
	case s.Build().Name == "":
		return "It states no version or commit."
	case v == "" && s.Version != "":
		return "Several components have had this crash, and the fix does not name this one: write it like billing@1.0.1."
	case slices.ContainsFunc(c.FixedIn, func(fix string) bool { return version.Comparable(v, fix) }):
		return "Its build lies between releases."
	case version.Ordered(v) && len(c.FixedIn) > 0:
		return "Its version is of another series than the fix's."
	}
	return "Its build cannot be compared with the fix."
}

// NamesFix reports whether anything says where a cluster's fix is.
func (c *Cluster) NamesFix() bool {
	return len(c.FixedIn) > 0 || c.FixCommit != "" || c.NextBuild != nil
}

// versionFor spells a crash's version as a cluster's fix would. It is empty if a plain fix may be another service's.
func (s Crash) versionFor(c *Cluster) string {
	if !isPlain(s.Version) {
		return s.Version
	}
	if c.fixNames(s.Component) {
		return version.Qualify(s.Component, s.Version)
	}
	services := ServicesOf(s.Evidence.Seen, s.Evidence.Crashed, []Build{s.Build()})
	owners := c.plainFixOwners(s.Evidence.Crashed)
	for _, owner := range owners {
		if !services.together(owner, cmp.Or(s.Component, owners[0])) {
			return ""
		}
	}
	return s.Version
}

// fixNames reports whether one of the fix's versions is a component's.
func (c *Cluster) fixNames(component string) bool {
	return component != "" && slices.ContainsFunc(c.FixedIn, func(fix string) bool {
		named, _ := version.Split(fix)
		return version.SameComponent(named, component)
	})
}

// plainFixOwners returns the services that a fix such as v0.7.2 may be meant for:
// those that have crashed in an older version, or else all that have crashed.
func (c *Cluster) plainFixOwners(crashed []Build) []string {
	var all, older []string
	for _, b := range crashed {
		if b.Component == "" || !isPlain(b.Name) || c.fixNames(b.Component) {
			continue
		}
		all = append(all, b.Component)
		if StateOf(version.HasFix(b.Name, c.FixedIn)) == LacksFix {
			older = append(older, b.Component)
		}
	}
	if older == nil {
		older = all
	}
	return slices.Compact(older)
}

// byFits says what holds for every release that a crash's lines fit, if anything does.
func (s Crash) byFits(c *Cluster) FixState {
	// Its service, if a tag names that, rules out the other components' releases.
	own := slices.DeleteFunc(slices.Clone(s.Fits), func(tag string) bool {
		component, _ := version.Split(tag)
		return !version.SameComponent(component, s.Build().component())
	})
	if len(own) == 0 || s.Build().component() == "" {
		own = s.Fits
	}
	state := FixUnknown
	for i, release := range own {
		this := StateOf(version.HasFix(release, c.FixedIn))
		if i > 0 && this != state {
			return FixUnknown
		}
		state = this
	}
	return state
}

// NeedsProjectBuilds reports whether judging a crash takes more than its cluster's own builds.
func NeedsProjectBuilds(c *Cluster, s Crash) bool {
	_, byTime := s.fixByTime(c)
	return byTime || len(ServicesOf(s.Evidence.Crashed, []Build{s.Build()})) > 1
}
