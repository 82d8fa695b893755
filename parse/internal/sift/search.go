package sift

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
)

// The search looks for all signs at once, at a speed that does not depend on
// their number or on the log's alphabet. It cuts the text into triples of bytes.
// Wherever a sign lies, its first five bytes cover one whole triple, so only a
// triple that some sign starts with, or nearly so, needs a closer look.
const (
	triple  = 3
	minSign = 2*triple - 1
	// stride is the eight triples that are tested together.
	stride = 8 * triple
)

// A searcher finds the signs of one table.
type searcher struct {
	// offsets has a bit set at the hash of each triple in the start of a sign: bit 0
	// if it lies two bytes into the sign, bit 1 for one and bit 2 for none.
	offsets [1 << 16]uint8
	// byStart lists the signs by their first byte.
	byStart [256][]*sign
}

var crashes, startUps = newSearcher(signs), newSearcher(startUpSigns)

func newSearcher(table []sign) *searcher {
	s := new(searcher)
	for i := range table {
		text := table[i].text
		s.byStart[text[0]] = append(s.byStart[text[0]], &table[i])
		for n := range triple {
			s.addTriple(text[n:n+triple], 4>>n)
		}
	}
	return s
}

// addTriple sets a bit for a triple, with each digit in the place of each '#'.
func (s *searcher) addTriple(text string, bit uint8) {
	if !strings.Contains(text, "#") {
		s.offsets[hash([]byte(text+" "))] |= bit
		return
	}
	for digit := range 10 {
		s.addTriple(strings.Replace(text, "#", strconv.Itoa(digit), 1), bit)
	}
}

// hash hashes the first three of four bytes: the multiplier's low zeros push out the fourth.
func hash(text []byte) uint32 { return binary.LittleEndian.Uint32(text) * 0x9e377900 >> 16 }

// next returns where the first sign that starts in text[from:end] does, or else end.
func (s *searcher) next(text []byte, from, end int) int {
	for last := min(len(text)-stride-triple, end); from < last; from += stride {
		var starts uint32
		from, starts = s.nextCandidates(text, from, last)
		if starts == 0 {
			break
		}
		for ; starts != 0; starts &= starts - 1 {
			if start := from + bits.TrailingZeros32(starts); s.signAt(text, start) != nil {
				return min(start, end)
			}
		}
	}
	for ; from < end; from++ {
		if s.signAt(text, from) != nil {
			return from
		}
	}
	return end
}

// nextCandidates finds the first stride in which a sign may start. Bit n of starts stands for the byte at+n.
func (s *searcher) nextCandidates(text []byte, from, last int) (at int, starts uint32) {
	table := &s.offsets
	for at = from; at < last; at += stride {
		t := (*[stride + triple]byte)(text[at:])
		a, b, c, d := table[hash(t[2:])], table[hash(t[5:])], table[hash(t[8:])], table[hash(t[11:])]
		e, f, g, h := table[hash(t[14:])], table[hash(t[17:])], table[hash(t[20:])], table[hash(t[23:])]
		if a|b|c|d|e|f|g|h != 0 {
			return at, uint32(a) | uint32(b)<<3 | uint32(c)<<6 | uint32(d)<<9 | uint32(e)<<12 | uint32(f)<<15 | uint32(g)<<18 | uint32(h)<<21
		}
	}
	return at, 0
}

// signAt returns the sign that starts at text[start], if one does.
func (s *searcher) signAt(text []byte, start int) *sign {
	for _, sign := range s.byStart[text[start]] {
		if sign.starts(text[start:]) && (sign.confirm == nil || sign.confirm(text[:start], text[start+len(sign.text):])) {
			return sign
		}
	}
	return nil
}

// starts reports whether a text that has the sign's first byte goes on as the sign does.
func (s *sign) starts(text []byte) bool {
	if len(text) < len(s.text) || text[1] != s.text[1] { // the second byte of no sign is a digit
		return false
	}
	for i := 2; i < len(s.text); i++ {
		if c := s.text[i]; c == '#' && !isDigit(text[i]) || c != '#' && c != text[i] {
			return false
		}
	}
	return true
}
