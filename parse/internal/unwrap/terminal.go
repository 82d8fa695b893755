package unwrap

import (
	"encoding/binary"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// shownEscapes holds the ways in which pagers, logs and web pages show the escape character.
var shownEscapes = [...]string{"^[[", "␛[", "\ufffd[", "#033[", "ESC[", "←["}

// quotedEscape matches the escape character in a string, however often that was quoted.
var quotedEscape = regexp.MustCompile(`\\+(?:u001[bB]|x1[bB]|033|e)\[`)

// render returns text as a terminal would show it, without colours or odd spaces.
// Codes that are quoted in a record are left for when it is opened, unless quoted is set.
func render(text string, quoted bool) string {
	if !IsPlain(text) {
		text = dropControls(text)
	}
	if !hasColourResidue(text) {
		return text
	}
	if strings.Contains(text, `\`) {
		if strings.Contains(text, `"`) && !quoted {
			return text // they are decoded with the string that holds them
		}
		text = quotedEscape.ReplaceAllLiteralString(text, "\x1b[")
	}
	for _, shown := range shownEscapes {
		text = strings.ReplaceAll(text, shown, "\x1b[")
	}
	return dropBareColours(dropControls(text))
}

// Plain returns one line without colours or control characters.
func Plain(line string) string { return strings.ReplaceAll(render(line, true), "\n", " ") }

// IsPlain reports whether text is printable ASCII, tabs and newlines.
func IsPlain(text string) bool {
	for ; len(text) >= 32; text = text[32:] {
		if oddBytes(text[:8])|oddBytes(text[8:16])|oddBytes(text[16:24])|oddBytes(text[24:32]) != 0 {
			return false
		}
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\t' && r != '\n' })
}

// oddBytes tests eight bytes at once, and returns 0 if all are plain.
func oddBytes(eight string) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	word := binary.LittleEndian.Uint64([]byte(eight))
	// Adding 0x80-n sets the high bit of each byte that is at least n.
	allowed := (word+ones*(0x80-' '))&^(word+ones) | (word+ones*(0x80-'\t'))&^(word+ones*(0x80-'\v'))
	return (word | ^allowed) & highs
}

func dropControls(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); {
		start := i
		for i < len(text) && (text[i]-' ' <= '~'-' ' || text[i] == '\n' || text[i] == '\t') {
			i++
		}
		out.WriteString(text[start:i])
		if i == len(text) {
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == '\x1b':
			size = escapeLength(text[i:])
			if text[i+size-1] == 'C' { // moves the cursor right
				out.WriteByte(' ')
			}
		case r == '\r':
			// What a progress bar drew over becomes a line of its own.
			size = returnsLength(text[i:])
			if i+size < len(text) && text[i+size] != '\n' {
				out.WriteByte('\n')
			}
		case r == '\u2028' || r == '\u2029' || r == '\u0085':
			out.WriteByte('\n')
		case unicode.Is(unicode.Zs, r):
			out.WriteByte(' ')
		case !unicode.IsControl(r) && !unicode.Is(unicode.Cf, r), r == '\u200d' && start == i: // it joins emoji
			out.WriteRune(r)
		}
		i += size
	}
	return out.String()
}

// returnsLength measures the carriage returns that s starts with, and the escapes and NULs among them.
func returnsLength(s string) (n int) {
	for n < len(s) {
		switch s[n] {
		case '\r', 0:
			n++
		case '\x1b':
			n += escapeLength(s[n:])
		default:
			return n
		}
	}
	return n
}

// escapeLength measures the escape sequence that s starts with.
func escapeLength(s string) int {
	if len(s) < 2 || s[1] < ' ' || s[1] > '~' {
		return 1
	}
	i := 2
	switch s[1] {
	case '[':
		for i < len(s) && s[i] >= ' ' && s[i] < '@' {
			i++
		}
	case ']', '_', 'P': // a title, a link or a timestamp, up to a terminator
		for i < len(s) && s[i] >= ' ' {
			i++
		}
		return i
	case '(', ')':
	default:
		return 2
	}
	if i < len(s) && s[i] >= '@' && s[i] <= '~' {
		i++
	}
	return i
}

// hasColourResidue reports whether text resets a colour with a code that lost its escape character.
func hasColourResidue(text string) bool {
	for {
		_, rest, found := strings.Cut(text, "[")
		if !found {
			return false
		}
		if strings.HasPrefix(rest, "0m") || strings.HasPrefix(rest, "39m") || strings.HasPrefix(rest, "0;m") {
			return true
		}
		text = rest
	}
}

func dropBareColours(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "[")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		text = rest
		if code := strings.TrimLeft(rest, "0123456789;"); len(code) < len(rest) && strings.HasPrefix(code, "m") {
			text = code[1:]
		} else {
			out.WriteByte('[')
		}
	}
}

// Printable is like [Plain], but leaves text that only looks like a colour code.
func Printable(line string) string {
	if !IsPlain(line) {
		line = dropControls(line)
	}
	return strings.ReplaceAll(line, "\n", " ")
}
