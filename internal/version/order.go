package version

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

func (b build) sameSeries(other build) bool {
	return b.ordered() && b.form == other.form && SameComponent(b.component, other.component)
}

// compare orders two builds of one series.
func (b build) compare(other build) int {
	return cmp.Or(semver.Compare(b.base, other.base), slices.Compare(b.rest, other.rest), cmp.Compare(b.distance, other.distance))
}

// Comparable reports whether two versions are of one series, and so can be ordered by their names alone.
func Comparable(a, b string) bool { return read(a).sameSeries(read(b)) }

// Newer reports whether a is surely a later version than b.
func Newer(a, b string) bool {
	x, y := read(a), read(b)
	return x.sameSeries(y) && x.compare(y) > 0
}

// Same reports whether two names are one version, such as billing@0.9.3 and billing/v0.9.3.
func Same(a, b string) bool {
	x, y := read(a), read(b)
	return a == b || x.sameSeries(y) && x.compare(y) == 0 && x.commit == y.commit && x.unreleased == y.unreleased
}

// Compare orders versions for display, each series apart. Those that cannot be ordered come first, by name.
func Compare(a, b string) int { return named(a).displayOrder(named(b)) }

type namedBuild struct {
	build
	name string
}

func named(v string) namedBuild { return namedBuild{read(v), v} }

func (x namedBuild) displayOrder(y namedBuild) int {
	return cmp.Or(strings.Compare(x.component, y.component), strings.Compare(x.form, y.form), x.compare(y.build), strings.Compare(x.name, y.name))
}

// Highest returns the n highest of some versions, in order. It reads each only once.
func Highest(versions []string, n int) (highest []string) {
	builds := make([]namedBuild, len(versions))
	for i, v := range versions {
		builds[i] = named(v)
	}
	slices.SortFunc(builds, namedBuild.displayOrder)
	for _, b := range builds[max(0, len(builds)-n):] {
		highest = append(highest, b.name)
	}
	return highest
}

// First returns the lowest of some versions. usual stays the first if it is among them and none is surely lower.
func First(versions []string, usual string) (first string) {
	if slices.Contains(versions, usual) {
		first = usual
	}
	for _, v := range versions {
		if first == "" || Newer(first, v) || first != usual && !Ordered(first) && Ordered(v) {
			first = v
		}
	}
	return first
}

// HasFix reports whether build v has a fix that was released in the versions fixedIn,
// one for each release line. known is false when the versions cannot tell.
func HasFix(v string, fixedIn []string) (has, known bool) {
	b := read(v)
	var highest, ownLine build
	for _, name := range fixedIn {
		fix := read(name)
		if !b.sameSeries(fix) {
			continue
		}
		if !highest.ordered() || fix.compare(highest) > 0 {
			highest = fix
		}
		if fix.line() == b.line() {
			ownLine = fix
		}
	}
	switch {
	case !highest.ordered():
		return false, false
	case b.compare(ownLine) == 0 && b.commit != ownLine.commit && b.form == formDate:
		return false, false // two builds of one day
	case ownLine.ordered() && b.compare(ownLine) >= 0, b.compare(highest) >= 0:
		return true, true
	}
	// A commit past a release may already have a fix that only the next release names.
	return false, !b.unreleased
}
