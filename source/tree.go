package source

import (
	"bytes"
	"context"
	"encoding/hex"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

// A tree is a directory: the raw ids of its Go files, its go.mod and its directories, by name.
// It holds no links, and no "..".
type tree map[string]string

// parseTree reads entries of the form "MODE NAME\0ID".
func parseTree(o object) tree {
	t, idSize := tree{}, len(o.id)/2
	for rest := o.data; ; {
		entry, after, _ := bytes.Cut(rest, []byte{0})
		if len(after) < idSize {
			return t
		}
		mode, name, _ := bytes.Cut(entry, []byte(" "))
		switch {
		case string(mode) == "40000":
			t[string(name)+"/"] = string(after[:idSize])
		case bytes.HasPrefix(mode, []byte("100")) && (bytes.HasSuffix(name, []byte(".go")) || string(name) == "go.mod"):
			t[string(name)] = string(after[:idSize])
		}
		rest = after[idSize:]
	}
}

// A file is a Go file of a build.
type file struct {
	build int // an index in the builds that were searched
	path  string
	blob  string
}

// findFiles looks for each path in each build. Builds share most directories, so
// it goes down all of them at once and reads each distinct directory once.
func (r *Repo) findFiles(ctx context.Context, builds []Build, paths []string) ([]file, error) {
	type search struct {
		file
		tree, rest string
	}
	var open []search
	for i, b := range builds {
		for _, p := range paths {
			open = append(open, search{file{build: i, path: p}, b.tree, p})
		}
	}
	var found []file
	for len(open) > 0 {
		ids := make([]string, len(open))
		for i, s := range open {
			ids[i] = s.tree
		}
		trees, err := load(ctx, r, r.trees, ids, parseTree)
		if err != nil {
			return nil, err
		}
		deeper := open[:0]
		for _, s := range open {
			name := s.rest
			if i := strings.IndexByte(name, '/'); i >= 0 {
				name = name[:i+1]
			}
			entries, present := trees[s.tree]
			id, ok := entries[name]
			switch {
			case !present: // a partial clone lacks the directory, so its id stands for a file that cannot be read
				s.blob = s.tree
				found = append(found, s.file)
			case !ok:
			case name == s.rest:
				s.blob = hex.EncodeToString([]byte(id))
				found = append(found, s.file)
			default:
				deeper = append(deeper, search{s.file, hex.EncodeToString([]byte(id)), s.rest[len(name):]})
			}
		}
		open = deeper
	}
	// Of two files that one frame may name, the one that matches more of its path is likelier.
	slices.SortStableFunc(found, func(a, b file) int { return slices.Index(paths, a.path) - slices.Index(paths, b.path) })
	return found, nil
}

type cache[V any] interface {
	Get(id string) (V, bool)
	Add(id string, value V) bool
}

// load returns what convert makes of each object, reading in one go those that are not cached.
func load[V any](ctx context.Context, r *Repo, c cache[V], ids []string, convert func(object) V) (map[string]V, error) {
	values, missing := map[string]V{}, map[string]bool{}
	for _, id := range ids {
		if _, seen := values[id]; seen || missing[id] {
			continue
		}
		if value, ok := c.Get(id); ok {
			values[id] = value
		} else {
			missing[id] = true
		}
	}
	// In the order given, which keeps git's cache of deltas warm.
	var names []string
	for _, id := range ids {
		if missing[id] {
			names, missing[id] = append(names, id), false
		}
	}
	err := r.readObjects(ctx, names, func(_ int, o object) {
		values[o.id] = convert(o)
		c.Add(o.id, values[o.id])
	})
	return values, err
}

var (
	moduleVersion = regexp.MustCompile(`@[^/]*`)
	majorVersion  = regexp.MustCompile(`/v([2-9]|[1-9][0-9]+)(/|$)`)
)

func withoutMajor(importPath string) string {
	return strings.TrimSuffix(majorVersion.ReplaceAllString(importPath, "/"), "/")
}

// pathsOf returns where in the repository a frame's file may be, the longest
// first. The path that it was built at ends in its path within its module:
//
//	/home/runner/work/shelf/shelf/catalog/book.go
//	/go/pkg/mod/github.com/acme/shelf/v2@v2.0.0/catalog/book.go
func (r *Repo) pathsOf(f parse.Frame) []string {
	const maxDepth = 12
	built := moduleVersion.ReplaceAllString(strings.ReplaceAll(f.File, `\`, "/"), "")
	endings := map[string]bool{}
	for _, whole := range []string{built, withoutMajor(built)} {
		elements := strings.Split(whole, "/")
		for i := max(len(elements)-maxDepth, 0); i < len(elements); i++ {
			endings[strings.Join(elements[i:], "/")] = true
		}
	}
	paths := slices.SortedFunc(maps.Keys(endings), func(a, b string) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return strings.Compare(a, b)
	})
	for _, m := range r.modules {
		if m.dir != "." && f.Own([]string{withoutMajor(m.path)}) {
			for _, ending := range paths[:len(endings)] {
				paths = append(paths, path.Clean(m.dir)+"/"+ending)
			}
		}
	}
	return paths
}
