package source

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Checkout returns the top of the git work tree that holds a directory, or "" if none does.
func Checkout(dir string) string {
	dir, err := filepath.Abs(dir)
	for err == nil {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return ""
}

// IsCloneOf reports whether one of the repository's remotes is a host's project, named as "owner/repo".
func (r *Repo) IsCloneOf(ctx context.Context, host, project string) bool {
	urls, _ := r.git(ctx, "config", "--get-regexp", `^remote\..*\.url$`) // it fails if there is none
	want := strings.ToLower(host + "/" + project)
	for address := range strings.FieldsSeq(strings.ToLower(urls)) {
		address = strings.TrimSuffix(strings.TrimSuffix(address, "/"), ".git")
		for _, spelled := range []string{address, strings.Replace(address, ":", "/", 1)} { // as in git@host:owner/repo
			if strings.HasSuffix(spelled, "/"+want) || strings.HasSuffix(spelled, "@"+want) {
				return true
			}
		}
	}
	return false
}
