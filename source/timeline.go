package source

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// A timeline says which version of a file each commit has.
type timeline struct {
	path string
	// blobs holds the versions, the oldest first. Index 0 stands for no file.
	blobs []string
	// at holds an index in blobs for each commit.
	at []int32
}

type timelineKey struct {
	path  string
	since int
}

func (t *timeline) blobAt(commit int) string { return t.blobs[t.at[commit]] }

// changedBy reports whether a commit that is no merge changed the file.
func (t *timeline) changedBy(g *graph, commit int) bool {
	n := &g.nodes[commit]
	return n.plain && t.at[commit] != t.at[n.parents[0]]
}

// timelines follows some files through the commits from since on. Before that, they count as missing.
func (r *Repo) timelines(ctx context.Context, g *graph, paths []string, since int) (map[string]*timeline, error) {
	all := map[string]*timeline{}
	var unread []string
	for _, p := range distinct(paths) {
		if t, ok := g.timelines.Get(timelineKey{p, since}); ok {
			all[p] = t
		} else {
			unread = append(unread, p)
		}
	}
	if len(unread) == 0 {
		return all, nil
	}
	r.progress("Following the stack's files")
	changes, err := r.fileChanges(ctx, g, unread, since)
	if err != nil {
		return nil, err
	}
	for _, p := range unread {
		all[p] = newTimeline(g, p, changes[p])
		g.timelines.Add(timelineKey{p, since}, all[p])
	}
	return all, nil
}

// fileChanges returns, for each path, the commits that differ in it from their first parent, with the new blob or "".
func (r *Repo) fileChanges(ctx context.Context, g *graph, paths []string, since int) (map[string]map[int]string, error) {
	changes := map[string]map[int]string{}
	args := []string{"diff-tree", "--stdin", "-r", "-z", "--no-renames", "--"}
	for _, p := range paths {
		changes[p], args = map[int]string{}, append(args, ":(literal)"+p)
	}
	var pairs []string
	var roots []Build
	for _, n := range slices.Backward(g.nodes[since:]) { // packs are quickest read from the newest
		if len(n.parents) == 0 {
			roots = append(roots, n.build())
		} else {
			pairs = append(pairs, n.Hash+" "+g.nodes[n.parents[0]].Hash+"\n")
		}
	}
	files, err := r.findFiles(ctx, roots, paths)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		changes[f.path][g.index[roots[f.build].Commit]] = f.blob
	}
	// This is most of a search's work, so a long history is shared between two programs.
	const fewCommits = 2000
	var both errgroup.Group
	var mu sync.Mutex
	for part := range slices.Chunk(pairs, max(len(pairs)/2+1, fewCommits)) {
		visit := eachFileChange(func(commit, path, _, blob string) {
			mu.Lock()
			defer mu.Unlock()
			if byCommit, ok := changes[path]; ok {
				byCommit[g.index[commit]] = blob
			}
		})
		both.Go(func() error { return r.stream(ctx, strings.NewReader(strings.Join(part, "")), visit, args...) })
	}
	return changes, both.Wait()
}

// eachFileChange reads diff-tree's records: a commit, and then for each file ":MODE MODE OLD NEW STATUS" and its path.
// A blob is "" where there is no plain file.
func eachFileChange(visit func(commit, path, before, after string)) func(record string) {
	var commit string
	var fields []string
	blob := func(mode, id string) string {
		if !strings.HasPrefix(mode, "100") {
			return ""
		}
		return id
	}
	return func(record string) {
		switch {
		case len(fields) == 5:
			visit(commit, record, blob(fields[0], fields[2]), blob(fields[1], fields[3]))
			fields = nil
		case strings.HasPrefix(record, ":"):
			fields = strings.Fields(record[1:])
		default:
			commit = record
		}
	}
}

func newTimeline(g *graph, path string, changes map[int]string) *timeline {
	t := &timeline{path: path, blobs: []string{""}, at: make([]int32, len(g.nodes))}
	known := map[string]int32{"": 0}
	for i, n := range g.nodes {
		blob, changed := changes[i]
		if _, seen := known[blob]; changed && !seen {
			known[blob], t.blobs = int32(len(t.blobs)), append(t.blobs, blob)
		}
		if changed {
			t.at[i] = known[blob]
		} else if len(n.parents) > 0 {
			t.at[i] = t.at[n.parents[0]]
		}
	}
	return t
}

// pathsInHistory returns where a frame's file may ever have been. Each path slows the
// walk down, so it keeps to those that a release has, if any has one.
func (r *Repo) pathsInHistory(ctx context.Context, frame parse.Frame) ([]string, error) {
	endings := slices.DeleteFunc(r.pathsOf(frame), func(p string) bool { return path.Clean("/"+p) != "/"+p })
	files, err := r.findFiles(ctx, r.releasesAndHead(), endings)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, f := range files {
		paths = append(paths, f.path)
	}
	// A file of that name at the top may be another one.
	if !slices.ContainsFunc(paths, func(p string) bool { return p != symbol.File(frame) }) {
		return endings, nil
	}
	return distinct(paths), nil
}
