package source

import (
	"regexp"
	"strings"
)

// A search looks at thousands of versions of a file, which is too many to parse. It finds a
// function by its text, as gofmt lays it out: from "func" at the margin to the next "}" there.

type funcName struct{ receiver, name string }

func (f funcName) String() string { return strings.TrimPrefix(f.receiver+"."+f.name, ".") }

// A declaration is a function's text. The zero value stands for none.
type declaration struct {
	funcName
	text string
	// first is the number of its first line in the file.
	first int
}

var funcHeader = regexp.MustCompile(`^func\s*(?:\(\s*(?:\S+\s+)??\*?\s*([\pL\d_]+)(?:\[[^\]]*\])?\s*\)\s*)?([\pL\d_]+)`)

// declarationFrom reads the function that starts at an offset of a file.
func declarationFrom(file string, start int) declaration {
	text := file[start:]
	header, _, _ := strings.Cut(text, "\n")
	m := funcHeader.FindStringSubmatch(header)
	if m == nil {
		return declaration{}
	}
	if next := strings.Index(text, "\nfunc "); next >= 0 {
		text = text[:next]
	}
	text = text[:closingBrace(text)+1]
	if strings.HasSuffix(strings.TrimSpace(header), "}") { // it takes one line
		text = header
	}
	return declaration{funcName{m[1], m[2]}, text, strings.Count(file[:start], "\n") + 1}
}

// closingBrace returns the offset of the first "}" that is alone at the margin and outside a raw string, or else of the last byte.
func closingBrace(text string) int {
	offset, inRaw := 0, false
	for line := range strings.Lines(text) {
		if !inRaw && strings.TrimRight(line, " \t\r\n") == "}" {
			return offset
		}
		inRaw = inRaw != (strings.Count(line, "`")%2 == 1)
		offset += len(line)
	}
	return len(text) - 1
}

// declarationOf finds a function by its name.
func declarationOf(file string, want funcName) declaration {
	for _, start := range funcStarts(file) {
		header, _, _ := strings.Cut(file[start:], "\n")
		if !strings.Contains(header, want.name) {
			continue
		}
		if m := funcHeader.FindStringSubmatch(header); m != nil && want == (funcName{m[1], m[2]}) {
			return declarationFrom(file, start)
		}
	}
	return declaration{}
}

func funcStarts(file string) (starts []int) {
	for offset := 0; ; {
		i := strings.Index(file[offset:], "\nfunc ")
		if i < 0 {
			return starts
		}
		offset += i + 1
		starts = append(starts, offset)
	}
}

// declarationAt finds the function that holds a line.
func declarationAt(file string, line int) declaration {
	_, end := lineAt(file, line)
	start := strings.LastIndex(file[:end], "\nfunc ")
	if start < 0 {
		return declaration{}
	}
	d := declarationFrom(file, start+1)
	if line > d.first+strings.Count(d.text, "\n") {
		return declaration{}
	}
	return d
}

// lineAt returns a line, and the offset of its end. Past the file's end, both are empty.
func lineAt(file string, number int) (text string, end int) {
	for line := range strings.Lines(file) {
		end += len(line)
		if number--; number == 0 {
			return strings.TrimSpace(line), end - 1
		}
	}
	return "", 0
}
