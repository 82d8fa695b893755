package parse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/layout"
	"github.com/dejapanic/dejapanic/parse/internal/traceline"
	"github.com/dejapanic/dejapanic/parse/internal/unwrap"
)

// readOtherLayout takes the frames that lines start with, if they are not in the
// runtime's layout, and returns the number of their lines.
func (r *reader) readOtherLayout(lines []string) (taken int) {
	found, ok := layout.Read(lines, r.expectsStack)
	if !ok {
		return 0
	}
	if !r.continuesLayout(found.Layout) {
		r.beginStack(&traceline.Line{Kind: traceline.Call, Prefix: found.Prefix})
	}
	r.stack.layout, r.stack.debugger = found.Layout, found.ByDebugger
	r.dropUnclaimed(dropInsideStack)
	r.explain(stageScan, found.Layout, lines[:found.Lines]...)
	if slices.ContainsFunc(found.Frames, func(f layout.Frame) bool { return f.Func == unwrap.NoFunction }) {
		r.warn(damagedFrame)
	}
	for _, f := range innermostFirst(nameFrames(found)) {
		r.addFrame(&traceline.Line{Kind: traceline.Call, Name: f.Func}, locationOf(f.File, f.Line))
	}
	return found.Lines
}

func locationOf(file string, line int) *traceline.Line {
	return &traceline.Line{Kind: traceline.Location, Name: file, Number: line, Text: file + ":" + strconv.Itoa(line)}
}

// expectsStack reports whether the last lines tell of a crash, or head a stack that has no frames yet.
func (r *reader) expectsStack() bool {
	const reach = 6
	above := r.unclaimed[max(0, len(r.unclaimed)-reach):]
	return r.stack.awaitsFrames() && len(r.unclaimed) < reach || slices.ContainsFunc(above, func(s string) bool {
		return mentionsPanic(s) && !strings.Contains(s, "panic(") || containsAny(s, "runtime error", "fatal error: ", "[signal ", "rashed with")
	})
}

// continuesLayout reports whether frames go on with the open stack: after its header, or after lines of another log.
func (r *reader) continuesLayout(name string) bool {
	s := &r.stack
	switch {
	case s.awaitsFrames():
		return len(r.unclaimed) <= maxGap
	case !s.open || s.layout != name:
		return false
	case len(r.unclaimed) == 0:
		return true
	}
	// A blank line ends a stack, and a logger's next failure starts another.
	ended := r.unclaimed[0] == "" || slices.ContainsFunc(r.unclaimed, mentionsPanic)
	return !ended && !s.reachedRoot() && len(r.unclaimed) <= maxGap
}

// innermostFirst turns round a stack that starts at its root, as Sentry and eris can print it.
func innermostFirst(frames []layout.Frame) []layout.Frame {
	if roots[frames[0].Func] && !roots[frames[len(frames)-1].Func] {
		slices.Reverse(frames)
	}
	return frames
}

// readOtherHeading takes a line that a tool prints in place of a goroutine's header.
func (r *reader) readOtherHeading(s string) bool {
	above := ""
	if n := len(r.unclaimed); n > 0 {
		above = r.unclaimed[n-1]
	}
	header, name, ok := layout.ReadHeading(s, above)
	if ok {
		r.beginStack(&header)
		r.explain(stageScan, name, s)
	}
	return ok
}

// readUnknownFrame takes what gccgo prints for a frame that it cannot name: a location of ":0".
func (r *reader) readUnknownFrame(s string) bool {
	unknown := r.stack.open && strings.HasSuffix(s, ":0") && payload(s, r.stack.prefix) == ":0"
	if unknown {
		r.explain(stageDrop, "a frame with neither name nor file", s)
	}
	return unknown
}
