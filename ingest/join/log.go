package join

import (
	"fmt"
	"slices"
	"sort"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/parse/cut"
)

// A log is one source's fragments laid end to end.
type log struct {
	cutter *cut.Cutter
	// entries has all that were written, and ends where each ends.
	entries []Entry
	ends    []int64
	written map[string]bool
	// pieces holds those that the cutter has ended, and that are yet to be submitted.
	pieces []cut.Piece
}

func newLog() *log {
	l := &log{written: map[string]bool{}}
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
		if !l.written[e.ID] {
			l.written[e.ID] = true
			_, _ = l.cutter.Write([]byte(e.Text)) // it never fails
			l.entries, l.ends = append(l.entries, e), append(l.ends, l.cutter.Offset())
		}
	}
	if fragment.Sent {
		l.cutter.Flush()
		l.pieces = l.pieces[:unsent]
	}
}

// entryAt returns the index of the entry that holds an offset.
func (l *log) entryAt(offset int64) int {
	return sort.Search(len(l.ends), func(i int) bool { return l.ends[i] > offset })
}

// from returns the log from an offset on.
func (l *log) from(offset int64) []Entry {
	first := l.entryAt(offset)
	entries, used := slices.Clone(l.entries[first:]), offset-l.startOf(first)
	entries[0].Text, entries[0].Used = entries[0].Text[used:], entries[0].Used+used
	return entries
}

func (l *log) startOf(entry int) int64 { return l.ends[entry] - int64(len(l.entries[entry].Text)) }

// submissions returns one for each crash of a piece. Their keys are of its first
// line, so that reading it again, here or on another replica, counts nothing twice.
func (l *log) submissions(piece cut.Piece) (all []ingest.Submission) {
	reading, err := ingest.Parsed(piece.Report)
	if err != nil {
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
