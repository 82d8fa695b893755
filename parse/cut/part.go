package cut

import (
	"cmp"
	"slices"

	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/parse/internal/logline"
)

// These limits match those of package parse.
const (
	maxAboveBytes = 16 << 10
	// maxAbove is how many lines above its stack a headline may be.
	maxAbove = 200
	// maxGap is how many lines of other output may come between two of a crash.
	maxGap = 40
	// maxHeadLines is enough for a headline and some frames.
	maxHeadLines = 12
)

// A part is a run of lines in which no second crash seems to begin.
type part struct {
	start, sign, end int64 // as in a Piece
	after            int64 // the end of the lines below it
	headEnd          int64
	headLines        int
	versions         *parse.Lines

	hasCrashLine bool // it has a line of a crash, and not only mentions of one
	hasHeadline  bool
	hasHeader    bool // such as "goroutine 1 [running]:"
	hasFrame     bool
	headless     bool
	first        int // the first goroutine's number
	lines        int
	stacks       int

	last         logline.Kind // of its last line
	previous     logline.Kind // of the log's last line
	lastSeen     int64        // the end of its last line, even if that is only a mention
	gap, lastGap int          // how many other lines follow its last line, and how many came before that line

	clipped bool
	// alreadyEmitted says that its crash has been emitted, and these are further goroutines.
	alreadyEmitted bool

	// These are set when it is closed.
	parse.Report
	joined []*part // the parts that it was made of
	// repeat is set if it was recognised. It stays unread until something depends on its crashes.
	repeat Repeat
	unread bool
}

// endsBefore reports whether a line may be the first of another crash.
func (p *part) endsBefore(line logline.Line) bool {
	switch line.Kind {
	case logline.Headline:
		return p.previous != logline.Headline // a chain of panics has several
	case logline.Stack:
		return p.hasFrame || p.hasHeader
	case logline.Running:
		// In a dump that the runtime announced, several may be running.
		return p.hasFrame && (!p.hasHeadline || line.Goroutine == p.first || p.gap > 0)
	case logline.Waiting:
		return p.hasFrame && (line.Goroutine == p.first && p.first != 0 || p.alreadyEmitted && p.gap > 1)
	case logline.Frame:
		if p.hasHeader {
			return p.last == logline.Frame && p.gap > 1 && p.previous != logline.Call
		}
		return p.last == logline.Stack || p.hasFrame && p.gap > p.lastGap
	case logline.Mention:
		return line.Announces && p.hasFrame || !p.hasHeader && p.lines > 2*maxAbove || p.alreadyEmitted && p.gap > 1
	}
	return false
}

// add takes the line that ends at an offset.
func (p *part) add(line logline.Line, end int64) {
	p.lines++
	p.previous, p.after = line.Kind, end
	isOwn := line.Kind > logline.Mention || line.Kind == logline.Mention && !p.hasCrashLine
	if isOwn || line.Kind == logline.Mention {
		p.lastSeen = end
	}
	if !isOwn {
		if line.Kind != logline.Blank {
			p.gap++
		} else if p.hasFrame {
			p.headLines = maxHeadLines
		}
		return
	}
	isHeading := line.Kind == logline.Running || line.Kind == logline.Waiting
	if p.lines == 1 {
		p.headless = line.Kind == logline.Frame || line.Kind == logline.Waiting
	}
	if isHeading && p.hasFrame {
		p.headLines = maxHeadLines
	}
	if p.headLines < maxHeadLines {
		p.headLines, p.headEnd = p.headLines+1, end
	}
	if isHeading {
		p.first, p.stacks = cmp.Or(p.first, line.Goroutine), p.stacks+1
	}
	p.lastGap = p.gap
	if !p.hasFrame {
		p.lastGap = 1 // a call above each location
	}
	p.hasCrashLine = line.Kind != logline.Mention
	p.hasHeadline = p.hasHeadline || line.Kind == logline.Headline
	p.hasHeader = p.hasHeader || isHeading
	p.hasFrame = p.hasFrame || line.Kind == logline.Frame || line.Kind == logline.Stack
	p.last, p.end, p.gap = line.Kind, end, 0
}

// isOver reports whether the log has gone on for too long for more of the crash to follow.
func (p *part) isOver(offset int64) bool {
	reach := maxGap
	if p.hasHeadline && !p.hasFrame {
		reach = maxAbove
	}
	return p.gap > reach || offset-p.lastSeen > 2*maxAboveBytes
}

// unfinished reports whether the part stops where a crash cannot, given what it reads as.
func (p *part) unfinished(crashes []parse.Crash) bool {
	switch {
	case !p.hasFrame:
		return p.hasHeadline || p.hasHeader
	case p.last == logline.Running || p.last == logline.Waiting || p.previous == logline.Call && p.gap == 1:
		return true
	case !p.hasHeader || len(crashes) == 0:
		return false
	}
	last := &crashes[len(crashes)-1]
	if last.Kind == parse.KindRace { // its two accesses are whole once it says where a goroutine began
		return p.stacks < 3
	}
	return p.last == logline.Frame && p.gap == 0 && last.Truncated
}

// mayGoOn reports whether the part is a hang with nothing below it yet. Any goroutine that is still to come may be the one at fault.
func (p *part) mayGoOn(crashes []parse.Crash) bool {
	hangs := []parse.Kind{parse.KindDeadlock, parse.KindTimeout, parse.KindDump}
	return len(crashes) > 0 && slices.Contains(hangs, crashes[len(crashes)-1].Kind) && (p.gap == 0 || p.gap == 1 && p.previous == logline.Call)
}

// with returns the part that p and the next make together.
func (p *part) with(next *part) part {
	both := *p
	both.end, both.after, both.lastSeen, both.clipped = next.end, next.after, next.lastSeen, next.clipped
	both.repeat, both.unread = nil, false
	if both.joined == nil {
		both.joined = []*part{p}
	}
	both.joined = append(both.joined[:len(both.joined):len(both.joined)], next)
	return both
}
