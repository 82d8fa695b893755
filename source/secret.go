package source

import (
	"go/token"
	"strings"

	"github.com/dejapanic/dejapanic/internal/redact"
)

// maskedCode takes the secrets out of Go's strings and comments. Names stay, so that
// "password := cfg.Password" can still be read, and so does the number of lines.
func maskedCode(text string) string {
	text = strings.ReplaceAll(text, "\r", "") // the scanner drops these from what it returns
	var out strings.Builder
	done := 0
	scan(text, func(t lexeme) {
		if t.kind != token.STRING && t.kind != token.COMMENT {
			return
		}
		// What stands before a literal may name it.
		before := text[strings.LastIndexByte(text[:t.offset], '\n')+1 : t.offset]
		masked, ok := strings.CutPrefix(redact.String(before+t.text), redact.String(before))
		if !ok || masked == "" || masked[0] != t.text[0] {
			masked = redact.String(t.text)
		}
		lost := strings.Count(t.text, "\n") - strings.Count(masked, "\n")
		out.WriteString(text[done:t.offset] + masked + strings.Repeat("\n", max(lost, 0)))
		done = t.offset + len(t.text)
	})
	return out.String() + text[done:]
}
