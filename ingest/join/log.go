package join

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/parse/cut"
)

// A log is one source's fragments laid end to end.
type log struct {
	cutter *cut.Cutter
	// entries has all that were written, and ends where each ends.
	entries []Entry
	ends    []int64
	written map[uint64]bool
	// pieces holds those that the cutter has ended, and that are yet to be submitted.
	pieces []cut.Piece
}

func newLog() *log {
	l := &log{written: map[uint64]bool{}}
	l.cutter = cut.New(func(p cut.Piece) { l.pieces = append(l.pieces, p) })
	return l
}

func (l *log) add(fragment lines) {
	if fragment.Sent {
		l.cutter.Flush()
	}
	unsent := len(l.pieces)
	for _, e := range fragment.Entries {
		// A shipper that starts again may send the same lines in other batches.
		e = e.trimmed(l.unwritten)
		if e.Text != "" {
			_, _ = l.cutter.Write([]byte(e.Text)) // it never fails
			l.entries, l.ends = append(l.entries, e), append(l.ends, l.cutter.Offset())
		}
	}
	if fragment.Sent {
		l.cutter.Flush()
		l.pieces = l.pieces[:unsent]
	}
}

// unwritten returns a part's text the first time that it comes.
func (l *log) unwritten(p part) string {
	if p.id != noID && l.written[p.id] {
		return ""
	}
	l.written[p.id] = true
	return p.text
}

// isRest reports whether a piece is only more of a dump whose start is not in this log.
// The runtime, whose frames have offsets, never prints them without a header above.
func isRest(piece cut.Piece) bool {
	piece.Start = 0 // it may follow a crash that has been sent
	return piece.BeginsInside() && strings.Contains(piece.Text, " +0x")
}

// head returns the first of some entries, which are enough to know the rest of their dump by.
func head(entries []Entry) []Entry {
	size := 0
	for i, e := range entries {
		size += len(e.Text)
		if size > 64<<10 {
			return entries[:i+1]
		}
	}
	return entries
}

// entryAt returns the index of the entry that holds an offset.
func (l *log) entryAt(offset int64) int {
	return sort.Search(len(l.ends), func(i int) bool { return l.ends[i] > offset })
}

// from returns the log from an offset on.
func (l *log) from(offset int64) []Entry {
	first := l.entryAt(offset)
	entries, used := slices.Clone(l.entries[first:]), offset-l.startOf(first)
	entries[0].Used += used
	entries[0] = entries[0].trimmed(func(p part) string {
		gone := min(used, int64(len(p.text)))
		used -= gone
		return p.text[gone:]
	})
	return entries
}

func (l *log) startOf(entry int) int64 { return l.ends[entry] - int64(len(l.entries[entry].Text)) }

// submissions returns one for each crash of a piece. Their keys are of its first
// line, so that reading it again, here or on another replica, counts nothing twice.
func (l *log) submissions(piece cut.Piece) (all []ingest.Submission) {
	reading, err := ingest.Parsed(piece.Report)
	if err != nil || isRest(piece) {
		return nil // it holds no crash
	}
	first := l.entryAt(piece.Sign)
	for _, e := range l.entries[first : l.entryAt(piece.End-1)+1] {
		reading.NoteRedacted(e.Redacted)
	}
	if piece.Clipped {
		reading.Warn(fmt.Sprintf("The dump is longer than %d MiB. Its later goroutines were left out.", cut.MaxText>>20))
	}
	e := l.entries[first]
	for i, one := range reading.Split() {
		all = append(all, ingest.Submission{
			Reading: one, Component: e.Origin.Component, Version: e.Origin.Version, Commit: e.Origin.Commit, Labels: e.Origin.Labels, At: e.At, DefaultAt: e.Seen,
			Key: fmt.Sprint("line ", e.ID, " ", e.Used+piece.Sign-l.startOf(first), i), Trusted: true, Live: true,
		})
	}
	return all
}
