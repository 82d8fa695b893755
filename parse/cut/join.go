package cut

import (
	"bytes"
	"slices"

	"github.com/dejapanic/dejapanic/parse"
)

// maxJoined bounds how often a piece is read again, and how long a tangle of crashes waits.
const maxJoined = 24

// closePart ends the open part. It becomes more of the held one, or takes its place.
func (c *Cutter) closePart() {
	p, held := c.open, c.held
	c.open = nil
	if p.alreadyEmitted {
		c.lastCrashEnd = p.end
		return
	}
	if c.Recognise != nil && p.hasFrame && !p.clipped {
		p.repeat = c.Recognise(c.text(p.start, p.sign), c.text(p.sign, p.end))
	}
	// Each of two repeats has been seen to be a crash by itself.
	if p.repeat != nil && (held == nil || held.repeat != nil) {
		c.release()
		p.unread = true
		c.held, c.lastCrashEnd = p, p.lastSeen
		return
	}
	if held != nil {
		c.readIfUnread(held)
	}
	// Most headlines with no stack are ordinary lines. That shows without reading the context.
	headlineOnly := p.hasHeadline && !p.hasHeader && !p.hasFrame
	if !headlineOnly || len(p.versions.Read(c.text(p.sign, p.after)).Crashes) > 0 {
		c.read(p)
	}
	if held != nil && len(held.joined) < maxJoined && !c.continuesLoop(p) {
		c.looping = false
		both := held.with(p)
		c.read(&both)
		if !sameCrashes(both.Crashes, slices.Concat(held.Crashes, p.Crashes)) {
			c.hold(&both)
			return
		}
	}
	// A part with no crash is only context for the next. A lone headline does not end the held part: it may start a chain of panics.
	if len(p.Crashes) > 0 {
		c.release()
		c.held, c.lastCrashEnd = p, p.lastSeen
	} else if held != nil && (!p.hasHeadline || p.sign > held.after) {
		c.release()
	}
}

// continuesLoop reports whether a part is the next turn of a crash loop.
// Such a part is not parsed together with the last, since the reader might take it for a second printing.
func (c *Cutter) continuesLoop(p *part) bool {
	headlinesApart := !c.held.hasFrame && !p.hasFrame && c.held.gap > 0
	otherGoroutine := p.first != c.held.first && len(p.Crashes) > 0 && p.Crashes[0].Message != ""
	return (c.looping || headlinesApart || otherGoroutine) && sameCrashes(c.held.Crashes, p.Crashes)
}

// hold keeps parts that were joined. Two equal parts count as one crash printed twice, but a third shows a loop.
func (c *Cutter) hold(all *part) {
	c.held, c.lastCrashEnd = all, all.lastSeen
	var apart []parse.Crash
	for _, p := range all.joined {
		apart = append(apart, p.Crashes...)
	}
	if len(apart) != len(all.joined) || !sameCrashes(all.Crashes, apart) {
		return
	}
	for _, p := range all.joined {
		c.held = p
		if p != all.joined[len(all.joined)-1] {
			c.release()
		}
	}
	c.looping = true
}

// release emits the held part.
func (c *Cutter) release() {
	p := c.held
	c.held = nil
	if p == nil || p.unread && p.repeat.Count() {
		return
	}
	c.readIfUnread(p)
	if len(p.Crashes) > 0 {
		c.lastCrashes = p.Crashes
		c.emit(c.piece(p))
	}
}

func (c *Cutter) readIfUnread(p *part) {
	if p.unread {
		p.unread = false
		c.read(p)
	}
}

// read parses a part with its context.
func (c *Cutter) read(p *part) { p.Report = *p.versions.Read(c.text(p.start, p.after)) }

// sameCrashes reports whether two readings found the same crashes, but for what the lines far above them say.
func sameCrashes(a, b []parse.Crash) bool {
	return slices.EqualFunc(a, b, func(a, b parse.Crash) bool {
		return a.Kind == b.Kind && a.Message == b.Message && a.Test == b.Test && a.GoroutineCount() == b.GoroutineCount() &&
			len(a.Previous) == len(b.Previous) && (a.CreatedBy == nil) == (b.CreatedBy == nil) &&
			slices.EqualFunc(a.Frames, b.Frames, func(a, b parse.Frame) bool { return a.Func == b.Func && a.Line == b.Line })
	})
}

// contextStart returns the start of the first line that may say something of a crash at an offset.
func (c *Cutter) contextStart(sign int64) int64 {
	start := sign - maxAboveBytes
	if start <= c.lastCrashEnd {
		return c.lastCrashEnd
	}
	if end := bytes.IndexByte(c.text(start-1, sign), '\n'); end >= 0 {
		return start + int64(end)
	}
	return start
}

func (c *Cutter) piece(p *part) Piece {
	text := string(c.text(p.start, p.after))
	return Piece{
		Start: p.start, Sign: p.sign, End: p.end, Text: text, Report: new(p.Report),
		Above: text[:p.sign-p.start], Head: text[p.sign-p.start : p.headEnd-p.start],
		Clipped: p.clipped, Headless: p.headless, Simple: p.joined == nil && !p.clipped && len(p.Crashes) == 1,
	}
}
