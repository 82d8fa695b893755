package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
)

// Releases puts a project's builds in order: by version within a series, and else by when each was first seen.
type Releases struct {
	builds   []Build
	services Services
	// firstSeen has the time of each release, by the name that it is shown under.
	firstSeen map[string]time.Time
}

// NewReleases takes builds in any order, and may be given one twice.
func NewReleases(builds []Build) Releases {
	r := Releases{services: ServicesOf(builds), firstSeen: map[string]time.Time{}}
	taken := map[Build]bool{}
	for _, b := range builds {
		if taken[b] {
			continue
		}
		taken[b], r.builds = true, append(r.builds, b)
		name := r.services.Name(b)
		if at, ok := r.firstSeen[name]; !ok || b.FirstSeen.Before(at) {
			r.firstSeen[name] = b.FirstSeen
		}
	}
	return r
}

// Among returns the releases that some builds began, under the names that they are shown by.
// Those that can be ordered come first, each series from its highest down.
func (r Releases) Among(builds []Build) (releases []Build) {
	for _, b := range builds {
		release := Build{Name: r.services.Name(b), FirstSeen: b.FirstSeen}
		if r.firstSeen[release.Name].Equal(b.FirstSeen) && !slices.Contains(releases, release) {
			releases = append(releases, release)
		}
	}
	slices.SortStableFunc(releases, func(a, b Build) int {
		if !version.Ordered(a.Name) && !version.Ordered(b.Name) {
			return b.FirstSeen.Compare(a.FirstSeen)
		}
		return version.Compare(b.Name, a.Name)
	})
	return releases
}

// Release is one version or commit among a project's.
type Release struct {
	// Builds has one for each service that has reported it. With none, it has not been seen, and nothing is known to be gone in it.
	Builds []Build
	// Previous names the release before it, and Before holds the builds that it took over from.
	Previous string
	Before   []Build

	all  Releases
	name string
}

// Find looks a release up by any spelling of its name.
func (r Releases) Find(name string) Release {
	release := Release{all: r, name: name}
	for _, b := range r.builds {
		if sameName(name, b.Name) || sameName(name, version.Qualify(b.Component, b.Name)) {
			release.Builds = append(release.Builds, b)
		}
	}
	if release.Builds == nil {
		return release
	}
	release.name = r.services.Name(release.Builds[0])
	earlier := slices.DeleteFunc(slices.Clone(r.builds), func(b Build) bool {
		// A release follows releases, not the commits between them.
		isBetween := version.Commit(name) == "" && version.Commit(b.Name) != ""
		return release.compare(b) >= 0 || isBetween
	})
	slices.SortFunc(earlier, func(a, b Build) int {
		if version.Ordered(release.name) {
			return version.Compare(r.services.Name(b), r.services.Name(a))
		}
		return b.FirstSeen.Compare(a.FirstSeen)
	})
	// A lower version that was first seen after this one, as in a late report, does not stand in for the one that ran before.
	var last string
	for _, b := range earlier {
		shown := r.services.Name(b)
		if last != "" && shown != last {
			break
		}
		release.Previous, release.Before = cmp.Or(release.Previous, shown), append(release.Before, b)
		if !r.firstSeen[shown].After(r.firstSeen[release.name]) {
			last = shown
		}
	}
	return release
}

// otherSeries is what compare gives for a build that is neither before nor after a release.
const otherSeries = 2

// compare returns -1, 0 or 1 for a build before, of or after the release, or otherSeries.
func (r Release) compare(b Build) int {
	name := r.all.services.Name(b)
	switch {
	case sameName(name, r.name):
		return 0
	case version.Newer(name, r.name):
		return 1
	case version.Newer(r.name, name):
		return -1
	case version.Ordered(r.name):
		return otherSeries
	case r.all.firstSeen[name].After(r.all.firstSeen[r.name]):
		return 1
	}
	return -1
}

// Span reports whether any of a cluster's builds is before the release, is the release, or is after it.
func (r Release) Span(builds []Build) (before, in, after bool) {
	for _, b := range builds {
		order := r.compare(b)
		before, in, after = before || order == -1, in || order == 0, after || order == 1
	}
	return before, in, after
}
