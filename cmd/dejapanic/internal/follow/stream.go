package follow

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/parse/cut"
)

// A crash has ended when it has not grown for this many ticks. Ticks, unlike a clock, stand still while this process does.
const (
	quietTicks = 5
	// unfinishedTicks is for one that stops where a crash cannot.
	unfinishedTicks = 15
)

// A sourceKind decides what happens when crashes come faster than they can be read or sent.
type sourceKind int

const (
	fileSource   sourceKind = iota // waits for the search, and for a server that is up
	pipeSource                     // waits for the search alone
	outputSource                   // waits for nothing
)

// A stream is one pipe, or one file between two rotations.
type stream struct {
	kind sourceKind

	// The backlog owns these.
	filling *chunk
	queued  int
	gap     int
	behind  bool

	// The finder owns these.
	decoder io.Writer
	cutter  *cut.Cutter
	place   place
	// stamp is when the crash that is being gathered last grew. Before the last write, it ended at earlierEnd.
	stamp, earlier stamp
	earlierEnd     int64
	quiet          int
	fed            bool
	// damaged is the offset before which a crash may lack the text that was skipped.
	damaged int64
}

func (s *stream) start(cutter *cut.Cutter) {
	// A service's two outputs are read in no set order, so a version on one may come just after a crash on the other.
	cutter.OneBuild = s.kind == outputSource
	s.cutter, s.decoder = cutter, transform.NewWriter(s, unicode.BOMOverride(transform.Nop))
}

// guarded makes a panic cost only the crash that is being read. It must not end a service that we follow.
func (s *stream) guarded(do func()) {
	if !guard.Do(do) && s.cutter != nil {
		s.cutter.Discard()
	}
}

// Write takes the text from the decoder.
func (s *stream) Write(text []byte) (int, error) {
	length := len(text)
	if s.cutter.Offset() == 0 {
		// A writer that does not append leaves a hole where the truncated text was.
		text = bytes.TrimLeft(text, "\x00")
	}
	s.place.see(text)
	_, err := s.cutter.Write(text)
	return length, err
}

func (s *stream) take(c *chunk) {
	if c.gap > 0 {
		if s.kind == outputSource { // a log's crash may be read again, whole, so half of it must not count
			s.flushIfFinished()
		}
		s.cutter.Skip(c.gap) // keys are made of offsets
		s.damaged = s.cutter.Offset() + 512
	}
	before, gathering := s.cutter.Pending()
	s.earlier, s.earlierEnd, s.stamp = s.stamp, before, c.stamp
	_, _ = s.decoder.Write(c.text()) // it replaces what it cannot decode
	if end, _ := s.cutter.Pending(); gathering && end == before {
		s.stamp = s.earlier
	} else {
		s.quiet = 0
	}
	s.fed = true
}

func (s *stream) flushIfFinished() {
	if piece, ok := s.cutter.Open(); ok && !piece.Unfinished {
		s.cutter.Flush()
	}
}

// stop ends a stream that may have gone on, had the follower not been stopped. Half a crash would get
// another key and signature than the whole one, and so count twice once the log is read again.
func (s *stream) stop() {
	switch {
	case s.kind == outputSource:
		s.cutter.Flush()
	case s.cutter.InLine():
	case s.kind == pipeSource: // its writer has been silent, and may never give this text again
		s.cutter.Flush()
	default:
		s.flushIfFinished()
	}
}

// written returns when a piece's last line was written.
func (s *stream) written(p cut.Piece) stamp {
	if p.End <= s.earlierEnd {
		return s.earlier
	}
	return s.stamp
}

// tick ends a crash after a silence. Time that the stream's text spends in the backlog is no silence.
func (s *stream) tick(hasBacklog bool) {
	fed := s.fed
	s.fed = false
	if _, gathering := s.cutter.Pending(); !gathering || hasBacklog && !fed {
		return
	}
	s.quiet++
	if s.quiet == quietTicks {
		s.flushIfFinished()
	} else if s.quiet >= unfinishedTicks {
		s.cutter.Flush()
	}
}
