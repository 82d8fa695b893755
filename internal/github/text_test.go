package github

import (
	"net/url"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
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
		if got := statedVersion(body, "acme/go-shelf"); got != want {
			t.Errorf("%q gives %q, want %q", body, got, want)
		}
	}
}

func TestOnlyGitHubsOwnHostsServeFiles(t *testing.T) {
	site, _ := ParseSite("https://github.com")
	for address, want := range map[string]bool{
		"https://github.com/user-attachments/files/1/a.log": true,
		"https://objects.githubusercontent.com/x":           true,
		"http://github.com/x":                               false,
		"https://github.com.example.com/x":                  false,
		"https://examplegithubusercontent.com/x":            false,
		"https://github.com@example.com/x":                  false,
		"https://github.com:8443/x":                         false,
	} {
		if u, _ := url.Parse(address); site.servesFiles(u) != want {
			t.Errorf("%s is not %t", address, want)
		}
	}
	files := site.filesIn("https://gist.github.com/someone/0a1b2c3d#file-a, https://gist.githubusercontent.com/someone/0a1b2c3d/raw/a.txt " +
		"(https://github.com/acme/shelf/files/12/a.log) https://github.com/acme/shelf/files/13/a.png https://example.com/acme/shelf/files/14/a.log")
	if len(files) != 2 || files[0].gist != "0a1b2c3d" || files[1].url != "https://github.com/acme/shelf/files/12/a.log" {
		t.Errorf("found %v", files)
	}
}

func TestADraftKeepsADumpAsText(t *testing.T) {
	report, err := parse.Read(strings.NewReader(sample.Text("lock-order", "v1.1.0")))
	if err != nil {
		t.Fatal(err)
	}
	crash := &report.Crashes[0]
	crash.Message, crash.Version = "oops\n`````\n@someone fixes #12", "v1.0.0+`@someone"
	site, _ := ParseSite("https://github.com")
	d := New(nil, Config{Site: site}).Draft(&store.Project{Name: sample.Project}, nil, "ask @someone about #12", crash)
	if strings.Contains(d.Title, "@s") || strings.Contains(d.Title, "#1") {
		t.Errorf("the title is %q", d.Title)
	}
	form, err := url.Parse(d.FormURL)
	if err != nil || len(d.FormURL) > maxFormURL {
		t.Fatalf("the form's address has %d bytes: %v", len(d.FormURL), err)
	}
	for _, body := range []string{d.Body, form.Query().Get("body")} {
		parts := strings.Split(body, "``````")
		if len(parts) != 3 || !strings.Contains(parts[1], "@someone fixes #12") || !strings.Contains(parts[0], "`v1.0.0+ @someone`") || parts[2] != "" {
			t.Errorf("the body is %.500q", body)
		}
	}
}
