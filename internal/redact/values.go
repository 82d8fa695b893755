package redact

import (
	"slices"
	"strings"
)

// How quotes and signs come, bare and escaped: by JSON once or twice, in a URL, or in HTML.
var (
	quotes    = []string{`"`, `'`, "`", `\"`, `\\\"`, `\'`, `\u0022`, "%22", "%27", "&quot;", "&#34;"}
	equals    = []string{"=>", ":=", "=", "%3D", "%3d", `\u003d`}
	colons    = []string{":", "%3A", "%3a"}
	valueEnds = []string{"%26", "%22", "%20", `\u0026`, `\u0022`, `\n`, `\r`, `\t`, `\"`, "&amp;", "&quot;", "</"}
	// wrappers is what Go prints around a value: a header's list, a map's, and a type.
	wrappers = []string{"[]string{", "[]interface {}{", "[]uint8{", "[]byte{", "[]byte(", "["}
	// nothing holds the values that are no secret whatever their name.
	nothing = setOf("nil <nil> null none true false")
)

// prefixOf returns the first of some texts that text starts with, or "".
func prefixOf(text string, prefixes []string) string {
	if at := slices.IndexFunc(prefixes, func(p string) bool { return text != "" && text[0] == p[0] && strings.HasPrefix(text, p) }); at >= 0 {
		return prefixes[at]
	}
	return ""
}

// A binding is how a value is tied to the name before it.
type binding struct {
	// start is where the value starts, inside any wrapper and quote.
	start int
	// sign is '=', ':', '>' for an XML element, or ' ' for none.
	sign byte
	// spaced says that a space follows the sign, as in prose.
	spaced         bool
	wrapper, quote string
}

// bind reads what follows a name that ends at end.
func (s *scanner) bind(start, end int) (b binding, ok bool) {
	at := end
	skip := func(n int) bool { at += n; return n > 0 }
	if strings.HasSuffix(s.line[:start], "<") && strings.HasPrefix(s.line[at:], ">") {
		at++
		skip(len(prefixOf(s.line[at:], []string{"<![CDATA["})))
		return binding{start: at, sign: '>'}, true
	}
	if skip(len(prefixOf(s.line[at:], quotes))) {
		skip(len(prefixOf(s.line[at:], []string{"]"})))
	}
	if strings.HasPrefix(s.line[at:], ")=(") { // PostgreSQL's "Key (name)=(value)"
		return binding{start: at + len(")=("), sign: '=', wrapper: "("}, true
	}
	gap := count(s.line[at:], isSpace)
	switch skip(gap); {
	case strings.HasPrefix(s.line[at:], "=="):
		return b, false
	case skip(len(prefixOf(s.line[at:], equals))):
		b.sign = '='
	case skip(len(prefixOf(s.line[at:], colons))):
		b.sign = ':'
	case gap > 0 && at == end+gap:
		b.sign = ' '
	default:
		return b, false
	}
	b.spaced = skip(count(s.line[at:], isSpace)) || skip(len(prefixOf(s.line[at:], []string{"%20"})))
	b.wrapper = prefixOf(s.line[at:], wrappers)
	skip(len(b.wrapper))
	b.quote = prefixOf(s.line[at:], quotes)
	b.start = at + len(b.quote)
	return b, true
}

// hideValueOf hides the value of the word between start and end, if that is a secret's name, and returns where to go on.
func (s *scanner) hideValueOf(start, end int) int {
	name := s.line[start:end]
	kind, words := secrecyOf(name)
	if s.valueIsSecret > 0 && strings.EqualFold(name, "value") {
		kind, s.valueIsSecret = password, 0
	}
	if kind == notSecret {
		return end
	}
	s.named = true
	b, bound := s.bind(start, end)
	if kind > maybeKey && (!bound || b.sign == ' ') && s.isValueOfName(start) { // as in {"name":"DB_PASSWORD","value":"…"}
		s.valueIsSecret = 2
	}
	if !bound {
		return end
	}
	field := field{name: name, start: start, secrecy: kind, compound: words > 1, binding: b}
	if s.opensBlock(field) {
		return len(s.line)
	}
	if prefixOf(s.line[b.start:], openers) != "" && b.quote == "" && b.wrapper == "" && b.sign != ' ' && kind != maybeKey {
		return max(end, s.hideStructure(b.start))
	}
	from, to := s.secretOf(field)
	if to <= from || nothing[s.line[from:to]] || s.isProse(field, s.line[from:to]) {
		return end
	}
	if kind == authorization || kind == cookie {
		return s.hide(from, to, whatHeader)
	}
	return s.hide(from, to, whatPassword)
}

func (s *scanner) isValueOfName(start int) bool {
	before := strings.TrimRight(s.line[max(0, start-16):start], `"'\:= `)
	return len(before) >= 4 && strings.EqualFold(before[len(before)-4:], "name") || strings.HasSuffix(strings.ToLower(before), "key")
}

// A field is a secret's name, and what ties its value to it.
type field struct {
	name     string
	start    int
	secrecy  secrecy
	compound bool // it has several words, as no word of prose has
	binding
}

// startsLine reports whether only indentation stands before a field, and how much.
func (s *scanner) startsLine(f field) (indent int, ok bool) {
	start, indent := indentation(s.line[:min(f.start, 200)])
	return indent, start == f.start || s.line[start:f.start] == "- "
}

func (s *scanner) opensBlock(f field) bool {
	if f.sign != ':' || f.quote != "" || f.wrapper != "" || f.secrecy == maybeKey {
		return false
	}
	indent, first := s.startsLine(f)
	rest := strings.TrimRight(s.line[f.binding.start:min(len(s.line), f.binding.start+8)], " \r\n")
	scalar := slices.Contains([]string{"|", "|-", "|+", ">", ">-", ">+"}, rest)
	if scalar || rest == "" && first {
		s.block = &yamlBlock{indent: indent, scalar: scalar}
	}
	return scalar
}

// secretOf returns where a field's secret lies. It is empty if the value is none.
func (s *scanner) secretOf(f field) (from, to int) {
	from = f.binding.start
	rest := s.line[from:]
	if f.sign == ' ' {
		return from, from + afterSpace(f, rest)
	}
	value := enclosed(f.binding, rest)
	if isEnclosed := f.quote != "" || f.wrapper != "" || f.sign == '>'; !isEnclosed {
		value = s.bareValue(f, rest)
	}
	switch {
	case f.secrecy == authorization:
		start, end := credentials(f, rest, value)
		return from + start, from + end
	case f.secrecy == cookie && f.quote == "" && f.wrapper == "" && strings.Contains(value, "="):
		value = rest[:indexAny(rest, "\"']\\\r\n")]
	case f.secrecy == cookie && !strings.Contains(value, "=") && value != Mark,
		f.secrecy == maybeKey && !s.isKey(f, value),
		f.name == "PWD" && strings.HasPrefix(value, "/"):
		value = ""
	}
	return from, from + len(value)
}

func indexAny(text, bytes string) int {
	return count(text, func(c byte) bool { return strings.IndexByte(bytes, c) < 0 })
}

// maxLookahead bounds the search for a value's end, so that a line of many names is still read in one pass.
const maxLookahead = 400

// enclosed returns a value up to its closing quote, bracket or tag, or the line's end if that was cut off.
func enclosed(b binding, rest string) string {
	switch {
	case b.sign == '>':
		value := rest[:indexAny(rest, "<\r\n")]
		if !strings.HasPrefix(rest[len(value):], "</") { // "usage: login <password> [flags]"
			return ""
		}
		return strings.TrimSuffix(value, "]]>")
	case b.quote == "" && b.wrapper != "":
		return rest[:indexAny(rest, "]})\r\n")]
	case b.quote == "":
		return ""
	}
	for at := 0; at < len(rest); at++ {
		closes := strings.HasPrefix(rest[at:], b.quote)
		// A list's other values are secrets too.
		if more := b.quote + ", " + b.quote; closes && b.wrapper != "" && strings.HasPrefix(rest[at:], more) {
			at += len(more) - 1
		} else if closes || rest[at] == '\n' || rest[at] == '\r' {
			return rest[:at]
		} else if rest[at] == '\\' {
			at++
		}
	}
	return rest
}

// bareValue returns a value that nothing encloses.
func (s *scanner) bareValue(f field, rest string) string {
	isPointer := len(rest) > 1 && rest[0] == '*' && isAlphanumeric(rest[1]) && !f.spaced
	isStructure := rest == "" || !isPointer && strings.IndexByte("{(<&*:", rest[0]) >= 0 && f.sign == ':' || strings.HasPrefix(rest, "map[") || strings.HasPrefix(rest, "0xc0")
	if isStructure {
		return ""
	}
	word := firstWord(rest)
	switch {
	case f.sign == '=' && f.spaced && s.line[f.start+len(f.name)] == '=' && isNextField(rest): // "password= user=ann"
		return ""
	case f.sign == '=' || f.secrecy >= authorization:
		return word
	case !f.spaced:
		return fieldOfStruct(word, rest)
	}
	// After a colon and a space, most is prose: "invalid token: expired".
	indent, first := s.startsLine(f)
	line := strings.TrimRight(rest[:indexAny(rest[:min(len(rest), maxLookahead)], "\r\n")], " ")
	alone := strings.Trim(line[min(len(word), len(line)):], ",;)]} ") == ""
	switch {
	case f.name == "PASS", isNextField(rest) && isUpper(rest[0]) && !looksGenerated(word): // go test's, and "{Password: User:ann}"
		return ""
	case first && indent >= 2 && (f.secrecy == password || alone): // YAML
		return line
	case looksGenerated(word), alone && (f.secrecy == password || f.compound && (first || len(word) >= 8)):
		return word
	case len(word) >= 12 && (alone && first || f.compound && strings.Contains(f.name, "-")):
		return word
	}
	return ""
}

// firstWord goes on past a comma, a semicolon or an ampersand, unless another field starts there.
func firstWord(text string) string {
	end := 0
	for ; end < len(text) && strings.IndexByte(" \t\r\n\"'", text[end]) < 0 && prefixOf(text[end:], valueEnds) == ""; end++ {
		if strings.IndexByte(",;&", text[end]) >= 0 && isNextField(text[end+1:]) {
			break
		}
	}
	return strings.TrimRight(text[:end], ",;:)]}\\")
}

func isNextField(text string) bool {
	n := count(text[:min(len(text), 40)], isWordByte)
	return n > 0 && n+1 < len(text) && (text[n] == '=' && text[n+1] != '=' || text[n] == ':')
}

// fieldOfStruct extends a word to all that %+v printed of its field, which may hold spaces.
func fieldOfStruct(word, rest string) string {
	const mostWords = 6
	end := len(word)
	for range mostWords {
		switch next := rest[end:]; {
		case word == "":
			return ""
		case strings.HasPrefix(next, "}"), strings.HasPrefix(next, " ") && isNextField(next[1:]):
			return rest[:end]
		case !strings.HasPrefix(next, " "):
			return word
		default:
			end += 1 + len(firstWord(next[1:min(len(next), maxLookahead)]))
		}
	}
	return word
}

// looksGenerated knows a word that no sentence has.
func looksGenerated(word string) bool {
	for i := 1; i < len(word); i++ {
		a, b := word[i-1], word[i]
		if isLetter(a) && (isDigit(b) || strings.IndexByte("!@#$%^*", b) >= 0) || isDigit(a) && isLetter(b) {
			return true
		}
	}
	return len(word) >= 12 && count(word, isDigit) == len(word) || len(word) >= 16 && count(word, isUpper) == len(word)
}

// afterSpace returns the length of a secret that only a space ties to its name: a flag's, or a long one after a setting's name.
func afterSpace(f field, rest string) int {
	switch word := firstWord(rest); {
	case f.secrecy == maybeKey || f.wrapper != "" || strings.HasPrefix(word, "-"):
		return 0
	case strings.HasPrefix(f.name, "-") && f.quote != "":
		return len(enclosed(f.binding, rest))
	case strings.HasPrefix(f.name, "-") && !strings.Contains(" is was must flag or and cannot string ", " "+word+" "),
		strings.Contains(f.name, "_") && (len(word) >= 20 || word == Mark):
		return len(word)
	}
	return 0
}

// isKey reports whether the value of a bare "key" is a secret: bytes, or a long parameter of a URL.
func (s *scanner) isKey(f field, value string) bool {
	inQuery := f.start > 0 && (s.line[f.start-1] == '?' || s.line[f.start-1] == '&')
	isBytes := f.wrapper != "" && f.quote == "" && strings.Count(value, " ") >= 7 && isDigit(value[0])
	return inQuery && (len(value) >= 16 || value == Mark) || isBytes
}

var usualSchemes = setOf("bearer basic token digest")

// credentials returns where they lie in an Authorization header: after its scheme, whatever that is called.
func credentials(f field, rest, value string) (start, end int) {
	isEnclosed := f.quote != "" || f.wrapper != ""
	if !isEnclosed {
		value = rest[:indexAny(rest[:min(len(rest), 10*maxLookahead)], "]}\r\n")]
	}
	scheme := value[:count(value, func(c byte) bool { return isAlphanumeric(c) || c == '-' || c == '_' })]
	gap := max(count(value[len(scheme):], isSpace), len(prefixOf(value[len(scheme):], []string{"%20", "+"})))
	if gap > 0 && len(scheme) < 20 && (isEnclosed || !looksGenerated(scheme) || strings.Contains(scheme, "-")) {
		start = len(scheme) + gap
	}
	word := firstWord(value[start:])
	isProse := count(word, isLetter) == len(word) && strings.ToLower(word[min(1, len(word)):]) == word[min(1, len(word)):] && len(word) < 16
	switch {
	case isEnclosed:
		return start, len(value)
	case strings.Contains(strings.TrimRight(word, "="), "=") || strings.HasPrefix(value[start+len(word):], `"`) && strings.HasSuffix(word, "="):
		return start, len(value) // parameters, as Digest and AWS have
	case isProse && (start == 0 || !usualSchemes[strings.ToLower(scheme)] || len(word) < 6 || word == "expired"):
		return 0, 0
	}
	return start, start + len(word)
}

// outcomes are what an error says after a secret's name and a colon: "reset password: EOF".
var outcomes = setOf(`eof expired invalid required missing empty mismatch incorrect wrong unauthorized unauthenticated forbidden denied rejected revoked refused
	timeout canceled cancelled failed error unknown unsupported unimplemented unavailable interrupted killed malformed unset ok disabled enabled`)

// isProse reports whether a field is part of a sentence, or has a value that no secret of its name has.
func (s *scanner) isProse(f field, value string) bool {
	_, first := s.startsLine(f)
	isBareWord := f.secrecy == secret && !f.compound
	switch lower := strings.ToLower(f.name); {
	case strings.Contains(value, Mark):
		return false
	case f.spaced && outcomes[strings.ToLower(value)], f.quote != "" && len(value) <= 2:
		return true
	case lower == "tokens" && count(value, isDigit) == len(value):
		return true
	case lower == "sig" || lower == "signature": // also a signal's, and a function's
		return len(value) < 8 || strings.HasPrefix(value, "SIG") || strings.HasPrefix(value, "func(")
	case isBareWord && f.sign == ':' && f.spaced && f.quote != "" && !first && s.line[f.start-1] == ' ': // `unexpected token: "if"`
		return len(value) < 16 && lookOf(value, true) < odd
	}
	return false
}
