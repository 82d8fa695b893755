// Package source reads a project's git repository: which builds fit a crash,
// the statement at which it failed, the code around it, its history and its owners.
//
// It asks the git program for objects, and never for a work tree. So a frame's
// path can only name a file of a commit, and nothing from a repository is run.
package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/dejapanic/dejapanic/internal/version"
)

// Build is a commit that a program may have been built from.
type Build struct {
	Commit string
	// Tag is empty unless the build is a release.
	Tag  string
	tree string
	date time.Time
}

// Name returns the build's tag, or the start of its hash.
func (b Build) Name() string {
	if b.Tag != "" {
		return b.Tag
	}
	return short(b.Commit)
}

func short(commit string) string { return commit[:min(len(commit), 7)] }

// Repo is a repository as it was when it was opened. It is safe for concurrent use.
type Repo struct {
	// Progress, if it is set before any use, is told when work begins that may take seconds.
	Progress func(doing string)

	gitDir string
	// releases holds the tags, the lowest version first.
	releases []Build
	// head is the tip of the default branch. Its Commit is empty if there is none.
	head    Build
	modules []module
	// formerModules holds the paths that the top module had in earlier releases.
	formerModules []string
	shallow       bool
	state         string

	*Cache
	findings *lru.Cache[findingKey, *Finding]
	fixes    *lru.Cache[[2]string, bool]
}

// Cache holds what was read of files and directories. Those are known by their
// hashes, so several repositories can share one, and with it a bound on memory.
type Cache struct {
	trees    *lru.Cache[string, tree]
	outlines *lru.Cache[string, *outline]
	listings *lru.Cache[string, *listing]
	graphs   *lru.Cache[graphKey, *graph]
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	return &Cache{newLRU[string, tree](4096), newLRU[string, *outline](512), newLRU[string, *listing](64), newLRU[graphKey, *graph](4)}
}

// maxReleases bounds a search. The lowest versions are left out first.
const maxReleases = 2000

// Open reads the tags and the default branch of the repository in dir, bare or not.
func Open(ctx context.Context, dir string) (*Repo, error) { return NewCache().Open(ctx, dir) }

// Open is like the function of that name, for a repository that uses the cache.
func (c *Cache) Open(ctx context.Context, dir string) (*Repo, error) {
	// Naming the directory outright keeps git from looking for another above it.
	gitDir := filepath.Join(dir, ".git")
	if _, err := os.Stat(gitDir); err != nil {
		gitDir = dir
	}
	r := &Repo{
		gitDir:   gitDir,
		Cache:    c,
		fixes:    newLRU[[2]string, bool](1024),
		findings: newLRU[findingKey, *Finding](2048),
	}
	if err := r.readReleases(ctx); err != nil {
		return nil, fmt.Errorf("read the git repository %s: %w", dir, err)
	}
	var err error
	r.head, _, err = r.resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	refs, err := r.git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return nil, err
	}
	shallow, err := r.git(ctx, "rev-parse", "--is-shallow-repository")
	if err != nil {
		return nil, err
	}
	r.shallow, r.state = strings.TrimSpace(shallow) == "true", fmt.Sprintf("%.12x", sha256.Sum256([]byte(r.head.Commit+shallow+refs)))
	return r, r.readModules(ctx)
}

// State is the same for a repository that is opened again with the same tags and branches.
func (r *Repo) State() string { return r.state }

func newLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // fails only for a size below 1
	return cache
}

func (r *Repo) readReleases(ctx context.Context) error {
	// An annotated tag fills the starred fields, and a light one the others.
	const format = "%(refname:strip=2) %(if)%(*tree)%(then)%(*objectname) %(*tree) %(*committerdate:unix)%(else)%(objectname) %(tree) %(committerdate:unix)%(end)"
	out, err := r.git(ctx, "for-each-ref", "--format="+format, "refs/tags")
	if err != nil {
		return err
	}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 4 { // or else it tags no commit
			r.releases = append(r.releases, Build{Tag: fields[0], Commit: fields[1], tree: fields[2], date: unixTime(fields[3])})
		}
	}
	slices.SortFunc(r.releases, func(a, b Build) int { return version.Compare(a.Tag, b.Tag) })
	r.releases = r.releases[max(len(r.releases)-maxReleases, 0):]
	return nil
}

func unixTime(text string) time.Time {
	seconds, _ := strconv.ParseInt(text, 10, 64) // git prints a number
	return time.Unix(seconds, 0).UTC()
}

var committedAt = re(`\ncommitter .*> (\d+) `)

// resolve finds the commit that a hash, or HEAD, names.
func (r *Repo) resolve(ctx context.Context, name string) (b Build, found bool, err error) {
	if name != "HEAD" && !version.IsCommit(name) {
		return b, false, nil
	}
	err = r.readObjects(ctx, []string{name + "^{commit}"}, func(_ int, o object) {
		header, _, _ := strings.Cut(string(o.data), "\n")
		b, found = Build{Commit: o.id, tree: strings.TrimPrefix(header, "tree ")}, true
		if m := committedAt.FindSubmatch(o.data); m != nil {
			b.date = unixTime(string(m[1]))
		}
	})
	return b, found, err
}

func (r *Repo) progress(doing string) {
	if r.Progress != nil {
		r.Progress(doing)
	}
}
