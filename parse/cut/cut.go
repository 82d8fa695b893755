// Package cut turns the endless log of one source into pieces that each hold a
// crash, or a few that cannot be parted. It reads no clock: its caller decides when a silence ends a crash.
//
// Text is searched in blocks for a sign of a crash. From there it is taken line by
// line, into parts that end wherever another crash may begin. The reader then decides:
// two parts are cut apart only if they read the same apart as together.
package cut

import (
	"bytes"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/parse/internal/logline"
)

const (
	// MaxText is about the most that a piece holds. The rest of a longer dump is left out.
	MaxText = 4 << 20
	// maxLine is the reader's own limit. A longer line is taken in lengths of it.
	maxLine = 1 << 20
	// block is how much of a write is taken at a time.
	block = 64 << 10
)

// Piece is a crash with the lines around it.
type Piece struct {
	// Start is the stream's offset of the first line of context, Sign that of the crash's
	// first sure line, and End that of the end of its last. Sign does not depend on where
	// before the crash reading began. No two pieces overlap between Sign and End.
	Start, Sign, End int64
	// Text is the log from Start to some lines past End.
	Text string
	// Report is what Text holds. Its version may come from a line far above.
	Report *parse.Report
	// Above is the log from Start to Sign. Head is the first lines from
	// Sign on, which are the same if the piece is ended early.
	Above, Head string
	// Unfinished says that it stops where a crash cannot, as between a call and its location, or that it is a hang and may go on.
	Unfinished bool
	// Clipped says that the crash went on past MaxText.
	Clipped bool
	// Headless says that it starts with a frame or a waiting goroutine, as the rest of a crash does.
	Headless bool
	// Simple says that it is one whole crash, which did not have to be put together from parts.
	Simple bool
}

// A Repeat is a crash that is known by the look of its text. That takes a hundredth of the time of reading it.
type Repeat interface {
	// Count is called in place of emit. If it declines, the crash is read and emitted after all.
	Count() bool
}

// Cutter cuts one stream. What it emits does not depend on the sizes of writes. It is not safe for concurrent use.
type Cutter struct {
	// OneBuild says that the stream is one process's output, so that even a version below a crash is the crash's.
	OneBuild bool
	// Recognise, if set, is shown each crash before it is read, with the log above it. It returns nil for any but the repeat of a simple piece.
	Recognise func(above, crash []byte) Repeat

	emit  func(Piece)
	lines *parse.Lines

	buf  []byte
	base int64 // the offset of buf
	done int64 // how far lines have been taken
	// midLine says that the next line is the rest of a very long one.
	midLine bool

	open         *part // is still being gathered
	held         *part // is whole, but the open part may turn out to be more of it
	lastCrashEnd int64 // the end of the last crash, where the next one's context stops
	// looping says that the held part ends a run of three or more that read alike.
	looping bool
	// lastCrashes holds the crashes of the last piece.
	lastCrashes []parse.Crash
}

// New returns a cutter that calls emit, from Write and Flush, with each piece that holds a crash.
func New(emit func(Piece)) *Cutter {
	return &Cutter{emit: emit, lines: new(parse.Lines)}
}

// Beside returns a cutter for another stream of the same service, such as its next file or its other output.
// A version that either gives reaches the crashes of both, so they must not be used at the same time.
func (c *Cutter) Beside(emit func(Piece)) *Cutter { return &Cutter{emit: emit, lines: c.lines} }

// versionsNow returns what a crash that starts here may take its version from.
func (c *Cutter) versionsNow() *parse.Lines {
	if c.OneBuild {
		return c.lines
	}
	return c.lines.Snapshot()
}

// OwnVersion is the latest version that the log has given as its program's.
func (c *Cutter) OwnVersion() string { return c.lines.OwnVersion() }

// MayBelong reports whether a line on its own may be part of a crash. It is quick, and nearly all other lines fail it.
// So do a crash's blank lines, and the words that a logger puts above a stack.
func MayBelong(line string) bool { return parse.Lines{}.MayBelong(line) }

// ContinuesDump reports whether a line is a call, a location or a waiting goroutine's header, none of which starts a crash.
func ContinuesDump(line string) bool {
	kind := parse.Lines{}.ReadLine(line).Kind
	return kind == logline.Call || kind == logline.Frame || kind == logline.Waiting
}

// BeginsInside reports whether a piece is the rest of a crash from before the log's start.
func (p Piece) BeginsInside() bool {
	for line := range strings.Lines(p.Above) {
		// A call stands above a first frame. A heading such as "runtime stack:" starts a crash.
		line = strings.TrimSpace(line)
		if line != "" && (!MayBelong(line) || strings.HasSuffix(line, ":")) {
			return false
		}
	}
	return p.Headless && p.Start == 0
}

// Write takes more of the log. It never fails.
func (c *Cutter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), block, maxLine-int(c.Offset()-c.done))
		c.makeRoom(n)
		c.buf = append(c.buf, rest[:n]...)
		if last := bytes.LastIndexByte(rest[:n], '\n'); last >= 0 {
			c.takeLines(c.Offset() - int64(n-last-1))
		} else if c.Offset()-c.done == maxLine {
			c.takeLines(c.Offset())
			c.midLine = true
		}
		rest = rest[n:]
	}
	return len(p), nil
}

// Offset returns how many bytes have been written.
func (c *Cutter) Offset() int64 { return c.base + int64(len(c.buf)) }

// Size returns about how much memory the cutter holds.
func (c *Cutter) Size() int { return cap(c.buf) }

// Pending returns the End that Open would, without parsing. While that offset grows, the crash is still being written.
func (c *Cutter) Pending() (end int64, ok bool) {
	switch {
	case c.hasSignInLastLine():
		return c.Offset(), true
	case c.held != nil && c.open != nil && !c.open.hasCrashLine:
		return c.held.end, true
	case c.gathering():
		return c.open.end, true
	}
	return 0, false
}

func (c *Cutter) gathering() bool { return c.open != nil && !c.open.alreadyEmitted }

func (c *Cutter) hasSignInLastLine() bool {
	line := c.text(c.done, c.Offset())
	return !c.midLine && c.lines.NextSign(line) < len(line)
}

// Open returns all that is being gathered as one piece, and does not end it. It may hold no crash yet, or two.
func (c *Cutter) Open() (Piece, bool) {
	all := part{sign: c.done, end: c.Offset(), headEnd: c.Offset(), versions: c.versionsNow()}
	switch {
	case c.held != nil && c.gathering():
		all = c.held.with(c.open)
	case c.gathering():
		all = *c.open
	case c.hasSignInLastLine():
		all.start = c.contextStart(c.done)
	default:
		return Piece{}, false
	}
	all.after = c.Offset()
	c.read(&all)
	piece := c.piece(&all)
	piece.Unfinished = c.hasSignInLastLine() || c.open.unfinished(all.Crashes) || c.open.mayGoOn(all.Crashes)
	return piece, true
}

// Flush ends what is being gathered, after a silence or at the log's end. More may be written.
// If that is only further goroutines of the same dump, they are left out.
func (c *Cutter) Flush() {
	if c.hasSignInLastLine() {
		c.takeLines(c.Offset())
	}
	if c.gathering() {
		c.endEarly()
	}
	c.makeRoom(0)
}

// Discard drops what is being gathered. Offsets go on from where they were.
func (c *Cutter) Discard() { c.Skip(0) }

// Skip is Discard, for a stream whose next n bytes will not be written.
func (c *Cutter) Skip(n int) {
	at := c.Offset() + int64(n)
	*c = Cutter{OneBuild: c.OneBuild, Recognise: c.Recognise, emit: c.emit, lines: c.lines, base: at, done: at, lastCrashEnd: at}
}

// InLine reports whether the last line that was written has no end yet.
func (c *Cutter) InLine() bool { return c.done < c.Offset() }

func (c *Cutter) text(from, to int64) []byte { return c.buf[from-c.base : to-c.base] }

// makeRoom drops what no piece can need, when the buffer is full or was grown for a large dump.
func (c *Cutter) makeRoom(n int) {
	const usual = 4 * block
	if len(c.buf)+n <= cap(c.buf) && (cap(c.buf) <= usual || c.gathering() || n > 0 && c.Offset()-c.done > block) {
		return
	}
	keep := max(c.base, c.done-maxAboveBytes-1)
	if c.held != nil {
		keep = min(keep, c.held.start)
	}
	if c.gathering() {
		keep = min(keep, max(c.base, c.open.sign-maxAboveBytes-1))
	}
	kept := c.text(keep, c.Offset())
	if need := len(kept) + n; need > cap(c.buf)*3/4 || cap(c.buf) > max(usual, 4*need) {
		c.buf = make([]byte, 0, need+need/2)
	}
	c.buf, c.base = append(c.buf[:0], kept...), keep
}

// takeLines takes the lines up to an offset.
func (c *Cutter) takeLines(to int64) {
	for c.done < to {
		if c.open == nil {
			c.skipToSign(to)
		}
		line := c.text(c.done, to)
		if end := bytes.IndexByte(line, '\n'); end >= 0 {
			line = line[:end+1]
		}
		if len(line) > 0 {
			c.takeLine(line)
		}
		c.midLine = false
	}
}

// skipToSign passes over the lines before the first with a sign of a crash.
func (c *Cutter) skipToSign(to int64) {
	lines := c.text(c.done, to)
	if at := c.lines.NextSign(lines); at < len(lines) {
		lines = lines[:bytes.LastIndexByte(lines[:at], '\n')+1]
	}
	c.noteVersions(lines)
	c.done += int64(len(lines))
	c.midLine = c.midLine && len(lines) == 0
}

func (c *Cutter) noteVersions(lines []byte) {
	const longest = 2 << 10
	for {
		at := c.lines.NextVersion(lines)
		if at == len(lines) {
			return
		}
		var line []byte
		line, lines, _ = bytes.Cut(lines[bytes.LastIndexByte(lines[:at], '\n')+1:], []byte{'\n'})
		c.lines.NoteVersion(string(line[:min(len(line), longest)]))
	}
}

func (c *Cutter) takeLine(text []byte) {
	line := c.lines.ReadLine(string(text))
	if c.midLine && c.open != nil && line.Kind > logline.Call {
		line = logline.Line{Kind: logline.Waiting} // which never starts a crash
	}
	if c.open != nil && c.open.endsBefore(line) {
		c.closePart()
	}
	if c.open == nil && line.Kind >= logline.Mention {
		c.open = &part{start: c.contextStart(c.done), sign: c.done, versions: c.versionsNow()}
	}
	if line.Kind == logline.Other {
		c.noteVersions(text)
	}
	c.done += int64(len(text))
	if c.open == nil {
		c.release()
		return
	}
	c.open.add(line, c.done)
	switch first := c.firstSign(); {
	case c.open.isOver(c.done):
		c.closePart()
		c.release()
	case c.gathering() && c.done-first > MaxText && (line.Kind != logline.Call && line.Kind != logline.Frame || c.done-first > MaxText+block):
		c.open.clipped = true
		c.endEarly()
	}
}

func (c *Cutter) firstSign() int64 {
	if c.held != nil {
		return c.held.sign
	}
	return c.open.sign
}

// endEarly emits what has been gathered, though more of it may come.
func (c *Cutter) endEarly() {
	rest := *c.open
	c.closePart()
	if c.held != nil { // what is left of it depends on how it reads
		c.readIfUnread(c.held)
	}
	emitted := c.held != nil && c.held.end == rest.end
	c.release()
	// Skip the rest of the dump, but only if the emitted piece has the whole failing goroutine.
	if emitted && rest.hasHeader && (rest.clipped || !rest.unfinished(c.lastCrashes)) {
		rest.alreadyEmitted = true
		c.open = &rest
	}
}
