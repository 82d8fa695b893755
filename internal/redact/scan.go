package redact

import "strings"

// What [Text] reports for the secrets that the scanner finds.
const (
	whatPrivateKey = "private key"
	whatToken      = "token"
	whatKey        = "key"
	whatHeader     = "header"
	whatPassword   = "password or key"
)

// A scanner finds the secrets that are known by their name or their look. It goes
// over a line once, word by word, so that no text costs more than another.
type scanner struct {
	found *[]string

	line string
	out  []byte
	done int // how much of line is in out
	// base64End is the end of the last run of base64's letters that was looked at.
	base64End int

	// named says that the line has a word that may name a secret.
	named bool
	// inKey says that the line before was part of a private key.
	inKey bool
	// randomEnd is the end of the last run that was tried for a random word.
	randomEnd int

	// block is set under a YAML name whose value is on the lines below.
	block *yamlBlock
	// valueIsSecret counts down the lines in which a field called "value" belongs to a secret's name.
	valueIsSecret int
}

type yamlBlock struct {
	indent int
	// scalar says that "|" or ">" announced it. Otherwise the lines below may be fields of their own.
	scalar bool
	lines  int
}

// clean returns a line without its secrets. next is the line after it.
func (s *scanner) clean(line, next string) string {
	s.line, s.out, s.done, s.base64End, s.randomEnd, s.named = line, s.out[:0], 0, 0, 0, false
	s.valueIsSecret = max(s.valueIsSecret-1, 0)
	wasInKey := s.inKey
	s.inKey = strings.Contains(line, "-----BEGIN") && strings.Contains(line, "PRIVATE KEY")
	if !s.hideBlockLine() {
		for at := 0; at < len(line); {
			at = s.step(at)
		}
		if wasInKey && endsLikeKey(line) || strings.Contains(next, "-----END") && strings.Contains(next, "PRIVATE KEY") {
			s.hideKeyEnd(len(line))
		}
	}
	if s.done > 0 {
		line = string(s.out) + line[s.done:]
	}
	if s.named {
		return hideNear(line, s.found)
	}
	return line
}

// endsLikeKey reports whether a line ends in a whole piece of base64 that is no plain word.
func endsLikeKey(line string) bool {
	text := strings.TrimRight(line, " \r\n")
	piece := text[len(text)-countBefore(text, isBase64):]
	return len(piece)%4 == 0 && (strings.HasSuffix(piece, "=") || piece != "" && wordShare(piece) < maxWordShare && count(piece, isDigit) < len(piece))
}

// hideRandom hides a random-looking word that starts at a place, and returns its end, or 0.
func (s *scanner) hideRandom(at int) int {
	if at < s.randomEnd {
		return 0
	}
	rest := s.line[at:]
	n := count(rest, isRandomByte)
	// A slash may be base64's, but not in a run that goes on from a path.
	if at > 0 && s.line[at-1] == '/' || !isRandom(rest[:min(n, maxLookahead)]) {
		n = count(rest, func(c byte) bool { return c != '/' && isRandomByte(c) })
	}
	s.randomEnd = at + n
	if !isRandom(rest[:min(n, maxLookahead)]) || strings.HasPrefix(rest[n:], "/") || strings.HasPrefix(rest[n:], "(") {
		return 0
	}
	before := strings.TrimRight(s.line[max(0, at-maxLookahead):at], " \"'\\:=[")
	if isOtherName(before[len(before)-countBefore(before, isWordByte):]) || strings.HasPrefix(rest, "sha") {
		return 0
	}
	return s.hide(at, at+n+count(rest[n:], func(c byte) bool { return c == '=' }), whatToken)
}

// hide replaces part of the line, and returns its end.
func (s *scanner) hide(start, end int, what string) int {
	if start >= s.done && end > start {
		s.out = append(append(s.out, s.line[s.done:start]...), Mark...)
		s.done = end
		note(s.found, what)
	}
	return end
}

// step looks at what starts at one place, and returns where to go on.
func (s *scanner) step(at int) int {
	rest := s.line[at:]
	if !isWordByte(rest[0]) {
		return at + max(1, escapeLength(rest))
	}
	if at >= s.base64End {
		start := at - countBefore(s.line[s.done:at], isBase64Sign)
		s.base64End = at + count(rest, isBase64Body)
		if looksLikeKeyLine(s.line[start:s.base64End]) {
			s.inKey = true
			return s.hide(start, at+count(rest, isBase64), whatPrivateKey)
		}
	}
	end := at + count(rest, isWordByte)
	word := s.line[at:end]
	if start, length, what := findToken(word, at > 0 && s.line[at-1] == '/'); length > 0 {
		return s.hide(at+start, at+start+length, what)
	}
	if len(rest) >= minRandom && (end-at >= minRandom || end < len(s.line) && isBase64Sign(s.line[end])) {
		if randomEnd := s.hideRandom(at); randomEnd > 0 {
			return randomEnd
		}
	}
	s.named = s.named || word == "AUTH" || strings.EqualFold(word, "identified")
	switch {
	case word == "-----END" && strings.Contains(rest[:min(len(rest), 40)], "PRIVATE KEY"):
		s.hideKeyEnd(at)
	case (word == "uint8" || word == "byte") && strings.HasSuffix(s.line[:at], "]"):
		return s.hideBytes(end)
	case strings.EqualFold(word, "bearer") && strings.HasPrefix(s.line[end:], " "):
		if n := count(s.line[end+1:], isCredentialByte); n >= 16 {
			return s.hide(end+1, end+1+n, whatToken)
		}
	}
	return s.hideValueOf(at, end)
}

// hideKeyEnd hides the short last line of a private key whose start was cut off.
func (s *scanner) hideKeyEnd(before int) {
	text := strings.TrimRight(s.line[:before], " \r\n")
	text = strings.TrimSuffix(strings.TrimSuffix(text, `\n`), `\r`)
	n := countBefore(text, isBase64)
	if strings.HasSuffix(text[:len(text)-n], `\`) { // the n of a \n
		n--
	}
	s.hide(len(text)-n, len(text), whatPrivateKey)
}

// hideBytes hides what %#v prints of eight bytes or more, which may be a key whatever their name.
func (s *scanner) hideBytes(at int) int {
	if !strings.HasPrefix(s.line[at:], "{0x") {
		return at
	}
	list := s.line[at+1:][:count(s.line[at+1:], func(c byte) bool { return isDigit(c) || strings.IndexByte("abcdefx, ", c) >= 0 })]
	if strings.Count(list, ",") < 7 {
		return at
	}
	return s.hide(at+1, at+1+len(list), whatPassword)
}

// hideBlockLine hides the line if it is part of the value of a YAML name above it.
func (s *scanner) hideBlockLine() bool {
	b := s.block
	if b == nil {
		return false
	}
	start, indent := indentation(s.line)
	text := strings.TrimRight(s.line[start:], " \r\n")
	// A log may have lost the indentation, but a block has at least one line.
	inside := indent > b.indent || b.scalar && b.lines == 0 && !strings.Contains(text, " ")
	if isField := strings.Contains(text, ": ") || strings.HasSuffix(text, ":"); text == "" || !inside || !b.scalar && isField {
		s.block = nil
		return false
	}
	b.lines++
	s.hide(start, start+len(text), whatPassword)
	return true
}

// indentation returns where a line's text starts and how many spaces stand before
// it, not counting what a kept text puts before a line of context or of a message.
func indentation(line string) (start, spaces int) {
	text := strings.TrimPrefix(strings.TrimPrefix(line, "⋮ "), "\t")
	spaces = count(text, func(c byte) bool { return c == ' ' })
	return len(line) - len(text) + spaces, spaces
}

// escapeLength returns the length of an escape at the start of text, such as \n or %3D, or 0.
func escapeLength(text string) int {
	switch {
	case len(text) >= 3 && text[0] == '%' && isHex(text[1]) && isHex(text[2]):
		return 3
	case len(text) >= 6 && strings.HasPrefix(text, `\u00`):
		return 6
	case len(text) >= 2 && text[0] == '\\' && strings.IndexByte("nrt", text[1]) >= 0:
		return 2
	}
	return 0
}

// count returns how many bytes at the start of text are of a kind.
func count(text string, is func(byte) bool) (n int) {
	for n < len(text) && is(text[n]) {
		n++
	}
	return n
}

func countBefore(text string, is func(byte) bool) (n int) {
	for n < len(text) && is(text[len(text)-1-n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool          { return '0' <= c && c <= '9' }
func isLower(c byte) bool          { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool          { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool         { return isLower(c) || isUpper(c) }
func isAlphanumeric(c byte) bool   { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool            { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isSpace(c byte) bool          { return c == ' ' || c == '\t' }
func isWordByte(c byte) bool       { return isAlphanumeric(c) || c == '_' || c == '-' || c == '.' }
func isBase64Sign(c byte) bool     { return c == '+' || c == '/' }
func isBase64Body(c byte) bool     { return isAlphanumeric(c) || isBase64Sign(c) }
func isBase64(c byte) bool         { return isBase64Body(c) || c == '=' }
func isCredentialByte(c byte) bool { return isBase64(c) || isWordByte(c) || c == '~' }
