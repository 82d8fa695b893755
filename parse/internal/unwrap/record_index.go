package unwrap

import "strings"

// A Record is a log record that held part of a traceback, with that field emptied.
type Record struct {
	Text string
	// Outer is the shipper's record that held this one, if any.
	Outer *Record
}

// recordIndex remembers which record each line with a location came out of. It goes by
// a line's text, since later passes move and drop lines. Equal lines are queued in order.
type recordIndex map[string][]*Record

// add notes the record of some lines, or nil for none.
func (h recordIndex) add(text string, record *Record) {
	for line := range strings.Lines(text) {
		if hasLocation(line) {
			line = strings.TrimSpace(line)
			h[line] = append(h[line], record)
		}
	}
}

// take returns the record of the next line with some text, or nil.
func (h recordIndex) take(line string) *Record {
	if len(h) == 0 || !hasLocation(line) {
		return nil
	}
	line = strings.TrimSpace(line)
	waiting := h[line]
	if len(waiting) == 0 {
		return nil
	}
	h[line] = waiting[1:]
	return waiting[0]
}

// A held is a piece of text, and the record that it came out of, if any.
type held struct {
	text   string
	record *Record
}
