package parse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
	"github.com/dejapanic/dejapanic/parse/internal/unwrap"
)

func hasLocation(s string) bool { return strings.Contains(s, ".go:") }

var stackLabel = regexp.MustCompile("(?i)^(?:(?:\\w+: )?\\W*(?:full |panic )?(?:(?:back|stack) ?trace|stack|traceback)\\W*|(?:coroutine|activity for|process event for) \\S+ \\[panic\\]:|```\\w*|[-=*~_.… ]+)$")

// isStackLabel reports whether s only announces a stack, or sets it off.
func isStackLabel(s string) bool { return len(s) < 100 && stackLabel.MatchString(s) }

func containsAny(s string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

func mentionsPanic(s string) bool { return containsAny(s, "panic", "Panic", "PANIC") }

func mentionsFailure(s string) bool {
	return mentionsPanic(s) || containsAny(s, "rror", "ERROR", "atal", "FATAL", "fail", "Fail", "WARN", `"warn"`)
}

func mentionsDump(s string) bool {
	return containsAny(strings.ToLower(s), "dump", "sigquit", "sigusr", "goroutines", "stacks")
}

// announcement matches the words with which loggers introduce a panic's value.
var announcement = regexp.MustCompile(`(?i)panic serving \S*: |(?:\bd?panic(?:ked|king)?\b|\brecover(?:ed|y)?\b)(?:[ \w/'()-]{0,60}?(?::(?:\s|$)|\]\s*))`)

// isLoggedPanic reports whether s is sure to announce a panic, not only to mention one.
func isLoggedPanic(s string) bool {
	return containsAny(s, "panic serving ", "Observed a panic", "panic recovered", "PANIC RECOVER", "[PANICKED]", "test panicked", "has occurred: panic")
}

// loggedPanic returns the value of the panic that s tells of, which may be on a later line.
func loggedPanic(s string) (message string, ok bool) {
	if !mentionsPanic(s) && !containsAny(s, "ecover", "runtime error: ", "crashed with") {
		return "", false
	}
	if key, message, isRecord := recordField(s); isRecord {
		if slices.Contains(panicKeys, key) && !strings.HasPrefix(message, "panic") {
			return withoutWrapping(message), true
		}
		return panicValue(message), true
	}
	if containsAny(s, "[PANICKED]", "has occurred: panic") { // Ginkgo and VS Code put the value below
		return "", true
	}
	return panicValue(withoutLogPrefix(s)), true
}

var (
	// Kubernetes prints a value twice: as Go syntax, and then as text.
	printedTwice = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|\S+\{.*\}|\d+) \((.*)\)$`)
	stackPostfix = regexp.MustCompile(`(?i)[\s,;.|-]+(?:call ?stack|stack ?trace|stack|trace)\s*[:=]\s*[<"]?$`)
)

// valueForms are the sentences that put other things, such as a request's name, between the word "panic" and its value.
// Each pattern's group is the value, and in each example that is "no crates".
var valueForms = []struct {
	pattern *regexp.Regexp
	example string
}{
	{regexp.MustCompile(`panic serving (?:.*?: (.*)|.*)`), "http: panic serving 192.0.2.1:4711: no crates"},
	{regexp.MustCompile(`(?i)\bpanic (?:while )?(?:handling|processing) (?:request|message|notification|method) [^\s:]+ (.+)`), "panic handling request press/weigh no crates"},
	{regexp.MustCompile(`\bcrashed with error (.+)`), "12:00:01 [C] Handler crashed with error no crates"},
	{regexp.MustCompile(`\b(?:Workflow|Activity) panic\b.* (?:Panic)?Error (.+?) (?:Panic)?Stack(?:Trace)?\b`), "ERROR Workflow panic Attempt 1 Error no crates StackTrace coroutine root [panic]:"},
}

// panicValue takes a logger's words from around a panic's value.
func panicValue(s string) string {
	if containsAny(s, "tack", "race") {
		s = stackPostfix.ReplaceAllString(s, "")
	}
	for _, form := range valueForms {
		if match := form.pattern.FindStringSubmatch(s); match != nil {
			return match[1]
		}
	}
	for range 3 { // as in "[Recovery] panic recovered: "
		match := announcement.FindStringIndex(s)
		if match == nil || strings.Contains(s[:match[1]], "runtime error: ") {
			break
		}
		s = s[match[1]:]
	}
	return withoutWrapping(s)
}

// withoutWrapping takes from a panic's value a second printing of it, and any words before a runtime error.
func withoutWrapping(s string) string {
	if match := printedTwice.FindStringSubmatch(s); match != nil {
		s = match[1]
	}
	if i := strings.Index(s, "runtime error: "); i > 0 {
		s = s[i:]
	}
	return traceline.Trim(s)
}

// messageKeys name the fields that may hold a failure's words, the best first.
var messageKeys = slices.Concat(panicKeys, strings.Fields(`exception.message errormessage error.message
	error err exception reason msg message @message body m value`))

// panicKeys name the fields that hold a panic's value alone.
var panicKeys = strings.Fields("panic panic_value panicvalue panic.value panicerror recovered recover r")

// recordMessage returns the failure's words in a structured record.
func recordMessage(s string) (message string, ok bool) {
	_, message, ok = recordField(s)
	return message, ok
}

// recordField is recordMessage, and also returns the field's key in lower case.
func recordField(s string) (key, message string, ok bool) {
	best := len(messageKeys)
	for field := range unwrap.Fields(s) {
		rank := slices.Index(messageKeys, strings.ToLower(field.Key))
		if field.Key != "" && strings.HasPrefix(field.Raw, "runtime error: ") {
			rank = 0 // whatever its key
		}
		// Of several records on a line, the last is the stack's.
		ok = ok || rank >= 0
		if rank >= 0 && rank <= best && field.Raw != "" {
			key, message, best = strings.ToLower(field.Key), field.Value(), rank
		}
	}
	message, _, _ = strings.Cut(message, "\n")
	return key, unwrap.Plain(message), ok && (strings.Contains(s, `"`) || strings.Contains(s, "level="))
}

// logMessage returns what a line of a log says, without its clock, level and fields.
func logMessage(s string) string {
	if message, isRecord := recordMessage(s); isRecord {
		return message
	}
	s = stackPostfix.ReplaceAllString(withoutLogPrefix(s), "")
	if i := strings.Index(s, "runtime error: "); i > 0 {
		s = s[i:]
	}
	return s
}

var logPrefix = regexp.MustCompile(`^(?:(?:` +
	`(?:[A-Z][a-z]{2},? +){1,2}\d\d? [\d:.]{8,}(?: \S+ \S+:)?|(?:ERRO|WARN|INFO|FATA|PANI)(?:\[[^\]]*\])?|FTL|PNC|WRN|-|UTC|\[\d[^\]]*\]|` +
	`[IWEF]\d{4} [\d:.]+ +\d+|\[?\d[\d/:.,+TZ-]{4,}\]?|\S+\.go:\d+[:\]]?|` +
	`\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|ERR|FATAL|CRITICAL|D?PANIC)\]?:?|(?:error|warn|info|fatal)|[A-Z] \||\||\[[\w-]+\]` +
	`)[ \t]+)+`)

var (
	// spacedColumns matches a console encoder's clock and level, where a terminal has made spaces of its tabs.
	spacedColumns = regexp.MustCompile(`^\S+ {2,}(?:DEBUG|INFO|WARN|ERROR|D?PANIC|FATAL) {2,}`)
	columnGap     = regexp.MustCompile(` {2,}`)
)

func withoutLogPrefix(s string) string {
	if !isLogLine(s) {
		return s
	}
	// A console encoder separates its columns by tabs: the message follows the caller, and fields follow it.
	columns := strings.Split(s, "\t")
	if len(columns) == 1 && spacedColumns.MatchString(s) {
		columns = columnGap.Split(s, -1)
	}
	if len(columns) > 2 {
		if strings.HasPrefix(columns[len(columns)-1], "{") {
			columns = columns[:len(columns)-1]
		}
		return columns[len(columns)-1]
	}
	if rest := s[len(logPrefix.FindString(s)):]; !strings.HasPrefix(rest, "serving ") && !strings.HasPrefix(rest, "recovered") {
		return rest
	}
	return s
}

// isLogLine reports whether s starts as a record of a log does, with a clock or a level.
func isLogLine(s string) bool {
	head := s[:min(len(s), 48)]
	for i := 2; i+3 < len(head); i++ {
		if head[i] == ':' && head[i+3] == ':' && isDigit(head[i-1]) && isDigit(head[i+1]) && isDigit(head[i+2]) {
			return true
		}
	}
	word, _, _ := strings.Cut(strings.TrimPrefix(head, "["), " ")
	word, _, _ = strings.Cut(word, "[")
	return logStarts[strings.TrimRight(word, ":]")] || containsAny(head, "level=", `"level":`, "time=", `"time":`, `"ts":`) ||
		strings.Contains(head, "  | ")
}

var logStarts = setOf("TRACE DEBUG DEBU INFO WARN WARNING ERROR ERRO FATAL FATA PANI LOG warning GIN")

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
