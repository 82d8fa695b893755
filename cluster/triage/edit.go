package triage

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/version"
)

// Edit is a change to a cluster. Nil fields stay as they are.
type Edit struct {
	Actor  string
	Status *Status
	// FixedIn and FixCommit belong to a resolved cluster.
	FixedIn   *[]string
	FixCommit *string
	// NextBuild resolves it for every build that is first seen from now on.
	NextBuild *bool
	// IgnoreUntil belongs to an ignored cluster.
	IgnoreUntil *IgnoreUntil
	// Assignee is a name of the team's choice; an empty one is nobody.
	Assignee *string
	// Title renames the cluster; an empty one gives it back its own.
	Title *string
	// At dates a resolution that happened earlier, as on GitHub.
	At time.Time
}

const (
	maxFixVersions  = 100
	maxVersionBytes = 250
)

// askedBy returns where an edit would put a cluster, or what is wrong with it.
func askedBy(edit Edit, c *Cluster) (s Standing, err error) {
	s = c.Standing()
	if edit.Status != nil {
		s.Status, s.Flag = *edit.Status, ""
	}
	if !slices.Contains([]Status{StatusOpen, StatusResolved, StatusIgnored}, s.Status) {
		return s, problem.Invalid("the status is open, resolved or ignored, not %.100q", s.Status)
	}
	if s.Status != c.Status {
		// An earlier fix did not hold, so it says nothing about the next.
		s = (Standing{Status: s.Status})
		if s.Status == StatusResolved {
			s.ResolvedAt = edit.At
		}
	}
	namesFix := edit.FixedIn != nil && len(*edit.FixedIn) > 0 || edit.FixCommit != nil && *edit.FixCommit != "" || edit.NextBuild != nil && *edit.NextBuild
	if namesFix && s.Status != StatusResolved {
		return s, problem.Invalid("only a resolved cluster has a fix: set the status to resolved as well")
	}
	if edit.FixCommit != nil {
		s.FixCommit = strings.ToLower(*edit.FixCommit)
		if s.FixCommit != "" && !version.IsCommit(s.FixCommit) {
			return s, problem.Invalid("%.100q is not a commit: give at least 7 digits of its hash", *edit.FixCommit)
		}
	}
	if edit.FixedIn != nil {
		if s.FixedIn, err = fixVersions(*edit.FixedIn); err != nil {
			return s, err
		}
	}
	switch {
	case edit.NextBuild != nil && *edit.NextBuild && edit.FixedIn != nil && len(s.FixedIn) > 0:
		return s, problem.Invalid("name the build that has the fix, or say that the next one has, but not both")
	case edit.NextBuild != nil && *edit.NextBuild && s.NextBuild == nil:
		s.NextBuild, s.FixedIn, s.ResolvedAt = &NextBuild{After: c.HighestTrustedVersion()}, nil, edit.At
	case edit.NextBuild != nil && !*edit.NextBuild, len(s.FixedIn) > 0:
		s.NextBuild = nil
	}
	if edit.IgnoreUntil != nil {
		s.IgnoreUntil, err = ignoreEnd(*edit.IgnoreUntil, s.Status, c, edit.At)
	}
	return s, err
}

func ignoreEnd(until IgnoreUntil, status Status, c *Cluster, now time.Time) (IgnoreUntil, error) {
	const maxCount = 1 << 40
	switch {
	case until == IgnoreUntil{}:
	case status != StatusIgnored:
		return until, problem.Invalid("only an ignore has an end: set the status to ignored as well")
	case !until.Time.IsZero() && !until.Time.After(now):
		return until, problem.Invalid("the ignore would end at once: give a date in the future")
	case until.Count < 0 || until.Count > maxCount:
		return until, problem.Invalid("give the number of further crashes that ends the ignore")
	case until.Version != "" && (len(until.Version) > maxVersionBytes || !version.Ordered(until.Version)):
		return until, problem.Invalid("%.100q cannot be ordered among versions: write it like v2.17.0", until.Version)
	case until.Count > 0:
		until.Count += c.TrustedCount
	}
	until.Time, until.Version = until.Time.UTC().Truncate(time.Millisecond), version.Canonical(until.Version)
	return until, nil
}

// buildName matches what teams call a build that is no release: 77d01ee, deploy-42-blue. A word alone is more likely a slip.
var buildName = regexp.MustCompile(`^[\w@/:.+-]*\d[\w@/:.+-]*$`)

// releaseLine matches v1.2.x, which no build is called.
var releaseLine = regexp.MustCompile(`(?:^|[@/])[vV]?\d+(?:\.\d+)*(?:\.[xX*])+$`)

// fixVersions spells and orders the versions of a fix, one for each release line of each component.
func fixVersions(given []string) (versions []string, err error) {
	if len(given) > maxFixVersions {
		return nil, problem.Invalid("a fix can name at most %d versions", maxFixVersions)
	}
	if at := slices.IndexFunc(given, releaseLine.MatchString); at >= 0 {
		return nil, problem.Invalid("%.100q is a whole line of releases: name the first that has the fix, like v2.17.3", given[at])
	}
	if len(given) == 1 && len(given[0]) <= maxVersionBytes && !version.Ordered(given[0]) && buildName.MatchString(given[0]) {
		return given, nil
	}
	lines := map[string]string{}
	for _, v := range given {
		if len(v) > maxVersionBytes || !version.Ordered(v) {
			return nil, problem.Invalid("%.100q cannot be ordered among versions: write it like v2.17.0 or billing@1.0.1, or name one build, such as 77d01ee", v)
		}
		v = version.Canonical(v)
		if other, ok := lines[version.Line(v)]; ok {
			return nil, problem.Invalid("%s and %s are in one release line: give only the first that has the fix", other, v)
		}
		lines[version.Line(v)], versions = v, append(versions, v)
	}
	slices.SortFunc(versions, version.Compare)
	return versions, nil
}
