package sift

import "bytes"

// earlySigns start the headlines that a whole log needs no sign for, since a stack follows them.
// In a stream, that stack may not have been written yet.
var earlySigns = [][]byte{[]byte("SIG"), []byte("WARNING: DATA RACE")}

// NextSign returns where the first sign of a crash in some whole lines of a stream starts, or else their length.
func NextSign(lines []byte) int {
	for _, sign := range earlySigns {
		if at := bytes.Index(lines, sign); at >= 0 {
			lines = lines[:at]
		}
	}
	return crashes.next(lines, 0, len(lines))
}

// Announces reports whether a line has the words that a logger puts above a stack.
func Announces(line []byte) bool {
	for at := crashes.next(line, 0, len(line)); at < len(line); at = crashes.next(line, at+1, len(line)) {
		if crashes.signAt(line, at).announces {
			return true
		}
	}
	return false
}

// NextVersion returns where some lines first may give a version, or else their length.
func NextVersion(lines []byte) int { return nextVersion(lines, 0, len(lines), true) }
