package store

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/parse"
)

const (
	maxWordBytes = 60
	// maxHumps is how many parts of a camel-case name a search can start from.
	maxHumps = 8
)

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func foldWord(word string) string { return wordStart(strings.ToLower(word), maxWordBytes) }

func wordStart(word string, maxBytes int) string {
	return strings.ToValidUTF8(word[:min(len(word), maxBytes)], "")
}

// indexWords also gives the tails of a camel-case name, so that "request" finds handleRequest and "server" HTTPServer.
func indexWords(text string) (words []string) {
	for _, word := range splitWords(text) {
		letters, humps := []rune(word), 0
		for i := 0; i < len(letters) && humps < maxHumps; i++ {
			if startsHump(letters, i) {
				words, humps = append(words, foldWord(string(letters[i:]))), humps+1
			}
		}
	}
	return words
}

func startsHump(letters []rune, i int) bool {
	beforeLower := i+1 < len(letters) && unicode.IsLower(letters[i+1])
	return i == 0 || unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || beforeLower)
}

func fileName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// lineWord is the word for a frame's place. Its brackets keep it from matching the start of any other.
func lineWord(f parse.Frame) string {
	return fmt.Sprintf("[%s:%d]", foldWord(fileName(f.File)), f.Line)
}

// maxPieceBytes is the longest piece of a word that is sure to lie within one of its windows.
const maxPieceBytes = maxWordBytes/3 - utf8.UTFMax

// windows cuts a long word into pieces of maxWordBytes that overlap by a third.
func windows(word string) []string {
	pieces := []string{wordStart(word, maxWordBytes)}
	for len(word) > maxWordBytes {
		word = word[len(wordStart(word, maxWordBytes*2/3)):]
		pieces = append(pieces, wordStart(word, maxWordBytes))
	}
	return pieces
}
