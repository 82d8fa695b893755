package source

import (
	"context"
	"path"
	"slices"
	"strings"
)

// moved finds where a function went that an edit has taken out of its file: to another name, another file, or both.
// It returns the edit as it is between the function's two places.
func (r *Repo) moved(ctx context.Context, g *graph, e edit) (to edit, found bool, err error) {
	type change struct{ path, before, after string }
	var changes []change
	err = r.stream(ctx, nil, eachFileChange(func(_, p, before, after string) {
		if after != "" && strings.HasSuffix(p, ".go") && isTest(p) == isTest(e.file.path) && !strings.Contains("/"+p, "/vendor/") {
			changes = append(changes, change{p, before, after})
		}
	}), "diff-tree", "-r", "-z", "--no-renames", g.nodes[e.commit].Hash)
	if err != nil {
		return to, false, err
	}
	const fewFiles = 50
	if len(changes) > fewFiles {
		changes = slices.DeleteFunc(changes, func(c change) bool {
			return path.Dir(c.path) != path.Dir(e.file.path) && path.Base(c.path) != path.Base(e.file.path)
		})
	}
	var blobs []string
	for _, c := range changes {
		blobs = append(blobs, c.before, c.after)
	}
	var best declaration
	var where, earlier string
	body, bestShare := bodyLines(e.before), 0.5
	err = r.readObjects(ctx, blobs, func(i int, o object) {
		file := string(o.data)
		if i%2 == 0 {
			earlier = file
			return
		}
		for _, start := range funcStarts(file) {
			d := declarationFrom(file, start)
			if share := sharedLines(body, bodyLines(d.text)); share > bestShare && (changes[i/2].before == "" || declarationOf(earlier, d.funcName).text == "") {
				best, bestShare, where = d, share, changes[i/2].path
			}
		}
	})
	if err != nil || where == "" {
		return to, false, err
	}
	next := *e.target
	next.funcName = best.funcName
	if where != e.file.path {
		timelines, err := r.timelines(ctx, g, []string{where}, e.commit)
		if err != nil {
			return to, false, err
		}
		next.file = timelines[where]
	}
	return edit{&next, e.commit, e.before, best.text, compareLines(e.before, best.text)}, true, nil
}

// bodyLines returns the lines of a function that say something, without the first, which has its name.
func bodyLines(function string) []string {
	lines := codeLines(function)
	if len(lines) == 1 {
		_, body, _ := strings.Cut(lines[0], "{")
		return []string{body}
	}
	return slices.DeleteFunc(lines[1:], func(line string) bool { return strings.Trim(line, "{}(), ") == "" })
}

// sharedLines returns the share of the longer list's lines that the other has too.
func sharedLines(a, b []string) float64 {
	if len(a) < len(b) {
		a, b = b, a
	}
	has, shared := map[string]bool{}, 0
	for _, line := range b {
		has[line] = true
	}
	for _, line := range a {
		if has[line] {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a), 1))
}
