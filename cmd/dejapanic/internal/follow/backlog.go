package follow

import (
	"slices"
	"sync"
	"time"

	"github.com/minio/minlz"

	"github.com/dejapanic/dejapanic/parse/cut"
)

const (
	chunkBytes = 128 << 10
	// plainBytes is how much of the backlog is not compressed. A storm repeats itself, so the rest goes a long way.
	plainBytes = 1 << 20
	// backlogBytes is the most memory that it takes.
	backlogBytes = 8 << 20
	// lastBytes is how much of each stream's end is still searched when time has run out.
	lastBytes = 512 << 10
)

// A chunk is some of one stream's text.
type chunk struct {
	stream *stream
	data   []byte
	packed bool
	length int // of the text as it was written
	stamp      // of its last write
	// gap is how many bytes were skipped just before it.
	gap int
	// last says that the stream ends here. Such a chunk has no text.
	last bool
}

// A stamp says when text was written, and by which build.
type stamp struct {
	at time.Time
	// old says that it was there before the follower, so that it may be much older.
	old bool
	// build is the one that wrote it, as a query. It is empty if that is not known.
	build string
}

var plainBuffers = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// A backlog is the text that has been read and not yet searched.
type backlog struct {
	skipped func(bytes int)
	// ready has a value when there may be something to take.
	ready chan struct{}

	mu     sync.Mutex
	room   sync.Cond
	chunks []*chunk
	bytes  int
	closed bool
	packer []byte
}

func newBacklog(skipped func(bytes int)) *backlog {
	b := &backlog{skipped: skipped, ready: make(chan struct{}, 1)}
	b.room.L = &b.mu
	return b
}

// write adds to a stream. With no room, a service's output pushes the oldest text out, and any other source waits.
func (b *backlog) write(s *stream, text []byte, when stamp) {
	if len(text) == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s.behind = true // until all of the text is in
	for len(text) > 0 && !b.closed {
		if s.filling == nil || s.filling.old != when.old || s.filling.build != when.build {
			b.makeRoom(s)
			if b.closed {
				return
			}
			s.filling = &chunk{stream: s, data: plainBuffers.Get().(*[chunkBytes]byte)[:0], gap: s.gap}
			s.gap = 0
			b.push(s.filling)
		}
		c := s.filling
		n := min(len(text), chunkBytes-c.length)
		c.data, c.length, c.stamp, text = append(c.data, text[:n]...), c.length+n, when, text[n:]
		if c.length == chunkBytes {
			s.filling = nil
			if b.bytes > plainBytes && s.kind != fileSource {
				b.pack(c)
			}
		}
	}
	s.behind = b.closed
}

func (b *backlog) makeRoom(s *stream) {
	limit := backlogBytes
	if s.kind == fileSource {
		limit = plainBytes
	}
	for b.bytes+chunkBytes > limit && !b.closed {
		if s.kind == outputSource {
			b.skip(slices.IndexFunc(b.chunks, func(c *chunk) bool { return c.length == chunkBytes }))
		} else {
			b.room.Wait()
		}
	}
}

func (b *backlog) push(c *chunk) {
	b.chunks, b.bytes = append(b.chunks, c), b.bytes+cap(c.data)
	c.stream.queued++
	b.wake()
}

func (b *backlog) wake() {
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// pack compresses a chunk. It first drops an output's ordinary lines, so that the search catches up before a crash has to be skipped.
func (b *backlog) pack(c *chunk) {
	if c.stream.kind == outputSource {
		c.data = cut.Thin(c.data)
	}
	b.packer, _ = minlz.Encode(b.packer[:cap(b.packer)], c.data, minlz.LevelFastest) // it fails only for a far larger block
	c.free()
	c.data, c.packed = slices.Clone(b.packer), true
	b.bytes += cap(c.data) - chunkBytes
}

func (b *backlog) remove(i int) *chunk {
	c := b.chunks[i]
	b.chunks, b.bytes = slices.Delete(b.chunks, i, i+1), b.bytes-cap(c.data)
	c.stream.queued--
	if c.stream.filling == c {
		c.stream.filling = nil
	}
	return c
}

func (b *backlog) skip(i int) {
	c := b.remove(i)
	b.skipped(c.length)
	if next := slices.IndexFunc(b.chunks[i:], func(other *chunk) bool { return other.stream == c.stream }); next >= 0 {
		b.chunks[i+next].gap += c.gap + c.length
	} else {
		c.stream.gap += c.gap + c.length
	}
}

// skipToEnd leaves only the end of each stream, where the crash is that the service died of.
// It leaves nothing of a file, which the next follower reads again.
func (b *backlog) skipToEnd() {
	b.mu.Lock()
	defer b.mu.Unlock()
	kept := map[*stream]int{}
	for i := len(b.chunks) - 1; i >= 0; i-- {
		switch c := b.chunks[i]; {
		case c.stream.kind == fileSource && !c.last:
			b.remove(i).stream.behind = true
		case kept[c.stream] >= lastBytes:
			b.skip(i)
		default:
			kept[c.stream] += c.length
		}
	}
}

// isBehind reports whether some of a stream's end has not reached the search.
func (b *backlog) isBehind(s *stream) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return s.behind
}

// end says that a stream has no more.
func (b *backlog) end(s *stream) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.push(&chunk{stream: s, last: true})
}

// close drops any later writes.
func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.room.Broadcast()
	b.wake()
}

// take returns the oldest chunk, if any, and whether there may be more in future.
func (b *backlog) take() (c *chunk, open bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.chunks) == 0 {
		return nil, !b.closed
	}
	b.room.Broadcast()
	b.wake()
	return b.remove(0), true
}

func (b *backlog) holds(s *stream) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return s.queued > 0
}

// text is valid until free.
func (c *chunk) text() []byte {
	if c.packed {
		c.data, _ = minlz.Decode(plainBuffers.Get().(*[chunkBytes]byte)[:], c.data) // it is what Encode gave
		c.packed = false
	}
	return c.data
}

func (c *chunk) free() {
	if !c.packed && cap(c.data) == chunkBytes {
		plainBuffers.Put((*[chunkBytes]byte)(c.data[:chunkBytes]))
	}
}
