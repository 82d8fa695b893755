package parse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// An announcer is one way in which a log says why a stack was printed.
type announcer struct {
	name string
	find func(*evidence) (headline, bool)
	// example is a log that it is the first to fit, and want its kind and message.
	// In it, PANICKED and LOGGED stand for the stack of a goroutine that printed
	// itself after a panic, or with none, and PLAIN for one of the runtime.
	example, want string
}

// announcers are asked in this order, and the first that finds a headline decides.
var announcers = []announcer{
	{
		name: "headline", find: (*evidence).fromHeadline,
		example: "panic: no crates\n\nPLAIN",
		want:    "panic: no crates",
	},
	{
		name: "labelled value", find: (*evidence).fromLabelledValue,
		example: "\tPanic value:\tno crates\n\tPanic stack:\tPANICKED",
		want:    "panic: no crates",
	},
	{
		name: "indented record", find: (*evidence).fromIndentedRecord,
		example: "{\n  \"error\": \"no crates\",\n  \"msg\": \"panic recovered\",\n  \"stack\": \"\"\nPANICKED",
		want:    "panic: no crates",
	},
	{
		name: "headline without its start", find: (*evidence).fromCutHeadline,
		example: "ime error: invalid memory address or nil pointer dereference\n[signal SIGSEGV: segmentation violation addr=0x8]\n\nPLAIN",
		want:    "panic: " + nilDereference,
	},
	{
		name: "headline inside other text", find: (*evidence).fromQuotedHeadline,
		example: "Each night it says \"panic: no crates\" and stops.\nThe rest:\n\nPLAIN",
		want:    "panic: no crates",
	},
	{
		name: "logged panic", find: (*evidence).fromLoggedPanic,
		example: "09:00:01 worker recovered from panic: no crates\nPANICKED",
		want:    "panic: no crates",
	},
	{
		name: "runtime's frames", find: (*evidence).fromRuntimeFrames,
		example: "\nruntime stack:\nruntime.throw({0x1, 0xe})\n\truntime/panic.go:1 +0x1\nruntime.newstack()\n\truntime/stack.go:1 +0x1\n\nPLAIN",
		want:    "fatal: stack overflow",
	},
	{
		name: "profile's writer", find: (*evidence).fromProfileWriter,
		example: "goroutine 1 [running]:\nruntime/pprof.writeGoroutineStacks()\n\truntime/pprof/pprof.go:816 +0x69\n\nPLAIN",
		want:    "dump: goroutine profile",
	},
	{
		name: "all goroutines blocked", find: (*evidence).fromBlockedGoroutines,
		example: "starting orchard v1.4.2\n\ngoroutine 1 [chan receive]:\nmain.main()\n\t/src/main.go:9 +0x1\n",
		want:    "deadlock: " + deadlockMessage,
	},
	{
		name: "waiting goroutines", find: (*evidence).fromWaitingGoroutines,
		example: "goroutine 5 [select]:\nmain.drain()\n\t/src/main.go:9 +0x1\n\ngoroutine 6 [sleep]:\nmain.tick()\n\t/src/main.go:20 +0x1\n",
		want:    "dump: ",
	},
	{
		name: "nearest log line", find: (*evidence).fromNearestLine,
		example: "09:00:01 ERROR the press is jammed\nLOGGED",
		want:    "trace: the press is jammed",
	},
	{
		name: "recovered without a word", find: (*evidence).fromRecovery,
		example: "PANICKED",
		want:    "panic: ",
	},
}

// evidence is the text and frames that an announcer may look at.
type evidence struct {
	*draft
	// lines holds the lines above the first stack, and any words before its header.
	lines []string
	// nearest is the index of the last of lines that says anything, or -1.
	nearest int
	first   bucket
	// panicked says that the first stack has a frame of a panic.
	panicked bool
	// logged says that the program printed the first stack itself.
	logged bool
}

// announce works out why the crash's stacks were printed.
func (d *draft) announce() headline {
	s := &evidence{draft: d, lines: d.above, nearest: -1}
	if s.hasLead() {
		s.lines = append(slices.Clip(d.above), traceline.TrimRight(d.lead))
	}
	if !d.empty() {
		s.first = d.buckets[0]
	}
	s.panicked = slices.ContainsFunc(s.first.Frames, Frame.startsPanic)
	s.logged = s.first.bare || s.first.printsItself()
	for i := range s.linesUpwards {
		s.nearest = i
		break
	}
	for _, a := range announcers {
		if h, ok := a.find(s); ok {
			if h.rule == "" {
				h.rule = a.name
			}
			if h.kind == KindPanic && h.message == "" {
				h.message = inferMessage(KindPanic, s.first.Frames)
			}
			return h
		}
	}
	return headline{at: -1, kind: KindTrace, rule: "nothing announces it"}
}

// hasLead reports whether more than a wrapper stands before the first header on its line.
func (s *evidence) hasLead() bool { return traceline.Fields(s.lead) > traceline.Fields(s.prefix) }

// linesUpwards yields the lines that say anything, without their wrapper, from the stack up.
func (s *evidence) linesUpwards(yield func(int, string) bool) {
	for i, line := range slices.Backward(s.lines) {
		line = payload(line, s.prefix)
		if line != "" && !isStackLabel(line) && !isRemark(line) && !yield(i, line) {
			return
		}
	}
}

// isProse reports whether a person wrote the i-th of lines.
func (s *evidence) isProse(i int) bool {
	apart := i+1 < len(s.lines) && isGap(payload(s.lines[i+1], s.prefix))
	return isProse(payload(s.lines[i], s.prefix), apart)
}

func (s *evidence) fromHeadline() (headline, bool) {
	if s.hasLead() && mentionsPanic(s.lead) { // nearer than any headline
		return headline{}, false
	}
	h := s.head
	if h.at < 0 {
		h = findHeadline(s.above, s.prefix) // the first frame has told the wrapper by now
	}
	return h, h.at >= 0
}

func (s *evidence) fromLoggedPanic() (headline, bool) {
	if s.first.throws() || s.system != nil && s.system.throws() {
		return headline{}, false
	}
	// Only a frame of the panic, or a logger's layout, shows that a line further up is about this stack.
	reach := 3
	if s.panicked || s.first.bare {
		reach = maxGap
	}
	for i, line := range s.linesUpwards {
		reach--
		if reach < 0 {
			break
		}
		message, ok := loggedPanic(line)
		if !ok || i != s.nearest && !s.panicked && !isLoggedPanic(line) {
			continue
		}
		if message == "" {
			message = valueBelow(s.lines[i+1:], s.prefix)
		} else if s.isProse(i) {
			message = quotedError(line)
			if message == "" {
				continue
			}
		}
		return headline{at: i, kind: KindPanic, message: trimValue(message), text: line}, true
	}
	return headline{}, false
}

// valueLabel matches what testify and Delve print before a panic's value.
var valueLabel = regexp.MustCompile(`(?:\bPanic value:\s+|\._panic\.arg: (?:interface \{\}\(\S+\) )?\*?)(.+)`)

func (s *evidence) fromLabelledValue() (headline, bool) {
	for i, line := range s.linesUpwards {
		if !containsAny(line, "Panic value:", "_panic.arg") {
			continue
		}
		if match := valueLabel.FindStringSubmatch(line); match != nil {
			value := match[1]
			if further := valueBelow(s.lines[i+1:], s.prefix); further != "" && strings.Contains(line, "Panic value:") {
				value += "\n" + further
			}
			return headline{at: i, kind: KindPanic, message: trimValue(value), text: line}, true
		}
	}
	return headline{}, false
}

// fromIndentedRecord reads JSON that has a line for each field as the one record that it is.
func (s *evidence) fromIndentedRecord() (headline, bool) {
	start := s.nearest + 1
	for start > 0 && s.nearest-start < maxGap && isFieldLine(payload(s.lines[start-1], s.prefix)) {
		start--
	}
	if s.nearest-start < 1 || !s.panicked && !s.logged {
		return headline{}, false
	}
	record := strings.Join(textLines(s.lines[start:s.nearest+1], s.prefix), " ")
	message, ok := recordMessage(record)
	h := headline{at: start, kind: KindTrace, message: trimValue(panicValue(message)), text: record}
	if s.panicked || mentionsPanic(record) || strings.HasPrefix(h.message, "runtime error: ") {
		h.kind = KindPanic
	}
	return h, ok
}

func isFieldLine(s string) bool {
	return strings.HasPrefix(s, `"`) || s != "" && strings.Trim(s, "{}[],") == ""
}

// endedProgram reports whether the first stack looks like the runtime's own of a goroutine that failed.
func (s *evidence) endedProgram() bool { return s.first.State == "running" && !s.logged }

// fromCutHeadline reads a selection that missed the first word or more.
func (s *evidence) fromCutHeadline() (headline, bool) {
	if s.nearest < 0 || !s.endedProgram() || s.system != nil {
		return headline{}, false
	}
	at, line := s.nearest, payload(s.lines[s.nearest], s.prefix)
	if nearNil.MatchString(line) && !s.first.throws() {
		if at > 0 && strings.HasSuffix(nilDereference, withoutRecovered(payload(s.lines[at-1], s.prefix))) {
			at--
		}
		return headline{at: at, kind: KindPanic, message: nilDereference, byRuntime: true}, true
	}
	line = withoutRecovered(cutStart.ReplaceAllString(line, ""))
	h := headline{at: at, kind: KindPanic, message: line, byRuntime: true}
	if s.first.throws() || strings.HasPrefix(line, "concurrent map ") {
		h.kind = KindFatal
	}
	return h, hasAnyPrefix(line, runtimeMessages) || strings.HasPrefix(payload(s.lines[at], s.prefix), "anic: ")
}

var (
	// nearNil matches the runtime's note on a fault in the first page, which is always a nil dereference.
	nearNil = regexp.MustCompile(`\[signal (?:SIGSEGV|0xb|0xc0000005)\b.* addr=0x[0-9a-f]{1,3}\b`)
	// cutStart matches what is left of "panic: " or "fatal error: ".
	cutStart = regexp.MustCompile(`^(?:a?n?i?c?|(?:a?t?a?l )?error): `)
)

func (b bucket) throws() bool { return len(b.Frames) > 0 && b.Frames[0].throws() }

func (s *evidence) fromRuntimeFrames() (headline, bool) {
	thrower := s.first
	if s.system != nil {
		thrower = *s.system
	}
	return headline{at: -1, kind: KindFatal, message: inferMessage(KindFatal, thrower.Frames), byRuntime: true}, thrower.throws()
}

// fromQuotedHeadline finds a headline in a sentence, or printed over a full-screen program.
func (s *evidence) fromQuotedHeadline() (headline, bool) {
	const reach = 12
	if !s.endedProgram() {
		return headline{}, false
	}
	for i, line := range s.linesUpwards {
		if s.nearest-i > reach {
			break
		}
		start := max(strings.Index(line, "panic: "), strings.Index(line, "fatal error: "))
		if start < 0 {
			continue
		}
		text := line[start:]
		quoted := start > 0 && strings.IndexByte("\"'`", line[start-1]) >= 0
		if quoted {
			text, _, _ = strings.Cut(text, line[start-1:start])
		}
		if _, isRecord := recordMessage(line); isRecord || isLogLine(line) || s.panicked && !quoted {
			break // a logger wrote it, and a later announcer reads that
		}
		if h, ok := readHeadline(text); ok {
			if i+1 < len(s.lines) && strings.HasPrefix(h.message, "runtime error: ") {
				h.message = rejoinRuntimeError(h.message, payload(s.lines[i+1], s.prefix))
			}
			h.at, h.rule, h.message = i, "", trimValue(withoutRecovered(h.message))
			return h, true
		}
	}
	return headline{}, false
}

func (s *evidence) fromProfileWriter() (headline, bool) {
	h := headline{at: -1, kind: KindDump, message: profileMessage}
	if s.first.calls("runtime/pprof.writeGoroutineLeak") {
		h.message = leakProfileMessage
	}
	return h, s.first.takesProfile()
}

// fromBlockedGoroutines reads what debug.SetCrashOutput writes of a deadlock: a blank line, and then the
// main goroutine and others, none of which can run. Any other dump has the goroutine that took it.
func (s *evidence) fromBlockedGoroutines() (headline, bool) {
	startsOutput := len(s.lines) > 0 && s.lines[len(s.lines)-1] == "" && (s.nearest < 0 && len(s.lines) == 1 || s.nearest >= 0 && mentionsStart(s.lines[s.nearest]))
	canRun := slices.ContainsFunc(s.buckets, func(b bucket) bool { return !b.isBlocked() })
	return headline{at: -1, kind: KindDeadlock, message: deadlockMessage, byRuntime: true}, startsOutput && s.first.ID == 1 && !canRun
}

// fromWaitingGoroutines takes several goroutines for a dump, unless the first
// is running and no line calls them one: that is a crash whose headline was cut.
func (s *evidence) fromWaitingGoroutines() (headline, bool) {
	if len(s.buckets) < 2 || s.panicked || s.first.State == "" {
		return headline{}, false
	}
	calledDump := s.nearest >= 0 && mentionsDump(s.lines[s.nearest])
	return headline{at: -1, kind: KindDump}, s.first.State != "running" || calledDump
}

func (s *evidence) fromNearestLine() (headline, bool) {
	if s.nearest < 0 || s.first.debugger || s.isProse(s.nearest) {
		return headline{}, false
	}
	line := payload(s.lines[s.nearest], s.prefix)
	_, isRecord := recordMessage(line)
	recovered := s.panicked && s.first.State != "" && (isRecord || strings.Contains(line, "runtime error: "))
	h := headline{at: s.nearest, kind: KindTrace, message: trimValue(logMessage(line))}
	if s.panicked {
		h.kind = KindPanic
	}
	return h, (s.logged || recovered) && !strings.HasPrefix(h.message, "[signal ")
}

func (s *evidence) fromRecovery() (headline, bool) {
	return headline{at: -1, kind: KindPanic}, s.panicked && s.logged
}
