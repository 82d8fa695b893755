// Package unwrap undoes what terminals, log shippers and web pages do to the
// lines of a Go traceback. It knows no products: it looks for a traceback's
// lines, and learns the wrapper from them. Plain prefixes stay, since
// package traceline reads past them.
package unwrap

import (
	"strings"

	"github.com/dejapanic/dejapanic/internal/traceline"
)

const (
	// maxDepth is how many layers of records and escapes are taken off.
	maxDepth = 4
	// sampleSize is how many of a traceback's lines a wrapper is learnt from.
	sampleSize = 400
)

// Lines returns the lines of text, in the order in which they were printed, as
// valid UTF-8 without control characters other than tabs.
func Lines(text string) []string {
	lines := split(render(text))
	for range maxDepth {
		lines = unfold(joinPartial(lines))
		peeled, changed := peel(lines, text)
		if !changed {
			break
		}
		text = strings.Join(peeled, "\n")
		lines = split(render(text))
	}
	lines = breakUp(dropSuffix(lines))
	return separateSources(oldestFirst(lines))
}

// peel takes off the outermost encoding of lines, which were made from text.
func peel(lines []string, text string) (peeled []string, changed bool) {
	if openColumns(lines) {
		return lines, true
	}
	if strings.Contains(text, `"`) {
		if peeled, changed = openRecords(lines); changed {
			return peeled, true
		}
	}
	return lines, unescape(lines, text) || stripMarkup(lines, text)
}

func split(text string) []string {
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// hasLocation is a quick test for text that names a line of Go code.
func hasLocation(s string) bool { return strings.Contains(s, ".go:") }

// traced returns where the first traceback in lines roughly starts and ends.
func traced(lines []string) (start, end int) {
	start = -1
	for i, s := range lines {
		if start >= 0 && i >= start+sampleSize {
			break
		}
		if kind := traceline.Read(s).Kind; kind == traceline.Header || kind == traceline.Location || kind == traceline.Access {
			if start < 0 {
				start = i
			}
			end = i + 1
		}
	}
	return max(start, 0), end
}
