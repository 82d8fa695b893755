package source

import (
	"go/scanner"
	"go/token"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/statement"
)

// A listing is a Go file's text, line by line. Index 0 is unused.
type listing struct {
	text   string
	starts []int // the offset of each line, and of the end
	// hashes is 0 for a line that holds nothing but brackets and comments.
	hashes []statement.Hash
}

func parseListing(o object) *listing {
	l := &listing{text: string(o.data), starts: []int{0, 0}}
	for line := range strings.Lines(l.text) {
		l.starts = append(l.starts, l.starts[len(l.starts)-1]+len(line))
	}
	l.hashes = make([]statement.Hash, len(l.starts)-1)
	var words []string
	line := 0
	flush := func() {
		if strings.Trim(strings.Join(words, ""), "{}(),") != "" {
			l.hashes[line] = statement.HashOf(words...)
		}
		words = words[:0]
	}
	scan(l.text, func(t lexeme) {
		if t.line != line {
			flush()
			line = t.line
		}
		if t.kind != token.COMMENT {
			words = append(words, t.text)
		}
	})
	flush()
	return l
}

func (l *listing) lineCount() int { return len(l.starts) - 2 }

// line returns a line without its end, or "" if there is none.
func (l *listing) line(n int) string {
	if n < 1 || n > l.lineCount() {
		return ""
	}
	return strings.TrimRight(l.text[l.starts[n]:l.starts[n+1]], "\r\n")
}

func (l *listing) lines(s span) string { return l.text[l.starts[s.first]:l.starts[s.last+1]] }

// A lexeme is a token as it is written.
type lexeme struct {
	kind         token.Token
	text         string
	offset, line int
}

// scan visits the tokens and comments of some Go. What is not Go is passed over.
func scan(text string, visit func(lexeme)) {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, scanner.ScanComments)
	for {
		pos, kind, literal := s.Scan()
		switch {
		case kind == token.EOF:
			return
		case kind == token.SEMICOLON && literal != ";": // the scanner's own, at a line's end
			continue
		case literal == "":
			literal = kind.String()
		}
		visit(lexeme{kind, literal, file.Offset(pos), file.PositionFor(pos, false).Line})
	}
}

// wordsOf returns a line's tokens, without comments.
func wordsOf(line string) (words []string) {
	scan(line, func(t lexeme) {
		if t.kind != token.COMMENT {
			words = append(words, t.text)
		}
	})
	return words
}
