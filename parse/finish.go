package parse

import (
	"cmp"
	"slices"
	"strings"
)

// finishCrash completes the crash that is being read, given the lines below it.
func (r *reader) finishCrash(below []string) {
	r.closeStack()
	d := r.draft
	if d == nil {
		return
	}
	r.draft = nil
	if d.empty() && d.system != nil {
		d.buckets = append(d.buckets, *d.system)
	}
	if d.kept {
		d.arrange()
	} else if !r.interpret(d, below) {
		r.bytesUsed -= d.bytesUsed
		return
	}
	d.failureAt = d.belowMachinery(nil)
	d.writeCounts()
	d.release()
	r.addUnlessReprint(d)
}

// interpret works out the kind, message, test and version, and reports whether the draft is a crash at all.
func (r *reader) interpret(d *draft, below []string) bool {
	d.head = d.announce()
	r.explainAbove(d)
	if doubt := d.whyNoCrash(); doubt != "" {
		r.explain(stageCount, "no crash: "+doubt)
		return false
	}
	if len(d.head.message) > maxMessage {
		r.warn(limitMessage)
	}
	d.describe()
	d.Truncated = d.isCut(d.arrange())
	d.readSurroundings(below)
	return true
}

// isCut reports whether the text lacks the end of the failing goroutine's stack, or all of it.
func (d *draft) isCut(failing *bucket) bool {
	if failing == nil {
		return !strings.HasPrefix(d.Message, noGoroutines)
	}
	// The stacks of a race or a tool's report show no root, but the first is whole if another follows it.
	followed := (d.Kind == KindRace || d.head.listsStacks && failing.bare) && len(d.stacks) > 1
	return !failing.whole && !followed
}

// release frees the memory that only reading needed.
func (d *draft) release() {
	d.above = nil
	d.lead = ""
	d.buckets, d.byKey, d.system = nil, nil, nil
	d.versions = versions{}
}

// whyNoCrash returns why what was found is too little to be a crash, or "".
func (d *draft) whyNoCrash() string {
	frames := 0
	for _, b := range d.buckets {
		frames += len(b.Frames)
	}
	switch h := d.head; {
	case frames == 1 && d.buckets[0].bare && h.kind == KindTrace:
		return "one name above one location may be anything"
	case frames > 0:
		return ""
	case h.kind == KindTrace || !h.byRuntime && !isLoggedPanic(h.text):
		return "it has neither frames nor a headline"
	case d.empty() && !h.certain:
		return "it has no stack, and any program might print its headline"
	case len(d.stacks) == 0 && d.countedOnly > 0:
		return "its stacks are past the limit"
	}
	return ""
}

// describe gives a draft its kind, message and test.
func (d *draft) describe() {
	d.Kind, d.Message = d.head.kind, d.head.message
	faultInC := strings.HasPrefix(d.Message, "unexpected signal") && slices.ContainsFunc(d.buckets[:min(2, len(d.buckets))], inCgo)
	if d.Kind == KindFatal && faultInC {
		d.Kind = KindSignal // as later releases of Go report it
	}
	if d.accesses > 0 {
		d.Kind, d.Message = KindRace, raceMessage
	}
	d.Message = strings.Clone(strings.TrimSpace(clipText(d.Message, maxMessage)))
	d.Test = failedTest(d.above, d.head.at, d.prefix)
}

func inCgo(b bucket) bool { return len(b.Frames) > 0 && b.Frames[0].Func == "runtime.cgocall" }

// arrange fills in the goroutines, and returns the failing one's bucket.
func (d *draft) arrange() (failing *bucket) {
	d.Goroutines = nil
	if !d.empty() {
		at := d.failing()
		failing = &d.buckets[at]
		d.Goroutines = append(make([]Goroutine, 0, len(d.buckets)+1), failing.Goroutine)
		d.Goroutines[0].Count = 1
		for i, b := range d.buckets {
			b.Members = b.allMembers()
			if i == at {
				own := min(1, len(failing.Members))
				d.Goroutines[0].Members, b.Members = failing.Members[:own:own], b.Members[own:]
				b.ID, b.Count = b.secondID, b.Count-1
				b.putFirst()
			}
			if b.Count > 0 {
				d.Goroutines = append(d.Goroutines, b.Goroutine)
			}
		}
		d.Frames, d.CreatedBy = failing.Frames, failing.CreatedBy
	}
	if !d.isHang() {
		forgetDetails(d.Goroutines)
	}
	if d.countedOnly > 0 {
		d.Goroutines = append(d.Goroutines, Goroutine{Count: d.countedOnly, State: "not kept"})
	}
	if d.Kind == KindRace && len(d.buckets) > 1 {
		d.Previous = d.buckets[1].Frames
	}
	return failing
}

// readSurroundings takes from the log around a crash what the stacks do not say.
func (d *draft) readSurroundings(below []string) {
	start := len(d.above)
	if d.head.at >= 0 {
		start = min(d.head.at, start)
	}
	d.readSignal(d.above[max(0, start-3):])
	d.readPlatform(below)
	d.noteAnnouncement()
	d.clock = cmp.Or(clockOf(d.lead), clockOf(d.above[max(0, start-3):min(start+1, len(d.above))]...))
	d.Version, d.versionLine = d.versions.of(&d.Crash)
	d.nameTest()
	d.before = contextLines(d.above[max(0, start-6):start], d.prefix)
	left := max(0, len(d.before)-3)
	d.further = append(contextLines(d.above[max(0, start-12):max(0, start-6)], d.prefix), d.before[:left]...)
	d.before = d.before[left:]
	d.after = contextLines(below[:min(4, len(below))], d.prefix)
	if h := findHeadline(below, d.prefix); h.at >= 0 || slices.ContainsFunc(d.after, mentionsPanic) {
		d.after = nil // those lines belong to the next crash
	}
	d.after = d.after[:min(2, len(d.after))]
	for _, s := range contextLines(d.above[min(start+1, len(d.above)):], d.prefix) {
		if isRuntimeNote(s) && len(d.notes) < maxNotes {
			d.notes = append(d.notes, s)
		}
	}
}

func contextLines(lines []string, prefix string) []string {
	lines = textLines(lines, prefix)
	for i, s := range lines {
		lines[i] = strings.Clone(clipText(s, maxContext))
	}
	return lines
}

// flushUnclaimed drops the oldest n unclaimed lines, which no stack followed. A headline
// among them may still be a crash, whose stack was cut off.
func (r *reader) flushUnclaimed(n int) {
	const chainGap = 2 // the later panics of a chain follow the first closely
	last := -chainGap - 1
	for i, s := range r.unclaimed[:n] {
		h := readLoneHeadline(r.unclaimed[i:])
		chained := i-last <= chainGap
		if h.certain {
			last = i
		}
		if !h.certain || chained {
			r.explainDropped(dropAlone, r.unclaimed[i:i+1])
			continue
		}
		start := max(0, i-3)
		h.at = i - start
		r.draft = r.newDraft(r.unclaimed[start:min(i+4, len(r.unclaimed))], s[:len(s)-len(h.text)])
		r.draft.head = h
		r.finishCrash(nil)
	}
	r.unclaimed = slices.Delete(r.unclaimed, 0, n)
}
