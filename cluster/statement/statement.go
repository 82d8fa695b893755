// Package statement describes a line of a program so that it can be recognised
// in another build, without the repository at hand. It is pure.
package statement

import (
	"fmt"
	"hash/fnv"
	"path"
	"slices"
	"strings"
)

// A Hash stands for a line, a word or a name. Descriptions hold hashes, so that
// they can be stored where a private repository's code may not be.
type Hash uint32

// HashOf returns the hash of a sequence of words.
func HashOf(words ...string) Hash {
	h := fnv.New32a()
	h.Write([]byte(strings.Join(words, "\x00")))
	return Hash(h.Sum32())
}

// A Place is a line among the other lines of its function.
type Place struct {
	Path string `json:"path"` // in the repository
	// Func is the declared function that holds the line, as in "Cache.Get".
	Func string `json:"func"`
	// Lines holds the function's lines of code around it, and At is its own index there.
	Lines []Hash `json:"lines"`
	At    int    `json:"at"`
}

// Statement is the line at which a crash failed, in one build. Its JSON encoding is a stored format.
type Statement struct {
	Place
	Line int `json:"line"`
	// Symbol is the function as the runtime would name it. It is set only if the crash showed none.
	Symbol string `json:"symbol,omitempty"`
	// Text is the line as written. It is only for reasons to quote, and is not stored.
	Text  string `json:"-"`
	Words []Hash `json:"words"`
	// Copies holds the most alike of the build's other lines that read the same.
	Copies []Place `json:"copies,omitempty"`
	// Common says that there are more copies, which could be mistaken for it.
	Common bool `json:"common,omitempty"`
	// Funcs names the functions of its file.
	Funcs []Hash `json:"funcs,omitempty"`
	// Caller is the line that called its function, if that is in the repository.
	Caller *Place `json:"caller,omitempty"`
	// GivenNil says that the line uses a receiver or argument that was, or may have been, nil.
	GivenNil bool `json:"given_nil,omitempty"`
}

// Hash returns the hash of the place's own line.
func (p Place) Hash() Hash {
	if p.At < 0 || p.At >= len(p.Lines) {
		return 0
	}
	return p.Lines[p.At]
}

// File returns the name of the place's file, without its directory.
func (p Place) File() string { return path.Base(p.Path) }

// Key is equal for statements that read the same in one function, and are not
// each other's copies. It does not depend on line numbers.
func (s Statement) Key() string {
	parts := []string{path.Dir(s.Path), s.Func, fmt.Sprint(s.Hash())}
	if slices.ContainsFunc(s.Copies, s.sameFunction) {
		parts = append(parts, fmt.Sprint(s.ordinal(), s.before(near), s.after(near)))
	}
	return strings.Join(parts, " ")
}

func (p Place) sameFunction(q Place) bool {
	return p.Func == q.Func && path.Dir(p.Path) == path.Dir(q.Path)
}

// ordinal counts the copies of the line that come before it.
func (p Place) ordinal() (count int) {
	for _, line := range p.before(len(p.Lines)) {
		if line == p.Hash() {
			count++
		}
	}
	return count
}

// before returns up to n of the lines before the place, the nearest first.
func (p Place) before(n int) []Hash {
	end := min(max(p.At, 0), len(p.Lines))
	lines := slices.Clone(p.Lines[max(end-n, 0):end])
	slices.Reverse(lines)
	return lines
}

func (p Place) after(n int) []Hash {
	start := min(max(p.At+1, 0), len(p.Lines))
	return p.Lines[start:min(start+n, len(p.Lines))]
}

// MaxAround is how many lines of its function a statement keeps on each side.
const MaxAround = 60

// whole reports whether the place holds all of its function's lines.
func (p Place) whole() bool { return p.At < MaxAround && len(p.Lines)-p.At <= MaxAround }

// Around returns the place with no more than n lines on each side.
func (p Place) Around(n int) Place {
	start := max(p.At-n, 0)
	p.Lines, p.At = slices.Clone(p.Lines[start:min(p.At+n+1, len(p.Lines))]), p.At-start
	return p
}
