package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
)

// A team that deploys by commit has no versions to compare. Its builds are ordered by when a trusted report first named each.

// fixByTime reports whether a cluster's fix is for the next build, or names one that only time can order, which it then returns.
func (s Crash) fixByTime(c *Cluster) (named string, is bool) {
	if len(c.FixedIn) != 1 {
		return "", c.NextBuild != nil
	}
	named = c.FixedIn[0]
	// A short hash may be all digits, and then reads as a number.
	return named, !version.Ordered(named) || version.IsCommit(named) && version.IsCommit(s.Build().Name)
}

func byFirstSeen(c *Cluster, s Crash) FixState {
	named, is := s.fixByTime(c)
	build := s.Build()
	switch {
	case !is || build.Name == "":
		return FixUnknown
	case named != "" && (sameName(named, s.Version) || sameName(named, s.Commit)):
		return HasFix
	}
	services := ServicesOf(s.Evidence.Seen, []Build{build})
	// A commit is the whole repository's.
	series := slices.DeleteFunc(slices.Clone(s.Evidence.Seen), func(b Build) bool { return !services.sameSeries(b, build) && !sameCommit(b.Name, build.Name) })
	// A fix that has not crashed has not been seen, and is then as old as the resolution.
	fixed := cmp.Or(firstSeen(s.Evidence.Seen, named), c.ResolvedAt)
	seen := firstSeen(series, build.Name)
	if seen.IsZero() && s.Trusted { // this is its first report
		seen = s.At
	}
	beforeFix := func(b Build) bool { return !b.FirstSeen.After(fixed) }
	if c.NextBuild != nil && c.NextBuild.After != "" && len(services) <= 1 {
		series = append(series, Build{Name: c.NextBuild.After})
	}
	switch {
	case slices.ContainsFunc(series, func(b Build) bool {
		return beforeFix(b) && (version.Same(b.Name, build.Name) || version.Newer(b.Name, build.Name))
	}):
		return LacksFix
	case seen.IsZero():
		return FixUnknown
	case !seen.After(fixed):
		return LacksFix
	case !slices.ContainsFunc(series, beforeFix) && slices.ContainsFunc(s.Evidence.Seen, beforeFix):
		return FixUnknown // a component that has only now begun to report may have run this build all along
	}
	return HasFix
}

func firstSeen(builds []Build, name string) (first time.Time) {
	for _, b := range builds {
		if name != "" && sameName(name, b.Name) && (first.IsZero() || b.FirstSeen.Before(first)) {
			first = b.FirstSeen
		}
	}
	return first
}
