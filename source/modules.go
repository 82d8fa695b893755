package source

import (
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// A module is a go.mod file on the default branch.
type module struct{ dir, path string }

const maxModules = 32

// readModules lists the default branch's modules, the shallowest first, and what the top one was called before.
func (r *Repo) readModules(ctx context.Context) error {
	if r.head.Commit == "" {
		return nil
	}
	out, err := r.git(ctx, "ls-tree", "-r", "-z", "--name-only", r.head.tree)
	if err != nil {
		return err
	}
	var files, names []string
	for file := range strings.SplitSeq(out, "\x00") {
		foreign := strings.Contains(file, "vendor/") || strings.Contains(file, "testdata/")
		if path.Base(file) == "go.mod" && !foreign && !strings.Contains(file, "\n") {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	files = files[:min(len(files), maxModules)]
	for _, file := range files {
		names = append(names, r.head.tree+":"+file)
	}
	for _, b := range r.landmarks() {
		names = append(names, b.tree+":go.mod")
	}
	return r.readObjects(ctx, names, func(i int, o object) {
		name := modfile.ModulePath(o.data)
		if i < len(files) {
			r.modules = append(r.modules, module{dir: path.Dir(files[i]), path: name})
		} else if name != "" && !slices.Contains(r.Modules(), withoutMajor(name)) {
			r.formerModules = append(r.formerModules, withoutMajor(name))
		}
	})
}

// landmarks returns a few builds from across the repository's life.
func (r *Repo) landmarks() (builds []Build) {
	const most = 24
	byDate := slices.SortedStableFunc(slices.Values(r.releases), func(a, b Build) int { return b.date.Compare(a.date) })
	for i := 0; i < len(byDate); i += len(byDate)/most + 1 {
		builds = append(builds, byDate[i])
	}
	if r.head.Commit != "" {
		builds = append(builds, r.head)
	}
	return builds
}

// Modules returns the path of the default branch's module, without its major version, and
// the paths that it had before. If there is none at the top, it returns those of the modules below.
func (r *Repo) Modules() []string {
	var paths []string
	for _, m := range r.modules {
		if m.path != "" {
			paths = append(paths, withoutMajor(m.path))
		}
		if m.dir == "." { // others are under it, or are copies of dependencies
			break
		}
	}
	return append(paths, r.formerModules...)
}

// ModulesOf returns [Repo.Modules], and any other prefix under which a crash shows the repository's
// own functions. A project may have been built without a go.mod, or from a fork.
func (r *Repo) ModulesOf(ctx context.Context, c *parse.Crash) ([]string, error) {
	modules := r.Modules()
	frames := slices.Concat(c.Frames, c.Previous)
	if c.CreatedBy != nil {
		frames = append(frames, *c.CreatedBy)
	}
	tried := map[string]bool{}
	for _, frame := range frames {
		if frame.Standard() || frame.Own(modules) || tried[frame.File] || len(tried) == maxClues {
			continue
		}
		// A module in the frame's path is another's, unless it is one of the repository's tags from before it had a go.mod.
		if module, v := frame.Module(); module != "" {
			if _, tagged := r.release(v); !tagged || !strings.HasSuffix(v, "+incompatible") {
				continue
			}
		}
		tried[frame.File] = true
		prefix, err := r.prefixOf(ctx, frame)
		if err != nil {
			return nil, err
		}
		if prefix != "" {
			modules = append(modules, prefix)
		}
	}
	return modules, nil
}

// prefixOf returns what comes before the repository's own folders in a frame's package, if it has the frame's function.
func (r *Repo) prefixOf(ctx context.Context, frame parse.Frame) (prefix string, err error) {
	files, err := r.findFiles(ctx, r.landmarks(), r.pathsOf(frame))
	if err != nil {
		return "", err
	}
	s, importPath := symbol.Of(frame), withoutMajor(strings.TrimSuffix(frame.Package(), "_test"))
	err = r.readObjects(ctx, blobsOf(files), func(i int, o object) {
		before, inFolder := strings.CutSuffix(importPath, "/"+path.Dir(files[i].path))
		atTop := !strings.Contains(files[i].path, "/") && strings.Contains(string(o.data), "package "+s.PackageName())
		if prefix == "" && (inFolder || atTop) && declarationOf(string(o.data), funcName{s.Receiver, s.Func}).text != "" {
			prefix = before
		}
	})
	return prefix, err
}

// Owns reports whether a crash is of the repository's own program or library.
func (r *Repo) Owns(ctx context.Context, c *parse.Crash) (bool, error) {
	modules, err := r.ModulesOf(ctx, c)
	if err != nil {
		return false, err
	}
	clues := cluesOf(c, modules)
	for _, g := range c.Goroutines {
		clues = appendClues(clues, g.Frames, g.CreatedBy, modules)
	}
	// Any program has a package main, so there the lines must fit too.
	if slices.ContainsFunc(clues, func(c clue) bool { return c.frame.Own(modules) && !c.frame.Own(nil) || inModule(c.frame.File, modules) }) {
		return true, nil
	}
	if len(clues) == 0 {
		return false, nil
	}
	fits, skipped, err := r.fitting(ctx, r.releasesAndHead(), clues)
	if err != nil || len(skipped) > 0 {
		return false, err
	}
	if len(best(fits)) > 0 {
		return true, nil
	}
	m, err := r.matchHistory(ctx, c, clues)
	return err == nil && m.close(), err
}

// inModule reports whether a path starts with one of some modules, as it does under -trimpath.
func inModule(file string, modules []string) bool {
	return slices.ContainsFunc(modules, func(module string) bool { return strings.HasPrefix(file, module+"/") })
}
