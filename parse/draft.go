package parse

import (
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// A draft is a crash that is being read, with the text that is kept of it.
type draft struct {
	Crash
	kept bool // it is read from a Report's Text, which states its kind, message and version

	above    []string // the lines before the first stack
	lead     string   // what stood before the first header on its line
	prefix   string   // the wrapper of its lines
	head     headline
	versions versions // as they were when it began
	restart  bool     // a program started between the crash before and this one

	firstStep int // its place among the reader's steps

	buckets     []bucket
	byKey       map[string]int
	system      *bucket // the runtime's own stack
	firstID     int     // of the first goroutine
	accesses    int     // how many of the buckets are a race's accesses
	countedOnly int     // goroutines past maxStackBytes
	bytesUsed   int     // of maxStackBytes

	stacks               []string // the repaired text of each stack
	before, notes, after []string // the log around it, and the runtime's other lines
	// further is the lines above before, which are not kept.
	further     []string
	versionLine string
	origin      origin

	// These tell a new occurrence from a second printing.
	failureAt int           // the first of Frames below the panic machinery
	clock     time.Duration // when the log says that it happened, or 0
	duplicate *draft        // a later crash that reads the same, and is taken for another printing
	loops     bool          // its duplicates are other occurrences
	logEnded  bool          // its log has ended
	repeated  bool          // an earlier crash has its frames
}

// A bucket holds the goroutines with one state and stack.
type bucket struct {
	Goroutine
	part        int // its index in the draft's stacks
	secondID    int
	withoutText int      // how many of Count have no text
	listed      []Member // those of them whose numbers are known
	whole       bool     // it ends in its goroutine's root
	debugger    bool     // a debugger or the system printed it
	bare        bool     // a library set it out, not the runtime
}

// wrapperOf returns a first line's prefix without the arrow with which chi points at the failing frame.
func wrapperOf(prefix string) string { return strings.Clone(strings.TrimSuffix(prefix, "-> ")) }

func (r *reader) newDraft(above []string, prefix string) *draft {
	tooFar := max(0, len(above)-maxAbove)
	r.explainDropped(dropAlone, above[:tooFar])
	d := &draft{
		above:     slices.Clone(above[tooFar:]),
		prefix:    wrapperOf(prefix),
		versions:  r.versions.snapshot(),
		restart:   r.restart,
		firstStep: len(r.steps),
	}
	d.head = findHeadline(d.above, d.prefix)
	r.restart = false
	return d
}

func (d *draft) empty() bool { return len(d.buckets) == 0 }

// closeStack files the open stack with its crash.
func (r *reader) closeStack() {
	s, d := &r.stack, r.draft
	if !s.open {
		return
	}
	if !s.byProgram() && !s.profiled {
		r.readCallsAlone(s.prefix)
	}
	s.open = false
	if d.empty() {
		d.firstID = s.id
	}
	isGoroutine := s.heading == traceline.Header || s.heading == traceline.Other
	if i, known := d.byKey[string(s.key)]; known && isGoroutine {
		r.addCopy(&d.buckets[i])
		return
	}
	if len(s.frames) == 0 && s.heading == traceline.Other || !r.reserveStack() {
		return
	}
	text := string(s.text)
	b := bucket{part: len(d.stacks), withoutText: s.copies, whole: s.whole(), bare: s.byProgram(), debugger: s.debugger}
	b.Goroutine = r.readStack(text)
	if s.heading == traceline.Header {
		b.Members = []Member{s.detailedMember(text)}
	}
	b.listed = s.listed[:min(len(s.listed), s.copies)]
	b.Count += s.copies
	b.Wait = max(b.Wait, waitOf(s.copiesMinutes))
	d.stacks = append(d.stacks, text)
	switch s.heading {
	case traceline.System:
		if d.system == nil {
			d.system = new(b)
		}
	case traceline.Origin:
		d.addOrigin(&b.Goroutine)
	case traceline.Access:
		b.State = strings.ToLower(b.State)
		d.buckets = append(d.buckets, b)
		d.accesses++
	default:
		if d.byKey == nil {
			d.byKey = map[string]int{}
		}
		d.byKey[string(s.key)] = len(d.buckets)
		d.buckets = append(d.buckets, b)
	}
}

// readStack reads the open stack, whose text is given. The failing stacks of
// earlier crashes are remembered, since a log may repeat one many thousand times.
func (r *reader) readStack(text string) Goroutine {
	const maxCached, maxText = 64, 8 << 10
	g, known := r.stackCache[text]
	if !known {
		var accepted bool
		g, accepted = r.stack.repaired(text).read()
		if !accepted {
			r.explain(stageRead, "panicparse refused the stack, so each frame was read alone")
		}
		g.placeClosures()
		if !r.draft.empty() || len(text) > maxText {
			return g
		}
		if r.stackCache == nil || len(r.stackCache) == maxCached {
			r.stackCache = map[string]Goroutine{}
		}
		r.stackCache[text] = g
	}
	// The caller may change a crash's frames, so they must not be shared with the cache.
	g.Frames = slices.Clone(g.Frames)
	if g.CreatedBy != nil {
		g.CreatedBy = new(*g.CreatedBy)
	}
	return g
}

// reserveStack counts the open stack against the report's memory, and reports whether it fits.
func (r *reader) reserveStack() bool {
	const perFrame, perStack = 96, 320 // about the sizes of their values
	s, d := &r.stack, r.draft
	cost := len(s.text) + perFrame*len(s.frames) + perStack
	room, passed := maxStackBytes, limitStacks
	switch mayBeFailing := len(d.stacks) < 3; { // a system stack and an idle goroutine may come first
	case d.kept || mayBeFailing && d.head.byRuntime:
		room, passed = maxStackBytes*3/2, limitReport
	case mayBeFailing: // logged errors must leave room for what ends the program
		room, passed = maxStackBytes*5/4, limitReport
	}
	if r.bytesUsed+cost > room {
		r.warn(passed)
		if s.heading == traceline.Header || s.profiled {
			d.countedOnly += 1 + s.copies
		}
		return false
	}
	r.bytesUsed += cost
	d.bytesUsed += cost
	return true
}

// addCopy counts the open stack with the bucket that has its state and frames.
func (r *reader) addCopy(b *bucket) {
	const perText = 32
	s, d := &r.stack, r.draft
	b.Count += 1 + s.copies
	b.withoutText += s.copies
	b.listed = append(b.listed, s.listed[:min(len(s.listed), s.copies)]...)
	b.Wait = max(b.Wait, waitOf(s.minutes), waitOf(s.copiesMinutes))
	if r.copiesFull || r.copyBytesUsed+len(s.text)+perText > maxCopyBytes || len(s.text) > maxStackText {
		r.copiesFull = true
		r.warn(limitCopies)
		b.withoutText++
		if s.heading == traceline.Header && r.reserveMember() {
			b.listed = append(b.listed, s.member())
		}
		return
	}
	r.copyBytesUsed += len(s.text) + perText
	text := string(s.text)
	d.stacks = append(d.stacks, text)
	if s.heading == traceline.Header {
		b.Members = append(b.Members, s.detailedMember(text))
	}
	if b.secondID == 0 {
		b.secondID = s.id
	}
}

func (s *stack) member() Member { return Member{ID: s.id, Wait: waitOf(s.minutes)} }

// addOrigin gives a racing goroutine its go statement.
func (d *draft) addOrigin(origin *Goroutine) {
	for i := range d.buckets[:min(len(d.buckets), 2)] {
		if b := &d.buckets[i]; b.ID == origin.ID && len(origin.Frames) > 0 {
			b.CreatedBy = &origin.Frames[0]
		}
	}
}
