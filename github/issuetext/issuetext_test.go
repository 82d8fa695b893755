package issuetext

import (
	"testing"

	"github.com/dejapanic/dejapanic/github/rest"
)

func TestStatedVersion(t *testing.T) {
	for body, want := range map[string]string{
		"### Version\r\n\r\n1.2.3\r\n":                                                     "v1.2.3",
		"### Go version\n\n1.22.1\n\n### go-shelf version\n\nv0.4.0-rc.1":                  "v0.4.0-rc.1",
		"**Shelf version (e.g. 0.1.0):** 2.16.1":                                           "v2.16.1",
		"- Kubernetes version: v1.29.0\n- OS version: 22.04\n- Version: v3.1.0.":           "v3.1.0",
		"Version: 9.9.9\nShelf version: 1.0.0":                                             "v1.0.0",
		"### What version are you using?\n<!-- such as 1.0.0 -->\n```\nshelf 1.4.2\n```":   "v1.4.2",
		"Output of `shelf version`:\n```\n$ shelf version\nClient: {Version:\"v3.2.1\"}\n": "v3.2.1",
		"### Version\n\n_No response_\n\n### Steps\n\nWait 1.5 seconds":                    "",
		"### Version\n\ngo version go1.22.1 linux/amd64":                                   "",
		"Go version: 1.22.1":                     "",
		"> Version: 1.0.0\n\nWhich OS?":          "",
		"Version: 1.2.x":                         "",
		"The conversion fails after 2.5 seconds": "",
	} {
		if got := StatedVersion(body, "acme/go-shelf"); got != want {
			t.Errorf("%q gives %q, want %q", body, got, want)
		}
	}
}

func TestOnlyGistsAndAttachmentsAreFiles(t *testing.T) {
	site, _ := rest.ParseSite("https://github.com")
	files := FilesIn(site, "https://gist.github.com/someone/0a1b2c3d#file-a, https://gist.githubusercontent.com/someone/0a1b2c3d/raw/a.txt "+
		"(https://github.com/acme/shelf/files/12/a.log) https://github.com/acme/shelf/files/13/a.png https://example.com/acme/shelf/files/14/a.log")
	if len(files) != 2 || files[0].gist != "0a1b2c3d" || files[1].URL != "https://github.com/acme/shelf/files/12/a.log" {
		t.Errorf("found %v", files)
	}
}
