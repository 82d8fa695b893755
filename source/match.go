package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

// A match is the commits, of all history, that fit a crash best.
type match struct {
	commits []int
	// builds holds the newest of the commits for each state of the stack's files, the oldest first.
	builds []Build
	// sum adds up the clues' grades, and graded counts the clues whose file some commit has.
	sum    grade
	graded int
	// misfits holds the frames that do not fit.
	misfits []parse.Frame
	// partial says that some versions of the files are missing.
	partial bool
}

func (m *match) close() bool { return len(m.commits) > 0 && len(m.misfits) == 0 }

// near allows for a build from a branch that was squashed, or with a patch of its packager's.
func (m *match) near() bool {
	fitting := m.graded - len(m.misfits)
	return len(m.commits) > 0 && fitting >= 2 && fitting >= len(m.misfits)
}

// A column holds a clue's grade in each version of one file. Until a version has been parsed, that is the best it could get.
type column struct {
	*timeline
	clue   clue
	grades []grade
	parsed []bool
}

// A scorecard has, for each clue, a column for each file that it may be in.
type scorecard [][]*column

func gradeAt(columns []*column, commit int) (best grade) {
	for _, c := range columns {
		best = max(best, c.grades[c.at[commit]])
	}
	return best
}

// best returns the commits with the highest sum of grades.
func (s scorecard) best(g *graph) (commits []int, top grade) {
	for commit := range g.nodes {
		var sum grade
		for _, columns := range s {
			sum += gradeAt(columns, commit)
		}
		if sum > top {
			commits, top = commits[:0], sum
		}
		if sum == top && sum > 0 {
			commits = append(commits, commit)
		}
	}
	return commits, top
}

// matchHistory grades every commit. It parses only the files of those that lead, until the lead holds.
func (r *Repo) matchHistory(ctx context.Context, c *parse.Crash, clues []clue) (*match, error) {
	g, err := r.graph(ctx, allYears)
	if err != nil {
		return nil, err
	}
	return r.matchIn(ctx, g, c, clues)
}

func (r *Repo) matchIn(ctx context.Context, g *graph, c *parse.Crash, clues []clue) (*match, error) {
	versions := dependencyVersions(c)
	key := fmt.Sprint(clues, versions)
	if m, ok := g.matches.Get(key); ok {
		return m, nil
	}
	card, err := r.scorecard(ctx, g, clues)
	if err != nil {
		return nil, err
	}
	r.progress("Fitting the lines")
	m := &match{graded: len(card)}
	m.partial, err = r.estimate(ctx, slices.Concat(card...))
	for settled := false; err == nil && !settled; {
		m.commits, m.sum = card.best(g)
		settled, err = r.confirm(ctx, slices.Concat(card...), m.commits)
	}
	if err == nil {
		m.commits, err = r.narrowByDependencies(ctx, g, card, m.commits, versions)
	}
	if err != nil {
		return nil, err
	}
	m.describe(g, card)
	if last := len(m.builds) - 1; last >= 0 && m.builds[last].Commit == r.head.Commit {
		m.builds[last] = r.head
	}
	g.matches.Add(key, m)
	return m, nil
}

func (r *Repo) scorecard(ctx context.Context, g *graph, clues []clue) (card scorecard, err error) {
	paths := make([][]string, len(clues))
	for i, c := range clues {
		paths[i], err = r.pathsInHistory(ctx, c.frame)
		if err != nil {
			return nil, err
		}
	}
	// One walk serves all that may be asked later.
	timelines, err := r.timelines(ctx, g, append(slices.Concat(paths...), r.goModsOf(slices.Concat(paths...))...), 0)
	if err != nil {
		return nil, err
	}
	for i, c := range clues {
		var columns []*column
		for _, p := range paths[i] {
			if t := timelines[p]; len(t.blobs) > 1 {
				columns = append(columns, &column{t, c, make([]grade, len(t.blobs)), make([]bool, len(t.blobs))})
			}
		}
		if columns != nil {
			card = append(card, columns)
		}
	}
	return card, nil
}

// estimate reads every version of the files once, and reports whether any is missing.
func (r *Repo) estimate(ctx context.Context, columns []*column) (partial bool, err error) {
	type cell struct {
		file    *timeline
		version int
	}
	var cells []cell
	var blobs []string
	byFile := map[*timeline][]*column{}
	for _, c := range columns {
		for version := len(c.blobs) - 1; version > 0 && byFile[c.timeline] == nil; version-- {
			cells, blobs = append(cells, cell{c.timeline, version}), append(blobs, c.blobs[version])
		}
		byFile[c.timeline] = append(byFile[c.timeline], c)
	}
	read := 0
	err = r.readObjects(ctx, blobs, func(i int, o object) {
		read++
		text := string(o.data)
		for _, c := range byFile[cells[i].file] {
			c.grades[cells[i].version] = atBest(text, c.clue)
		}
	})
	return read < len(blobs), err
}

// atBest returns a grade that a clue cannot beat in a file, from a glance at its text.
func atBest(file string, c clue) grade {
	line, end := lineAt(file, c.frame.Line)
	if line == "" || strings.HasPrefix(line, "//") {
		return misfit
	}
	if c.creator {
		if strings.Contains(line, "go ") || strings.ContainsAny(line[:1], "})") || strings.HasSuffix(line, ")") {
			return exact
		}
		return misfit
	}
	header, _, _ := strings.Cut(file[strings.LastIndex(file[:end], "\nfunc ")+1:], "\n")
	m := funcHeader.FindStringSubmatch(header)
	atTopLevel := c.symbol.Unnamed || strings.HasPrefix(c.symbol.Func, "init") || strings.Contains(c.frame.Func, ".glob.")
	switch {
	case !atTopLevel && (m == nil || m[2] != "init" && !strings.Contains(c.frame.Func, "."+m[2])):
		return misfit
	case c.callee.Func != "" && !c.callee.Unnamed && (c.callee.Closure || !strings.Contains(line, c.callee.Func)):
		return likely
	}
	return exact
}

// confirm parses the versions that some commits have, and reports whether their grades all stand.
func (r *Repo) confirm(ctx context.Context, columns []*column, commits []int) (stand bool, err error) {
	type cell struct {
		*column
		version int32
	}
	var cells []cell
	var blobs []string
	for _, c := range columns {
		for _, commit := range commits {
			if version := c.at[commit]; c.grades[version] > misfit && !c.parsed[version] {
				c.parsed[version] = true
				cells, blobs = append(cells, cell{c, version}), append(blobs, c.blobs[version])
			}
		}
	}
	outlines, err := load(ctx, r, r.outlines, blobs, parseOutline)
	stand = true
	for i, c := range cells {
		actual := misfit
		if o := outlines[blobs[i]]; o != nil && o.problem == nil {
			actual = o.grade(c.clue)
		}
		stand = stand && actual == c.grades[c.version]
		c.grades[c.version] = actual
	}
	return stand, err
}

// describe fills in what follows from the commits.
func (m *match) describe(g *graph, card scorecard) {
	seen := map[string]bool{}
	for _, commit := range slices.Backward(m.commits) {
		var state []int32
		for _, c := range slices.Concat(card...) {
			state = append(state, c.at[commit])
		}
		if key := fmt.Sprint(state); !seen[key] {
			seen[key], m.builds = true, append(m.builds, g.nodes[commit].build())
		}
	}
	slices.Reverse(m.builds)
	for _, columns := range card {
		if slices.ContainsFunc(m.commits, func(commit int) bool { return gradeAt(columns, commit) == misfit }) {
			m.misfits = append(m.misfits, columns[0].clue.frame)
		}
	}
}

// dependencyVersions lists the modules in a crash's paths as go.mod would require them.
func dependencyVersions(c *parse.Crash) (required []string) {
	for _, frame := range slices.Concat(c.Frames, c.Previous) {
		if module, version := frame.Module(); version != "" {
			required = append(required, module+" "+version)
		}
	}
	return distinct(required)
}

// goModsOf returns the go.mod files that may govern some files.
func (r *Repo) goModsOf(files []string) []string {
	paths := []string{"go.mod"}
	for _, m := range r.modules {
		if slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, m.dir+"/") }) {
			paths = append(paths, m.dir+"/go.mod")
		}
	}
	return paths
}

// narrowByDependencies keeps the commits whose go.mod agrees best with the versions in a crash's paths.
func (r *Repo) narrowByDependencies(ctx context.Context, g *graph, card scorecard, commits []int, required []string) ([]int, error) {
	if len(required) == 0 || len(commits) < 2 {
		return commits, nil
	}
	var files, blobs []string
	for _, c := range slices.Concat(card...) {
		files = append(files, c.path)
	}
	goMods, err := r.timelines(ctx, g, r.goModsOf(files), 0)
	if err != nil {
		return nil, err
	}
	for _, t := range goMods {
		for _, commit := range commits {
			if blob := t.blobAt(commit); blob != "" {
				blobs = append(blobs, blob)
			}
		}
	}
	agreeing := map[string]int{}
	err = r.readObjects(ctx, distinct(blobs), func(_ int, o object) {
		words := strings.Join(strings.Fields(string(o.data)), " ") + " "
		for _, requirement := range required {
			if strings.Contains(words, " "+requirement+" ") {
				agreeing[o.id]++
			}
		}
	})
	var kept []int
	top := 0
	for _, commit := range commits {
		count := 0
		for _, t := range goMods {
			count = max(count, agreeing[t.blobAt(commit)])
		}
		if count > top {
			kept, top = nil, count
		}
		if count == top {
			kept = append(kept, commit)
		}
	}
	return kept, err
}
