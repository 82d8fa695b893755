package unwrap

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// firstTraced returns the first line that is sure to hold a line of a traceback,
// that part of it, and what follows that.
func firstTraced(lines []string) (s string, found traceline.Line, rest string) {
	for i, s := range lines {
		if found, rest := traceline.FindHeader(s); found.Kind == traceline.Header {
			return s, found, rest
		}
		if name, total, ok := strings.Cut(s, " profile: total "); ok && strings.Contains(name, "goroutine") {
			_, rest, _ := traceline.Number(total)
			before := name[:strings.LastIndex(name, "goroutine")]
			return s, traceline.Line{Prefix: before, Text: s[len(before) : len(s)-len(rest)]}, rest
		}
		if !hasLocation(s) {
			continue
		}
		if found := traceline.Read(s); found.Kind == traceline.Location {
			rest := s[len(found.Prefix)+len(found.Text):]
			if (found.Detail != "" || strings.HasSuffix(found.Prefix, "\t")) && !strings.HasPrefix(rest, " f") { // not a frame pointer cut short
				return s, found, rest
			}
		} else if found, rest := locationInside(s); i > 0 && endsLikeName(lines[i-1], rest) {
			return s, found, rest
		}
	}
	return "", traceline.Line{}, ""
}

// locationInside finds an indented location that has no offset to prove it.
func locationInside(s string) (found traceline.Line, rest string) {
	_, rest, _ = traceline.Number(s[strings.LastIndex(s, ".go:")+len(".go:"):])
	found = traceline.Read(s[:len(s)-len(rest)])
	if !strings.HasSuffix(found.Prefix, "\t") && !strings.HasSuffix(found.Prefix, "  ") || strings.HasPrefix(rest, ":") {
		return traceline.Line{}, ""
	}
	return found, rest
}

// endsLikeName reports whether s is a function's name with the same suffix as the line below it.
func endsLikeName(s, suffix string) bool {
	name, found := strings.CutSuffix(s, strings.TrimLeft(suffix, `" `))
	call, _ := traceline.ReadSymbol(name)
	return found && suffix != "" && (call.Kind == traceline.Call || traceline.Read(name).Kind == traceline.Call)
}

var grepPrefix = regexp.MustCompile(`^([> ]*\S*?)[-:]?\d+[-:]$`)

// dropLineNumbers takes off the prefix of grep -n, which would pass for the start of a symbol.
func dropLineNumbers(lines []string) (changed bool) {
	_, found, _ := firstTraced(lines)
	prefix := traceline.TrimRight(found.Prefix)
	if prefix == "" || found.Kind != traceline.Location && prefix != found.Prefix {
		return false
	}
	match := grepPrefix.FindStringSubmatch(prefix)
	if match == nil {
		return false
	}
	for i, s := range lines {
		s, named := strings.CutPrefix(s, match[1])
		if _, rest, ok := traceline.Number(strings.TrimLeft(s, "-:")); named && ok && strings.IndexAny(rest, "-:") == 0 {
			lines[i] = rest[1:]
		}
	}
	return true
}

// openColumns replaces the rows of a CSV export by the column that holds the traceback.
func openColumns(lines []string, _ string) (changed bool) {
	sample, found, rest := firstTraced(lines)
	for _, comma := range ",;" {
		if !strings.HasPrefix(strings.TrimPrefix(rest, `"`), string(comma)) && !strings.Contains(found.Prefix, string(comma)) {
			continue
		}
		row := readRow(sample, comma)
		column := slices.IndexFunc(row, func(cell string) bool {
			return strings.HasSuffix(cell, found.Text) || strings.Contains(cell, `"`) && strings.Contains(cell, found.Text)
		})
		// A comma in a prefix, as in "12:00:01,250 ERROR", makes no table.
		if len(row) < 2 || column < 0 || rest == "" && traceline.Trim(row[column]) != found.Text {
			continue
		}
		// Nor does one in a logger's sentence, above a stack with none.
		next := slices.Index(lines, sample) + 1
		if rest == "" && next < len(lines) && lines[next] != "" && len(readRow(lines[next], comma)) != len(row) {
			continue
		}
		for i, s := range lines {
			if cells := readRow(s, comma); len(cells) == len(row) {
				lines[i] = cells[column]
			}
		}
		return true
	}
	return false
}

func readRow(s string, comma rune) []string {
	if !strings.Contains(s, `"`) {
		return strings.Split(s, string(comma))
	}
	reader := csv.NewReader(strings.NewReader(s))
	reader.Comma = comma
	cells, err := reader.Read()
	if err != nil {
		return nil
	}
	return cells
}

// dropSuffix takes off what a wrapper put after each line, such as a border or more fields.
func dropSuffix(lines []string) (changed bool) {
	_, _, rest := firstTraced(lines)
	words := strings.Fields(rest)
	if len(words) == 0 || hasLocation(rest) || traceline.Read(rest).Kind == traceline.Call {
		return false
	}
	// The suffix is known by its start, up to the first thing that may vary.
	mark := traceline.Trim(rest)
	if i := strings.IndexAny(mark, "=0123456789"); i >= 0 {
		mark = mark[:i]
	}
	for i, s := range lines {
		if end := strings.LastIndex(s, mark); len(mark) > 1 || mark != "" && len(words) == 1 {
			if end >= 0 {
				lines[i] = s[:end]
			}
		} else if short := dropWords(s, len(words)); traceline.Read(short).Kind != traceline.Other || strings.Contains(short, ": ") {
			lines[i] = short
		}
	}
	return true
}

func dropWords(s string, n int) string {
	for range n {
		s = traceline.TrimRight(s)
		s = s[:strings.LastIndexAny(s, " \t")+1]
	}
	return s
}

// joinPartial puts together the lines that a container runtime or GitLab wrote in pieces.
func joinPartial(lines []string) []string {
	start, end := roughlyTraced(lines)
	if end > 0 && !slices.ContainsFunc(lines[start:end], hasStreamTag) || !slices.ContainsFunc(lines, isPiece) {
		return lines
	}
	var joined []string
	var line strings.Builder
	open := false
	for i, s := range lines {
		text, more, follows := cutPiece(s)
		if !open && !follows || i == 0 {
			if i > 0 {
				joined = append(joined, line.String())
			}
			line.Reset()
			text = s
			if more { // a later round must not join it again
				text = strings.Replace(s, " P ", " F ", 1)
			}
		}
		line.WriteString(text)
		open = more
	}
	return append(joined, line.String())
}

func hasStreamTag(s string) bool { return strings.Contains(s, " std") || strings.Contains(s, "Z 0") }

func isPiece(s string) bool {
	_, more, follows := cutPiece(s)
	return more || follows
}

// cutPiece returns the text after a clock and a stream's tag, and whether the
// tag says that more of the line follows, or that this follows the line above.
func cutPiece(s string) (text string, more, follows bool) {
	head := s[:min(len(s), 160)]
	if !strings.Contains(head, " std") && !strings.Contains(head, "Z ") {
		return s, false, false
	}
	for at := 0; ; {
		i := strings.IndexByte(head[at:], ' ')
		if i < 0 {
			return s, false, false
		}
		at += i + 1
		switch tag := s[at:]; {
		case strings.Contains(s[:at], `"`): // it is inside a record
			return s, false, false
		case len(tag) >= 8 && (tag[:7] == "stdout " || tag[:7] == "stderr "):
			return strings.TrimPrefix(tag[8:], " "), strings.HasPrefix(tag[7:], "P "), false
		case len(tag) >= 4 && tag[3] == '+' && (tag[2] == 'O' || tag[2] == 'E') && strings.HasSuffix(s[:at], "Z "):
			return tag[4:], false, true
		}
	}
}
