package source

import (
	"context"
	"slices"
	"strings"
)

// HasFix reports whether a build contains a fix or a cherry-pick of it. Each is
// named by its commit or its version. Known is false if the repository lacks either.
func (r *Repo) HasFix(ctx context.Context, build, fix string) (has, known bool, err error) {
	question := [2]string{build, fix}
	if has, ok := r.fixes.Get(question); ok {
		return has, true, nil
	}
	fixed, found, err := r.named(ctx, fix)
	if err != nil || !found {
		return false, false, err
	}
	b, found, err := r.named(ctx, build)
	if err != nil || !found {
		return false, false, err
	}
	has, err = r.contains(ctx, b.Commit, fixed)
	if err != nil {
		return false, false, err
	}
	r.fixes.Add(question, has)
	return has, true, nil
}

func (r *Repo) contains(ctx context.Context, commit string, fixed Build) (bool, error) {
	fix := fixed.Commit
	if _, err := r.git(ctx, "merge-base", "--is-ancestor", fix, commit); !answeredNo(err) {
		return err == nil, err
	}
	if fixed.Tag != "" { // to have picked a release's last commit is not to have the release
		return false, nil
	}
	// A cherry-pick that needed changes is known by the line that "cherry-pick -x" adds.
	picks, err := r.log(ctx, "--max-count=1", "--fixed-strings", "--grep=cherry picked from commit "+fix, commit, "^"+fix)
	if err != nil || len(picks) > 0 {
		return err == nil, err
	}
	// A clean one makes the same change. Git marks such a commit with "=".
	out, err := r.git(ctx, "log", "--no-textconv", "--no-ext-diff", "--cherry-mark", "--right-only", "--format=%m%H", commit+"..."+fix)
	return strings.Contains(out, "="+fix), err
}

// FirstRelease returns the lowest full release that has a fix or a cherry-pick of it, or "" if there is none.
func (r *Repo) FirstRelease(ctx context.Context, fix string) (string, error) {
	fixed, found, err := r.resolve(ctx, fix)
	if err != nil || !found {
		return "", err
	}
	descendants, err := r.releasesContaining(ctx, fixed.Commit)
	if err != nil {
		return "", err
	}
	commits, err := r.log(ctx, "--max-count=1", fixed.Commit)
	if len(commits) == 0 {
		return "", err
	}
	changed, err := r.git(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--diff-merges=first-parent", fixed.Commit)
	if err != nil {
		return "", err
	}
	// Looking for a cherry-pick is slow, and one comes soon after its fix.
	tries := 12
	first := firstRelease(r.releasesFor("", strings.Split(changed, "\x00")), func(b Build) (has bool) {
		if slices.Contains(descendants, b) {
			return true
		}
		if err == nil && !b.date.Before(commits[0].Date) && tries > 0 {
			tries--
			has, err = r.contains(ctx, b.Commit, fixed)
		}
		return has
	})
	return first, err
}

func (r *Repo) releasesContaining(ctx context.Context, commit string) ([]Build, error) {
	out, err := r.git(ctx, "for-each-ref", "--contains="+commit, "--format=%(refname:strip=2)", "refs/tags")
	tags := strings.Fields(out)
	return slices.DeleteFunc(slices.Clone(r.releases), func(b Build) bool { return !slices.Contains(tags, b.Tag) }), err
}
