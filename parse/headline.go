package parse

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

const (
	profileMessage     = "goroutine profile"
	leakProfileMessage = "goroutineleak profile"
	leakMessage        = "found unexpected goroutines"
	lockMessage        = "POTENTIAL DEADLOCK"
	noGoroutines       = "no goroutines (main called runtime.Goexit)"
	deadlockMessage    = "all goroutines are asleep - deadlock!"
)

// A headline says why a stack was printed.
type headline struct {
	at          int // the index of its line among those above the stack; -1 for none
	kind        Kind
	message     string
	rule        string // the name of the row that found it
	text        string // the line without its wrapper
	byRuntime   bool   // the runtime printed it as the program ended, not a logger
	listsStacks bool   // a tool printed it, above several stacks with words of its own between them
	certain     bool   // it is a Go crash even with no stack below it
}

func (h headline) startsProfile() bool { return isProfile(h.message) }

func isProfile(message string) bool {
	return message == profileMessage || message == leakProfileMessage
}

// A headlineForm is a line that starts a crash's output, wherever it is found.
type headlineForm struct {
	name string
	// start is what the line starts with. If there is a pattern, the line must match it too.
	start   string
	pattern *regexp.Regexp
	kind    Kind
	// label is the part of start that is no part of the message. If the pattern
	// has a group, that is the message, and if message is set, that is.
	label, message string
	// listsStacks is copied to the headline.
	listsStacks bool
	// example is such a line, and want its message.
	example, want string
}

// headlineForms are tried in this order. Panics come last, since their values may quote the others.
var headlineForms = []headlineForm{
	{
		name: "runtime's deadlock", kind: KindDeadlock, start: "fatal error: ", label: "fatal error: ", pattern: regexp.MustCompile(` - deadlock!$`),
		example: "fatal error: all goroutines are asleep - deadlock!", want: "all goroutines are asleep - deadlock!",
	},
	{
		name: "fatal error", kind: KindFatal, start: "fatal error: ", label: "fatal error: ",
		example: "fatal error: concurrent map writes", want: "concurrent map writes",
	},
	{
		name: "SIGQUIT", kind: KindDump, start: "SIGQUIT: ",
		example: "SIGQUIT: quit", want: "SIGQUIT: quit",
	},
	{
		name: "signal", kind: KindSignal, start: "SIG", pattern: regexp.MustCompile(`^SIG[A-Z12]*: `),
		example: "SIGABRT: abort", want: "SIGABRT: abort",
	},
	{
		name: "Windows exception", kind: KindSignal, start: "Exception 0x", pattern: regexp.MustCompile(`^(Exception 0x\S*)`),
		example: "Exception 0xc0000005 0x0 0x18 0x7ff6", want: "Exception 0xc0000005",
	},
	{
		name: "race detector", kind: KindRace, start: raceHeadline, message: raceMessage,
		example: "WARNING: DATA RACE", want: "data race",
	},
	{
		name: "goroutine profile", kind: KindDump, start: profileMessage + ": total ", message: profileMessage,
		example: "goroutine profile: total 12", want: "goroutine profile",
	},
	{
		name: "leak profile", kind: KindDump, start: leakProfileMessage + ": total ", message: leakProfileMessage,
		example: "goroutineleak profile: total 1", want: "goroutineleak profile",
	},
	{
		name: "goleak", kind: KindDump, start: leakMessage + ":", message: leakMessage, listsStacks: true,
		example: "    press_test.go:27: found unexpected goroutines:", want: "found unexpected goroutines",
	},
	{
		name: "go-deadlock", kind: KindDeadlock, start: lockMessage + ":", pattern: regexp.MustCompile(`^(POTENTIAL DEADLOCK(?:: \w+ locking)?)`), listsStacks: true,
		example: "POTENTIAL DEADLOCK: Inconsistent locking. saw this ordering in one goroutine:", want: "POTENTIAL DEADLOCK: Inconsistent locking",
	},
	{
		name: "telemetry's crash counter", kind: KindPanic, start: "crash/crash", label: "crash/crash", pattern: regexp.MustCompile(`^crash/crash$`),
		example: "crash/crash", want: "",
	},
	{
		name: "synctest's deadlock", kind: KindDeadlock, start: "panic: deadlock: ", pattern: regexp.MustCompile(`^panic: (deadlock: [a-z ]*bubble[a-z ]*[a-z])`),
		example: "panic: deadlock: all goroutines in bubble are blocked [recovered]", want: "deadlock: all goroutines in bubble are blocked",
	},
	{
		name: "test timeout", kind: KindTimeout, start: "panic: test timed out after ", label: "panic: ",
		example: "panic: test timed out after 10m0s", want: "test timed out after 10m0s",
	},
	{
		name: "panic", kind: KindPanic, start: "panic: ", label: "panic: ",
		example: "panic: no crates", want: "no crates",
	},
	{
		name: "panic, with its value below", kind: KindPanic, start: "panic:", label: "panic:", pattern: regexp.MustCompile(`^panic:$`),
		example: "panic:\n\tno crates", want: "no crates",
	},
}

// readHeadline recognises a line that starts as one of headlineForms.
func readHeadline(s string) (headline, bool) {
	for i := range headlineForms {
		form := &headlineForms[i]
		if !strings.HasPrefix(s, form.start) {
			continue
		}
		message := cmp.Or(form.message, traceline.Trim(s[len(form.label):]))
		if form.pattern != nil {
			match := form.pattern.FindStringSubmatch(s)
			if match == nil {
				continue
			}
			if len(match) > 1 {
				message = match[1]
			}
		}
		return headline{kind: form.kind, message: message, rule: form.name, text: s, byRuntime: true, listsStacks: form.listsStacks}, true
	}
	return headline{}, false
}

// signalName returns the signal's name that s starts with.
func signalName(s string) string {
	if !strings.HasPrefix(s, "SIG") {
		return ""
	}
	return s[:len(s)-len(strings.TrimLeft(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ12"))]
}

// payload returns a line without its wrapper and indentation.
func payload(s, prefix string) string { return traceline.Trim(traceline.Strip(s, prefix)) }

// findHeadline finds the runtime's headline among the lines above a stack.
func findHeadline(lines []string, prefix string) headline {
	for i, s := range slices.Backward(lines) {
		h, ok := readHeadline(payload(s, prefix))
		if !ok {
			h, ok = readGluedHeadline(s, lines[i+1:], prefix)
		}
		if !ok {
			if isLoggedPanic(s) && len(textLines(lines[i+1:], prefix)) == 0 {
				break // nearer than any headline of the runtime
			}
			continue
		}
		h.at = i
		h = firstOfChain(h, lines, prefix)
		if h.kind == KindPanic {
			h.message = withContinuation(h.message, lines[h.at+1:], prefix)
		}
		return h
	}
	return headline{at: -1}
}

// readGluedHeadline finds a headline that came after other output on its line,
// or that has another wrapper than the stack. The lines below must bear it out.
func readGluedHeadline(s string, below []string, prefix string) (headline, bool) {
	for i := range headlineForms {
		at := strings.Index(s, headlineForms[i].start)
		if at < 0 {
			continue
		}
		h, ok := readHeadline(s[at:])
		if !ok {
			continue
		}
		rest := textLines(below, prefix)
		switch {
		case h.kind == KindSignal:
			return h, len(rest) > 0 && strings.Contains(rest[0], "PC=0x")
		case h.kind != KindPanic:
			return h, len(rest) <= 3
		case len(rest) > 0:
			return h, isRuntimeNote(rest[0])
		}
		// If a word or a clock comes before it, a logger wrote it and not the runtime.
		return h, !endsInWord(s[:at]) && !isLogLine(payload(s, prefix))
	}
	return headline{}, false
}

func endsInWord(s string) bool {
	s, spaced := strings.CutSuffix(s, " ")
	return spaced && s != "" && isLetter(s[len(s)-1])
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// firstOfChain returns the panic that began a chain, of which h is the last.
func firstOfChain(h headline, lines []string, prefix string) headline {
	// The runtime indents all but the first. Where that was lost, they are next
	// to each other, or "[recovered]" ends the earlier one's message.
	adjacent, recovered := true, false
	for i := h.at - 1; i >= 0; i-- {
		s := payload(lines[i], prefix)
		earlier, ok := readHeadline(s)
		marked := withoutRecovered(s) != s
		if j := strings.Index(s, "panic: "); !ok && j > 0 && (marked || adjacent && indentation(lines[h.at], prefix) > 0) {
			earlier, ok = readHeadline(s[j:])
		}
		recovered = recovered || marked
		switch {
		case !ok:
			adjacent = adjacent && (s == "" || isRuntimeNote(s))
		case earlier.isPanic() && (adjacent || recovered || indentation(lines[h.at], prefix) > indentation(lines[i], prefix)):
			h, adjacent, recovered = earlier, true, false
			h.at = i
		default:
			return h
		}
	}
	return h
}

// isPanic is also true of the panics that are given another kind.
func (h headline) isPanic() bool {
	return h.kind == KindPanic || h.kind == KindDeadlock && strings.HasPrefix(h.text, "panic: ")
}

func indentation(s, prefix string) int {
	s = traceline.Strip(s, prefix)
	return len(s) - len(traceline.Trim(s))
}

func withoutRecovered(s string) string {
	if !strings.HasSuffix(s, "]") {
		return s
	}
	for _, mark := range [...]string{"[recovered]", "[recovered, repanicked]", "[recovered, reraised]"} {
		s = strings.TrimSuffix(s, mark)
	}
	return traceline.TrimRight(s)
}

// withContinuation adds to a panic's first line the further lines of its value.
func withContinuation(first string, below []string, prefix string) string {
	lines := []string{first}
	afterGap := false
	for _, s := range below {
		s = payload(s, prefix)
		if isGap(s) {
			afterGap = true
			continue
		}
		last := lines[len(lines)-1]
		if withoutRecovered(last) != last || isRuntimeNote(s) || isRemark(s) || afterGap && isProse(s, true) {
			break
		}
		afterGap = false
		if strings.HasPrefix(first, "runtime error: ") { // one line always, unless it was wrapped
			lines[0] = rejoinRuntimeError(last, s)
		} else if !isLogLine(s) && s != "..." {
			lines = append(lines, s)
		}
	}
	// A value that ends in a stack is another goroutine's panic, which a library has raised again.
	if n := len(lines); n > 1 && isStackLabel(lines[n-1]) {
		lines = lines[:n-1]
		lines[0] = strings.TrimPrefix(lines[0], "panic: ")
	}
	if known := runtimeError.FindString(lines[0]); strings.HasPrefix(known, "runtime error: ") {
		return known
	}
	return withoutRecovered(strings.TrimSpace(strings.Join(lines, "\n")))
}

// rejoinRuntimeError adds the next line to the start of a runtime error if it is more of that error, and otherwise returns the start.
func rejoinRuntimeError(start, next string) string {
	for _, whole := range []string{start + " " + next, start + next} {
		plain := withoutRecovered(whole)
		if strings.HasPrefix(nilDereference, plain) || runtimeError.FindString(start) != start && runtimeError.FindString(plain) == plain {
			return whole
		}
	}
	return start
}

var runtimeNotes = []string{"[signal ", "panic: ", "fatal error: ", "PC=0x", "signal arrived during ", "running tests:", "runtime: "}

// isRuntimeNote reports whether s is a line that the runtime prints between a headline and the stack.
func isRuntimeNote(s string) bool { return hasAnyPrefix(s, runtimeNotes) }

func hasAnyPrefix(s string, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(s, start) })
}

// runtimeMessages start the messages that only a Go program dies with.
var runtimeMessages = []string{
	"runtime error: ", "interface conversion: ", "assignment to entry in nil map", "send on closed channel", "close of ",
	"test timed out after ", "concurrent map ", "all goroutines are asleep", noGoroutines,
	"sync: ", "unexpected signal during runtime", "runtime: out of memory",
}

// readLoneHeadline judges whether the first of lines is a headline whose stack was cut off.
func readLoneHeadline(lines []string) headline {
	s := lines[0]
	i := strings.Index(s, "panic: ")
	if i < 0 {
		i = strings.Index(s, "fatal error: ")
	}
	if i < 0 {
		return headline{}
	}
	h, _ := readHeadline(s[i:])
	h.message = withoutRecovered(h.message)
	next := textLines(lines[1:min(4, len(lines))], s[:i])
	runtimeGoesOn := len(next) > 0 && (strings.HasPrefix(next[0], "[signal ") || next[0] == "exit status 2")
	startsLine := strings.Trim(s[:i], " \t>|│") == ""
	h.certain = runtimeGoesOn || startsLine && hasAnyPrefix(h.message, runtimeMessages)
	return h
}
