package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// A clue is one of the project's own frames, with what its line must do. A build
// fits a crash if every clue's line lies in a function of its name, and calls the
// frame inside it. Without that second test, a short stack fits dozens of releases.
type clue struct {
	frame  parse.Frame
	symbol symbol.Symbol
	// callee is the function that the line calls. It is empty where the runtime stepped in.
	callee symbol.Symbol
	// creator says that the line started the goroutine.
	creator bool
	// operation is what the line should do if it is the one that failed, or 0 for anything.
	operation lineKind
}

// operations lists what a line must do to fail in some way. "return text" cannot meet a nil.
var operations = map[string]lineKind{
	"nil pointer dereference": accesses,
	"out of range":            accesses,
	"integer divide by zero":  divides,
	"send on closed channel":  sends,
	"close of closed channel": closes,
	"close of nil channel":    closes,
	"interface conversion":    assertsType,
}

// maxClues is plenty to tell builds apart.
const maxClues = 16

// cluesOf returns the clues of a crash's failing goroutine, innermost first, and
// then those of a race's other access.
func cluesOf(c *parse.Crash, modules []string) (clues []clue) {
	clues = appendClues(clues, c.Frames, c.CreatedBy, modules)
	for words, operation := range operations {
		for i := range clues {
			if strings.Contains(c.Message, words) {
				clues[i].operation |= operation
			}
		}
	}
	return appendClues(clues, c.Previous, nil, modules)
}

func appendClues(clues []clue, frames []parse.Frame, creator *parse.Frame, modules []string) []clue {
	add := func(f parse.Frame, inner *parse.Frame, creator bool) {
		seen := slices.ContainsFunc(clues, func(c clue) bool { return c.frame.Line == f.Line && c.frame.File == f.File })
		if seen || len(clues) == maxClues || !isOwnGo(f, modules) {
			return
		}
		c := clue{frame: f, symbol: symbol.Of(f), creator: creator}
		if inner != nil && !symbol.Of(*inner).Runtime() {
			c.callee = symbol.Of(*inner)
		}
		if !c.symbol.Generated {
			clues = append(clues, c)
		}
	}
	var inner *parse.Frame
	for i, f := range frames {
		add(f, inner, false)
		inner = &frames[i]
	}
	if creator != nil {
		add(*creator, nil, true)
	}
	return clues
}

func isOwnGo(f parse.Frame, modules []string) bool {
	return f.Line > 0 && strings.HasSuffix(f.File, ".go") && f.Own(modules)
}

// perhapsForeign reports whether a clue may come from another program that imports the project.
func (c clue) perhapsForeign() bool {
	return c.symbol.Package == "main" || c.symbol.Package == "command-line-arguments"
}

// A grade says how well a line fits a clue.
type grade int

const (
	unread grade = iota - 1 // the repository lacks the file's text, as a partial clone may
	misfit
	unlikely // it calls something else, as far as one file shows
	likely   // it calls a function value, runs deferred calls, or lacks the operation that failed
	exact
)

func (o *outline) grade(c clue) grade {
	line := c.frame.Line
	switch {
	case line >= len(o.lines):
		return misfit
	case c.creator && o.is(line, startsGo): // its name may be of a function that it was inlined into
		return exact
	case c.creator || !o.inFunction(c):
		return misfit
	case c.callee.Func != "":
		return o.gradeCall(line, c.callee)
	case o.is(line, cmp.Or(c.operation, hasCode)):
		return exact
	case o.is(line, hasCode):
		return likely
	case o.is(line, leaves) || o.startsFunction(line): // a stack overflows on entry
		return unlikely
	}
	return misfit
}

func (o *outline) startsFunction(line int) bool {
	f, _ := o.funcAt(line)
	return f.first == line
}

// inFunction reports whether a clue's line lies in the function that it names.
func (o *outline) inFunction(c clue) bool {
	line, s := c.frame.Line, c.symbol
	f, declared := o.funcAt(line)
	if s.Unnamed {
		_, inClosure := o.closureAt(line)
		return declared || inClosure
	}
	if s.Closure {
		// Some Go versions name the wrapper of a go or defer statement like a closure.
		if _, ok := o.closureAt(line); !ok && !o.is(line, startsGo|defers) {
			return false
		}
		// An inlined closure may bear its caller's name, and hides a value receiver.
		return !declared || f.name == s.Func || f.name == "init" || strings.Contains(c.frame.Func, "."+f.name+".")
	}
	if o.withinClosure(line) {
		return false
	}
	if strings.HasPrefix(s.Func, "init in ") {
		return !declared || f.name == "init"
	}
	return declared && f.name == s.Func && f.receiver == s.Receiver
}

func (o *outline) gradeCall(line int, callee symbol.Symbol) grade {
	best := misfit
	if o.is(line, rangesOver) || o.is(line, leaves) && o.defersIn(line) {
		best = likely
	} else if callee.Closure && o.is(line, leaves) { // the body of a loop over a function
		best = unlikely
	}
	for _, c := range o.calls {
		named := c.name == callee.Func && !callee.Closure || callee.Unnamed
		switch {
		case !c.holds(line):
		case named && c.at.holds(line):
			return exact
		case named, !c.static && c.at.holds(line):
			best = max(best, likely)
		case c.at.holds(line) || c.first == line || c.last == line:
			best = max(best, unlikely)
		}
	}
	return best
}

// defersIn reports whether the function that holds a line has a defer statement before it.
func (o *outline) defersIn(line int) bool {
	f, _ := o.funcAt(line)
	return slices.ContainsFunc(o.lines[f.first:line+1], func(kind lineKind) bool { return kind&defers != 0 })
}

// A fit is a build that no clue so far rules out.
type fit struct {
	Build
	// sum adds up the grades, and worst is the lowest of them.
	sum, worst grade
	// graded counts the clues that had a file to go by.
	graded int
	// unread says that some of its files are missing, so it may or may not fit.
	unread bool
}

// fitting returns the builds that fit all the clues. A clue whose file no build
// has is passed over, as generated code is often not committed; skipped says why.
func (r *Repo) fitting(ctx context.Context, builds []Build, clues []clue) (fits []fit, skipped []error, err error) {
	for _, b := range builds {
		fits = append(fits, fit{Build: b, worst: exact})
	}
	for _, c := range clues {
		if len(fits) == 0 {
			break
		}
		grades, problem, err := r.gradeAll(ctx, buildsOf(fits), c)
		if err != nil {
			return nil, nil, err
		}
		if problem != nil {
			skipped = append(skipped, problem)
			continue
		}
		for i := range fits {
			if grades[i] == unread {
				fits[i].unread = true
				continue
			}
			fits[i].graded++
			fits[i].sum += grades[i]
			fits[i].worst = min(fits[i].worst, grades[i])
		}
		fits = slices.DeleteFunc(fits, func(f fit) bool { return f.worst == misfit })
	}
	if len(skipped) == len(clues) {
		return nil, skipped, nil
	}
	return fits, skipped, nil
}

// gradeAll grades a clue in each build, or says why none has a file to go by.
func (r *Repo) gradeAll(ctx context.Context, builds []Build, c clue) (grades []grade, problem, err error) {
	files, outlines, err := r.outlinesOf(ctx, builds, c.frame)
	if err != nil {
		return nil, nil, err
	}
	problem = fmt.Errorf("%s is not in the repository", symbol.File(c.frame))
	grades = make([]grade, len(builds))
	readable, missing := false, map[int]bool{}
	for _, f := range files {
		switch o := outlines[f.blob]; {
		case o == nil:
			missing[f.build] = true
		case o.problem != nil:
			problem = fmt.Errorf("%s %w", f.path, o.problem)
		default:
			readable = true
			grades[f.build] = max(grades[f.build], o.grade(c))
		}
	}
	for build := range missing {
		if grades[build] == misfit {
			grades[build] = unread
		}
	}
	if readable || len(missing) > 0 {
		return grades, nil, nil
	}
	return nil, problem, nil
}

// outlinesOf finds a frame's file in each build, and outlines each distinct one.
func (r *Repo) outlinesOf(ctx context.Context, builds []Build, frame parse.Frame) ([]file, map[string]*outline, error) {
	files, err := r.findFiles(ctx, builds, r.pathsOf(frame))
	if err != nil {
		return nil, nil, err
	}
	outlines, err := load(ctx, r, r.outlines, blobsOf(files), parseOutline)
	return files, outlines, err
}

func blobsOf(files []file) []string {
	blobs := make([]string, len(files))
	for i, f := range files {
		blobs[i] = f.blob
	}
	return blobs
}

func buildsOf(fits []fit) []Build {
	builds := make([]Build, len(fits))
	for i, f := range fits {
		builds[i] = f.Build
	}
	return builds
}

func isUnread(f fit) bool { return f.unread }

// best returns the builds that fit as well as any, of those that could be read.
func best(fits []fit) []Build {
	fits = slices.DeleteFunc(slices.Clone(fits), isUnread)
	var top grade
	for _, f := range fits {
		top = max(top, f.sum)
	}
	return buildsOf(slices.DeleteFunc(fits, func(f fit) bool { return f.sum < top }))
}
