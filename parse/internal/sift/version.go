package sift

import "bytes"

// Most lines that give a version have "version" or a number like v1.2 in them, and a search for one letter finds those quickly.
// The few that have neither take a search as slow as that for crashes, so a whole log gets it only if it is known to have such lines.

// startUpSigns mark the start-up lines that give a version with no "v".
var startUpSigns = []sign{
	{name: "bare version", text: "tarting ", confirm: beforeNumber, example: "starting orchard 1.4.2"},
	{name: "label in capitals", text: "ERSION", example: "VERSION=1.4"},
	{name: "build's field", text: "uild=", confirm: inStartUpLine, example: "starting build=1050"},
	{name: "build's key", text: `uild":`, confirm: inStartUpLine, example: `{"build":1050,"msg":"started"}`},
	{name: "release's field", text: "elease=", confirm: inStartUpLine, example: "starting release=2026-03-01"},
	{name: "release's key", text: `elease":`, confirm: inStartUpLine, example: `{"release":"2026-03-01","msg":"started"}`},
}

// HasV reports whether the quick search would find a line's version.
func HasV(line []byte) bool { return nextVersion(line, 0, len(line), false) < len(line) }

// nextVersion returns where text[from:end] first may give a version, or else end.
func nextVersion(text []byte, from, end int, thorough bool) int {
	// In steps, so that no search runs far past what another is about to find.
	const step = 4 << 10
	for ; from < end; from += step {
		stop := min(from+step, end)
		at := nextV(text, from, nextV(text, from, stop, 'v'), 'V')
		if thorough {
			at = startUps.next(text, from, at)
		}
		if at < stop {
			return at
		}
	}
	return end
}

// nextV returns where text[from:end] first has "version" or a number like v1.2, with v as the given letter, or else end.
func nextV(text []byte, from, end int, v byte) int {
	for from < end {
		i := bytes.IndexByte(text[from:end], v)
		if i < 0 {
			break
		}
		at := from + i
		from = at + 1
		// Most are in ordinary words, which the next three bytes rule out.
		switch rest := text[from:]; {
		case len(rest) < 3:
		case rest[0] == 'e':
			// Some logs have apiVersion or resourceVersion on every line.
			inField := v == 'V' && at > 0 && 'a' <= text[at-1] && text[at-1] <= 'z'
			if rest[2] == 's' && hasPrefix(rest, "ersion") && !inField {
				return at
			}
		case isDigit(rest[0]) && rest[1] != '/':
			if hasPrefix(afterDigits(rest), ".") {
				return at
			}
		}
	}
	return end
}

func inStartUpLine(before, after []byte) bool {
	before = before[max(0, len(before)-longestSign):]
	after, _, _ = bytes.Cut(after[:min(len(after), longestSign)], []byte{'\n'})
	word := []byte("tart")
	return bytes.Contains(before[bytes.LastIndexByte(before, '\n')+1:], word) || bytes.Contains(after, word)
}

// beforeNumber reports whether digits with a dot between them follow soon.
func beforeNumber(_, after []byte) bool {
	const reach = 48
	after = after[:min(len(after), reach)]
	for i := 1; i+1 < len(after) && after[i] != '\n'; i++ {
		if after[i] == '.' && isDigit(after[i-1]) && isDigit(after[i+1]) {
			return true
		}
	}
	return false
}
