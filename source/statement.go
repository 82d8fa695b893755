package source

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// These bound the size of a statement's description, and the work of making it.
const (
	maxStatements = 8
	maxWords      = 64
	maxWordBytes  = 200
	maxFuncs      = 256
	maxCopyFiles  = 100
)

// A spot is a line of a file of a build.
type spot struct {
	build   Build
	path    string
	line    int
	outline *outline
	listing *listing
}

// spots finds a frame's line in the builds, the highest version first, each distinct file once.
func (r *Repo) spots(ctx context.Context, builds []Build, frame parse.Frame) ([]spot, error) {
	files, outlines, err := r.outlinesOf(ctx, builds, frame)
	if err != nil {
		return nil, err
	}
	c := clue{frame: frame, symbol: symbol.Of(frame)}
	files = slices.DeleteFunc(files, func(f file) bool {
		o := outlines[f.blob]
		return o == nil || o.problem != nil || frame.Line >= len(o.lines) || !o.inFunction(c) && !o.is(frame.Line, startsGo)
	})
	slices.SortStableFunc(files, func(a, b file) int { return b.build - a.build })
	files = slices.CompactFunc(files, func(a, b file) bool { return a.build == b.build })
	listings, err := load(ctx, r, r.listings, blobsOf(files), parseListing)
	if err != nil {
		return nil, err
	}
	var spots []spot
	for _, f := range files {
		if l := listings[f.blob]; l != nil {
			spots = append(spots, spot{builds[f.build], f.path, frame.Line, outlines[f.blob], l})
			delete(listings, f.blob)
		}
	}
	return spots, nil
}

func (s spot) text() string { return strings.TrimSpace(s.listing.line(s.line)) }

// funcOf returns the function of the spot's frame.
func (s spot) funcOf(frame parse.Frame) string {
	if !frame.Unnamed() {
		return frame.Func
	}
	return cmp.Or(s.outline.symbolAt(frame), frame.Func)
}

// function returns the declaration that holds the spot. Outside any, it is the
// closure that does, or else the line alone.
func (s spot) function() function {
	if f, ok := s.outline.funcAt(s.line); ok {
		return f
	}
	if f, ok := s.outline.closureAt(s.line); ok {
		return f
	}
	return function{span: span{s.line, s.line}}
}

func (s spot) place() statement.Place {
	f := s.function()
	p := statement.Place{Path: s.path, Func: f.fullName()}
	for line := f.first; line <= min(f.last, s.listing.lineCount()); line++ {
		hash := s.listing.hashes[line]
		switch {
		case line == s.line:
			p.At, p.Lines = len(p.Lines), append(p.Lines, hash)
		case hash != 0 && line != f.first: // the first line has the name, which may change
			p.Lines = append(p.Lines, hash)
		}
	}
	return p.Around(statement.MaxAround)
}

// copiesInFile returns the file's lines that have a hash, other than the spot's own.
func (s spot) copiesInFile(hash statement.Hash) (places []statement.Place) {
	for line, other := range s.listing.hashes {
		if other == hash && hash != 0 && line != s.line {
			at := s
			at.line = line
			places = append(places, at.place())
		}
	}
	return places
}

// describe returns the spot's statement. It looks for copies of the line only in the spot's own file.
func (s spot) describe() statement.Statement {
	d := statement.Statement{Place: s.place(), Line: s.line, Text: s.text()}
	words := wordsOf(d.Text)
	for _, word := range words[:min(len(words), maxWords)] {
		d.Words = append(d.Words, statement.HashOf(word))
	}
	for _, f := range s.outline.funcs[:min(len(s.outline.funcs), maxFuncs)] {
		d.Funcs = append(d.Funcs, statement.HashOf(f.fullName()))
	}
	d.SetCopies(s.copiesInFile(d.Hash()))
	return d
}

// statements describes a frame's line in the builds: once if they agree on it, and
// not at all if they disagree too much to tell anything.
func (r *Repo) statements(ctx context.Context, builds []Build, c *parse.Crash, frame parse.Frame) ([]statement.Statement, error) {
	at := slices.IndexFunc(c.Frames, func(f parse.Frame) bool { return f.Func == frame.Func && f.Line == frame.Line })
	if at < 0 {
		return nil, nil
	}
	frame = c.Frames[at] // with its arguments
	spots, err := r.spots(ctx, builds, frame)
	if err != nil {
		return nil, err
	}
	var distinct []spot
	var all []statement.Statement
	for _, s := range spots {
		d := s.describe()
		if !slices.ContainsFunc(all, func(seen statement.Statement) bool { return statement.Relate(seen, d).One() }) {
			distinct, all = append(distinct, s), append(all, d)
		}
	}
	if len(all) > maxStatements {
		return nil, nil
	}
	for i, s := range distinct {
		all[i].GivenNil = s.givenNil(frame, c.Message)
		if frame.Unnamed() {
			all[i].Symbol = s.outline.symbolAt(frame)
		}
		if err := r.addCopies(ctx, s, &all[i]); err != nil {
			return nil, err
		}
		if at+1 == len(c.Frames) {
			continue
		}
		callers, err := r.spots(ctx, []Build{s.build}, c.Frames[at+1])
		if err != nil {
			return nil, err
		}
		if len(callers) > 0 {
			all[i].Caller = new(callers[0].place())
		}
	}
	return all, nil
}

// givenNil reports whether the line uses a parameter that the frame shows to be
// nil. An inlined frame shows none, so there any that the line dereferences counts.
func (s spot) givenNil(frame parse.Frame, message string) bool {
	params, words := s.outline.paramsAt(frame), wordsOf(s.text())
	if frame.Args != nil || !strings.Contains(message, "nil pointer") {
		return slices.ContainsFunc(nilParams(params, frame), func(name string) bool { return slices.Contains(words, name) })
	}
	for i := range len(words) - 1 {
		if words[i+1] == "." && slices.ContainsFunc(params, func(p param) bool { return p.nilable && p.name == words[i] }) {
			return true
		}
	}
	return false
}

// addCopies looks through the whole build for lines that read like the statement.
func (r *Repo) addCopies(ctx context.Context, s spot, d *statement.Statement) error {
	others, all, err := r.filesWith(ctx, s.build, s.path, d.Text)
	if err != nil {
		return err
	}
	copies := s.copiesInFile(d.Hash())
	for _, other := range others {
		copies = append(copies, other.copiesInFile(d.Hash())...)
	}
	d.Common = !all
	d.SetCopies(copies)
	return nil
}

// filesWith returns a spot without a line for each Go file of a build that may hold
// a line, other than the one at except. All is false if there are too many to return.
func (r *Repo) filesWith(ctx context.Context, b Build, except, line string) (spots []spot, all bool, err error) {
	out, err := r.git(ctx, "grep", "--no-textconv", "-l", "-z", "-E", "-e", linePattern(line), b.tree, "--", "*.go", ":(exclude)vendor/")
	if err != nil && !answeredNo(err) {
		return nil, false, err
	}
	var paths []string
	for name := range strings.SplitSeq(out, "\x00") {
		// Code does not move between a test and the program.
		if p, ok := strings.CutPrefix(name, b.tree+":"); ok && p != except && isTest(p) == isTest(except) {
			paths = append(paths, p)
		}
	}
	if len(paths) > maxCopyFiles {
		return nil, false, nil
	}
	spots, err = r.openFiles(ctx, b, paths)
	return spots, true, err
}

// linePattern returns a POSIX expression for the lines that start with a line's words, however they are spaced.
func linePattern(line string) string {
	const space = "[[:space:]]*"
	words := wordsOf(line)
	pattern := "^" + space
	for _, word := range words[:min(len(words), maxWords)] {
		pattern += regexp.QuoteMeta(word[:min(len(word), maxWordBytes)]) + space
		if len(word) > maxWordBytes {
			break
		}
	}
	return pattern
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

// openFiles returns a spot without a line for each of the files that can be read.
func (r *Repo) openFiles(ctx context.Context, b Build, paths []string) (spots []spot, err error) {
	files, err := r.findFiles(ctx, []Build{b}, paths)
	if err != nil {
		return nil, err
	}
	outlines, err := load(ctx, r, r.outlines, blobsOf(files), parseOutline)
	if err != nil {
		return nil, err
	}
	listings, err := load(ctx, r, r.listings, blobsOf(files), parseListing)
	for _, f := range files {
		if o, l := outlines[f.blob], listings[f.blob]; o != nil && o.problem == nil && l != nil {
			spots = append(spots, spot{build: b, path: f.path, outline: o, listing: l})
		}
	}
	return spots, err
}
