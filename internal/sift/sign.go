package sift

import (
	"bytes"
	"encoding/binary"
)

type meaning uint8

const (
	nothing meaning = iota
	mention
	crash
)

// longestSign is how many bytes it takes to be sure of a sign.
const longestSign = 64

// A sign is six bytes, so every fourth position of a text meets one of its four
// trigrams. That lets the search look at a quarter of the positions.
type sign struct {
	core string // a leading ? is any character of a file's name, and a trailing one a digit
	// check judges the text that starts at the core.
	check func(text []byte) meaning
}

var signs = [...]sign{
	{"gorout", isGoroutine},
	{"?.go:?", isLocation},
	{"anic: ", startsWith("anic: ", crash)},
	{"atal e", startsWith("atal error: ", crash)},
	{"ersion", startsWith("ersion", mention)},
	{"tartin", startsWith("tarting", mention)},
	{"tarted", startsWith("tarted", mention)},
}

const hashBits = 15

func hash(word uint32) uint32 { return (word << 8) * 0x9e3779b1 >> (32 - hashBits) }

// trigrams gives for a trigram's hash one more than four times its sign's index plus its offset in it.
var trigrams = func() (table [1 << hashBits]uint8) {
	for i, s := range signs {
		for offset := range 4 {
			for _, gram := range expand(s.core[offset : offset+3]) {
				table[hash(uint32(gram[0])|uint32(gram[1])<<8|uint32(gram[2])<<16)] = uint8(1 + 4*i + offset)
			}
		}
	}
	return table
}()

func expand(gram string) (grams []string) {
	switch {
	case gram[0] == '?':
		for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789" {
			grams = append(grams, string(c)+gram[1:])
		}
	case gram[2] == '?':
		for _, c := range "123456789" {
			grams = append(grams, gram[:2]+string(c))
		}
	default:
		grams = append(grams, gram)
	}
	return grams
}

// nextSign returns the first sign that is met at a position in text[from:end], or else end-1.
func nextSign(text []byte, from, end int) (at int, found meaning) {
	for at = (from + 3) &^ 3; at < end && at+4 <= len(text); at += 4 {
		at += skipPlain(text[at:end])
		for stop := min(at+32, end, len(text)-3); at < stop; at += 4 {
			entry := int(trigrams[hash(binary.LittleEndian.Uint32(text[at:]))]) - 1
			if entry < 0 || at < entry%4 {
				continue
			}
			if found = signs[entry/4].check(text[at-entry%4:]); found != nothing {
				return at, found
			}
		}
		at -= 4
	}
	return end - 1, nothing
}

// skipPlain returns the length of the first 32-byte pieces of text, which hold no trigram of a sign.
func skipPlain(text []byte) int {
	n, word := len(text), binary.LittleEndian.Uint32
	for len(text) > 32 {
		if trigrams[hash(word(text))]|trigrams[hash(word(text[4:]))]|
			trigrams[hash(word(text[8:]))]|trigrams[hash(word(text[12:]))]|
			trigrams[hash(word(text[16:]))]|trigrams[hash(word(text[20:]))]|
			trigrams[hash(word(text[24:]))]|trigrams[hash(word(text[28:]))] != 0 {
			break
		}
		text = text[32:]
	}
	return n - len(text)
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func startsWith(prefix string, m meaning) func([]byte) meaning {
	return func(text []byte) meaning {
		if hasPrefix(text, prefix) {
			return m
		}
		return nothing
	}
}

func afterDigits(text []byte) (rest []byte, ok bool) {
	i := 0
	for i < len(text) && i < 20 && text[i]-'0' <= 9 {
		i++
	}
	return text[i:], i > 0
}

func isGoroutine(text []byte) meaning {
	if !hasPrefix(text, "goroutine ") {
		return nothing
	}
	rest, numbered := afterDigits(text[len("goroutine "):])
	if numbered && (hasPrefix(rest, " [") || hasPrefix(rest, " gp=") || hasPrefix(rest, ":")) || hasPrefix(rest, "profile:") {
		return crash
	}
	return nothing
}

// isLocation tells a frame's location from that of a logging call, which has its message after it.
func isLocation(text []byte) meaning {
	if !hasPrefix(text[1:], ".go:") {
		return nothing
	}
	rest, ok := afterDigits(text[len("?.go:"):])
	if ok && (len(rest) == 0 || bytes.IndexByte([]byte("\n\r\\#<"), rest[0]) >= 0 || hasPrefix(rest, " +0x") || hasPrefix(rest, " (0x")) {
		return crash
	}
	return nothing
}
