package source_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/memindex"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

var location = regexp.MustCompile(`\t(\S+:\d+)`)

// pathsOnly prints a crash as gin does where it cannot open the source.
func pathsOnly(text string) string {
	headline, _, _ := strings.Cut(text, "\n")
	out := "[Recovery] panic recovered:\n" + strings.TrimPrefix(headline, "panic: ") + "\nruntime/panic.go:860 (0x481ef7)\n"
	for _, match := range location.FindAllStringSubmatch(text, -1) {
		out += match[1] + " (0x5c3b8e)\n"
	}
	return out
}

func TestAPathAndALineGiveTheFunctionBack(t *testing.T) {
	repo := open(t, sourcetest.Revisions())
	var index memindex.Index
	var clusters []int64
	for _, bug := range []string{"no-buyer", "get", "delete"} {
		for _, version := range []string{"v1.0.0", "v1.1.0"} {
			var sites []string
			for _, text := range []string{pathsOnly(sourcetest.Crash(t, bug, version)), sourcetest.Crash(t, bug, version)} {
				c, f := read(text, version)
				f.Statements = must(repo.Find(t.Context(), c, f, cluster.Options{})).Statements
				sites = append(sites, f.Site(cluster.Options{}).Func+" "+f.Title(cluster.Options{}))
				clusters = append(clusters, must(index.Add(t.Context(), f, cluster.Options{})).Cluster)
			}
			if sites[0] != sites[1] {
				t.Errorf("%s of %s is %s, and with names %s", bug, version, sites[0], sites[1])
			}
		}
	}
	if got := fmt.Sprint(clusters); got != "[1 1 1 1 2 2 2 2 3 3 3 3]" {
		t.Errorf("the clusters are %s", got)
	}
}

func TestClosuresAndGenericMethodsAreNamed(t *testing.T) {
	const program = `package main

func (b *Box) Map[T any](f func(int) T) T {
	return f(b.items[1])
}

func main() {
	get(func() {})
	get(func() {
		get(func() {
			println(b.items[2])
		})
	})
}
`
	repo := open(t, []sample.Revision{sourcetest.With(sourcetest.Revisions()[0], "cmd/box/main.go", program)})
	for line, want := range map[int]string{4: "main.(*Box).Map", 11: "main.main.func2.1"} {
		c, f := read(pathsOnly(fmt.Sprintf("panic: no items\n\t/work/cmd/box/main.go:%d", line)), "")
		found := must(repo.Find(t.Context(), c, f, cluster.Options{}))
		if code := must(repo.Code(t.Context(), found, c.Frames[1])); code == nil || code.Func != want {
			t.Errorf("line %d gives %+v. %s", line, code, found.Note)
		}
	}
}

func TestAPartialCloneRulesOutNoReleaseThatItCannotRead(t *testing.T) {
	revisions := sourcetest.Revisions()[:1]
	for _, f := range revisions[0].Files.Files { // the next release differs only below the last line of each file
		if strings.HasSuffix(f.Name, ".go") {
			next := sourcetest.With(revisions[len(revisions)-1], f.Name, string(f.Data)+"\n// The end.\n")
			next.Tag = "v1.0.1"
			revisions = append(revisions[:1], next)
		}
	}
	origin := sourcetest.Repository(t, revisions)
	sourcetest.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	for _, filter := range []string{"blob:none", "tree:0"} {
		clone := filepath.Join(t.TempDir(), "clone")
		sourcetest.Git(t, origin, "clone", "--quiet", "--filter="+filter, "file://"+origin, clone)
		repo := must(source.Open(t.Context(), clone))
		for version, want := range map[string]string{"": "", "v1.0.0": "", "v1.0.1": "v1.0.1"} {
			c, f := read(sourcetest.Crash(t, "no-buyer", "v1.0.0"), version)
			found := must(repo.Find(t.Context(), c, f, cluster.Options{}))
			if found.Match() != want || strings.Join(found.Releases(), "") != want || strings.Contains(found.Note, "partial clone") != (want == "") {
				t.Errorf("%s, stating %q: it matches %q. %s", filter, version, found.Match(), found.Note)
			}
		}
	}
}

func TestEachComponentHasItsOwnTags(t *testing.T) {
	revisions := sourcetest.Revisions()
	for i := range revisions {
		revisions[i].Tag = "services/users/" + revisions[i].Tag
	}
	dir := sourcetest.Repository(t, revisions)
	sourcetest.Git(t, dir, "tag", "billing/v3.0.0", revisions[0].Tag)
	repo, text := must(source.Open(t.Context(), dir)), sourcetest.Crash(t, "no-buyer", "v1.0.0")
	for version, want := range map[string]string{
		"":              "billing/v3.0.0, and services/users/v1.0.0",
		"billing@3.0.0": "billing/v3.0.0",
		"users@1.0.0":   "services/users/v1.0.0",
	} {
		if found := locate(t, repo, text, version).Found; found.Match() != want || found.Note != "" {
			t.Errorf("%q matches %q. %s", version, found.Match(), found.Note)
		}
	}
	fix := sourcetest.Git(t, dir, "rev-parse", revisions[2].Tag+"^{commit}")
	for build, want := range map[string]bool{"users@1.1.0": false, "users@1.2.0": true, "billing/v3.0.0": false} {
		if has, known, err := repo.HasFix(t.Context(), build, fix); has != want || !known || err != nil {
			t.Errorf("%s has the fix: %t, known: %t, %v", build, has, known, err)
		}
	}
}
