package parse

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// startsCrash reports whether a stack belongs to another crash than the one
// before it, given its first line and what a logger put before that.
func (r *reader) startsCrash(first *traceline.Line, lead string) bool {
	d := r.draft
	running := first.Name == "running"
	waiting := first.Kind == traceline.Header && !running
	sameGoroutineAgain := running && first.Number == d.firstID && !d.empty()
	laterAccess := first.Kind == traceline.Access && !strings.HasPrefix(first.Name, "Previous")
	switch {
	case sameGoroutineAgain && !d.head.listsStacks, laterAccess:
		return true
	case waiting && r.onlyBlankUnclaimed():
		return false
	}
	if h := findHeadline(r.unclaimed, wrapperOf(first.Prefix)); h.at >= 0 {
		// Two threads that fail at once both print the message, anywhere in one dump.
		secondThread := h.kind == KindFatal && h.message == d.head.message && waiting
		return !secondThread
	}
	between := textLines(r.unclaimed, first.Prefix)
	announced := d.head.at >= 0
	switch {
	case d.head.listsStacks:
		return len(between) > maxGap || slices.ContainsFunc(between, mentionsPanic)
	case first.Kind == traceline.Origin || first.Kind == traceline.Access:
		return !d.isRace()
	case d.empty():
		return len(between) > maxGap
	case d.accesses > 0 || len(between) > maxGap || mentionsPanic(lead):
		return true
	case waiting || first.Kind != traceline.Call && !running:
		return false
	case slices.ContainsFunc(between, mentionsPanic):
		return true
	case running: // in a dump that the runtime announced, several may be running
		return !announced && (len(between) > 0 || lead != "" || d.buckets[0].printsItself())
	}
	// A wrapped error prints a stack for each wrapping, with only its own words between.
	return !announced && (len(between) > 1 || slices.ContainsFunc(between, isLogLine))
}

func (r *reader) onlyBlankUnclaimed() bool {
	return len(r.unclaimed) == 0 || len(r.unclaimed) == 1 && r.unclaimed[0] == ""
}

func (d *draft) isRace() bool { return d.head.kind == KindRace || d.accesses > 0 }
