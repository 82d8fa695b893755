package unwrap

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/internal/traceline"
)

// minWidth is the narrowest terminal that is recognised.
const minWidth = 40

// usualWidths are trusted when only a message is long enough to show them.
var usualWidths = []int{72, 80, 100, 120, 132}

// A folding describes how a terminal broke long lines.
type folding struct {
	measure func(string) int
	width   int
	fields  int    // the words in the prefix of a whole line
	margin  string // a prefix that was added after the folding, so that every piece has it
}

// unfold joins the lines that a terminal broke at its right edge.
func unfold(lines []string) []string {
	start, end := traced(lines)
	if end == 0 {
		return lines
	}
	first := traceline.Read(lines[start])
	if first.Kind == traceline.Location {
		start = max(0, start-1)
	}
	sample := lines[start:min(end+1, len(lines))]
	for _, measure := range []func(string) int{utf8.RuneCountInString, columns} {
		f := folding{measure: measure, fields: traceline.Fields(first.Prefix)}
		for _, s := range lines[start:end] {
			if len(s)+8 > f.width {
				f.width = max(f.width, measure(s))
			}
		}
		if f.fields > 0 {
			f.margin = margin(lines[start:end], first.Prefix)
		}
		if f.width >= minWidth && f.breaksFrame(sample) || f.breaksHeadline(lines[max(0, start-8):start]) {
			return f.join(lines)
		}
	}
	return lines
}

// columns measures a line on a terminal with a tab stop at every eighth column.
func columns(s string) (n int) {
	for {
		before, rest, found := strings.Cut(s, "\t")
		if n += utf8.RuneCountInString(before); !found {
			return n
		}
		n, s = n+8-n%8, rest
	}
}

// margin returns the longest start of a prefix that all the lines have.
func margin(lines []string, prefix string) string {
	for ; traceline.Trim(prefix) != ""; prefix = dropWords(prefix, 1) {
		if !slices.ContainsFunc(lines, func(s string) bool { _, ok := traceline.Cut(s, prefix); return !ok && s != "" }) {
			break
		}
	}
	return prefix
}

// breaksFrame reports whether joining some full line to the next makes a line of a traceback.
func (f *folding) breaksFrame(lines []string) bool {
	for i := 0; i < len(lines); i++ {
		if len(lines[i])+16 < f.width {
			continue
		}
		joined, n := f.joinAt(lines, i)
		if line := traceline.Read(joined); n > 1 && line.Kind != traceline.Other && traceline.Fields(line.Prefix) == f.fields {
			return true
		}
		i += n - 1
	}
	return false
}

// breaksHeadline looks for a folded message above frames that all fit, and takes the width from it.
func (f *folding) breaksHeadline(above []string) bool {
	for _, s := range above {
		if len(s) < usualWidths[0] || !strings.Contains(s, "panic") && !strings.Contains(s, "fatal error: ") {
			continue
		}
		width := f.measure(s)
		if width >= f.width && slices.Contains(usualWidths, width) && !slices.ContainsFunc(above[len(above)-1:], func(s string) bool { return f.measure(s) > width }) {
			f.width = width
			return true
		}
	}
	return false
}

func (f *folding) join(lines []string) []string {
	joined := lines[:0]
	for i := 0; i < len(lines); {
		s, n := f.joinAt(lines, i)
		joined, i = append(joined, s), i+n
	}
	return joined
}

// joinAt returns the whole line that starts at lines[i], and the number of its pieces.
func (f *folding) joinAt(lines []string, i int) (whole string, n int) {
	whole = lines[i]
	for n = 1; i+n < len(lines) && len(whole) < 4*traceline.MaxName; n++ {
		piece, next := lines[i+n-1], traceline.Strip(lines[i+n], f.margin)
		switch f.measure(piece) {
		case f.width:
		case f.width - 1: // copying drops a space at the edge
			if !strings.HasSuffix(piece, ",") && !startsOffset(next) && (!isHeadline(whole) || f.margin != "" || f.fields > 0) {
				return whole, n
			}
			next = " " + next
		default:
			return whole, n
		}
		if !f.continues(whole, next) {
			break
		}
		whole += next
	}
	return whole, n
}

func isHeadline(s string) bool {
	return strings.Contains(s, "panic: runtime error: ") || strings.Contains(s, "panic serving ")
}

func startsOffset(s string) bool {
	return strings.HasPrefix(s, "+0x") || len(s) > 5 && s[2:5] == "=0x"
}

// continues tells the rest of a line from the line after one that happens to fill the width.
func (f *folding) continues(start, next string) bool {
	text := traceline.Trim(next)
	if text == "" {
		return false
	}
	switch traceline.Read(start).Kind {
	case traceline.Other:
	case traceline.Location:
		return strings.Trim(next, "0123456789abcdefx+ ps=") == ""
	case traceline.CreatedBy:
		return traceline.Read(start+next).Kind == traceline.CreatedBy
	case traceline.Header:
		return text == ":"
	default:
		return false
	}
	if kind := traceline.Read(next).Kind; kind == traceline.Header || kind == traceline.Access || kind == traceline.Location && next[0] == '\t' {
		return f.fields > traceline.Fields(f.margin) && traceline.Fields(traceline.Read(start+next).Prefix) == f.fields
	}
	return !strings.Contains(next, "[signal ") && !strings.HasPrefix(text, "panic: ")
}
