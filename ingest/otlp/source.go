package otlp

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"hash"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/ingest/join"
)

// These many ordinary records are kept around those that may be part of a crash:
// above for a logger's words, and below for a long message and to show that the crash is over.
const recordsAbove, recordsBelow = 10, 200

// A source gathers, from one log's records in one request, those that may hold crashes.
type source struct {
	name     string
	fragment *join.Fragment
	// sum is the digest of all that the fragment has.
	sum hash.Hash
	// pending is the fragment's next entry, and above the latest ordinary records that did not fit in it.
	pending, above []record
	// equals counts the lines that have the same time and text.
	equals map[uint64]int32
}

func (s *source) add(r record) {
	switch {
	case r.suspect:
		s.addEntry(s.pending)
		s.addEntry(s.above)
		s.pending, s.above = append(s.pending[:0], r), nil
	case len(s.pending) > 0 && len(s.pending) <= recordsBelow:
		s.pending = append(s.pending, r)
	case len(s.above) == recordsAbove:
		s.above = append(slices.Delete(s.above, 0, 1), r)
	default:
		s.above = append(s.above, r)
	}
}

var equalsSeed = maphash.MakeSeed()

// addEntry adds a record to the fragment, with the ordinary ones below it.
func (s *source) addEntry(records []record) {
	if len(records) == 0 {
		return
	}
	first := records[0]
	if s.fragment == nil {
		s.fragment = &join.Fragment{Source: s.name, Position: int64(cmp.Or(first.ObservedTimestamp(), first.Timestamp()))}
		s.sum, s.equals = sha256.New(), map[uint64]int32{}
		hashParts(s.sum, s.name)
	}
	var text strings.Builder
	for _, r := range records {
		hashParts(s.sum, fmt.Sprint(uint64(r.Timestamp()), uint64(r.ObservedTimestamp())), r.text)
		text.WriteString(strings.TrimSuffix(r.text, "\n"))
		text.WriteByte('\n')
	}
	e := join.Entry{
		Text: text.String(), At: timeOf(first.Timestamp()), Seen: timeOf(first.ObservedTimestamp()),
		Origin: originOf(first.from.origin(), first.TraceID(), first.maps()...),
	}
	// A clock finer than milliseconds tells the line in whatever batch it comes again.
	if first.Timestamp()%1e6 != 0 {
		id := digest(s.name, strconv.FormatUint(uint64(first.Timestamp()), 10), first.text)
		short := maphash.String(equalsSeed, id)
		s.equals[short]++
		e.ID = id + "." + strconv.Itoa(int(s.equals[short]))
	}
	s.fragment.Add(e)
}

// end returns the fragment, or nil if no record may be part of a crash.
func (s *source) end() *join.Fragment {
	if s.addEntry(s.pending); s.fragment == nil {
		return nil
	}
	s.fragment.Digest = hexOf(s.sum)
	if s.fragment.Position == 0 { // with no clock, a repeat and a retry look alike, and both count
		s.fragment.Digest = rand.Text()
	}
	return s.fragment
}
