package headline

import (
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/internal/redact"
)

const (
	mask = "*"
	// maxWords is plenty to tell failures apart; what follows is mostly data.
	maxWords = 24
)

var closers = map[byte]byte{'"': '"', '\'': '\'', '`': '`', '(': ')', '[': ']', '{': '}', '<': '>'}

// template returns the words of a message, with a mask for each run of values.
func template(message string) string {
	var words []string
	add := func(word string) {
		if word != "" && (word != mask || len(words) == 0 || words[len(words)-1] != mask) {
			words = append(words, word)
		}
	}
	for rest := message; rest != "" && len(words) < maxWords; {
		if _, opens := closers[rest[0]]; opens {
			add(mask)
			rest = afterGroup(rest)
			continue
		}
		// An apostrophe inside a word opens no quotation.
		end := strings.IndexAny(rest, " \t\r\n\"`([{<=")
		if end < 0 {
			end = len(rest)
		}
		word := strings.Trim(rest[:end], ".,:;!?)]}>")
		if isValue(word) {
			word = mask
		}
		add(word)
		rest = rest[end:]
		switch {
		case strings.HasPrefix(rest, "="):
			add(mask)
			rest = rest[1:]
			if rest != "" && closers[rest[0]] == 0 {
				_, rest, _ = strings.Cut(rest, " ")
			}
		default:
			rest = strings.TrimLeft(rest, " \t\r\n")
		}
	}
	return strings.Join(words, " ")
}

// afterGroup returns what follows the quotation or bracket that text starts with.
func afterGroup(text string) string {
	opener, closer, depth := text[0], closers[text[0]], 1
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case closer:
			depth--
			if depth == 0 {
				return text[i+1:]
			}
		case opener:
			depth++
		}
	}
	if opener == '<' { // a comparison
		return text[1:]
	}
	return ""
}

// isValue reports whether a word is a number, id, path, host, type or the like.
func isValue(word string) bool {
	return word == "true" || word == "false" || strings.Contains(word, redact.Mark) ||
		strings.ContainsAny(word, `/\.@_-*&`) || strings.ContainsFunc(word, unicode.IsDigit)
}

func fixedWords(words []string) (count int) {
	for _, word := range words {
		if word != mask {
			count++
		}
	}
	return count
}
