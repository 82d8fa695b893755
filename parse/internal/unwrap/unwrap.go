// Package unwrap undoes what terminals, log shippers and web pages do to the
// lines of a Go traceback. It knows no products: it looks for a traceback's
// lines, and learns the wrapper from them. Plain prefixes stay, since
// package traceline reads past them.
package unwrap

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

const (
	// maxLayers is how many layers of records and escapes are taken off.
	maxLayers = 7
	// sampleSize is how many of a traceback's lines a wrapper is learnt from.
	sampleSize = 400
)

// Lines returns the lines of text, in the order in which they were printed, as
// valid UTF-8 without control characters other than tabs. It calls fired with
// the name of each pass that changed something. For each line with a location that
// came out of a record, records has that record under the line's index.
func Lines(text string, fired func(pass string)) (lines []string, records map[int]*Record) {
	// Colours and odd spaces would hide where the sections are.
	if shown := render(text, false); shown != text {
		fired(passes[0].name)
		text = shown
	}
	for section := range sections(text) {
		p := runPasses(section, fired)
		if p.recordIndex != nil && records == nil {
			records = map[int]*Record{}
		}
		for i, line := range p.lines {
			if record := p.recordIndex.take(line); record != nil {
				records[len(lines)+i] = record
			}
		}
		if lines == nil {
			lines = p.lines
		} else {
			lines = append(lines, p.lines...)
		}
	}
	return lines, records
}

func runPasses(text string, fired func(pass string)) *page {
	p := &page{text: text, shown: text}
	for next, layers := 0, 0; next < len(passes); {
		pass := &passes[next]
		next++
		if pass.onlyDamaged && p.intact || pass.opensLayer && layers == maxLayers || !pass.apply(p) {
			continue
		}
		fired(pass.name)
		if pass.opensLayer {
			next = 0
			layers++
		}
	}
	return p
}

// A page is a text on its way through the passes.
type page struct {
	text  string // as the last layer gave it; quicker to search than lines
	shown string // the text when it was last cleared of terminal codes
	lines []string
	// intact says that the first traceback is as the runtime printed it.
	intact bool
	// quotedColours says that no record is left to decode the colour codes in it.
	quotedColours bool
	recordIndex   recordIndex
}

// isIntact reports whether the first traceback in lines starts as the runtime printed it.
func isIntact(lines []string) bool {
	start := slices.IndexFunc(lines, func(s string) bool { return strings.HasPrefix(s, "goroutine ") })
	if start < 0 || start+2 >= len(lines) || traceline.Read(lines[start+1]).Kind != traceline.Call ||
		slices.ContainsFunc(lines[:start], func(s string) bool { return strings.Contains(s, "+0x") }) {
		return false
	}
	for _, s := range lines[start:min(start+sampleSize/2, len(lines))] {
		line := traceline.Read(s)
		if line.Prefix != "" && line.Prefix != "\t" || len(line.Prefix)+len(line.Text) < len(s) && !strings.HasPrefix(s, "exit status") && !strings.HasPrefix(s, "FAIL") {
			return false
		}
	}
	return true
}

// split is strings.Split for lines, in two thirds of the time.
func split(text string) []string {
	text = strings.TrimSuffix(text, "\n")
	lines := make([]string, 0, strings.Count(text, "\n")+1)
	for {
		end := strings.IndexByte(text, '\n')
		if end < 0 {
			return append(lines, text)
		}
		lines, text = append(lines, text[:end]), text[end+1:]
	}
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
