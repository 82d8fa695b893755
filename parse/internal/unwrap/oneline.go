package unwrap

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// ownLine matches what the runtime prints on a line of its own, other than frames.
var ownLine = regexp.MustCompile(`^(?:goroutine \d+ (?:gp=\S+ m=\S+ (?:mp=\S+ )?)?\[[^\]]+\](?: \{[^}]*\})?:` +
	`|\[signal [^\]]*\]|runtime stack:|WARNING: DATA RACE|={18}|\.\.\.\w+ frames elided\.\.\.|running tests:|--- FAIL: \S+ \(\S+\)` +
	`|(?:Previous (?:atomic )?(?:read|write)|Atomic (?:read|write)|Read|Write) at 0x\w+ by (?:main goroutine|goroutine \d+):` +
	`|Goroutine \d+ \(\w+\) created at:|\[originating from goroutine \d+\]:|PC=0x\w+ m=\d+(?: sigcode=\d+)?(?: addr=\w+)?` +
	`|goroutine(?:leak)? profile: total \d+|\d+ @(?: 0x\w+)+)`)

// ownLineStarts spares most words the pattern, which is slow.
var ownLineStarts = [...]string{
	"goroutine", "Goroutine ", "[signal ", "[originating ", "runtime stack", "running tests", "WARNING", "===", "--- ",
	"Previous ", "Atomic ", "Read at", "Write at", "PC=",
}

// isolate puts newlines around each text in s that belongs on a line of its own.
func isolate(s string) string {
	var out strings.Builder
	out.Grow(len(s) + len(s)/16)
	for s != "" {
		end := min(wordEnd(s, 0)+1, len(s))
		_, afterNumber, _ := traceline.Number(strings.TrimPrefix(s, "..."))
		likely := strings.HasPrefix(afterNumber, " @ 0x") || strings.HasPrefix(afterNumber, " frames") || strings.HasPrefix(s, "...additional") ||
			slices.ContainsFunc(ownLineStarts[:], func(start string) bool { return s[0] == start[0] && strings.HasPrefix(s, start) })
		match := ""
		if likely {
			match = ownLine.FindString(s[:min(len(s), traceline.MaxName)])
		}
		if match != "" {
			end = len(match)
			out.WriteString("\n" + match + "\n")
		} else {
			out.WriteString(s[:end])
		}
		s = s[end:]
	}
	return out.String()
}

// startsLine matches what the runtime starts a line with.
var startsLine = regexp.MustCompile(`\s(?:panic: |fatal error: |SIG[A-Z]+: |\d{4}/\d\d/\d\d \d\d:)`)

// breakUp splits the lines that hold several of a traceback's, because their newlines became spaces.
func breakUp(lines []string, intact bool) []string {
	// In a big dump that starts intact, only a long line is worth the test.
	const long = 256
	testAll := !intact || len(lines) < sampleSize
	var broken []string
	for i, s := range lines {
		if (testAll || len(s) > long) && isRunOn(s) {
			if broken == nil {
				broken = append(broken, lines[:i]...)
			}
			broken = breakLine(broken, s)
		} else if broken != nil {
			broken = append(broken, s)
		}
	}
	if broken == nil {
		return lines
	}
	return broken
}

// isRunOn reports whether a header or a call has a location after it on its line.
func isRunOn(s string) bool {
	last := strings.LastIndex(s, ".go:")
	if last < 16 {
		return false
	}
	before := s[:last]
	if strings.Contains(before, " +0x") || strings.Contains(before, " @ 0x") {
		return true
	}
	if strings.Contains(before, "]:") {
		if header, _ := traceline.FindHeader(before); header.Kind == traceline.Header {
			return true
		}
	}
	// A mail or chat program joins an indented line to the one above.
	if end := strings.LastIndexByte(before, ' '); end > 0 && !hasLocation(s[:end]) && traceline.Read(s[end+1:]).Kind == traceline.Location {
		if call := traceline.Trim(s[:end]); traceline.Read(call).Kind == traceline.Call || strings.HasPrefix(call, "created by ") {
			return true
		}
	}
	// Frames with no offsets, as zap prints them, show as a name between two locations.
	_, rest, _ := strings.Cut(before, ".go:")
	_, rest, _ = traceline.Number(rest)
	if !strings.HasPrefix(rest, " ") || strings.Count(before, ".go:") < 2 {
		return false
	}
	words := strings.Fields(rest[:min(len(rest), traceline.MaxName)])
	if len(words) < 2 {
		return false
	}
	call, _ := traceline.ReadSymbol(words[0])
	return call.Kind == traceline.Call && (len(words) == 2 || hasLocation(rest))
}

func breakLine(lines []string, s string) []string {
	for part := range strings.SplitSeq(isolate(s), "\n") {
		if hasLocation(part) || strings.Contains(part, " +0x") {
			lines, part = breakFrames(lines, part)
		}
		part = traceline.Trim(part)
		if strings.HasPrefix(part, "[signal ") {
			lines = append(lines, part)
		} else if part != "" {
			lines = appendText(lines, part)
		}
	}
	return lines
}

func appendText(lines []string, s string) []string {
	return append(lines, split(startsLine.ReplaceAllStringFunc(s, func(m string) string { return "\n" + m[1:] }))...)
}

// breakFrames adds a line for each call and location in s, and returns what follows the last.
func breakFrames(lines []string, s string) ([]string, string) {
	for at := 0; at < len(s); {
		start := len(s) - len(strings.TrimLeft(s[at:], " \t"))
		at = wordEnd(s, start)
		if traceline.Read(s[start:at]).Kind != traceline.Location && !strings.HasPrefix(s[at:], " +0x") {
			continue
		}
		for at < len(s) && startsOffset(s[at+1:]) {
			at = wordEnd(s, at+1)
		}
		call := s[:start]
		if strings.HasPrefix(traceline.Trim(call), "#") { // a profile has a frame a line
			lines, s, at = append(lines, s[:at]), s[at:], 0
			continue
		}
		if i := pathStart(call); i >= 0 && s[start] != '/' {
			call, start = call[:i], i
		}
		lines = append(appendCall(lines, traceline.Trim(call)), "\t"+s[start:at])
		s, at = s[at:], 0
	}
	return lines, s
}

func wordEnd(s string, start int) int {
	for start < len(s) && s[start] != ' ' && s[start] != '\t' {
		start++
	}
	return start
}

// pathStart finds the start of a path with spaces after a call, or returns -1.
func pathStart(s string) int {
	for _, mark := range []string{" /", "\t/", ":/"} {
		if i := strings.LastIndex(s, mark); i > 0 && !strings.ContainsAny(s[i:], "?{}") && traceline.Read(s).Kind == traceline.Other {
			if mark[0] != ':' {
				return i + 1
			}
			if drive := s[i-1] | 0x20; 'a' <= drive && drive <= 'z' {
				return i - 1
			}
		}
	}
	return -1
}

// appendCall adds a call, after any text that stands before it.
func appendCall(lines []string, s string) []string {
	call := traceline.Read(s)
	if call.Kind == traceline.Other {
		call, _ = traceline.ReadSymbol(s)
	}
	if call.Kind == traceline.Other {
		return append(lines, s)
	}
	if before := traceline.Trim(call.Prefix); before != "" {
		lines = appendText(lines, before)
	}
	return append(lines, call.Text)
}
