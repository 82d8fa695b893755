package brief

import (
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/internal/phrase"
)

// Text returns the brief's lines for a terminal. Only the title and the headings start at the margin.
func (b Brief) Text() []string {
	lines := []string{printable(b.Title)}
	for _, s := range b.sections() {
		lines = append(lines, "", s.heading)
		for _, sentence := range s.sentences {
			lines = append(lines, "  "+printable(sentence))
		}
		for _, line := range s.block {
			lines = append(lines, "    "+printable(line))
		}
	}
	return lines
}

// Markdown returns the brief as a document. Nothing from a log or a repository can become a link, a mention or markup.
func (b Brief) Markdown() string {
	var out strings.Builder
	out.WriteString("## " + prose(Quote(b.Title)) + "\n")
	for _, s := range b.sections() {
		out.WriteString("\n### " + s.heading + "\n")
		if len(s.sentences) > 0 {
			out.WriteString("\n")
		}
		for _, sentence := range s.sentences {
			out.WriteString("- " + prose(sentence) + "\n")
		}
		if len(s.block) > 0 {
			out.WriteString("\n" + fenced(s.block))
		}
	}
	return out.String()
}

func printable(text string) string {
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, strings.ReplaceAll(text, "\t", "    ")), " ")
}

var escaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "&", `\&`, "~", `\~`, "$", `\$`, "#", `\#`)

func escape(text string) string { return escaper.Replace(phrase.Unlinked(text)) }

// prose escapes a sentence, and keeps what it quotes as code spans.
func prose(sentence string) string {
	var out strings.Builder
	for rest := printable(sentence); rest != ""; {
		plain, after, _ := strings.Cut(rest, "`")
		quoted, after, closed := strings.Cut(after, "`")
		if !closed {
			return out.String() + escape(rest)
		}
		out.WriteString(escape(plain))
		if strings.HasSuffix(out.String(), "`") { // or else two spans would read as one run of backticks
			out.WriteString(" ")
		}
		if quoted != "" {
			out.WriteString("`" + quoted + "`")
		}
		rest = after
	}
	return out.String()
}

func fenced(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(printable(line) + "\n")
	}
	fence := "```"
	for strings.Contains(text.String(), fence) {
		fence += fence
	}
	return fence + "text\n" + text.String() + fence + "\n"
}
