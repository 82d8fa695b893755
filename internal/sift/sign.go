package sift

import "bytes"

// longestSign is how many bytes after its first it takes to be sure of a sign.
const longestSign = 320

// A sign is a byte that ordinary logs seldom hold, so that bytes.IndexByte
// passes over them many bytes at a time, and a test of the text around it.
type sign struct {
	rare  byte
	check func(text []byte, at int) bool
}

// Every stack of the runtime has an offset, and a logger's stack indents its locations.
var crashSigns = [...]sign{
	{'x', isAddress},
	{'\t', func(text []byte, at int) bool { return isLocation(text[at+1:]) }},
	{'\\', func(text []byte, at int) bool { return hasPrefix(text[at:], `\t`) && isLocation(text[at+2:]) }},
}

var versionSign = sign{'v', func(text []byte, at int) bool {
	rest := text[at+1:]
	if len(rest) < 2 || rest[0] == 'e' && rest[1] != 'r' {
		return false
	}
	number, numbered := afterDigits(rest)
	return numbered && hasPrefix(number, ".") || hasPrefix(rest, "ersion")
}}

// next returns where the sign is first found in text[from:end], or else end.
func (s sign) next(text []byte, from, end int) int {
	for at := from; at < end; at++ {
		i := bytes.IndexByte(text[at:end], s.rare)
		if i < 0 {
			break
		}
		if at += i; s.check(text, at) {
			return at
		}
	}
	return end
}

func nextCrashSign(text []byte, from, end int) int {
	for _, s := range crashSigns {
		end = s.next(text, from, end)
	}
	return end
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

func afterDigits(text []byte) (rest []byte, ok bool) {
	i := 0
	for i < len(text) && i < 20 && text[i]-'0' <= 9 {
		i++
	}
	return text[i:], i > 0
}

// isAddress judges an x: that of a frame's offset, a signal's address or a stack's root.
func isAddress(text []byte, at int) bool {
	before := text[:at]
	if !hasSuffix(before, "0") {
		return hasSuffix(before, "runtime.goe")
	}
	return hasSuffix(before, "+0") || hasSuffix(before, " pc=0") ||
		hasSuffix(before, " (0") && bytes.Contains(before[max(0, at-16):], []byte(".go:"))
}

// isLocation tells a frame's location from that of a logging call, which has its message after it.
func isLocation(text []byte) bool {
	const drive = len("C:")
	if len(text) < drive {
		return false
	}
	text = text[drive:min(len(text), longestSign-drive)]
	colon := bytes.IndexByte(text, ':')
	if colon < 0 || !hasSuffix(text[:colon], ".go") {
		return false
	}
	rest, ok := afterDigits(text[colon+1:])
	return ok && (len(rest) == 0 || bytes.IndexByte([]byte("\n\r\\\"<\x1b"), rest[0]) >= 0)
}
