package issuetext

import "testing"

func TestAFormMayGiveADateABuildOrAComponent(t *testing.T) {
	for body, want := range map[string]string{
		"### Version\n\n1050\n":                           "1050",
		"**Shelf version:** build-1200\n":                 "build-1200",
		"### Version\n\n`2026-12-10`\n":                   "2026-12-10",
		"- Version used: RELEASE.2026-03-01T12-00-00Z\n":  "RELEASE.2026-03-01T12-00-00Z",
		"### Version\n\nbilling@0.9.3\n":                  "billing@0.9.3",
		"### Version\n\nsame as in #1050\n":               "",
		"### Version\n\nwhatever was out on 2026-12-10\n": "",
		"Windows version: 19045\n":                        "",
	} {
		if got := StatedVersion(body, "acme/shelf"); got != want {
			t.Errorf("%q gives %q, want %q", body, got, want)
		}
	}
}
