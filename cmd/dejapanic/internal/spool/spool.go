// Package spool keeps crashes until a server has them, in a bounded folder that several
// processes may share. Each crash has a key, so sending one twice is harmless.
package spool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// The limits, in bytes as stored.
const (
	DiskLimit   = 64 << 20
	MemoryLimit = 4 << 20
)

// ErrFull says that crashes were not kept.
var ErrFull = errors.New("the spool is full")

// Crash is a report that is ready to send, without secrets.
type Crash struct {
	Key   string `json:"key"`
	Query string `json:"query"`
	Text  string `json:"text"`
	// First says that it is no repeat of a recent crash. It is sent before repeats, and has room that they cannot take.
	First bool `json:"first"`
	// Repeats is how many more like it it stands for.
	Repeats int `json:"repeats,omitempty"`
}

// Count returns how many crashes these stand for.
func Count(crashes []Crash) (total int) {
	for _, c := range crashes {
		total += 1 + c.Repeats
	}
	return total
}

// ByRank separates the first crashes from the repeats, and leaves out an empty part.
func ByRank(crashes []Crash) (parts [][]Crash) {
	for _, first := range []bool{true, false} {
		if some := slices.DeleteFunc(slices.Clone(crashes), func(c Crash) bool { return c.First != first }); len(some) > 0 {
			parts = append(parts, some)
		}
	}
	return parts
}

// Spool is safe for concurrent use.
type Spool struct {
	folder string // empty if there is none
	limit  int
	// trouble is told of what goes wrong with the folder.
	trouble func(error)

	mu     sync.Mutex
	memory []*batch
}

// New returns a spool in a folder, or in memory if that is empty. Memory also takes what cannot be written.
func New(folder string, limit int, trouble func(error)) *Spool {
	return &Spool{folder: folder, limit: limit, trouble: trouble}
}

// Folder returns where the crashes wait, or "" for memory.
func (s *Spool) Folder() string { return s.folder }

// Add keeps some crashes, which are all first or all repeats.
func (s *Spool) Add(crashes []Crash) error { return s.add(crashes, 0) }

// add is Add with the limits raised by the bytes that are about to be freed.
func (s *Spool) add(crashes []Crash, freed int) error {
	b := pack(crashes)
	if s.folder != "" {
		if !b.fits(s.onDisk(), s.limit+freed) {
			return ErrFull
		}
		err := b.write(s.folder)
		if err == nil {
			return nil
		}
		s.trouble(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !b.fits(s.memory, min(s.limit, MemoryLimit)+freed) {
		return ErrFull
	}
	s.memory = append(s.memory, b)
	return nil
}

func (s *Spool) onDisk() (batches []*batch) {
	if s.folder == "" {
		return nil
	}
	entries, _ := os.ReadDir(s.folder) // a folder that has gone holds nothing
	for _, entry := range entries {
		if b, ok := parseBatchName(entry.Name()); ok {
			batches = append(batches, b)
		}
	}
	return batches
}

func (s *Spool) inMemory() []*batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.memory)
}

// Waiting counts the crashes, those that are being sent too.
func (s *Spool) Waiting() (onDisk, inMemory int) {
	return crashesIn(s.onDisk()), crashesIn(s.inMemory())
}

// Crowded reports whether half of the room is taken.
func (s *Spool) Crowded() bool {
	return bytesIn(s.onDisk()) > s.limit/2 || bytesIn(s.inMemory()) > min(s.limit, MemoryLimit)/2
}

// Claim is crashes that one sender is at work on. They stay in the spool until it says that they have gone.
type Claim struct {
	Crashes []Crash

	spool   *Spool
	batches []*batch
	locked  []*os.File
}

// Take claims the next crashes that no other process has, about a batch of them. Only one goroutine may call it.
func (s *Spool) Take() *Claim {
	all := append(s.onDisk(), s.inMemory()...)
	slices.SortFunc(all, func(a, b *batch) int { return strings.Compare(a.name, b.name) })
	claim, text := &Claim{spool: s}, 0
	for _, b := range all {
		if len(claim.Crashes) >= BatchCrashes/2 || text >= BatchText {
			break
		}
		crashes, err := claim.open(b)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // another process has sent it
			s.trouble(err)
		}
		for _, c := range crashes {
			claim.Crashes, text = append(claim.Crashes, c), text+len(c.Text)
		}
	}
	return claim
}

// open returns what can be read of a batch. A damaged one is claimed all the same, so that it is removed.
func (c *Claim) open(b *batch) ([]Crash, error) {
	if b.data != nil {
		c.batches = append(c.batches, b)
		return b.unpack(nil)
	}
	file, err := os.Open(filepath.Join(c.spool.folder, b.name))
	if err != nil {
		return nil, err
	}
	if !lock(file) {
		return nil, file.Close()
	}
	if _, err := os.Stat(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	c.batches, c.locked = append(c.batches, b), append(c.locked, file)
	return b.unpack(file)
}

// Release leaves the crashes as they were.
func (c *Claim) Release() {
	for _, file := range c.locked {
		file.Close()
	}
}

// Done removes the crashes, but for some that go to the back of the queue.
func (c *Claim) Done(left []Crash) {
	defer c.Release()
	for _, some := range ByRank(left) {
		if c.spool.add(some, c.spool.limit) != nil {
			return
		}
	}
	for _, file := range c.locked {
		if err := remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.spool.trouble(err)
		}
	}
	c.spool.mu.Lock()
	defer c.spool.mu.Unlock()
	c.spool.memory = slices.DeleteFunc(c.spool.memory, func(b *batch) bool { return slices.Contains(c.batches, b) })
}
