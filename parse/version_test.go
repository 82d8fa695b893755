package parse_test

import (
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/parse"
)

const orchardCrash = "panic: no crates\n\ngoroutine 1 [running]:\nexample.net/scale.Read()\n\t/go/pkg/mod/example.net/scale@v0.6.1/scale.go:7 +0x1\n" +
	"example.org/orchard/press.Weigh()\n\t/work/press/press.go:46 +0x1d\nmain.main()\n\t/work/cmd/juicer/main.go:14 +0x8b\n"

func TestVersionsAboveACrash(t *testing.T) {
	for above, want := range map[string]string{
		// Start-up lines.
		"12:00:00 starting orchard 1.4.2":                          "1.4.2",
		"12:00:00 starting juicer version=1050":                    "1050",
		"12:00:00 starting juicer build=1050":                      "1050",
		"12:00:00 starting juicer version=build-1200 port=8080":    "build-1200",
		"12:00:00 starting juicer version=1.4.2 build=1050":        "1.4.2",
		"12:00:00 starting juicer version=2026.12.01":              "2026.12.01",
		"12:00:00 starting version=juicer@0.9.3":                   "juicer@0.9.3",
		"12:00:00 starting version=juicer/v0.9.3":                  "juicer/v0.9.3",
		`{"level":"info","msg":"starting","version":"2026-12-10"}`: "2026-12-10",
		`{"level":"info","msg":"starting juicer","build":1050}`:    "1050",
		"I0301 12:00:00.000001 1 main.go:20] Version: v1.4.2":      "v1.4.2",
		"orchard version RELEASE.2026-03-01T12-00-00Z (linux)":     "RELEASE.2026-03-01T12-00-00Z",
		"Version: 1.4.2\nBuild: 1050":                              "1.4.2",

		// Forms and people.
		"### Version\n\n1.4":                                         "1.4",
		"### Orchard version\n\n2026-12-10":                          "2026-12-10",
		"**Version (use `orchard -v`)**\n<!-- e.g. 1.0.0 -->\n1.4.2": "1.4.2",
		"Which version are you using?\n```\n1.4.2\n```":              "1.4.2",
		"- Orchard version: 0.9.4.2":                                 "0.9.4.2",
		"I'm running 1.4.2 on a laptop.":                             "1.4.2",
		"After upgrading from 1.4.1 to 1.4.2, it crashes.":           "1.4.2",
		"orchard v1.4.2 crashes, but orchard v1.3.0 works":           "v1.4.2",

		"### CLI Version\n\njz 1.4.2 (libjuice 0.3.0)":                         "1.4.2",
		"$ orchard-all-in-one --version\nVersion: v1.4.2\nAPI version: v0.2.0": "v1.4.2",
		"It stops each night. Version is 1.4.2.":                               "1.4.2",
		"# v1.4.2 dies at start":                                               "v1.4.2",
		"# Crash in 1.4.2":                                                     "1.4.2",
		"1. Install `v1.4.2` with brew":                                        "v1.4.2",
		"3:04PM INF version 1.4.2 (commit 3f2a1bc)":                            "1.4.2",
		"Orchard version: 1.4.2.beta":                                          "1.4.2.beta",

		// What is not the program's version.
		"12:00:00 starting juicer build=2026-12-10":     "",
		"12:00:00 starting scale version=0.6":           "",
		"12:00:00 starting migration version=20261210":  "",
		"12:00:00 Starting build #4512":                 "",
		"12:00:00 INFO listed resourceVersion=88123":    "",
		"12:00:00 INFO handshake done, TLS version 1.3": "",
		"version: '3.8'":                             "",
		"### Version\n\ndocker 27.1.0":               "",
		"Docker is on version 27.1.0":                "",
		"Go version: 1.26":                           "",
		"- Kubernetes version: 1.33":                 "",
		"This is fixed in orchard v1.5.0, they say.": "",
	} {
		if got := read(t, above+"\n\n"+orchardCrash).Crashes[0].Version; got != want {
			t.Errorf("%q gives %q, want %q", above, got, want)
		}
	}
}

func TestARestartFarAboveACrashChangesItsVersion(t *testing.T) {
	chatter := strings.Repeat("12:00:01 INFO weighed a crate\n", 5000)
	for line, want := range map[string]string{"orchard 1.5.0": "1.5.0", "orchard build=1051": "1051", "orchard Version: 2026-12-10": "2026-12-10"} {
		first := strings.NewReplacer("1.5.0", "1.4.2", "1051", "1050", "12-10", "12-01").Replace(line)
		log := "12:00:00 starting " + first + "\n" + chatter + "12:00:02 starting " + line + "\n" + chatter + orchardCrash
		if got := read(t, log).Crashes[0].Version; got != want {
			t.Errorf("%q gives %q", line, got)
		}
	}
}

func TestALibraryBesideTheMainModuleGivesNoVersion(t *testing.T) {
	for _, c := range []struct{ library, main string }{
		{"a.org/press/lib@v0.3.0/f.go", "a.org/press/cmd/juicer/main.go"},
		{"a.org/press/lib@v0.0.0-00010101000000-000000000000/f.go", "/work/main.go"},
	} {
		crash := parse.Crash{Version: "v1.0.0", Frames: []parse.Frame{{Func: "a.org/press/lib.F", File: c.library}, {Func: "main.main", File: c.main}}}
		if got := crash.VersionOf([]string{"a.org/press"}); got != "v1.0.0" {
			t.Errorf("%s gives %s", c.library, got)
		}
	}
}

func TestTheProjectsNameFindsAVersionThatTheFramesCannot(t *testing.T) {
	log := "Helm version: 3.1.0\nApple Press version: 1.4.2\n\npanic: no crates\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:14 +0x8b\n"
	first := read(t, log)
	for _, c := range []parse.Crash{first.Crashes[0], read(t, first.Text).Crashes[0]} {
		if own, other := c.VersionOf([]string{"a.org/apple-press/v2"}), c.VersionOf([]string{"a.org/barn"}); own != "1.4.2" || other != "" {
			t.Errorf("the project has %q, and another %q", own, other)
		}
	}
}
