package parse

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// scanLine takes the first of lines, and returns how many it took: more if a
// whole stack starts there. Locations drive the scan: nothing else in a log looks
// like one, and each claims a call from the unclaimed lines above it.
func (r *reader) scanLine(lines []string) (taken int) {
	s := traceline.TrimRight(lines[0])
	if s == "" {
		if n := len(r.unclaimed); n == 0 || r.unclaimed[n-1] != "" {
			r.unclaimed = append(r.unclaimed, "")
		}
		return 1
	}
	line := traceline.Read(s)
	if line.Kind != traceline.Header && !r.isRuntimesFrame(&line, lines) {
		taken = r.readOtherLayout(lines)
		if taken > 0 {
			return taken
		}
	}
	switch line.Kind {
	case traceline.Location:
		if r.readLocation(&line, s) {
			return 1
		}
	case traceline.Header, traceline.Access, traceline.System, traceline.Origin:
		taken = r.readCopy(&line, lines[1:])
		if taken > 0 {
			r.explain(stageScan, "copy of an earlier stack", s)
		} else {
			r.readHeading(&line, s)
		}
		return 1 + taken
	case traceline.Call, traceline.CreatedBy:
		r.stack.call, r.stack.callText = line, s
	default:
		if r.readOtherHeading(s) || r.readSample(s) || r.readElision(s) || r.readUnknownFrame(s) {
			return 1
		}
		r.note(s)
	}
	r.addUnclaimed(s)
	return 1
}

// isRuntimesFrame is a quick test for a line that is sure to be in the runtime's own layout.
func (r *reader) isRuntimesFrame(line *traceline.Line, lines []string) bool {
	const offset = " +0x"
	return line.Kind == traceline.Location && (line.Detail != "" || r.stack.profiled && strings.Contains(line.Prefix, "+0x")) ||
		line.Kind == traceline.Call && len(lines) > 1 && strings.Contains(lines[1], offset)
}

func (r *reader) addUnclaimed(s string) {
	if n := len(r.unclaimed); n > 0 && n%(maxAbove/2) == 0 {
		r.foldLongMessage()
	}
	if len(r.unclaimed) >= 2*maxAbove {
		r.finishCrash(r.unclaimed)
		r.flushUnclaimed(maxAbove)
	}
	r.unclaimed = append(r.unclaimed, clip(s, maxMessage+traceline.MaxName))
}

// foldLongMessage makes room when the value of a panic takes more lines than are
// kept above a stack, by moving them into the headline's own.
func (r *reader) foldLongMessage() {
	at := len(r.unclaimed) - 1
	for at >= 0 && !strings.Contains(r.unclaimed[at], "panic: ") {
		at--
	}
	if at < 0 || len(r.unclaimed)-at < maxAbove/4 {
		return
	}
	first, rest := r.unclaimed[at], r.unclaimed[at+1:]
	prefix, _, _ := strings.Cut(first, "panic: ")
	lines := textLines(rest, prefix)
	if readLoneHeadline(r.unclaimed[at:]).certain || slices.ContainsFunc(lines, endsValue) {
		return
	}
	r.unclaimed[at] = clip(first+"\n"+strings.Join(lines, "\n"), maxMessage+traceline.MaxName)
	r.unclaimed = r.unclaimed[:at+1]
}

func endsValue(s string) bool { return isLogLine(s) || isRuntimeNote(s) }

func (r *reader) dropUnclaimed(reason string) {
	r.explainDropped(reason, r.unclaimed)
	r.unclaimed = r.unclaimed[:0]
}

func (r *reader) readHeading(line *traceline.Line, s string) {
	switch isAncestor := line.Kind == traceline.Origin && strings.HasPrefix(line.Text, "["); {
	case isAncestor && r.draft == nil:
		r.explain(stageDrop, dropNoStack, s)
		return
	case isAncestor && r.stack.open:
		r.stack.addAncestor(line.Text)
		r.dropUnclaimed(dropInsideStack)
	case line.Kind == traceline.Header && r.stack.awaitsFrames() && r.stack.id == line.Number && len(r.unclaimed) == 0:
		r.stack.begin(line) // older releases of goleak print the header below their own heading
	default:
		// Loggers put a message and the stack's first line into one record.
		if line.Kind == traceline.Header && len(traceline.Trim(line.Prefix)) > len("panic") && !r.stack.hasPrefixLike(line.Prefix) {
			r.stack.lead = clip(line.Prefix, maxMessage)
		}
		r.beginStack(line)
	}
	r.explain(stageScan, "heading", s)
}

// beginStack starts a stack at a heading or, if it has none, at its first call.
func (r *reader) beginStack(first *traceline.Line) {
	lead := r.stack.lead
	r.stack.lead = ""
	r.closeStack()
	if r.draft == nil || r.startsCrash(first, lead) {
		r.finishCrash(r.unclaimed)
		r.draft = r.newDraft(r.unclaimed, first.Prefix)
		r.draft.lead = lead
		r.unclaimed = r.unclaimed[:0]
	}
	r.dropUnclaimed(dropBetween)
	r.stack.begin(first)
}

// readLocation adds the frame that a location ends, and reports whether it ends one.
func (r *reader) readLocation(location *traceline.Line, s string) bool {
	if r.stack.profiled {
		if name, widened, ok := traceline.ReadProfiled(*location); ok {
			r.dropUnclaimed(dropInsideStack)
			r.explain(stageScan, "profile's frame", s)
			r.addFrame(&traceline.Line{Kind: traceline.Call, Name: name}, &widened)
			return true
		}
	}
	r.repairCall()
	call, at, bare := r.findCall(location)
	if at < 0 {
		return r.readLocationAlone(location, s)
	}
	callText, skipped := r.unclaimed[at], r.unclaimed[at+1:]
	r.unclaimed = r.unclaimed[:at]
	switch {
	case r.continuesStack(&call, bare):
		if !bare {
			r.readCallsAlone(call.Prefix)
		}
		r.noteLostFrames()
	case call.Kind == traceline.CreatedBy && r.draft != nil:
		r.explain(stageDrop, dropNoStack, callText, s)
		return true
	default:
		r.beginStack(&call)
		r.stack.bare = bare
	}
	if len(r.stack.frames) == 0 && r.draft.empty() {
		r.draft.prefix = wrapperOf(call.Prefix)
	}
	r.dropUnclaimed(dropInsideStack)
	r.explainDropped(dropInsideStack, skipped)
	r.explain(stageScan, "frame", callText, s)
	*location = location.Widen(call.Prefix)
	r.addFrame(&call, location)
	return true
}

// readCallsAlone takes the calls that directly follow the open stack's last line, whose locations were lost or cut off.
func (r *reader) readCallsAlone(prefix string) {
	for len(r.unclaimed) > 0 && !r.stack.reachedRoot() {
		call := traceline.Read(r.unclaimed[0])
		if call.Kind != traceline.Call || !sameFields(call.Prefix, prefix) || call.Detail == "" && !strings.Contains(call.Name, "/") {
			return
		}
		r.explain(stageScan, "call with no location", r.unclaimed[0])
		r.addFrame(&call, locationOf("", 0))
		r.unclaimed = r.unclaimed[1:]
	}
}

func sameFields(a, b string) bool { return a == b || traceline.Fields(a) == traceline.Fields(b) }

// A fit says how well a line suits a location as its call. A better one is greater.
type fit int

const (
	noFit fit = iota
	symbolFit
	callFit
	wrappedSymbolFit // it has the location's own wrapper
	wrappedCallFit
)

// findCall returns the call that a location belongs to, and its index in unclaimed or -1.
// A bare call has no parentheses, as loggers print it.
func (r *reader) findCall(location *traceline.Line) (call traceline.Line, at int, bare bool) {
	s, last := &r.stack, len(r.unclaimed)-1
	justRead := last >= 0 && r.unclaimed[last] != "" && r.unclaimed[last] == s.callText
	if justRead && s.open && len(s.call.Prefix) == len(s.prefix) {
		return s.call, last, false
	}
	reach := 4
	if s.open {
		reach = maxGap
	}
	at, best := -1, noFit
	for i := last; i >= max(0, last-reach) && best < wrappedCallFit; i-- {
		if line, isBare, fit := r.fitAsCall(r.unclaimed[i], location, i == last); fit > best {
			call, at, bare, best = line, i, isBare, fit
		}
	}
	return call, at, bare
}

func (r *reader) fitAsCall(s string, location *traceline.Line, adjacent bool) (line traceline.Line, bare bool, _ fit) {
	line = traceline.Read(s)
	symbolOnly := line.Kind == traceline.Other
	if symbolOnly {
		line, bare = traceline.ReadSymbol(s)
	}
	if line.Kind != traceline.Call && line.Kind != traceline.CreatedBy || symbolOnly && !looksLikeSymbol(line.Name) {
		return line, bare, noFit
	}
	switch sameWrapper := sameFields(line.Prefix, location.Widen(line.Prefix).Prefix); {
	case sameWrapper && symbolOnly:
		return line, bare, wrappedSymbolFit
	case sameWrapper:
		return line, bare, wrappedCallFit
	case symbolOnly && adjacent && strings.HasSuffix(location.Prefix, "\t"):
		return line, bare, symbolFit
	case !symbolOnly && (adjacent || r.stack.open):
		return line, bare, callFit
	}
	return line, bare, noFit
}

var fileExtensions = setOf("go mod sum md txt log json yaml yml toml sh html proto com org io")

// looksLikeSymbol tells a bare function's name from that of a file or a host, and from a version.
func looksLikeSymbol(name string) bool {
	return !fileExtensions[name[strings.LastIndexByte(name, '.')+1:]] && !isVersion(name)
}

// continuesStack reports whether a call belongs to the open stack.
func (r *reader) continuesStack(call *traceline.Line, bare bool) bool {
	s := &r.stack
	switch {
	case !s.open || s.created && !s.ancestor:
		return false
	case len(s.frames) == 0:
		return len(r.unclaimed) <= 2*maxGap
	case s.reachedRoot() && !r.mayFollowRoot(call):
		return false
	}
	between := textLines(r.unclaimed, call.Prefix)
	if len(between) == 0 {
		return true
	}
	if s.bare && bare { // a logger's next record, or its stack's first frame again, starts another
		return !slices.ContainsFunc(between, mentionsFailure) && s.last != call.Name && s.first != call.Name
	}
	near := s.bare == bare && len(between) <= maxGap || !s.bare && len(between) == 1
	return near && findHeadline(r.unclaimed, call.Prefix).at < 0
}

// mayFollowRoot reports whether a call can be further out than what seemed the
// outermost frame: main.main is called by the runtime, or even by the program.
func (r *reader) mayFollowRoot(call *traceline.Line) bool {
	s := &r.stack
	return s.ancestor || call.Kind == traceline.CreatedBy || strings.HasPrefix(call.Name, "runtime.") ||
		s.last == call.Name || s.last == "main.main" && len(r.unclaimed) == 0
}

// textLines returns the lines that are not blank, without their wrapper.
func textLines(lines []string, prefix string) (text []string) {
	for _, s := range lines {
		s = payload(s, prefix)
		if s != "" {
			text = append(text, s)
		}
	}
	return text
}

// readElision takes a line that stands for frames or goroutines that are not shown.
func (r *reader) readElision(line string) bool {
	start := strings.Index(line, "...")
	if start < 0 || !r.stack.open || !strings.HasSuffix(line, "...") || !r.applyElision(line[start:]) {
		return false
	}
	r.explain(stageScan, "elision", line)
	return true
}

func (r *reader) applyElision(s string) bool {
	n, rest, numbered := traceline.Number(strings.TrimPrefix(s, "..."))
	switch {
	case numbered && rest == " frames elided...", s == elidedOuterFrames:
		r.stack.addElision(s)
	case numbered && strings.HasPrefix(rest, copiesWords):
		minutes, _, _ := traceline.Number(rest[len(copiesWords):])
		r.stack.copies, r.stack.copiesMinutes = min(n, maxCount), minutes
	case strings.HasPrefix(s, membersWords):
		r.readMembers(s)
	case numbered && rest == countedOnlyWords && r.draft != nil:
		r.draft.countedOnly += min(n, maxCount)
	default:
		return false
	}
	return true
}

// readSample starts a stack of a goroutine profile.
func (r *reader) readSample(s string) bool {
	count, prefix, ok := traceline.ReadSample(s)
	if !ok || count == 0 {
		return false
	}
	// Other profiles have the same layout.
	if h := findHeadline(r.unclaimed, prefix); !h.startsProfile() && (r.draft == nil || !r.draft.head.startsProfile()) {
		return false
	}
	r.beginStack(&traceline.Line{Prefix: prefix})
	r.stack.profiled, r.stack.copies = true, min(count-1, maxCount)
	r.explain(stageScan, "profile's sample", s)
	return true
}
