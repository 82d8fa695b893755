package unwrap

import (
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

func (f *folding) join(lines []string) []string {
	joined := lines[:0]
	for i := 0; i < len(lines); {
		s, n := f.joinAt(lines, i)
		joined, i = append(joined, s), i+n
	}
	return joined
}

// joinAt returns the whole line that starts at lines[i], and the number of its pieces.
func (f *folding) joinAt(lines []string, i int) (string, int) {
	if !f.full(lines[i]) {
		return lines[i], 1
	}
	var whole strings.Builder
	whole.WriteString(lines[i])
	n, escaped := 1, false
	for ; i+n < len(lines) && f.full(lines[i+n-1]); n++ {
		piece, next := lines[i+n-1], f.withoutMargin(lines[i+n])
		short := f.width - f.measure(piece) - eatenAsterisks(piece, whole.String())
		escaped = escaped || strings.Contains(piece, `\n`)
		if short < -slack || next == "" || strings.HasSuffix(strings.TrimSuffix(piece, ","), `"}`) && strings.Contains(next, `{"`) {
			break
		}
		if f.opening != "" {
			if f.opens(lines[i+n]) || short > 0 && traceline.Read(tail(whole.String())).Kind != traceline.Other && !startsOffset(next) {
				break
			}
		} else if short > 1 || short == 1 && !escaped && !lostSpace(tail(whole.String()), next) || !escaped && !continues(tail(whole.String()), next) {
			break
		}
		if short > 0 {
			whole.WriteByte(' ')
		}
		whole.WriteString(next)
	}
	return whole.String(), n
}

func (f *folding) withoutMargin(s string) string {
	if rest, ok := strings.CutPrefix(s, f.margin); ok {
		return rest
	}
	return traceline.Strip(s, f.margin)
}

// tail bounds the work for each piece of a very long line.
func tail(s string) string { return s[max(0, len(s)-traceline.MaxName):] }

// eatenAsterisks counts the receivers that open in the last piece of whole with no asterisk.
func eatenAsterisks(piece, whole string) int {
	end := whole[max(0, len(whole)-len(piece)-1):]
	return strings.Count(strings.TrimSuffix(end, "("), ".(") - strings.Count(end, ".(*")
}

// lostSpace reports whether the runtime prints a space between the two texts.
func lostSpace(start, next string) bool {
	return strings.HasSuffix(start, ",") || startsOffset(next) ||
		(strings.Contains(start, "panic: runtime error: ") || strings.Contains(start, "panic serving ")) && next[0] >= 'a' && next[0] <= 'z'
}

func startsOffset(s string) bool {
	return strings.HasPrefix(s, "+0x") || len(s) > 5 && s[2:5] == "=0x"
}

// continues tells the rest of a line from the line after one that happens to fill the width.
func continues(start, next string) bool {
	text := traceline.Trim(next)
	if text == "" {
		return false
	}
	switch traceline.Read(start).Kind {
	case traceline.Other:
		kind := traceline.Read(next).Kind
		return kind != traceline.Header && kind != traceline.Access && (kind != traceline.Location || next[0] != '\t' || strings.Contains(start, "#")) &&
			!strings.HasPrefix(text, "[signal ") && !strings.HasPrefix(text, "panic: ")
	case traceline.Location:
		return strings.Trim(next, "0123456789abcdefx+ ps=") == ""
	case traceline.CreatedBy:
		return traceline.Read(start+next).Kind == traceline.CreatedBy
	case traceline.Header:
		return text == ":" || strings.HasSuffix(start, "]") && strings.HasPrefix(next, " {")
	}
	return false
}

// singleSpace drops the blank lines that a paste has after every line.
func singleSpace(lines []string) []string {
	start, end := roughlyTraced(lines)
	if end-start < 4 {
		return lines
	}
	for i := start + 1; i < end; i++ {
		if lines[i] != "" && lines[i-1] != "" {
			return lines
		}
	}
	single := lines[:0]
	for i := 0; i < len(lines); i++ {
		single = append(single, lines[i])
		if i+1 < len(lines) && lines[i+1] == "" {
			i++
		}
	}
	return single
}

// joinWordWrapped puts together a record that a viewer broke after spaces, inside a quoted stack.
func joinWordWrapped(lines []string) []string {
	joined := lines[:0]
	for i := 0; i < len(lines); {
		end := i + 1
		if strings.HasSuffix(lines[i], " ") && quotes(lines[i])%2 == 1 {
			for end < len(lines) && strings.HasSuffix(lines[end-1], " ") {
				end++
			}
		}
		whole := strings.Join(lines[i:end], "")
		if end > i+1 && hasLocation(whole) && 2*strings.Count(whole, `\n`) >= end-i {
			joined = append(joined, whole)
		} else {
			joined = append(joined, lines[i:end]...)
		}
		i = end
	}
	return joined
}
