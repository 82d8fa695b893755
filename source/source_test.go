package source_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/memindex"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, revisions []sample.Revision) *source.Repo {
	return must(source.Open(t.Context(), sourcetest.Repository(t, revisions)))
}

// read states a version for the crash, or none for "".
func read(text, version string) (*parse.Crash, *cluster.Fingerprint) {
	c := &must(parse.Read(strings.NewReader(text))).Crashes[0]
	f := cluster.NewFingerprint(c)
	f.Version = version
	return c, f
}

func locate(t testing.TB, repo *source.Repo, text, version string) source.Located {
	c, f := read(text, version)
	return must(repo.Locate(t.Context(), c, f, cluster.Options{}))
}

// checkGrouping groups dumps in several orders, with their versions and without.
func checkGrouping(t *testing.T, repo *source.Repo, dumps []sample.Dump) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 10 {
		var index memindex.Index
		bugs, clusters := map[int64]string{}, map[string]int64{}
		for _, i := range random.Perm(len(dumps)) {
			d := dumps[i]
			c, f := read(d.Text, d.Version)
			if round%2 == 1 && f.StatementFrame(cluster.Options{}) != nil {
				f.Version = ""
			}
			f.Statements = must(repo.Find(t.Context(), c, f, cluster.Options{})).Statements
			match := must(index.Add(t.Context(), f, cluster.Options{}))
			if other, ok := bugs[match.Cluster]; ok && other != d.Bug {
				t.Fatalf("%s of %s joined %s: %s", d.Bug, d.Version, other, match.Reason)
			}
			if id, ok := clusters[d.Bug]; ok && id != match.Cluster {
				t.Fatalf("%s of %s was split off: %s", d.Bug, d.Version, match.Reason)
			}
			bugs[match.Cluster], clusters[d.Bug] = d.Bug, match.Cluster
		}
	}
}

func TestSampleGroupsByBug(t *testing.T) { checkGrouping(t, open(t, sample.Revisions()), sample.All()) }

func TestStatementsAreFollowedAndKeptApart(t *testing.T) {
	var dumps []sample.Dump
	for _, version := range []string{"v1.0.0", "v1.1.0"} {
		for _, bug := range []string{"no-buyer", "no-seller", "get", "delete", "no-card"} {
			dumps = append(dumps, sample.Dump{Bug: bug, Version: version, Text: sourcetest.Crash(t, bug, version)})
		}
	}
	checkGrouping(t, open(t, sourcetest.Revisions()), dumps)
}

func TestNilReceiverPointsToTheCaller(t *testing.T) {
	repo := open(t, sourcetest.Revisions())
	var fingerprints []*cluster.Fingerprint
	for _, bug := range []string{"no-order", "no-seller"} {
		c, f := read(sourcetest.Crash(t, bug, "v1.0.0"), "")
		found := must(repo.Find(t.Context(), c, f, cluster.Options{}))
		code := must(repo.Code(t.Context(), found, c.Frames[c.Site(nil)]))
		if given := bug == "no-order"; slices.Equal(code.Nil, []string{"o"}) != given || found.Statements[0].GivenNil != given {
			t.Errorf("%s: got the nil arguments %q", bug, code.Nil)
		}
		fingerprints = append(fingerprints, f)
	}
	if fingerprints[0].Stacks[0].Arguments == fingerprints[1].Stacks[0].Arguments {
		t.Error("the fingerprints do not tell a nil receiver from a sound one")
	}
}

func TestEverySampleCrashFitsItsRelease(t *testing.T) {
	repo := open(t, sample.Revisions())
	for _, d := range sample.All() {
		if found := locate(t, repo, d.Text, "").Found; !slices.Contains(found.Releases(), d.Version) || found.Note != "" {
			t.Errorf("%s of %s fits %v. %s", d.Bug, d.Version, found.Releases(), found.Note)
		}
	}
}

func TestWhichBuild(t *testing.T) {
	releases := sourcetest.Revisions()
	untagged := slices.Clone(releases)
	for i := range untagged {
		untagged[i].Tag = ""
	}
	withFile := func(text string) []sample.Revision {
		return []sample.Revision{sourcetest.With(releases[0], "till/till.go", text)}
	}
	crash := sourcetest.Crash(t, "no-buyer", "v1.0.0")
	const code = `text += " to " + o.Buyer.Name`
	for _, c := range []struct {
		name              string
		revisions         []sample.Revision
		text, version     string
		match, note, code string
	}{
		{"stated", releases, crash, "1.0.0", "v1.0.0", "", code},
		{"not stated", releases, sourcetest.Crash(t, "get", "v1.1.0"), "", "v1.1.0 and v1.2.0", "", "name := o.Buyer.Name"},
		{"stated wrongly", releases, crash, "v1.2.0", "v1.0.0", "do not match v1.2.0", code},
		{"missing tag", releases, crash, "v1.0.7", "v1.0.0", "no tag or commit v1.0.7", code},
		{"a tag yet to be fetched", releases, crash, "v7.0.0", "", "no tag or commit v7.0.0 yet", ""},
		{"a commit yet to be fetched", releases, crash, "v1.2.1-0.20261201120000-0123456789ab", "", "yet", ""},
		{"a build that will have no tag", releases, crash, "v7.0.0-dev", "", "no tag or commit v7.0.0-dev", ""},
		{"an option for a version", releases, crash, "--output=x", "v1.0.0", "no tag or commit", code},
		{"no tags", untagged, crash, "", "commit ", "", code},
		{"only the callers fit", releases[1:], crash, "", "", "with 2 of 3", ""},
		{"none fits", releases[1:], strings.Replace(crash, "main.go:21", "main.go:3", 1), "", "", "No release or commit matches", ""},
		{"empty repository", nil, crash, "", "", "No release or commit matches", ""},
		{"built on Windows", releases, strings.ReplaceAll(crash, "\tgithub.com/acme/shelf/", "\tC:/work/app/"), "", "v1.0.0", "", code},
		{"used as a library", releases, strings.Replace(crash, "shelf/main.go:21", "other/main.go:3", 1), "", "v1.0.0", "", code},
		{"unparsable file", withFile("package till\nfunc {"), crash, "", "v1.0.0", "till/till.go is not valid Go", ""},
		{"huge file", withFile("package till\n" + strings.Repeat("// filler\n", 500_000)), crash, "", "v1.0.0", "till/till.go is too large", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			found := locate(t, open(t, c.revisions), c.text, c.version).Found
			matches := strings.HasPrefix(found.Match(), c.match) && (c.match == "") == (found.Match() == "")
			if !matches || !strings.Contains(found.Note, c.note) || (c.note == "") != (found.Note == "") || found.Code != c.code {
				t.Errorf("got %q, %q and %q", found.Match(), found.Note, found.Code)
			}
		})
	}
}

func TestFramesPathCannotLeaveTheTree(t *testing.T) {
	dir := t.TempDir()
	work, outside := filepath.Join(dir, "work"), filepath.Join(dir, "outside.go")
	if err := os.WriteFile(outside, []byte("package main\n\nfunc main() {\n\tprintln(`secret`)\n}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	sourcetest.Git(t, dir, "init", "work")
	if err := os.Symlink(outside, filepath.Join(work, "link.go")); err != nil {
		t.Fatal(err)
	}
	sourcetest.Git(t, work, "add", ".")
	sourcetest.Git(t, work, "commit", "-m", "Link")
	repo := must(source.Open(t.Context(), work))
	for _, path := range []string{outside, "../outside.go", "/src/link.go"} {
		if found := locate(t, repo, "panic: no\n\ngoroutine 1 [running]:\nmain.main()\n\t"+path+":4 +0x1d\n", "").Found; len(found.Builds) > 0 || found.Code != "" {
			t.Errorf("%s: got %+v", path, found)
		}
	}
}

func TestNothingFromARepositoryIsRun(t *testing.T) {
	dir, ran := sourcetest.Repository(t, sourcetest.Revisions()), filepath.Join(t.TempDir(), "ran")
	if err := os.MkdirAll(filepath.Join(dir, "info"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "info", "attributes"), []byte("*.go diff=mine\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, setting := range []string{"diff.mine.textconv", "diff.external", "core.pager", "core.fsmonitor"} {
		sourcetest.Git(t, dir, "config", setting, "touch "+ran+"; cat")
	}
	repo := must(source.Open(t.Context(), dir))
	seen := locate(t, repo, sourcetest.Crash(t, "no-buyer", "v1.1.0"), "")
	if h := must(repo.History(t.Context(), source.Bug{First: seen, Newest: seen})); h.Fix == nil || len(h.Suspects) == 0 {
		t.Errorf("got %+v", h)
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("a program that the repository's settings name was run")
	}
}

func TestOpenRefusesAPlainDirectory(t *testing.T) {
	if _, err := source.Open(t.Context(), "."); err == nil || !strings.Contains(err.Error(), "not a git repository") {
		t.Errorf("got %v", err)
	}
}

func TestHistory(t *testing.T) {
	revisions := sourcetest.Revisions()
	revisions[2] = sourcetest.With(revisions[2], ".github/CODEOWNERS", "* @acme/all\n[bad @x!\n/till/ @acme/sales kim@example.com\n/ @acme/root\n// @acme/root\n")
	repo := open(t, revisions)
	for _, c := range []struct{ bug, version, want string }{
		{"no-buyer", "v1.0.0", "changed by Release v1.0.0; suspects []; fixed by Release v1.2.0 in v1.2.0"},
		{"no-seller", "v1.0.0", "changed by Release v1.0.0; suspects []"}, // it only moved
		{"no-card", "v1.0.0", "changed by Release v1.0.0; suspects []"},   // it was edited, and fails as before
		{"no-card", "v1.1.0", "changed by Release v1.1.0; suspects [Release v1.1.0]"},
	} {
		seen := locate(t, repo, sourcetest.Crash(t, c.bug, c.version), c.version)
		h := must(repo.History(t.Context(), source.Bug{First: seen, Newest: seen}))
		var suspects []string
		for _, commit := range h.Suspects {
			suspects = append(suspects, commit.Subject)
		}
		got := fmt.Sprintf("changed by %s; suspects %v", h.LastChange.Subject, suspects)
		if h.Fix != nil {
			got += fmt.Sprintf("; fixed by %s in %s", h.Fix.Subject, h.Fix.Release)
		}
		if got != c.want || !slices.Equal(h.Owners, []string{"@acme/sales", "kim@example.com"}) {
			t.Errorf("%s of %s: got %q, owned by %q", c.bug, c.version, got, h.Owners)
		}
	}
}

func TestAncestryKnowsCherryPicks(t *testing.T) {
	revisions := sourcetest.Revisions()
	revisions[2].Tag = ""
	work := t.TempDir()
	git := func(args ...string) string { return sourcetest.Git(t, work, args...) }
	git("clone", sourcetest.Repository(t, revisions), ".")
	fix := git("rev-parse", "HEAD")
	git("tag", "v1.2.0")
	git("checkout", "-b", "clean", "v1.1.0")
	git("commit", "--allow-empty", "-m", "Start the branch")
	git("cherry-pick", fix)
	git("tag", "v1.1.1")
	git("checkout", "-b", "reworked", "v1.0.0")
	git("commit", "--allow-empty", "-m", "Fix it another way\n\n(cherry picked from commit "+fix+")")
	repo := must(source.Open(t.Context(), work))
	for build, want := range map[string]string{
		"v1.2.0": "true true", "v1.1.0": "false true", "1.1.1": "true true", git("rev-parse", "--short", "HEAD"): "true true",
		"v9.0.0": "false false", "clean": "false false",
	} {
		if has, known, err := repo.HasFix(t.Context(), build, fix); fmt.Sprint(has, known) != want || err != nil {
			t.Errorf("%s: has %t, known %t (%v)", build, has, known, err)
		}
	}
	if first := must(repo.FirstRelease(t.Context(), fix)); first != "v1.1.1" {
		t.Errorf("the first release with the fix is %q", first)
	}
}

func TestCodeIsHighlightedWhole(t *testing.T) {
	repo := open(t, sourcetest.Revisions())
	seen := locate(t, repo, sourcetest.Crash(t, "no-buyer", "v1.0.0"), "")
	var got strings.Builder
	for _, line := range must(repo.Code(t.Context(), seen.Found, seen.Frames[0])).Around(1) {
		fmt.Fprintf(&got, "\n%d", line.Number)
		for _, piece := range line.Pieces {
			fmt.Fprintf(&got, "<%s>%s", piece.Kind, piece.Text)
		}
	}
	const want = `
31<>	text := <string>"from "<> + o.Seller.Name <comment>// the shop
32<>	text += <string>" to "<> + o.Buyer.Name
33<>	<keyword>return<> text`
	if got.String() != want {
		t.Errorf("got:%s", &got)
	}
}

func TestParseRemote(t *testing.T) {
	for address, want := range map[string]string{
		"https://kim:hunter2@git.example.com/a/b.git": "https://git.example.com/a/b.git",
		"git@git.example.com:a/b.git":                 "git@git.example.com:a/b.git",
		"ssh://git@git.example.com/a/b":               "ssh://git@git.example.com/a/b",
		"file:///srv/b.git":                           "/srv/b.git",
		"ssh://kim:hunter2@git.example.com/a/b":       "",
		"https://git.example.com/b?token=hunter2":     "",
		"ext::sh -c id":                               "",
		"--upload-pack=id":                            "",
		"ssh://-oProxyCommand=id/b":                   "",
		"b.git":                                       "",
	} {
		if got, err := source.ParseRemote(address); got.String() != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and %v", address, got, err)
		}
	}
}
