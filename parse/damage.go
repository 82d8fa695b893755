package parse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/layout"
	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// brokenReceiver matches a call whose receiver has lost a bracket, as in "press.*Crate).Weigh(0x1)".
var brokenReceiver = regexp.MustCompile(`\.(?:\(\*([\pL_][\pL\d_]*)|\*?([\pL_][\pL\d_]*)\)|\*([\pL_][\pL\d_]*))(\.[\pL_][\pL\d_.]*\([^()]*\))$`)

// repairCall mends the last unclaimed line, if it is a call with a broken receiver.
func (r *reader) repairCall() {
	last := len(r.unclaimed) - 1
	if last < 0 {
		return
	}
	s := r.unclaimed[last]
	if len(s) > 2*traceline.MaxName || strings.Count(s, "(") == strings.Count(s, ")") && !strings.Contains(s, ".*") {
		return
	}
	r.unclaimed[last] = brokenReceiver.ReplaceAllString(s, ".(*$1$2$3)$4")
}

// readLocationAlone keeps a frame of the open stack whose call is lost or cannot be read. Without it, its caller might pass for the site.
func (r *reader) readLocationAlone(location *traceline.Line, s string) bool {
	const maxLostLines = 2 // a call, perhaps broken in two
	stack := &r.stack
	inStack := stack.open && !stack.byProgram() && !stack.profiled && !stack.reachedRoot() && len(r.unclaimed) <= maxLostLines
	if !inStack || !strings.HasPrefix(location.Detail, " +0x") || !sameFields(location.Prefix, stack.prefix) || slices.ContainsFunc(r.unclaimed, mayBeCreatedBy) {
		return false
	}
	r.dropUnclaimed(dropInsideStack)
	r.explain(stageScan, "location with no call", s)
	r.warn(damagedFrame)
	r.addFrame(&traceline.Line{Kind: traceline.Call, Name: withPackage(layout.Frame{File: location.Name}, packageOfFile(location.Name, ""))}, location)
	return true
}

func mayBeCreatedBy(s string) bool { return strings.Contains(s, "created by") }

// cutMarks are what people put in place of frames that they have left out.
var cutMarks = setOf("... … [...] (...) <...> [snip] <snip> [redacted] <redacted> [REDACTED] <REDACTED>")

// noteLostFrames warns if the lines that are about to be dropped from the open stack were frames.
func (r *reader) noteLostFrames() {
	s := &r.stack
	if s.open && !s.ancestor && slices.ContainsFunc(r.unclaimed, func(line string) bool {
		return cutMarks[payload(line, s.prefix)] || strings.Contains(line, " +0x")
	}) {
		r.warn(lostFrame)
	}
}
