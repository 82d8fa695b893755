package join

import (
	"encoding/binary"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse/cut"
)

// A dump has tens of thousands of short lines, and an entry's ID and times are three times a line's size.
// So a line from the middle of a dump is folded into the entry above it, and keeps only its size and a hash of its ID.

// maxFolded bounds an entry's text.
const maxFolded = 16 << 10

// fold adds an entry to the last one, if it continues that one's dump.
func (f *Fragment) fold(e Entry) bool {
	if len(f.entries) == 0 {
		return false
	}
	last := &f.entries[len(f.entries)-1]
	switch {
	case len(last.Text)+len(e.Text) > maxFolded, e.Origin != last.Origin, len(e.Redacted) > 0 && !slices.Equal(e.Redacted, last.Redacted):
		return false
	case e.At.Sub(last.At).Abs() > time.Second, e.Seen.Sub(last.Seen).Abs() > time.Second:
		return false
	case !cut.ContinuesDump(firstLine(e.Text)), f.last == nil && !cut.ContinuesDump(lastLine(last.Text)), !cut.ContinuesDump(lastLine(e.Text)):
		return false
	}
	if f.last == nil {
		f.last = new(strings.Builder)
		f.last.WriteString(last.Text)
	}
	f.last.WriteString(e.Text)
	last.Text, last.Folded = f.last.String(), appendFolded(last.Folded, hashOf(e.ID), len(e.Text))
	return true
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// lastLine returns the last that is not blank.
func lastLine(text string) string {
	text = strings.TrimRight(text, "\r\n")
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// noID is the hash of a line that cannot be told when it comes again.
const noID = 0

func hashOf(id string) uint64 {
	if id == "" {
		return noID
	}
	sum := fnv.New64a()
	sum.Write([]byte(id))
	return sum.Sum64()
}

func appendFolded(folded []byte, id uint64, size int) []byte {
	return binary.AppendUvarint(binary.LittleEndian.AppendUint64(folded, id), uint64(size))
}

// A part is what was one entry before folding.
type part struct {
	id   uint64
	text string
}

func (e Entry) parts() []part {
	ids, ends := []uint64{hashOf(e.ID)}, []int{0}
	for rest := e.Folded; len(rest) > 0; {
		size, n := binary.Uvarint(rest[8:])
		ids, ends = append(ids, binary.LittleEndian.Uint64(rest)), append(ends, ends[len(ends)-1]+int(size))
		rest = rest[8+n:]
	}
	parts, start := make([]part, len(ids)), 0
	firstSize := len(e.Text) - ends[len(ends)-1]
	for i, id := range ids {
		parts[i] = part{id, e.Text[start : firstSize+ends[i]]}
		start = firstSize + ends[i]
	}
	return parts
}

// trimmed returns the entry with what keep leaves of each of its parts.
func (e Entry) trimmed(keep func(part) string) Entry {
	parts, size := e.parts(), 0
	for i := range parts {
		parts[i].text = keep(parts[i])
		size += len(parts[i].text)
	}
	if size == len(e.Text) {
		return e
	}
	var text strings.Builder
	e.Folded = nil
	for i, p := range parts {
		if text.WriteString(p.text); i > 0 && p.text != "" {
			e.Folded = appendFolded(e.Folded, p.id, len(p.text))
		}
	}
	e.Text = text.String()
	return e
}
