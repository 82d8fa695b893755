package cluster

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Stack is a goroutine's frames as a [Fingerprint] keeps them: innermost first,
// each function once, and no more than a few dozen.
type Stack struct {
	Frames []parse.Frame `json:"frames"`
	// Machinery counts the leading frames that only raise or report the failure.
	Machinery int `json:"machinery,omitempty"`
	// Wait says what a hung goroutine waits for, such as "a lock".
	Wait hang.Kind `json:"wait,omitempty"`
	// Holder marks a hung goroutine that may hold the lock that the others wait for.
	Holder bool `json:"holder,omitempty"`
	// Arguments is "nil" if the innermost function outside the standard library was
	// given a nil or a zero, "sound" if it was not, and empty if the dump does not show.
	Arguments string `json:"arguments,omitempty"`
}

// The values of Stack.Arguments. These words are part of stored fingerprints.
const (
	nilArgument     = "nil"
	nonNilArguments = "sound"
)

func argumentsOf(f parse.Frame) string {
	switch {
	case f.Args == nil: // inlined, or logged without them
		return ""
	case f.Zero != 0:
		return nilArgument
	}
	return nonNilArguments
}

// These bound a fingerprint's size. Each counts apart, so that a Go version's
// own frames never decide how many of the program's are kept.
const (
	maxMachinery = 6
	maxStandard  = 16
	maxProgram   = 48
	maxSymbol    = 1 << 10 // bytes in a function's name or path
)

func newStack(kind parse.Kind, frames []parse.Frame) Stack {
	start := failureStart(kind, frames)
	s := Stack{Machinery: min(start, maxMachinery)}
	for _, f := range frames[start-s.Machinery : start] {
		s.keep(f)
	}
	seen := map[string]bool{}
	var standard, program int
	for _, f := range frames[start:] {
		if program == maxProgram {
			break
		}
		function := f.Func
		if f.Unnamed() { // two lines of a file may be two functions
			function += symbol.Of(f).Func
		}
		if seen[function] {
			continue
		}
		switch {
		case !f.Standard():
			if program == 0 {
				s.Arguments = argumentsOf(f)
			}
			program++
		case standard == maxStandard:
			continue
		default:
			standard++
		}
		seen[function] = true
		s.keep(f)
	}
	return s
}

// machineryStack keeps a stack that was cut before it reached the failure.
func machineryStack(frames []parse.Frame) Stack {
	var s Stack
	for _, f := range frames[:min(len(frames), maxMachinery)] {
		s.keep(f)
	}
	s.Machinery = len(s.Frames)
	return s
}

// keep copies a frame, so that the fingerprint holds on to nothing of a large dump.
func (s *Stack) keep(f parse.Frame) {
	s.Frames = append(s.Frames, parse.Frame{
		Func: strings.Clone(clip(f.Func, maxSymbol)), File: strings.Clone(clip(f.File, maxSymbol)), Line: f.Line,
		Home: strings.Clone(clip(f.Home, maxSymbol)),
	})
}

func (s Stack) pastMachinery() []parse.Frame {
	return s.Frames[min(max(s.Machinery, 0), len(s.Frames)):]
}

// failureStart returns the index of the first frame that tells about the failure.
// Of the standard library that is only the function that the program called,
// since what lies inside it changes with the Go version.
func failureStart(kind parse.Kind, frames []parse.Frame) int {
	if i := programStart(kind, frames); i >= 0 {
		if i > 0 && frames[i-1].Standard() && !onlyReports(frames[i-1]) {
			return i - 1
		}
		return i
	}
	start := 0
	for i, f := range frames {
		if f.Func == "panic" || f.Func == "runtime.gopanic" || f.Func == "runtime.sigpanic" {
			start = i + 1
		}
	}
	if i := slices.IndexFunc(frames[start:], func(f parse.Frame) bool { return !onlyReports(f) }); i >= 0 {
		return start + i
	}
	return start
}

// programStart returns the index of the first frame below the panic machinery and outside
// the standard library, or -1. That is where the site would be if all packages were the project's.
func programStart(kind parse.Kind, frames []parse.Frame) int {
	packages := []string{"main"}
	seen := map[string]bool{}
	for _, f := range frames {
		if f.Standard() {
			continue
		}
		if path := strings.TrimSuffix(f.Package(), "_test"); !seen[path] {
			seen[path], packages = true, append(packages, path)
		}
	}
	crash := parse.Crash{Kind: kind, Frames: frames}
	return crash.Site(packages)
}

// onlyReports says whether a standard function only raises or logs a failure.
func onlyReports(f parse.Frame) bool {
	s := symbol.Of(f)
	// These stand in for the runtime's map functions in some Go versions only.
	linked := s.Package == "reflect" && !s.Exported() || s.Func == "throw" || s.Func == "fatal"
	return s.Runtime() || linked || s.Package == "log" || s.Package == "log/slog"
}

// A step is a frame that counts in signatures and comparisons.
type step struct {
	symbol.Symbol
	name     string // without the package
	frame    *parse.Frame
	standard bool
	own      bool
}

func newStep(f *parse.Frame) step {
	s := symbol.Of(*f)
	return step{Symbol: s, name: s.Local(), frame: f, standard: f.Standard()}
}

func (s step) id() string   { return s.Package + "." + s.name }
func (s step) file() string { return symbol.File(*s.frame) }

func (s step) position() string { return s.file() + ":" + strconv.Itoa(s.frame.Line) }

// steps returns the stack's path to the failure: the standard function that
// failed, if one did, and then the program's functions. A stack wholly in the
// standard library has nothing else to go by, and keeps all but the runtime.
func (s Stack) steps(opts Options) []step {
	frames := s.pastMachinery()
	all := make([]step, 0, len(frames))
	for i := range frames {
		next := newStep(&frames[i])
		next.own = frames[i].Own(opts.Modules)
		// The package that go test generates is no part of the program.
		next.standard = next.standard || next.file() == "_testmain.go"
		all = append(all, next)
	}
	for _, counts := range []func(step) bool{
		func(s step) bool { return !s.standard && !s.Generated && !opts.helper(*s.frame) },
		func(s step) bool { return !s.standard },
		func(s step) bool { return !s.Runtime() && !s.Generated },
		func(step) bool { return true },
	} {
		if slices.ContainsFunc(all, counts) {
			return distinct(all, counts)
		}
	}
	return nil
}

func distinct(all []step, counts func(step) bool) []step {
	steps := all[:0]
	for i, s := range all {
		called := i == 0 && s.standard && !s.Runtime()
		if (called || counts(s)) && !slices.ContainsFunc(steps, func(t step) bool { return t.name == s.name && t.Package == s.Package }) {
			steps = append(steps, s)
		}
	}
	return steps
}

// cycleStack keeps of an overflowed stack only the functions that recur. Which
// of them, or which of their callees, hit the limit is chance.
func cycleStack(frames []parse.Frame) Stack {
	// Every Go version prints at least this many innermost frames.
	const printed = 50
	inner := frames[:min(printed, len(frames))]
	counts := map[string]int{}
	for _, f := range inner {
		counts[f.Func]++
	}
	var cycle []parse.Frame
	for _, f := range inner[len(inner)/2:] {
		if counts[f.Func] > 1 {
			cycle, counts[f.Func] = append(cycle, f), 0
		}
	}
	if len(cycle) == 0 {
		return newStack(parse.KindFatal, frames)
	}
	// Begin at the same function wherever the cycle was entered.
	start := 0
	for i, f := range cycle {
		if !f.Standard() && (cycle[start].Standard() || symbol.Of(f).Local() < symbol.Of(cycle[start]).Local()) {
			start = i
		}
	}
	if !cycle[start].Standard() {
		var s Stack
		for _, f := range slices.Concat(cycle[start:], cycle[:start]) {
			s.keep(f)
		}
		return s
	}
	// The standard library recurs on what its caller gave it, such as a cyclic value.
	if i := programStart(parse.KindFatal, frames[len(inner)/2:]); i >= 0 {
		return newStack(parse.KindFatal, frames[len(inner)/2:])
	}
	slices.SortFunc(cycle, func(a, b parse.Frame) int { return strings.Compare(a.Func, b.Func) })
	return newStack(parse.KindFatal, cycle)
}
