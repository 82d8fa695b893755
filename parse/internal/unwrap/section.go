package unwrap

import (
	"iter"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// sections cuts a text between crashes that may have come through different
// wrappers, since each pass learns a wrapper from the first traceback that it sees.
// Crashes with one prefix stay together: their lines may be mixed.
func sections(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var previous anchor
		start := 0
		for a := range anchors(text) {
			if previous.end > 0 && (a.opening == "" || a.opening != previous.opening || a.closing != previous.closing) {
				if cut := crashStart(text, previous, a); cut > start {
					if !yield(text[start:cut]) {
						return
					}
					start = cut
				}
			}
			previous = a
		}
		yield(text[start:])
	}
}

// An anchor is a line with a stack's heading, which shows the wrapper around it.
type anchor struct {
	start, end       int
	opening, closing string // the punctuation before and after the heading
	first            bool   // it is one that a crash can start with
}

func anchors(text string) iter.Seq[anchor] {
	return func(yield func(anchor) bool) {
		for from := 0; ; {
			// The search stops at each of its first letter, and "u" is rarer in a stack than "g".
			i := strings.Index(text[from:], "utine ")
			if i < 0 {
				return
			}
			at := from + i
			a := anchor{start: from + strings.LastIndexByte(text[from:at], '\n') + 1, end: len(text)}
			if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
				a.end = at + n + 1
			}
			from = a.end
			if a.read(strings.TrimRight(text[a.start:a.end], "\r\n")) && !yield(a) {
				return
			}
		}
	}
}

// read reports whether the line has a heading.
func (a *anchor) read(line string) bool {
	switch { // as nearly always in a big dump
	case strings.HasPrefix(line, "created by "):
		return false
	case strings.HasPrefix(line, "goroutine ") && strings.HasSuffix(line, "]:") && len(line) < 100:
		a.first = strings.Contains(line, "[running")
		return true
	}
	header, rest := traceline.FindHeader(line)
	before := header.Prefix
	a.first = header.Name == "running"
	if header.Kind != traceline.Header {
		var found bool
		before, rest, found = strings.Cut(line, "goroutine profile: total ")
		if !found {
			before, rest, found = strings.Cut(line, " by goroutine ")
			rest = strings.TrimLeft(rest, "0123456789:")
		}
		if !found {
			return false
		}
	}
	a.opening, a.closing = punctuation(before), punctuation(rest)
	if traceline.Trim(rest) != "" {
		a.closing += "…"
	}
	return true
}

// punctuation returns the first few marks in s, which are the same on every line of one wrapper.
func punctuation(s string) string {
	const enough = 24
	var marks []byte
	for i := 0; i < len(s) && len(marks) < enough; i++ {
		if c := s[i]; c != ' ' && !inWord(c) {
			marks = append(marks, c)
		}
	}
	return string(marks)
}

func inWord(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '.' || c == '/' || c == '-' || c == '\t'
}

// crashWords are in the first line of a crash.
var crashWords = []string{"panic", "Panic", "PANIC", "fatal error", "SIG", "DATA RACE", "--- FAIL", "profile: total"}

// crashStart returns where a crash starts between the frames below one anchor and the next anchor, or 0 if none does.
func crashStart(text string, above, next anchor) int {
	from := above.end
	if i := strings.LastIndex(text[from:next.start], "+0x"); i >= 0 {
		from += i + strings.IndexByte(text[from+i:], '\n') + 1
	}
	if onlyBlank := next.start-from <= 1; onlyBlank && !next.first && strings.HasPrefix(text[next.start:], "goroutine ") {
		return 0 // as nearly always in a big dump
	}
	cut := from
	for line := range strings.Lines(text[from:next.end]) {
		isFrame := hasLocation(line) && cut < next.start && traceline.Read(strings.TrimSpace(line)).Kind == traceline.Location
		if !isFrame && !strings.Contains(line, "panic(") && slices.ContainsFunc(crashWords, func(word string) bool { return strings.Contains(line, word) }) {
			break
		}
		cut += len(line)
	}
	if cut == next.end {
		if !next.first || followsCall(text, next) {
			return 0
		}
		cut = next.start
	}
	// Lines above the crash belong with it if they have its wrapper and not the previous crash's.
	for cut > from && next.opening != above.opening {
		start := strings.LastIndexByte(text[:cut-1], '\n') + 1
		marks := punctuation(text[start : cut-1])
		if !strings.HasPrefix(marks, next.opening) || len(above.opening) > len(next.opening) && strings.HasPrefix(marks, above.opening) {
			break
		}
		cut = start
	}
	return cut
}

// followsCall reports whether a header is below its frames, as when the newest line comes first.
func followsCall(text string, a anchor) bool {
	above := text[strings.LastIndexByte(text[:a.start-1], '\n')+1 : a.start]
	return strings.Contains(above, "(") && strings.Contains(above, ")")
}
