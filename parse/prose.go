package parse

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// personalWords are those that people write about a crash, and programs do not.
	personalWords = regexp.MustCompile(`(?:^|\s)(?:I|I'm|I've|[Ww]e|[Ww]e're|[Mm]y|[Oo]ur|[Hh]ere(?:'s| is| are)|following|below)\b`)
	// heading matches a title in Markdown.
	heading = regexp.MustCompile(`^(?:#{1,6} |\*\*.*\*\*:?$)`)
)

// isProse reports whether a person wrote a line about the crash. Apart says that a blank line or a fence follows or precedes it.
func isProse(line string, apart bool) bool {
	if _, isRecord := recordMessage(line); isRecord || isLogLine(line) || isLoggedPanic(line) || strings.Contains(line, "runtime error: ") {
		return false
	}
	// What follows a colon may be a panic's value, which can say anything.
	words, value, _ := strings.Cut(line, ": ")
	if heading.MatchString(line) || personalWords.MatchString(words) && (apart || strings.HasSuffix(line, ":")) {
		return true
	}
	const minWords = 5
	isSentence := strings.IndexFunc(line, unicode.IsUpper) == 0 && strings.Count(words, " ") >= minWords-1
	return isSentence && apart && (value == "" || strings.HasSuffix(line, ":"))
}

// quotedError returns a runtime error that a sentence has in quotes or backticks, or "".
func quotedError(line string) string {
	for i, r := range line {
		if strings.ContainsRune("`\"'", r) {
			if known := runtimeError.FindString(line[i+1:]); known != "" {
				return known
			}
		}
	}
	return ""
}

// isGap reports whether a line, without its wrapper, only sets others apart.
func isGap(line string) bool { return line == "" || strings.HasPrefix(line, "```") }
