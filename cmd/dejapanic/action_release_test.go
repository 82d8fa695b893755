//go:build unix

package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const actionRepository = "dejapanic/dejapanic"

// publish gives the fake GitHub the action's repository, by git's dumb protocol, and the files of its one release.
// The release's binary only says that it ran. It returns their folder, and the release's commit.
func (r *runner) publish() (files, commit string) {
	root := r.t.TempDir()
	script := exec.Command("sh", "-ec", `
		git init -q --bare -b main $0 && cd $0
		export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@example.com
		tree=$(git mktree </dev/null)
		released=$(git commit-tree -m released $tree)
		git tag -a -m release v3.0.0 $released && git tag v3 $released
		git tag v2.0.0 $(git commit-tree -m "with no files" $tree)
		git branch main $(git commit-tree -m later -p $released $tree)
		git update-server-info
		mkdir -p releases/download/v3.0.0 && cd releases/download/v3.0.0
		for os in linux darwin; do
			name=dejapanic_v3.0.0_${os}_amd64
			mkdir $name && printf '#!/bin/sh\necho the %s release ran\n' $os >$name/dejapanic && chmod +x $name/dejapanic
			tar -czf $name.tar.gz $name
		done
		(sha256sum *.tar.gz || shasum -a 256 *.tar.gz) >checksums.txt
		printf %s $released`, actionRepository)
	script.Dir = root
	out, err := script.Output()
	check(r.t, err)
	r.hub.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		ours := strings.HasPrefix(request.URL.Path, "/"+actionRepository+"/")
		if ours {
			http.FileServer(http.Dir(root)).ServeHTTP(w, request)
		}
		return ours
	})
	return filepath.Join(root, actionRepository, "releases/download/v3.0.0"), string(out)
}

func TestActionTakesItsReleasesBinary(t *testing.T) {
	r := newRunner(t)
	files, commit := r.publish()
	for _, r.ref = range []string{"v3.0.0", "v3", commit} {
		if log := r.want("push.trunk", nil, 0, "the linux release ran"); strings.Contains(log, "go has built it") {
			t.Errorf("at %s it was built too", r.ref)
		}
	}
	r.os = "macOS"
	r.want("push.trunk", nil, 0, "the darwin release ran")

	check(t, os.Rename(filepath.Join(files, "dejapanic_v3.0.0_linux_amd64.tar.gz"), filepath.Join(files, "dejapanic_v3.0.0_darwin_amd64.tar.gz")))
	if log := r.want("push.trunk", nil, 2, "does not match"); strings.Contains(log, "release ran") {
		t.Error("a file with the wrong checksum was run")
	}
}

func TestActionBuildsWhereThereIsNoBinary(t *testing.T) {
	r := newRunner(t)
	r.publish()
	r.ref = "main"
	if log := r.want("push.trunk", nil, 0, "main is no release", "go has built it", "Found 0 groups"); strings.Contains(log, "Go is set up") {
		t.Error("the job's own Go was replaced")
	}

	r.ref, r.os, r.path = "v2.0.0", "macOS", t.TempDir()
	for tool := range strings.FieldsSeq("awk bash cp curl find git mkdir mktemp od sed sort tr") {
		path, err := exec.LookPath(tool)
		check(t, err)
		check(t, os.Symlink(path, filepath.Join(r.path, tool)))
	}
	r.want("push.trunk", nil, 0, "could not be downloaded", "Go is set up", "go has built it", "Found 0 groups")
}
