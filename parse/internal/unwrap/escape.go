package unwrap

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// An escaping is one way of writing newlines and tabs as visible text.
type escaping struct {
	newline, tab string
	decode       func(string) string
}

var escapings = [...]escaping{
	{`\n`, `\t`, Unquote},
	{"#012", "#011", strings.NewReplacer("#012", "\n", "#011", "\t", "#015", "\r").Replace},
	{`\012`, `\011`, strings.NewReplacer(`\012`, "\n", `\011`, "\t", `\015`, "\r").Replace},
	{"^J", "^I", strings.NewReplacer("^J", "\n", "^I", "\t", "^M", "\r").Replace},
	{"%0A", "%09", strings.NewReplacer("%0A", "\n", "%09", "\t", "%0D", "\r", "%25", "%").Replace},
	{"|n", "|t", strings.NewReplacer("|n", "\n", "|r", "\r", "|[", "[", "|]", "]", "|'", "'", "||", "|").Replace},
}

// unescape decodes the lines, made from text, whose traceback is escaped.
func unescape(lines []string, text string) (changed bool) {
	for _, e := range escapings {
		if !strings.Contains(text, e.tab[:1]) {
			continue
		}
		for i, s := range lines {
			if e.hides(s) {
				lines[i] = e.decode(s)
				changed = true
			}
		}
	}
	if strings.Contains(text, "^M") {
		for i, s := range lines {
			lines[i] = strings.TrimSuffix(s, "^M")
		}
	}
	return changed
}

// hides reports whether s has lines of a traceback that are escaped in this way.
func (e *escaping) hides(s string) bool {
	if !strings.Contains(s, e.tab[:1]) {
		return false
	}
	hasFrames := hasLocation(s) && (strings.Contains(s, " +0x") || strings.Contains(s, e.tab) || strings.Contains(s, "\t"))
	if hasFrames && strings.Contains(s, e.newline) || strings.Contains(s, "]:"+e.newline) {
		return true
	}
	before, after, found := strings.Cut(s, e.tab)
	afterDrive := strings.HasSuffix(before, ":") && e.tab == `\t` && len(traceline.Trim(before)) == 2
	if inWindowsPath := afterDrive || strings.Contains(before, `:\`); !found || e.tab == "|t" || inWindowsPath {
		return false
	}
	// Ordinary text has \t and %09 too, so they count only before what the runtime indents.
	unmistakable := e.tab[0] != '\\' && e.tab[0] != '%'
	return unmistakable || traceline.Read(after).Kind == traceline.Location ||
		strings.HasPrefix(after, "panic: ") || strings.HasPrefix(after, "running tests:") || strings.HasPrefix(after, e.tab+"Test")
}

// Unquote decodes the backslash escapes of JSON and Go, and keeps those it does not know.
func Unquote(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for {
		before, _, found := strings.Cut(s, `\`)
		out.WriteString(before)
		s = s[len(before):]
		if !found {
			return out.String()
		}
		if len(s) > 1 && strings.IndexByte(`"'/`, s[1]) >= 0 {
			out.WriteByte(s[1])
			s = s[2:]
		} else if r, ok := surrogatePair(s); ok {
			out.WriteRune(r)
			s = s[12:]
		} else if r, multibyte, rest, err := strconv.UnquoteChar(s, 0); err != nil {
			out.WriteByte('\\')
			s = s[1:]
		} else if multibyte {
			out.WriteRune(r)
			s = rest
		} else {
			out.WriteByte(byte(r))
			s = rest
		}
	}
}

func surrogatePair(s string) (rune, bool) {
	if len(s) < 12 || s[1] != 'u' || s[2]|0x20 != 'd' || s[6:8] != `\u` {
		return 0, false
	}
	high, err1 := strconv.ParseUint(s[2:6], 16, 16)
	low, err2 := strconv.ParseUint(s[8:12], 16, 16)
	return utf16.DecodeRune(rune(high), rune(low)), err1 == nil && err2 == nil && utf16.IsSurrogate(rune(high))
}

var (
	lineTags   = strings.Fields("br p div pre li tr details summary blockquote failure error system-out system-err")
	inlineTags = strings.Fields("span code a b i em strong font td tt")
	markdown   = strings.NewReplacer(`\*`, "*", `\_`, "_", `\[`, "[", `\]`, "]", `\(`, "(", `\)`, ")", `\.`, ".", `\-`, "-",
		`\+`, "+", `\{`, "{", `\}`, "}", `\<`, "<", `\>`, ">", `\#`, "#", `\!`, "!", `\@`, "@")
)

// stripMarkup takes HTML, XML and Markdown out of the lines, which were made from text.
func stripMarkup(lines []string, text string) (changed bool) {
	apply := func(clean func(string) string) {
		for i, s := range lines {
			lines[i] = clean(s)
			changed = changed || lines[i] != s
		}
	}
	if strings.Contains(text, "<") {
		apply(stripTags)
	}
	if strings.Contains(text, "&") {
		apply(decodeEntities)
	}
	if strings.Contains(text, `\`) && (strings.Contains(text, `.(\*`) || strings.Contains(text, ` \[running`) || strings.Contains(text, `.\(\*`) || strings.Contains(text, `asm\_`)) {
		apply(markdown.Replace)
	}
	if strings.Contains(text, "`") {
		apply(stripCodeMarks)
	}
	return changed
}

// stripMarkupAroundRecords goes before the records' passes: where HTML has hidden their quotes, it is outside them.
func stripMarkupAroundRecords(lines []string, text string) (changed bool) {
	hidesQuotes := (strings.Contains(text, "&quot;") || strings.Contains(text, "&#34;")) && !strings.Contains(text, `":"`)
	return hidesQuotes && stripMarkup(lines, text)
}

// linkStart and slackLink match an import path that an editor or a chat took for an address.
var (
	linkStart = regexp.MustCompile(`\[([^\[\]\s]+)\]\(https?://`)
	slackLink = regexp.MustCompile(`<https?://([^\s|>]+)\|([^\s>]+)>`)
)

// stepLink matches a number that a copy from a GitHub Actions page has made a link to a line of the log.
var stepLink = regexp.MustCompile(`\[(\d+)\]\(https://[^\s()]+#step:\d+:\d+\)`)

// stripLinks goes before the passes that decode: a link may start inside an escape, at the n of \n.
func stripLinks(lines []string, _ string) (changed bool) {
	for i, s := range lines {
		if strings.Contains(s, "](http") {
			lines[i] = stripMarkdownLinks(stepLink.ReplaceAllString(s, "$1"))
		} else if strings.Contains(s, "<http") {
			lines[i] = slackLink.ReplaceAllStringFunc(s, stripSlackLink)
		}
		changed = changed || len(lines[i]) != len(s)
	}
	return changed
}

// stripMarkdownLinks keeps the label of each link whose target only repeats it.
func stripMarkdownLinks(s string) string {
	var out strings.Builder
	done := 0
	for _, m := range linkStart.FindAllStringSubmatchIndex(s, -1) {
		label := s[m[2]:m[3]]
		rest, repeats := strings.CutPrefix(s[m[1]:], strings.TrimSuffix(label, "/"))
		rest, closed := strings.CutPrefix(strings.TrimPrefix(rest, "/"), ")")
		if repeats && closed && m[0] >= done {
			out.WriteString(s[done:m[0]] + label)
			done = len(s) - len(rest)
		}
	}
	return out.String() + s[done:]
}

func stripSlackLink(link string) string {
	if m := slackLink.FindStringSubmatch(link); strings.TrimSuffix(m[1], "/") == strings.TrimSuffix(m[2], "/") {
		return m[2]
	}
	return link
}

// decodeEntities leaves alone a line whose ampersands are a URL's, as in "?a=1&copy=2".
func decodeEntities(s string) string {
	if !strings.Contains(s, ";") {
		return s
	}
	return html.UnescapeString(s)
}

func stripTags(s string) string {
	if !strings.Contains(s, "<") {
		return s
	}
	s = strings.ReplaceAll(strings.ReplaceAll(s, "<![CDATA[", ""), "]]>", "")
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, "<")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := strings.IndexAny(rest, "<>")
		if end < 0 || rest[end] == '<' {
			end = 0
		}
		name, _, _ := strings.Cut(strings.Trim(rest[:end], "/"), " ")
		switch {
		case slices.Contains(lineTags, name):
			s = rest[end+1:]
			if s != "" && out.Len() > 0 {
				out.WriteByte('\n')
			}
		case slices.Contains(inlineTags, name):
			s = rest[end+1:]
		default:
			out.WriteByte('<')
			s = rest
		}
	}
}

// stripCodeMarks takes off the backticks around a line, or around the first or last line of a block.
func stripCodeMarks(s string) string {
	if inner := strings.TrimRight(s, "` "); len(inner) < len(s) && traceline.Read(inner).Kind != traceline.Other {
		return strings.TrimLeft(inner, "`")
	}
	if inner := strings.TrimLeft(s, "`"); len(inner) < len(s) && strings.Contains(inner, ": ") {
		if strings.Count(inner, "`")%2 == 1 {
			return strings.TrimSuffix(inner, "`")
		}
		return inner
	}
	return s
}
