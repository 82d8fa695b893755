package version

import (
	"strings"
	"unicode"
)

// maxReleaseBytes is Sentry's limit on a release's name.
const maxReleaseBytes = 200

// Release is what a telemetry SDK calls a release: "v1.2.0", "shelf@1.2.0" or a commit.
type Release struct{ Component, Version, Commit string }

// ReadRelease gives nothing for a name that is too long, or not one line.
func ReadRelease(name string) Release {
	name = strings.TrimSpace(strings.ToValidUTF8(name, ""))
	if len(name) > maxReleaseBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return Release{}
	}
	at := strings.LastIndexByte(name, '@')
	r := Release{Component: name[:max(at, 0)], Version: strings.TrimSpace(name[at+1:])}
	if IsCommit(r.Version) && strings.ContainsFunc(r.Version, unicode.IsLetter) { // digits alone are a build's number
		r.Version, r.Commit = "", r.Version
	}
	return r
}
