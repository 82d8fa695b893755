package parse

import (
	"regexp"
	"slices"
	"time"
)

// addUnlessReprint adds a crash to the report, unless it is another printing of one that is there.
func (r *reader) addUnlessReprint(d *draft) {
	if i := r.earlierPrinting(d); i >= 0 {
		earlier := r.finished[i]
		if earlier.duplicate == nil || !d.isDuplicateOf(earlier) {
			r.explain(stageCount, "another printing of an earlier crash")
			r.keepFuller(i, d)
			return
		}
		// No logger prints one crash three times, so this is a crash loop in a log without clocks.
		earlier.loops = true
		r.add(earlier.duplicate)
		earlier.duplicate = nil
	}
	r.add(d)
}

// earlierPrinting returns the index of the crash that d only prints again, or -1.
func (r *reader) earlierPrinting(d *draft) int {
	if d.kept {
		return -1
	}
	for i, earlier := range slices.Backward(r.finished) {
		if d.reprints(earlier, i == len(r.finished)-1) {
			return i
		}
		if earlier.restart || d.restart || d.isDuplicateOf(earlier) {
			break
		}
	}
	return -1
}

// keepFuller keeps the fuller of two printings of a crash.
func (r *reader) keepFuller(i int, d *draft) {
	earlier := r.finished[i]
	if d.isDuplicateOf(earlier) && d.Test == "" {
		earlier.duplicate, d.loops = d, true
		return
	}
	if d.fullerThan(earlier) {
		d.restart = earlier.restart
		earlier, d = d, earlier
		r.finished[i] = earlier
	}
	r.bytesUsed -= d.bytesUsed
}

// fullerThan prefers the runtime's own printing, and then the longer.
func (d *draft) fullerThan(other *draft) bool {
	if len(d.Frames) == 0 {
		return false
	}
	if d.head.byRuntime != other.head.byRuntime {
		return d.head.byRuntime
	}
	return d.bytesUsed > other.bytesUsed
}

// reprints reports whether d is another printing of an earlier crash, not another occurrence.
func (d *draft) reprints(earlier *draft, adjacent bool) bool {
	switch {
	case earlier.kept || earlier.logEnded || d.restart && len(d.Frames) > 0:
		return false
	case len(d.Frames) == 0 || len(earlier.Frames) == 0: // an issue's title may repeat the headline
		return d.Message == earlier.Message
	case d.firstID != earlier.firstID && d.firstID != 0 && earlier.firstID != 0:
		return false
	case d.stacks[0] == earlier.stacks[0] && d.sameFrames(earlier):
		return d.isDuplicateOf(earlier) && !d.isLaterEvent(earlier)
	}
	// A handler logs a panic and raises it again, or a logger prints a stack and then panics.
	raisedAfterLogging := !earlier.head.byRuntime && (d.head.byRuntime || d.firstID == earlier.firstID && earlier.Kind == KindTrace)
	return adjacent && raisedAfterLogging && d.Kind == KindPanic && d.sameFrames(earlier)
}

// isDuplicateOf reports whether two crashes read alike, down to the goroutine's number and the arguments.
func (d *draft) isDuplicateOf(other *draft) bool {
	if d.Message != other.Message || len(d.Frames) == 0 || len(other.Frames) == 0 || d.stacks[0] != other.stacks[0] {
		return false
	}
	return slices.EqualFunc(d.Frames, other.Frames, func(a, b Frame) bool { return a.Func == b.Func && slices.Equal(a.Args, b.Args) })
}

// isLaterEvent reports whether a crash happened again after its duplicate.
func (d *draft) isLaterEvent(duplicate *draft) bool {
	// A restart takes longer than this, and a copy to a second stream does not.
	const restartTime = 50 * time.Millisecond
	switch {
	case d.firstID == 0 && d.Kind != KindDump: // a logger's stack is the same each time
		return true
	case d.Test != "": // test runners repeat a failure in their summary
		return false
	case duplicate.loops:
		return true
	case d.clock == 0 || duplicate.clock == 0:
		return false
	case d.head.byRuntime:
		return (d.clock - duplicate.clock).Abs() >= restartTime
	}
	return d.clock != duplicate.clock
}

// clockPattern matches a time of day, or zap's seconds since 1970.
var clockPattern = regexp.MustCompile(`(\d\d):(\d\d):(\d\d(?:[.,]\d+)?)|"(?:ts|time)": ?(\d{10}(?:\.\d+)?)`)

// clockOf returns the last clock in the last of lines that has one, or 0. On a line, the
// last clock is that of the program itself, which another printing does not change.
func clockOf(lines ...string) time.Duration {
	for _, s := range slices.Backward(lines) {
		matches := clockPattern.FindAllStringSubmatch(clip(s, maxContext), -1)
		if matches == nil {
			continue
		}
		m := matches[len(matches)-1]
		clock, _ := time.ParseDuration(m[4] + "s")
		if m[4] == "" {
			clock, _ = time.ParseDuration(m[1] + "h" + m[2] + "m" + m[3][:2] + "." + m[3][min(3, len(m[3])):] + "0s")
		}
		return clock + 1 // midnight is a time too
	}
	return 0
}

// add keeps a crash if there is room for it, or if it matters more than one that is kept.
func (r *reader) add(d *draft) {
	r.explain(stageCount, "a crash of kind "+string(d.Kind))
	d.repeated = slices.ContainsFunc(r.finished, func(other *draft) bool {
		return other.Kind == d.Kind && other.head.byRuntime == d.head.byRuntime && d.sameFrames(other)
	})
	if n := len(r.finished); n < maxCrashes || n < 2*maxCrashes && (!d.repeated || d.kept) {
		r.finished = append(r.finished, d)
		return
	}
	least := len(r.finished) - 1
	for i, other := range slices.Backward(r.finished) {
		if other.priority() < r.finished[least].priority() {
			least = i
		}
	}
	if d.priority() > r.finished[least].priority() {
		dropped := r.finished[least]
		r.finished = append(slices.Delete(r.finished, least, least+1), d)
		d = dropped
	}
	r.explain(stageCount, "past the limit on crashes, one of kind "+string(d.Kind)+" is left out")
	r.bytesUsed -= d.bytesUsed
	r.omitted++
	r.warn(limitCrashes)
}

// priority decides which crashes are kept past the limit. Repeats go first, and then the less serious.
func (d *draft) priority() int {
	switch {
	case d.repeated:
		return 0
	case d.Kind == KindTrace:
		return 1
	case !d.head.byRuntime: // the program went on
		return 2
	case d.Kind == KindRace:
		return 3
	}
	return 4
}

// sameFrames reports whether two crashes took the same path outside the standard library.
func (d *draft) sameFrames(other *draft) bool {
	a, b := d.Frames[d.failureAt:], other.Frames[other.failureAt:]
	for compared := false; ; a, b, compared = a[1:], b[1:], true {
		a, b = skipStandard(a), skipStandard(b)
		if len(a) == 0 || len(b) == 0 {
			return compared || len(a) == len(b)
		}
		if a[0].Func != b[0].Func || a[0].Line != b[0].Line {
			return false
		}
	}
}

func skipStandard(frames []Frame) []Frame {
	for len(frames) > 0 && frames[0].Standard() {
		frames = frames[1:]
	}
	return frames
}
