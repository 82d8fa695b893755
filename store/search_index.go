package store

import (
	"context"
	"path"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/parse"
)

// Search keeps its own small word index. Both databases have full-text search,
// but they split symbols differently, and both slow down on a word that every
// cluster holds.

// A fact is something that a cluster can be found by.
type fact struct{ field, value string }

const (
	fieldText     = "text"
	fieldFunction = "function"
	fieldFile     = "file"
	fieldTest     = "test"
)

const (
	maxIndexedFrames = 16
	maxWordBytes     = 60
)

func (c *Cluster) facts() []fact {
	return []fact{{fieldText, c.Title}, {fieldText, c.Message}}
}

func frameFacts(frames []parse.Frame) (facts []fact) {
	for _, f := range frames {
		if f.Package() == "runtime" || f.Func == "panic" {
			continue
		}
		facts = append(facts, fact{fieldFunction, f.Func}, fact{fieldFile, f.File})
		if len(facts) == 2*maxIndexedFrames {
			break
		}
	}
	return facts
}

func (s *database) addFacts(ctx context.Context, c *Cluster, facts []fact) error {
	var factRows, wordRows [][]any
	seen := map[fact]bool{}
	var found []string
	for _, f := range facts {
		if seen[f] {
			continue
		}
		seen[f] = true
		text := clip(f.value, maxName)
		if f.field != fieldText {
			factRows = append(factRows, []any{c.ID, f.field, strings.ToLower(text)})
		}
		if f.field == fieldFile {
			text = path.Base(f.value) // its folders are in the function's name, or are the build machine's
		}
		found = append(found, indexWords(text)...)
	}
	for _, word := range distinct(found) {
		wordRows = append(wordRows, []any{c.ID, word, c.ProjectID})
	}
	if err := s.insert(ctx, `INSERT INTO cluster_facts (cluster_id, field, value) VALUES (...) ON CONFLICT DO NOTHING`, factRows); err != nil {
		return err
	}
	return s.insert(ctx, `INSERT INTO cluster_words (cluster_id, word, project_id) VALUES (...) ON CONFLICT DO NOTHING`, wordRows)
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func foldWord(word string) string {
	word = strings.ToLower(word)
	return strings.ToValidUTF8(word[:min(len(word), maxWordBytes)], "")
}

// indexWords also gives the tails of a camel-case name, so that "request" finds handleRequest.
func indexWords(text string) (words []string) {
	for _, word := range splitWords(text) {
		previous := ' '
		for i, r := range word {
			if i == 0 || unicode.IsUpper(r) && !unicode.IsUpper(previous) {
				words = append(words, foldWord(word[i:]))
			}
			previous = r
		}
	}
	return words
}
