package ci

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// GitHub's runner obeys "##[command]" anywhere in a line, and Azure's "##vso[command]".
var commandBreaker = strings.NewReplacer("##[", "## [", "##vso[", "## vso[")

// Line makes a log's text safe to print inside one line: it can neither act on
// a terminal nor give a CI runner a command. The line must start with other text.
func Line(text string) string {
	return commandBreaker.Replace(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsGraphic(r):
			return r
		}
		return unicode.ReplacementChar
	}, text))
}

// JSONLine does the same for a line of JSON, without changing what it means.
func JSONLine(line []byte) string {
	return strings.ReplaceAll(string(line), "##", `#\u0023`)
}

// markdown escapes every punctuation mark, so that text stays text.
func markdown(text string) string {
	var out strings.Builder
	for _, r := range Line(text) {
		if strings.ContainsRune("\\`*_{}[]()<>#+!|~&@:$", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func markdownLink(label, address string) string {
	if !strings.HasPrefix(address, "http") || strings.ContainsAny(Line(address), " <>\\|") {
		return markdown(label)
	}
	return "[" + markdown(label) + "](<" + address + ">)"
}

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

// Times words how often a crash is in a log, given its count in that log's report.
func Times(r wire.Report, count int) string {
	if parse.LeftOutCrashes(r.Warnings) {
		return fmt.Sprintf("at least %d times", count)
	}
	return fmt.Sprintf("%d times", count)
}
