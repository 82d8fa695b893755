package unwrap

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// gluedFrame matches a call's arguments with its location directly after them.
	gluedFrame = regexp.MustCompile(`\((?:\.\.\.|[{0_][0-9a-fx, {}?._]*)?\)[\w/][^\s()]*\.go:\d`)
	// gluedEnds match the ends of a traceback's lines. A location's has the digits of its offset as a group.
	gluedEnds = regexp.MustCompile(`goroutine \d+ \[[^\]]+\]:|\[signal [^\]]*\]|\((?:\.\.\.|[{0_][0-9a-fx, {}?._]*)?\)` +
		`| in goroutine \d+|\.(?:go|s):\d+(?: \+0x([0-9a-f]+))?`)
	// hexStarts are the usual starts of a line whose first letters could be the end of an offset.
	hexStarts = strings.Fields(`created exit archive/ bufio. bytes. cmp. compress/ container/ context. crypto/ database/ debug/
		encoding/ errors. expvar. flag. fmt. bitbucket.org/ cloud.google.com/ code. codeberg.org/`)
)

// separateGlued puts back the newlines and tabs of a traceback that has lost them, with no space in their place.
func separateGlued(lines []string, _ string) (changed bool) {
	for i, s := range lines {
		if strings.Contains(s, "]:") && hasLocation(s) && gluedFrame.MatchString(s) {
			lines[i], changed = unglue(s), true
		}
	}
	return changed
}

func unglue(s string) string {
	var out strings.Builder
	done, inStack := 0, false
	for _, m := range gluedEnds.FindAllStringSubmatchIndex(s, -1) {
		start, end, found := m[0], m[1], s[m[0]:m[1]]
		if start < done {
			continue
		}
		separator := "\n"
		switch {
		case strings.HasPrefix(found, "goroutine "), strings.HasPrefix(found, "[signal "):
			inStack = found[0] == 'g'
			out.WriteString(s[done:start] + "\n")
			done = start
		case !inStack: // a message may have brackets too
			continue
		case m[2] >= 0:
			end = offsetEnd(s, m[2], m[3])
		case found[0] != '.':
			separator = "\n\t"
		}
		out.WriteString(s[done:end] + separator)
		done = end
	}
	return out.String() + s[done:]
}

// offsetEnd finds where an offset ends in a run of hexadecimal digits, of which the last few may start the next function's name.
func offsetEnd(s string, start, end int) int {
	for at := start + 1; at < end; at++ {
		rest := s[at:min(len(s), at+maxPrefix)]
		host, _, _ := strings.Cut(rest, "/")
		above := s[max(0, start-8*maxPrefix):start]
		isKnownHost := strings.Contains(above, ":"+host+"/") || strings.Contains(above, "/"+host+"/") || strings.Contains(above, ")"+host+"/")
		if isKnownHost || slices.ContainsFunc(hexStarts, func(word string) bool { return strings.HasPrefix(rest, word) }) {
			return at
		}
	}
	return end
}
