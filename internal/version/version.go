// Package version orders the names of builds, and tells whether one has a fix.
//
// Names are ordered only within one series: the same component, and the same form, such as
// v1.2.0, 2026-12-10 or build-1200. What cannot be ordered is unknown, never guessed.
package version

import (
	"regexp"
	"strings"

	"golang.org/x/mod/semver"
)

// Valid reports whether v is a dotted version with no component, such as v1.2.0 or 2026.12.01.
func Valid(v string) bool {
	b := read(v)
	return b.component == "" && b.dotted
}

// Ordered reports whether v has a place among others of its series.
func Ordered(v string) bool { return read(v).ordered() }

// IsRelease reports whether v is ordered, and is neither a pre-release nor a commit somewhere after a release.
func IsRelease(v string) bool {
	b := read(v)
	return b.ordered() && !b.unreleased && semver.Prerelease(b.base) == ""
}

// Commit returns the commit that a pseudo-version or git describe names, or "".
func Commit(v string) string { return read(v).commit }

var commitHash = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)

// IsCommit reports whether text is a commit's hash, whole or abbreviated.
func IsCommit(text string) bool { return commitHash.MatchString(text) }

// Line names the release line of v, such as "v2.17" or "billing v0.9". A series of build numbers is one line.
func Line(v string) string {
	b := read(v)
	return strings.TrimSpace(b.component + " " + b.line())
}

// Canonical spells v one way, so that "2.11.0" and "v2.11.0" count as one version.
// Other forms stay as they are written, since people know them by their tags.
func Canonical(v string) string {
	v = strings.TrimSpace(v)
	if _, ok := readSemver(strings.ToLower(v)); ok && v[0] != 'v' {
		return "v" + strings.TrimPrefix(v, "V")
	}
	return v
}
