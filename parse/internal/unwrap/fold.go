package unwrap

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

const (
	// minWidth is the narrowest terminal that is recognised.
	minWidth = 40
	// slack is how much shorter than the width a piece may be: copying drops
	// spaces at the edge, and Markdown eats asterisks.
	slack = 2
	// maxPrefix is more than any wrapper puts before a line.
	maxPrefix = 200
)

// usualWidths are trusted when only a message is long enough to show them.
var usualWidths = []int{80, 100, 120, 132}

// A folding describes how a terminal broke long lines.
type folding struct {
	measure func(string) int
	width   int
	margin  string // a prefix that was added after the folding, so that every piece has it
	opening string // how every whole line starts, if a wrapper makes them alike
	name    string // the start of that which never varies
}

// unfold joins the lines that a terminal broke at its right edge.
func unfold(lines []string) []string {
	start, end := roughlyTraced(lines)
	if end == 0 {
		return lines
	}
	sample := lines[start:end]
	for _, measure := range []func(string) int{utf8.RuneCountInString, columns} {
		f := folding{measure: measure}
		for _, s := range sample {
			if len(s)+16 > f.width {
				f.width = max(f.width, measure(s))
			}
		}
		for start > 0 && (measure(lines[start-1]) == f.width || start > 1 && measure(lines[start-2]) == f.width) && end-start < 2*sampleSize {
			start--
		}
		f.margin = margin(sample)
		if f.width >= minWidth && f.isFolded(lines[start:min(end+1, len(lines))]) || f.breaksHeadline(lines[max(0, start-8):start+1]) {
			return f.join(lines)
		}
		if f.margin == "" && !slices.ContainsFunc(sample, func(s string) bool { return len(s)+16 > minWidth && strings.Contains(s, "\t") }) {
			break
		}
	}
	return lines
}

// unfoldHeadline is like unfold, for a traceback whose frames are intact.
func unfoldHeadline(lines []string) []string {
	start := slices.IndexFunc(lines, func(s string) bool { return strings.HasPrefix(s, "goroutine ") })
	f := folding{measure: utf8.RuneCountInString}
	for _, s := range lines[start:min(start+sampleSize, len(lines))] {
		f.width = max(f.width, len(s))
	}
	if f.breaksHeadline(lines[max(0, start-8) : start+1]) {
		return f.join(lines)
	}
	return lines
}

// roughlyTraced is like traced, for lines that may be in pieces.
func roughlyTraced(lines []string) (start, end int) {
	for i, s := range lines {
		if end > 0 && i >= start+sampleSize {
			break
		}
		if hasTracebackPiece(s) {
			if end == 0 {
				start = i
			}
			end = i + 1
		}
	}
	if start > 0 && !strings.Contains(lines[start], "goroutine ") {
		start-- // the call above a location
	}
	return start, end
}

func hasTracebackPiece(s string) bool {
	return strings.Contains(s, "+0x") || strings.Contains(s, `\n\t`) ||
		strings.Contains(s, "]:") && strings.Contains(s, "goroutine ") ||
		hasLocation(s) && traceline.Read(s).Kind == traceline.Location
}

// columns measures a line on a terminal with a tab stop at every eighth column.
func columns(s string) (n int) {
	for {
		before, rest, found := strings.Cut(s, "\t")
		n += utf8.RuneCountInString(before)
		if !found {
			return n
		}
		n, s = n+8-n%8, rest
	}
}

// margin returns the longest prefix that all the lines have.
func margin(lines []string) string {
	first := lines[0][:min(len(lines[0]), maxPrefix)]
	common := first[:len(first)-len(strings.TrimLeft(first, " \t>"))]
	for _, s := range lines {
		for !strings.HasPrefix(s, common) && !strings.HasPrefix(common, s) {
			common = common[:len(common)-1]
		}
	}
	for end := len(common); end < len(first); end++ {
		if first[end] != ' ' && first[end] != '\t' || first[end-min(end, 1)] == ' ' {
			continue
		}
		if strings.Contains(first[:end], `"`) || countWrapped(lines, first[:end+1]) < len(lines) {
			break
		}
		if strings.ContainsAny(first[len(common):end], ":|]│#") { // bare words match anything
			common = first[:end+1]
		}
	}
	return common
}

// countWrapped returns how many lines have a wrapper like prefix, or are empty.
func countWrapped(lines []string, prefix string) (n int) {
	for _, s := range lines {
		if _, ok := traceline.Cut(s, prefix); ok || s == "" {
			n++
		}
	}
	return n
}

// full reports whether s reaches the right edge, so that the next line may be the rest of it.
func (f *folding) full(s string) bool { return len(s)+16 > f.width && f.measure(s) >= f.width-slack }

// isFolded reports whether the lines were broken at f.width. On the way it
// learns how a whole line starts, from those that follow a short one.
func (f *folding) isFolded(lines []string) bool {
	var starts, suspects []string
	for i, s := range lines {
		if i > 0 && f.full(lines[i-1]) && s != "" {
			suspects = append(suspects, s)
		} else if s != "" {
			starts = append(starts, s)
		}
	}
	if len(suspects) == 0 {
		return false
	}
	f.opening = opening(starts, len(f.margin))
	if f.opening != "" {
		starts = slices.DeleteFunc(starts, func(s string) bool { return !f.opens(s) })
	}
	if name := commonName(starts); f.opening != "" {
		f.name = name
	} else if len(name) > len(f.margin)+3 && len(starts) > 3 && traceline.Fields(name) > traceline.Fields(f.margin) {
		f.opening, f.name = name, name
	}
	return (f.opening == "" || slices.ContainsFunc(suspects, func(s string) bool { return !f.opens(s) })) && f.joiningHelps(lines)
}

// opens reports whether s starts as a whole line does.
func (f *folding) opens(s string) bool {
	_, ok := traceline.Cut(s, f.opening)
	return ok && strings.HasPrefix(s, f.name)
}

// commonName returns the whole words that all the lines start with, up to any clock.
func commonName(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	name := lines[0][:min(len(lines[0]), maxPrefix)]
	for _, s := range lines {
		for !strings.HasPrefix(s, name) {
			name = name[:min(len(s), len(name)-1)]
		}
	}
	name, _, _ = strings.Cut(name, ":")
	return name[:strings.LastIndexByte(name, ' ')+1]
}

// opening returns a start, longer than the margin, that nearly all the lines have.
func opening(lines []string, margin int) (longest string) {
	if len(lines) < 3 {
		return ""
	}
	for _, model := range []string{lines[len(lines)/2], lines[1]} {
		if line := traceline.Read(model); line.Kind != traceline.Other {
			model = line.Prefix
		}
		for end := margin; end < min(len(model), margin+80) && (longest == "" || end < margin+24); end++ {
			if strings.IndexByte(`:|]"#=,`, model[end]) < 0 {
				continue
			}
			if countWrapped(lines, model[:end+1])*4 < len(lines)*3 {
				break
			}
			longest = model[:end+1]
			if model[end] == ',' { // a CSV cell may or may not be quoted
				break
			}
		}
		if longest != "" {
			break
		}
	}
	return longest
}

// joiningHelps reports whether joining some full line to the next makes a line of a traceback, or a record.
func (f *folding) joiningHelps(lines []string) bool {
	for i := 0; i < len(lines); i++ {
		if !f.full(lines[i]) {
			continue
		}
		joined, n := f.joinAt(lines, i)
		// Two lines that can be read as they are prove nothing, and nor does a line with a suffix.
		whole := n == 1 || traceline.Read(lines[i]).Kind != traceline.Other && traceline.Read(lines[i+1]).Kind != traceline.Other
		openQuote := quotes(lines[i])%2 == 1
		i += n - 1
		if whole {
			continue
		}
		if f.opening != "" && openQuote && quotes(joined)%2 == 0 {
			return true
		}
		line := traceline.Read(joined)
		if strings.HasSuffix(traceline.TrimRight(joined), line.Text) && line.Kind != traceline.Other && (f.opening != "" || f.fits(line)) ||
			(f.opening != "" || n > 2 && strings.Count(joined, `\n`) > n/2) && strings.Contains(joined, `"`) && hasLocation(joined) {
			return true
		}
	}
	return false
}

// quotes counts the quotation marks that are not escaped.
func quotes(s string) int { return strings.Count(s, `"`) - strings.Count(s, `\"`) }

// fits reports whether nothing but the margin stands before a line's text.
func (f *folding) fits(line traceline.Line) bool {
	if line.Kind == traceline.Location {
		if _, _, profiled := traceline.ReadProfiled(line); profiled {
			return strings.Count(line.Prefix, "+0x") == 1 && !hasLocation(line.Prefix)
		}
		if widened := line.Widen(f.margin); !strings.ContainsAny(widened.Name, "(:") || strings.Index(widened.Name, ":/") == 1 {
			line = widened
		}
	}
	return traceline.Fields(line.Prefix) == traceline.Fields(f.margin)
}

// breaksHeadline looks for a folded message above frames that all fit, and takes the width from it.
func (f *folding) breaksHeadline(above []string) bool {
	for i, s := range above[:max(0, len(above)-1)] {
		if len(s) < usualWidths[0] || !strings.Contains(s, "panic") && !strings.Contains(s, "fatal error: ") {
			continue
		}
		// A line that starts as the headline does has its wrapper, and is no piece of it.
		if text := f.withoutMargin(s); strings.HasPrefix(f.withoutMargin(above[i+1]), text[:min(4, len(text))]) || strings.HasPrefix(above[i+1], s[:16]) {
			continue
		}
		if width := f.measure(s); width >= f.width && slices.Contains(usualWidths, width) && f.measure(above[i+1]) <= width {
			f.width = width
			return true
		}
	}
	return false
}
