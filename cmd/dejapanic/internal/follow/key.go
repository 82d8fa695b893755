package follow

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/parse/cut"
	"github.com/dejapanic/dejapanic/parse/logrecord"
)

// A crash's key is the same whenever its log is read, and the server counts a key once. It is made of the
// crash's first lines and of its place: how far it is from the last line that has a time, or else from the
// log's start. Every release must make the same keys, or an upgrade counts each followed file again.
//
// Two runs of a program may print the same log, if it has no times. The first run to show
// such a log gets the plain keys, and any other run's keys have its name in them.

// startBytes is how much of its start tells one log with no times from another.
const startBytes = 4 << 10

// A place is a position in a stream, described so that it is the same when the stream is read again.
type place struct {
	// run names what wrote the stream: one file between two rotations, or a pipe from one build.
	run string
	// keyedByRun says that another run has shown the same log. It is decided at the first crash with no time.
	keyedByRun, decided bool

	start []byte
	// timed is the last line with a time, at or above the last crash. It lies at offset.
	timed  string
	offset int64
	clock  logrecord.Clock
}

func (p *place) see(text []byte) {
	p.start = append(p.start, text[:min(len(text), startBytes-len(p.start))]...)
}

func (p *place) moveTo(piece cut.Piece) {
	first, _, _ := strings.Cut(piece.Head, "\n")
	offset := piece.Sign + int64(len(first))
	for _, line := range slices.Backward(strings.SplitAfter(piece.Above+first, "\n")) {
		offset -= int64(len(line))
		if c, ok := logrecord.ReadClock(line); ok {
			p.timed, p.offset, p.clock = strings.TrimSpace(line), offset, c
			return
		}
	}
}

// date returns the time of the last line that has one, unless that is after the latest that the crash can be.
func (p *place) date(latest time.Time) time.Time {
	if at := p.clock.At(latest); !at.IsZero() && at.Before(latest) {
		return at
	}
	return latest
}

type digest = [sha256.Size / 2]byte

func digestOf(parts ...any) digest {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return digest(sum[:len(digest{})])
}

// keys makes the keys of one follower's crashes.
type keys struct {
	labels label.Set
	host   string
	// isFirst reports whether a run is the first that has shown a crash.
	isFirst func(crash, run string) bool
	// seen numbers the crashes that their place does not tell apart: those of one second, or of files that read alike.
	seen *simplelru.LRU[digest, int]
}

func newKeys(labels label.Set, host string, isFirst func(crash, run string) bool) *keys {
	seen, _ := simplelru.NewLRU[digest, int](1<<14, nil) // it fails only for a size below 1
	return &keys{labels: labels, host: host, isFirst: isFirst, seen: seen}
}

// ofRun returns a random key. A service's output is read only once, so nothing can be counted twice.
func (*keys) ofRun() string { return rand.Text() }

func (k *keys) ofLog(at *place, p cut.Piece) string {
	head, host := strings.TrimSpace(p.Head), k.host
	if at.clock.Precise { // no other machine has the same line, and the follower may have moved
		host = ""
	}
	var where digest
	if at.timed != "" {
		where = digestOf(at.timed, p.Sign-at.offset)
	} else {
		above := strings.TrimSpace(p.Above)
		where = digestOf(string(at.start[:min(int64(len(at.start)), p.Sign)]), p.Sign, above[strings.LastIndexByte(above, '\n')+1:])
	}
	base := digestOf(string(k.labels), host, string(where[:]), head)
	if at.timed == "" {
		if !at.decided {
			at.keyedByRun, at.decided = !k.isFirst(string(base[:]), at.run), true
		}
		if at.keyedByRun {
			base = digestOf(string(base[:]), at.run)
		}
	}
	earlier, _ := k.seen.Get(base)
	k.seen.Add(base, earlier+1)
	return fmt.Sprintf("%x-%d", base, earlier)
}
