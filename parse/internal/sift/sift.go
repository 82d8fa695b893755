// Package sift finds the parts of a log that may hold a Go crash. It searches
// blocks, not lines, so that the rest costs little more than reading it.
package sift

import (
	"bytes"
	"errors"
	"io"
)

const (
	// Reach is how far around a sign of a crash the log is passed on.
	Reach = 16 << 10
	// MaxPassage bounds memory. A longer passage, or line, comes in pieces.
	MaxPassage = 1 << 20
	// maxLines bounds the memory of whoever splits a passage into lines.
	maxLines = 16 << 10

	firstBuffer = 2 << 10
	block       = 256 << 10
	maxMention  = 1 << 10
)

// Passage is a run of whole lines.
type Passage struct {
	Text string
	// Continued says that the next passage follows with nothing between.
	Continued bool
	// MidLine says that it ends inside a line longer than MaxPassage.
	MidLine bool
	// Skipped is how many bytes before it were passed over, for want of a sign.
	Skipped int
}

// Sink receives a log's parts in order. The log's start and end are always in passages.
type Sink interface {
	Passage(Passage)
	// Mention receives a skipped line that may give a version.
	Mention(line string)
	// HasBareVersion reports whether the log has had a start-up line whose version [HasV] misses. A restart would print another.
	HasBareVersion() bool
	// Text receives all of the log, before it is passed on or skipped. It must not keep the bytes.
	Text(text []byte, skipped bool)
}

type scanner struct {
	sink     Sink
	buf      []byte // what is neither passed on nor skipped yet
	searched int    // how much of buf has been searched
	until    int    // where the open passage, which starts buf, may end; 0 for none
	skipped  int    // since the last passage
}

// Scan reads r to its end. What the sink receives does not depend on the sizes of r's reads.
func Scan(r io.Reader, sink Sink) error {
	s := scanner{sink: sink, buf: make([]byte, 0, firstBuffer), until: Reach}
	for {
		err := s.fill(r)
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return err
		}
		s.search(last)
		if last {
			s.finish()
			return nil
		}
		s.release()
	}
}

// fill reads one more block. Unlike io.ReadFull, it keeps r's own io.ErrUnexpectedEOF apart from the end.
func (s *scanner) fill(r io.Reader) error {
	for goal := len(s.buf) + block; len(s.buf) < goal; {
		if len(s.buf) == cap(s.buf) {
			s.buf = append(make([]byte, 0, min(4*cap(s.buf), MaxPassage+2*block)), s.buf...)
		}
		n, err := r.Read(s.buf[len(s.buf):min(goal, cap(s.buf))])
		s.buf = s.buf[:len(s.buf)+n]
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) search(last bool) {
	end := len(s.buf)
	if !last {
		end -= longestSign // a sign may be only half read
	}
	for s.searched < end {
		// A sign well inside the open passage would hardly lengthen it, so the search jumps ahead.
		s.searched = max(s.searched, min(s.until-Reach/2, end))
		at := crashes.next(s.buf, s.searched, end)
		if s.until > 0 && at > s.until+2*Reach { // the passage ended before it
			s.searched = at
			end -= s.closePassage()
			continue
		}
		s.searched = min(at+1, end)
		if at == end {
			break
		}
		start := 0
		if s.until == 0 {
			start = s.lineStart(at - Reach)
			s.skip(start)
		}
		end, s.until = end-start, at-start+Reach
	}
}

// release empties the buffer of what no later sign can reach.
func (s *scanner) release() {
	for s.until > 0 && len(s.buf) >= MaxPassage {
		s.passPiece()
	}
	if s.until == 0 {
		s.skip(s.lineStart(s.searched - Reach))
	}
}

// closePassage passes on the open passage to the end of its last line, and returns its length.
func (s *scanner) closePassage() int {
	end := s.until + bytes.IndexByte(s.buf[s.until:s.until+Reach], '\n') + 1
	s.passAll(end)
	s.until = 0
	return end
}

func (s *scanner) finish() {
	if s.until == 0 {
		s.skip(s.lineStart(len(s.buf) - Reach))
	}
	s.passAll(len(s.buf))
}

// lineStart returns the start of the line at i, or i if that is far away.
func (s *scanner) lineStart(i int) int {
	if i <= 0 {
		return 0
	}
	floor := max(0, i-Reach)
	if n := bytes.LastIndexByte(s.buf[floor:i], '\n'); n >= 0 || floor == 0 {
		return floor + n + 1
	}
	return i
}

// passPiece passes on the start of a long passage, and ends it between goroutines if it can.
func (s *scanner) passPiece() {
	text := s.buf[:MaxPassage]
	if end := bytes.LastIndexByte(text, '\n') + 1; end > 0 {
		s.pass(betweenGoroutines(text[:end]), Passage{Continued: true})
		return
	}
	end := len(text)
	for _, separator := range []string{`\n`, "goroutine ", " "} {
		if i := bytes.LastIndex(text[MaxPassage-Reach:], []byte(separator)); i >= 0 {
			end = MaxPassage - Reach + i
			break
		}
	}
	s.pass(end, Passage{Continued: true, MidLine: true})
}

// betweenGoroutines returns the start of the last goroutine's header near the end of some lines, or else their end.
func betweenGoroutines(lines []byte) int {
	near := max(0, len(lines)-Reach)
	for _, header := range []string{"\ngoroutine ", "]:", "goroutine "} {
		if i := bytes.LastIndex(lines[near:], []byte(header)); i >= 0 {
			if start := bytes.LastIndexByte(lines[:near+i+1], '\n') + 1; start > near {
				return start
			}
		}
	}
	return len(lines)
}

func (s *scanner) passAll(end int) { s.pass(end, Passage{}) }

func (s *scanner) pass(end int, last Passage) {
	text := s.buf[:end]
	s.sink.Text(text, false)
	for lines := bytes.Count(text, []byte{'\n'}); lines > maxLines; {
		n := endOfLines(text, maxLines)
		cut := betweenGoroutines(text[:n])
		lines -= maxLines - bytes.Count(text[cut:n], []byte{'\n'})
		n = cut
		s.send(Passage{Text: string(text[:n]), Continued: true})
		text = text[n:]
	}
	last.Text = string(text)
	s.send(last)
	s.drop(end)
	s.until = max(s.until-end, 1)
}

// endOfLines returns where the first few lines of a text end. It must have more.
func endOfLines(text []byte, lines int) (end int) {
	const step = 1 << 10
	for ; lines > step; end += step { // a step holds no more lines than bytes
		lines -= bytes.Count(text[end:end+step], []byte{'\n'})
	}
	for range lines {
		end += bytes.IndexByte(text[end:], '\n') + 1
	}
	return end
}

func (s *scanner) send(p Passage) {
	p.Skipped, s.skipped = s.skipped, 0
	s.sink.Passage(p)
}

// skip drops the buffer's start, but for the lines that may give a version.
func (s *scanner) skip(end int) {
	s.skipped += end
	s.sink.Text(s.buf[:end], true)
	thorough := s.sink.HasBareVersion()
	for done := 0; done < end; {
		at := nextVersion(s.buf, done, end, thorough)
		if at == end {
			break
		}
		floor, ceiling := max(done, at-maxMention), min(len(s.buf), at+maxMention)
		start := floor + bytes.LastIndexByte(s.buf[floor:at], '\n') + 1
		line, _, _ := bytes.Cut(s.buf[start:ceiling], []byte{'\n'})
		done = start + len(line)
		s.sink.Mention(string(line))
	}
	s.drop(end)
}

func (s *scanner) drop(n int) {
	s.buf = s.buf[:copy(s.buf, s.buf[n:])]
	s.searched = max(0, s.searched-n)
}
