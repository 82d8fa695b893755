package triage

import (
	"cmp"
	"strings"

	"github.com/dejapanic/dejapanic/internal/version"
)

// A team that deploys by commit or build number has no versions to compare. Its
// builds are ordered by when a trusted report first named each.

// FixedByTime reports whether a cluster's fix is for the next build, or names one that cannot be ordered, which it then returns.
func FixedByTime(c *Cluster) (build string, is bool) {
	if len(c.FixedIn) == 1 && !version.Valid(c.FixedIn[0]) {
		return c.FixedIn[0], true
	}
	return "", c.NextBuild != nil
}

// Build is the name by which a sighting's build is ordered.
func (s Sighting) Build() string { return cmp.Or(s.Version, s.Commit) }

func (s Sighting) hasFixByTime(c *Cluster) (has, known bool) {
	named, is := FixedByTime(c)
	switch {
	case !is || s.Build() == "":
		return false, false
	case named != "" && (sameBuild(named, s.Version) || sameBuild(named, s.Commit)):
		return true, true
	case named != "" && version.Comparable(s.Version, named):
		return !version.Newer(named, s.Version), true
	case named == "" && version.Comparable(s.Version, c.NextBuild.After) && !version.Newer(s.Version, c.NextBuild.After):
		return false, true
	}
	seen := s.BuildSeen
	if seen.IsZero() && s.Trusted { // this is its first report
		seen = s.At
	}
	// A build that has not crashed has not been seen, and the fix is then as old as the resolution.
	return seen.After(cmp.Or(s.FixSeen, c.ResolvedAt)), !seen.IsZero()
}

func sameBuild(a, b string) bool {
	isCommit := version.IsCommit(a) && version.IsCommit(b) && strings.ContainsAny(a, "abcdef")
	return a == b || isCommit && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
