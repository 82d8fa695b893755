package traceline

import "strings"

const goroutineWord = "goroutine "

// readHeading recognises the lines that start a stack.
func readHeading(s string) Line {
	if prefix, ok := strings.CutSuffix(s, "runtime stack:"); ok {
		return Line{Kind: System, Prefix: prefix, Text: s[len(prefix):]}
	}
	if line, rest := FindHeader(s); line.Kind != Other && rest == "" {
		return line
	}
	if !strings.Contains(s, "oroutine") {
		return Line{}
	}
	if i := strings.LastIndex(s, "[originating from goroutine "); i >= 0 && len(s)-i < MaxName {
		return Line{Kind: Origin, Prefix: s[:i], Text: s[i:]}
	}
	if i := strings.LastIndex(s, "Goroutine "); i >= 0 && strings.HasSuffix(s, ") created at:") && len(s)-i < MaxName {
		id, _, _ := Number(s[i+len(goroutineWord):])
		return Line{Kind: Origin, Prefix: s[:i], Text: s[i:], Number: id}
	}
	return readAccess(s)
}

// FindHeader finds the first goroutine header in s, and returns what follows it too.
func FindHeader(s string) (line Line, rest string) {
	for from := 0; ; {
		i := strings.Index(s[from:], goroutineWord)
		if i < 0 {
			return Line{}, s
		}
		start := from + i
		line = headerAtStart(s[start:min(len(s), start+MaxName)])
		if line.Kind != Other {
			line.Prefix = s[:start]
			return line, s[start+len(line.Text):]
		}
		from = start + len(goroutineWord)
	}
}

func headerAtStart(s string) Line {
	id, rest, ok := Number(s[len(goroutineWord):])
	if ok && strings.HasPrefix(rest, " gp=") {
		rest = rest[max(0, strings.Index(rest[:min(len(rest), 80)], " [")):]
	}
	if !ok || !strings.HasPrefix(rest, " [") {
		return Line{}
	}
	inside := rest[2:]
	state, rest, ok := strings.Cut(inside, "]")
	if !ok || state == "" {
		return Line{}
	}
	// Go 1.26 prints labels inside the brackets, and later releases after them.
	if before, _, labelled := strings.Cut(state, " labels:{"); labelled {
		state = before
		if after, closed := afterLabels(inside[len(before):], "}]"); closed {
			rest = after[len("]"):]
		}
	} else if strings.HasPrefix(rest, " {") {
		if after, closed := afterLabels(rest, "}:"); closed {
			rest = after
		}
	}
	state, detail, _ := strings.Cut(state, ", ")
	text := s[:len(s)-len(strings.TrimPrefix(rest, ":"))]
	return Line{Kind: Header, Text: text, Name: state, Detail: detail, Number: id}
}

// afterLabels returns what follows the brace that starts end, where that is outside the labels' quotes.
func afterLabels(s, end string) (rest string, closed bool) {
	quoted := false
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case s[i] == '"':
			quoted = !quoted
		case !quoted && strings.HasPrefix(s[i:], end):
			return s[i+1:], true
		}
	}
	return "", false
}

// Minutes returns how long a header's goroutine has waited.
func (l Line) Minutes() int {
	if n, rest, ok := Number(l.Detail); ok && strings.HasPrefix(rest, " minutes") {
		return n
	}
	return 0
}

// accesses holds the race detector's words for an access, the longer of two alike first.
var accesses = [...]string{
	"Previous atomic read", "Previous atomic write", "Previous read", "Previous write",
	"Atomic read", "Atomic write", "Read", "Write",
}

func readAccess(s string) Line {
	by := strings.LastIndex(s, " by ")
	if by < 0 {
		return Line{}
	}
	id, rest, _ := Number(strings.TrimPrefix(s[by+len(" by "):], goroutineWord))
	if rest == "main goroutine:" {
		id = 1
	} else if rest != ":" {
		return Line{}
	}
	head := strings.TrimSuffix(s[:back(s, by, hexDigit)], " at 0x")
	for _, words := range accesses {
		if prefix, ok := strings.CutSuffix(head, words); ok && len(s)-len(prefix) < MaxName {
			return Line{Kind: Access, Prefix: prefix, Text: s[len(prefix):], Name: words, Number: id}
		}
	}
	return Line{}
}

// ReadSample recognises the start of a stack in a goroutine profile, "12 @ 0x4a3b 0x4a7c",
// and returns its number of goroutines.
func ReadSample(s string) (count int, prefix string, ok bool) {
	at := strings.Index(s, " @ 0x")
	if at < 0 {
		return 0, "", false
	}
	start := back(s, at, digit)
	count, _, ok = Number(s[start:at])
	return count, s[:start], ok
}
