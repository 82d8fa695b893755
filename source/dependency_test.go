package source_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/modules"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

// In these tests, package till is a dependency of a program that has only main.go.
const library = "github.com/acme/shelf"

func fileOf(r sample.Revision, name string) string {
	for _, f := range r.Files.Files {
		if f.Name == name {
			return string(f.Data)
		}
	}
	return ""
}

func write(t *testing.T, name string, data []byte) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// publish writes releases in the layouts of "go help goproxy" and of the module cache.
func publish(t *testing.T, releases []sample.Revision) (proxy, cache string) {
	proxy, cache = t.TempDir(), t.TempDir()
	var list string
	for _, r := range releases {
		var zipped bytes.Buffer
		files := zip.NewWriter(&zipped)
		for _, f := range r.Files.Files {
			name := library + "@" + r.Tag + "/" + f.Name
			must(must(files.Create(name)).Write(f.Data))
			write(t, filepath.Join(cache, name), f.Data)
		}
		must(0, files.Close())
		write(t, filepath.Join(proxy, library, "@v", r.Tag+".zip"), zipped.Bytes())
		list += r.Tag + "\n"
	}
	write(t, filepath.Join(proxy, library, "@v", "list"), []byte(list))
	return proxy, cache
}

func TestFixInADependency(t *testing.T) {
	releases := after(t, sourcetest.Revisions()[0], change{"", "v1.0.1", shiftLines}, change{"", "v1.0.2", guard}, change{"", "v1.0.3", nil}, change{"", "v1.1.0", nil})
	proxy, cache := publish(t, releases)
	program := func(required string, vendored bool) *source.Repo {
		var revisions []sample.Revision
		for _, step := range []struct {
			subject, tag string
			takes        int
		}{{"Start", "v7.0.0", 0}, {"Update", "v7.1.0", 1}, {"Update again", "v7.2.0", 3}} {
			r := sample.Revision{Subject: step.subject, Tag: step.tag, Files: new(txtar.Archive)}
			r = sourcetest.With(r, "main.go", fileOf(releases[0], "main.go"))
			r = sourcetest.With(r, "go.mod", "module example.com/shop\n\nrequire (\n\t"+required+" "+releases[step.takes].Tag+"\n)\n")
			if vendored {
				r = sourcetest.With(r, "vendor/"+library+"/till/till.go", fileOf(releases[step.takes], "till/till.go"))
			}
			revisions = append(revisions, r)
		}
		return open(t, revisions)
	}
	reader := func(r modules.Reader, address string) *modules.Reader { return must(&r, r.UseProxy(address)) }
	crash := strings.NewReplacer("\t"+library+"/till", "\t"+library+"@v1.0.0/till", "\t"+library+"/main.go", "\texample.com/shop/main.go").Replace(sourcetest.Crash(t, "no-buyer", "v1.0.0"))
	plain := program(library, false)
	for _, c := range []struct {
		name            string
		repo            *source.Repo
		crash           string
		others          *modules.Reader
		fixedIn, reason string
	}{
		{"from a proxy", plain, crash, reader(modules.Reader{}, "file://"+proxy), "v1.0.2", "guards `o.Buyer`"},
		{"from the cache", plain, crash, &modules.Reader{Cache: cache}, "v1.0.2", "guards"},
		{"from vendor", program(library, true), strings.ReplaceAll(crash, library+"@v1.0.0", "/src/shop/vendor/"+library), &modules.Reader{}, "v1.0.3", "guards"},
		{"from nowhere", plain, crash, &modules.Reader{}, "", "no --goproxy"},
		{"private", plain, crash, reader(modules.Reader{Private: "github.com/acme"}, "file://"+proxy), "", "GOPRIVATE"},
		{"a proxy that lacks it", plain, crash, reader(modules.Reader{}, "file://"+t.TempDir()), "", "404"},
		{"a module that was never required", program("example.com/other", false), crash, reader(modules.Reader{}, "file://"+proxy), "", "never named"},
		{"a version that only the dump names", plain, strings.ReplaceAll(crash, "@v1.0.0", "@v1.0.0-evil"), reader(modules.Reader{}, "file://"+proxy), "", "Neither"},
	} {
		h := historyOf(t, c.repo, c.crash, c.others)
		d, found := h.Dependency, c.fixedIn != ""
		if d == nil || d.FixedIn != c.fixedIn || !strings.Contains(d.Reason, c.reason) || strings.Contains(d.Code, "o.Buyer.Name") != found || (named(h) == "Update again v7.2.0") != found {
			t.Errorf("%s: got %+v, and %q", c.name, d, named(h))
		}
	}
}

func TestDependenciesVersionsNarrowTheBuild(t *testing.T) {
	start := sample.Revision{Subject: "Start", Files: new(txtar.Archive)}
	start = sourcetest.With(start, "main.go", fileOf(sourcetest.Revisions()[0], "main.go"))
	start = sourcetest.With(start, "go.mod", "module example.com/shop\n\nrequire "+library+" v1.0.0\n")
	dir := sourcetest.Repository(t, after(t, start, change{"Update", "", []string{" v1.0.0", " v1.1.0"}}))
	crash := strings.ReplaceAll(sourcetest.Crash(t, "no-buyer", "v1.0.0"), "\t"+library+"/till", "\t"+library+"@v1.0.0/till")
	crash = strings.ReplaceAll(crash, "\t"+library+"/main.go", "\texample.com/shop/main.go")
	if match := locate(t, must(source.Open(t.Context(), dir)), crash, "").Found.Match(); match != "commit "+sourcetest.Git(t, dir, "rev-parse", "--short=7", "main~") {
		t.Errorf("the lines match %s", match)
	}
}
