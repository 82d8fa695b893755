package parse

import (
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
	"github.com/dejapanic/dejapanic/parse/internal/unwrap"
)

// readCopy is the fast path for big dumps, where most goroutines repeat a known
// stack. It cuts the lines below a header where functions, files and line numbers
// would be, and looks the result up. Lines that are something else give an
// unknown key, and take the usual path. It returns how many lines it took.
func (r *reader) readCopy(header *traceline.Line, lines []string) int {
	if r.draft == nil || header.Kind != traceline.Header || header.Name == "running" || !r.onlyBlankUnclaimed() || r.stack.awaitsFrames() {
		return 0
	}
	r.closeStack()
	s, skip := &r.stack, len(header.Prefix)
	s.begin(header)
	s.open = false
	n := 0
	for created := false; !created; n += 2 {
		if n+1 >= len(lines) || n >= 2*maxFrames || min(len(lines[n]), len(lines[n+1])) <= skip {
			return 0
		}
		call, location := lines[n][skip:], lines[n+1][skip:]
		name, isCreator := strings.CutPrefix(call, "created by ")
		created = isCreator
		if created {
			name, _, _ = strings.Cut(name, " in goroutine ")
		} else if open := argumentsStart(call); open > 0 && call[len(call)-1] == ')' {
			name = call[:open]
		} else {
			return 0
		}
		colon := strings.LastIndexByte(location, ':')
		line, _, ok := traceline.Number(location[colon+1:])
		if !ok || colon < 1 || location[0] != '\t' || call[len(call)-1] == ':' || len(call)+len(location) > 2*traceline.MaxName {
			return 0
		}
		s.extendKey(name, location[1:colon], line, created)
	}
	i, known := r.draft.byKey[string(s.key)]
	if !known || n < len(lines) && (strings.Contains(lines[n], "...") || strings.Contains(lines[n], "[originating")) {
		return 0
	}
	for _, line := range lines[:n] {
		if r.copiesFull {
			break
		}
		s.text = append(append(s.text, line[skip:]...), '\n')
	}
	r.addCopy(&r.draft.buckets[i])
	r.unclaimed = r.unclaimed[:0]
	return n
}

// readCopies takes the copies that a later piece of a big dump starts with, and returns the rest.
// Lines that give a known stack as they stand have no wrapper to take off.
func (r *reader) readCopies(text string) string {
	var lines []string
	for r.draft != nil {
		rest := text
		for lines = lines[:0]; len(lines) <= 2*maxFrames; {
			end := strings.IndexByte(rest, '\n')
			if end <= 0 {
				break
			}
			lines, rest = append(lines, rest[:end]), rest[end+1:]
		}
		if len(lines) == 0 || !strings.HasPrefix(rest, "\n") || !unwrap.IsPlain(text[:len(text)-len(rest)]) {
			break
		}
		header := traceline.Read(lines[0])
		taken := r.readCopy(&header, lines[1:])
		if taken == 0 {
			break
		}
		r.explain(stageScan, "copy of an earlier stack", lines[0])
		for _, line := range lines[:1+taken] {
			text = text[len(line)+1:]
		}
		if below, ok := strings.CutPrefix(text, "\n"); ok {
			r.unclaimed, text = append(r.unclaimed, ""), below
		}
	}
	return text
}

// argumentsStart returns where a call's last opening parenthesis is, or -1. Searching forwards is the quicker.
func argumentsStart(call string) int {
	last := -1
	for {
		next := strings.IndexByte(call[last+1:], '(')
		if next < 0 {
			return last
		}
		last += 1 + next
	}
}
