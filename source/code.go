package source

import (
	"context"
	"go/token"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Code is the source of one frame.
type Code struct {
	Build Build
	Path  string
	// Line is the frame's line, and Text is that line without its indentation. Like all that Code gives, it has no secrets.
	Line int
	Text string
	// Func is the frame's function. If the crash showed only a file and a line, it comes from the source.
	Func string
	// Nil names the receiver and the arguments that the frame shows to be nil.
	Nil []string

	spot spot
}

// Code returns a frame's source. It is nil unless the builds that fit agree on the frame's line.
func (r *Repo) Code(ctx context.Context, found *Finding, frame parse.Frame) (*Code, error) {
	if slices.ContainsFunc(found.misfits, samePlace(frame)) {
		return nil, nil
	}
	spots, err := r.spots(ctx, found.Builds, frame)
	if err != nil || len(spots) == 0 {
		return nil, err
	}
	s := spots[0]
	if slices.ContainsFunc(spots, func(other spot) bool { return other.listing.hashes[other.line] != s.listing.hashes[s.line] }) {
		return nil, nil
	}
	code := &Code{
		Build: s.build, Path: s.path, Line: s.line, Func: s.funcOf(frame), Nil: nilParams(s.outline.paramsAt(frame), frame),
		spot: s,
	}
	code.Text = maskedCode(s.text())
	return code, nil
}

func samePlace(frame parse.Frame) func(parse.Frame) bool {
	return func(other parse.Frame) bool {
		return other.Line == frame.Line && symbol.File(other) == symbol.File(frame)
	}
}

// Function returns the text of the function that holds the frame's line.
func (c *Code) Function() string { return maskedCode(c.spot.listing.lines(c.spot.function().span)) }

// Line is a line of code, in pieces to colour.
type Line struct {
	Number int
	Pieces []Piece
}

// Piece is some text of one kind: "keyword", "string", "number", "comment", or "" for the rest.
type Piece struct{ Kind, Text string }

// Around returns the frame's line and up to n lines of its function on each side.
func (c *Code) Around(n int) []Line {
	function := c.spot.function()
	first, last := max(c.Line-n, function.first), min(c.Line+n, function.last)
	// From the function's start, since a comment or a string may span lines.
	lines := highlight(maskedCode(c.spot.listing.lines(span{function.first, last})), function.first)
	return lines[first-function.first : last-function.first+1]
}

func highlight(text string, firstNumber int) []Line {
	text = strings.ReplaceAll(text, "\r", "") // the scanner drops these from what it returns
	lines := []Line{{Number: firstNumber}}
	add := func(kind, text string) {
		for i, part := range strings.Split(text, "\n") {
			if i > 0 {
				lines = append(lines, Line{Number: firstNumber + len(lines)})
			}
			if line := &lines[len(lines)-1]; part != "" {
				line.Pieces = append(line.Pieces, Piece{kind, part})
			}
		}
	}
	done := 0
	scan(text, func(t lexeme) {
		if kind := kindOf(t.kind); kind != "" {
			add("", text[done:t.offset])
			add(kind, t.text)
			done = t.offset + len(t.text)
		}
	})
	add("", text[done:])
	return lines
}

func kindOf(t token.Token) string {
	switch {
	case t.IsKeyword():
		return "keyword"
	case t == token.COMMENT:
		return "comment"
	case t == token.STRING || t == token.CHAR:
		return "string"
	case t.IsLiteral() && t != token.IDENT:
		return "number"
	}
	return ""
}
