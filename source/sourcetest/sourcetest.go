// Package sourcetest builds and crashes a small program whose bugs only its
// source can tell apart or follow, and writes its repository.
//
//	no-buyer, no-seller           two statements of one function, renamed and moved in v1.1.0; v1.2.0 fixes the first
//	get, delete                   two functions that read the same
//	no-card                       a statement that is edited in v1.1.0
//	no-order, no-order-to-audit   one statement, given nil by two callers
package sourcetest

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dejapanic/dejapanic/internal/sample"
)

//go:embed testdata/till.txtar
var program []byte

// Bugs lists the program's bugs.
var Bugs = []string{"no-buyer", "no-seller", "get", "delete", "no-card", "no-order", "no-order-to-audit"}

// Revisions returns the releases v1.0.0, v1.1.0 and v1.2.0, a commit each.
func Revisions() (revisions []sample.Revision) {
	for _, f := range txtar.Parse(program).Files {
		tag, name, _ := strings.Cut(f.Name, "/")
		if n := len(revisions); n == 0 {
			revisions = append(revisions, sample.Revision{Subject: "Release " + tag, Tag: tag, Files: new(txtar.Archive)})
		} else if revisions[n-1].Tag != tag {
			revisions = append(revisions, sample.Revision{Subject: "Release " + tag, Tag: tag, Files: revisions[n-1].Files})
		}
		last := &revisions[len(revisions)-1]
		*last = With(*last, name, string(f.Data))
	}
	return revisions
}

// With returns a revision with one file added or replaced.
func With(r sample.Revision, name, text string) sample.Revision {
	files := slices.DeleteFunc(slices.Clone(r.Files.Files), func(f txtar.File) bool { return f.Name == name })
	r.Files = &txtar.Archive{Files: append(files, txtar.File{Name: name, Data: []byte(text)})}
	return r
}

// Edit returns the next revision, untagged, with each old text replaced by the new one after it, in whichever file has it.
func Edit(t testing.TB, r sample.Revision, message string, oldAndNew ...string) sample.Revision {
	t.Helper()
	r.Subject, r.Tag = message, ""
	for pair := range slices.Chunk(oldAndNew, 2) {
		i := slices.IndexFunc(r.Files.Files, func(f txtar.File) bool { return strings.Contains(string(f.Data), pair[0]) })
		if i < 0 {
			t.Fatalf("no file has %q", pair[0])
		}
		r = With(r, r.Files.Files[i].Name, strings.Replace(string(r.Files.Files[i].Data), pair[0], pair[1], 1))
	}
	return r
}

// Tagged returns a revision as a release.
func Tagged(r sample.Revision, tag string) sample.Revision {
	r.Tag = tag
	return r
}

// BuyerGuard is the edit that fixes no-buyer in v1.0.0.
var BuyerGuard = []string{"\ttext += \" to \"", "\tif o.Buyer == nil {\n\t\treturn text\n\t}\n\ttext += \" to \""}

// Repository writes a bare repository of some revisions, and returns its directory.
func Repository(t testing.TB, revisions []sample.Revision) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "shelf.git")
	if err := sample.WriteRepository(t.Context(), dir, revisions); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Git runs git in a repository, and returns what it printed.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	git := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Robin", "-c", "user.email=robin@example.com"}, args...)...)
	git.Env = []string{"PATH=" + os.Getenv("PATH")}
	out, err := git.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Crash returns what a release prints on meeting a bug. It names no version.
func Crash(t testing.TB, bug, version string) string {
	t.Helper()
	all, err := record()
	if err != nil {
		t.Fatal(err)
	}
	return all[[2]string{bug, version}]
}

var record = sync.OnceValues(func() (map[[2]string]string, error) {
	dir, err := os.MkdirTemp("", "dejapanic-till-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	crashes := map[[2]string]string{}
	for _, r := range Revisions() {
		if err := txtar.Write(r.Files, filepath.Join(dir, r.Tag)); err != nil {
			return nil, err
		}
		// Unoptimised, so that the runtime is sure of every argument.
		build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-gcflags=github.com/acme/shelf/...=-N -l", "-o", "program", ".")
		build.Dir = filepath.Join(dir, r.Tag)
		if out, err := build.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, out)
		}
		for _, bug := range Bugs {
			out, _ := exec.Command(filepath.Join(build.Dir, "program"), bug).CombinedOutput() // it is meant to fail
			crashes[[2]string{bug, r.Tag}] = string(out)
		}
	}
	return crashes, nil
})
