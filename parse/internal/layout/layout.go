// Package layout recognises stacks that are not set out as the runtime does it,
// with a goroutine's header, and a call above each location.
package layout

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// Frame is what a layout shows of a frame, which may lack its function or its file.
type Frame struct {
	Func, File string
	Line       int
}

// Stack is a run of frames in one layout.
type Stack struct {
	Layout string // its name
	Prefix string // what a wrapper put before the first line
	Frames []Frame
	Lines  int // how many lines it took
	// HasPackages says that each function starts with its package's path or name.
	HasPackages bool
	// ByDebugger says that the program did not print it. It may have frames of C.
	ByDebugger bool
}

// A layout is one way of printing a frame.
type layout struct {
	name string
	// One of hints is in the first line of every frame. They spare other lines the pattern, which is slow.
	hints []string
	// first matches the end of a frame's first line, and second all of its second, if it has one.
	// Between them they have the groups package, func, file and line, or some of those.
	first, second    func() *regexp.Regexp
	secondIsOptional bool
	secondIsIndented bool // further than the first
	hasPackages      bool
	byDebugger       bool

	// These keep text that only looks like a frame from passing for one.
	minFrames         int
	needsAnnouncement bool             // the lines above must tell of a crash
	proof             func(Frame) bool // if set, one of the first frames must pass it

	// example starts with Weigh, at line 46 of press.go, and main, at line 14 of main.go.
	example string
}

// Read recognises the stack that lines start with. It asks announced whether the lines above tell of a crash.
func Read(lines []string, announced func() bool) (s Stack, ok bool) {
	if !strings.Contains(lines[0], ".") && !strings.ContainsAny(lines[0], ")>") { // as every name and file has
		return Stack{}, false
	}
	for i := range layouts {
		l := &layouts[i]
		if !l.mayStart(lines) || l.needsAnnouncement && !announced() {
			continue
		}
		if l.proof != nil && !slices.ContainsFunc(l.readStack(lines, proofReach).Frames, l.proof) {
			continue
		}
		s = l.readStack(lines, len(lines))
		if len(s.Frames) >= max(l.minFrames, 1) {
			return s, true
		}
	}
	return Stack{}, false
}

// mayStart is a quick test, which nearly every line of a log or of the runtime's own layout fails.
func (l *layout) mayStart(lines []string) bool {
	n := max(l.minFrames, 1)
	return len(lines) >= n && !slices.ContainsFunc(lines[:n], func(s string) bool { return !l.hinted(s) })
}

func (l *layout) hinted(s string) bool {
	return len(s) <= traceline.MaxName && slices.ContainsFunc(l.hints, func(hint string) bool { return strings.Contains(s, hint) })
}

// proofReach bounds the work on each of a run of lines that turns out to be no stack.
const proofReach = 8

func (l *layout) readStack(lines []string, maxFrames int) Stack {
	s := Stack{Layout: l.name, HasPackages: l.hasPackages, ByDebugger: l.byDebugger}
	for s.Lines < len(lines) && len(s.Frames) < maxFrames {
		frame, prefix, n := l.readFrame(lines[s.Lines:])
		if n == 0 {
			break
		}
		if len(s.Frames) == 0 {
			s.Prefix = prefix
		}
		s.Frames = append(s.Frames, frame)
		s.Lines += n
	}
	return s
}

// readFrame returns the frame that lines start with, and the number of its lines, or else 0.
func (l *layout) readFrame(lines []string) (f Frame, prefix string, n int) {
	s := traceline.TrimRight(lines[0])
	if !l.hinted(s) {
		return Frame{}, "", 0
	}
	start := f.fill(l.first(), s)
	if start < 0 {
		return Frame{}, "", 0
	}
	prefix, n = s[:start], 1
	below := ""
	if len(lines) > 1 {
		below = lines[1]
	}
	if l.second != nil && l.readSecond(&f, traceline.Strip(below, prefix)) {
		n = 2
	} else if l.second != nil && !l.secondIsOptional {
		return Frame{}, "", 0
	}
	inRuntimesLayout := f.File == "" && traceline.Read(below).Kind == traceline.Location
	if inRuntimesLayout || l.hasPackages && !l.byDebugger && f.Func != "panic" && !strings.Contains(f.Func, ".") {
		return Frame{}, "", 0
	}
	return f, prefix, n
}

func (l *layout) readSecond(f *Frame, s string) bool {
	indented := s != strings.TrimLeft(s, " \t")
	return len(s) <= traceline.MaxName && (indented || !l.secondIsIndented) && f.fill(l.second(), traceline.Trim(s)) >= 0
}

// fill sets the fields that the pattern's groups name, and returns where its first group starts in s, or -1.
func (f *Frame) fill(pattern *regexp.Regexp, s string) (start int) {
	match := pattern.FindStringSubmatchIndex(s)
	if match == nil {
		return -1
	}
	for i, name := range pattern.SubexpNames() {
		if match[2*i] < 0 {
			continue
		}
		switch text := s[match[2*i]:match[2*i+1]]; name {
		case "package": // a file's name alone does not tell it
			f.File = text + "/"
		case "func":
			f.Func = text
		case "file":
			f.File += text
		case "line":
			f.Line, _ = strconv.Atoi(text) // the pattern allows only a few digits
		}
	}
	return match[2]
}
