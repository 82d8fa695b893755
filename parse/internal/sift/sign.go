package sift

import "bytes"

// longestSign is how many bytes after its first it takes to be sure of a sign.
const longestSign = 320

// A sign is a text that crashes hold and ordinary logs seldom do. Every form of
// crash must show one: a log is only read around them.
type sign struct {
	name string
	// text has at least minSign bytes. In it, '#' stands for any digit.
	text string
	// confirm, if set, looks at what stands before and after the text.
	confirm func(before, after []byte) bool
	// announces marks the words that a logger puts above a stack.
	announces bool
	example   string
}

var signs = []sign{
	{name: "frame's location", text: ".go:#", confirm: isFrameLocation, example: "\t/src/press.go:46 +0x1d"},
	{name: "goroutine's number", text: "tine #", confirm: after("orou"), example: "goroutine 7 [select]:"},
	{name: "profile's first line", text: "file: total #", example: "goroutine profile: total 4"},
	{name: "panic", text: "anic: ", announces: true, example: "panic: no crates"},
	{name: "fatal error", text: "fatal error: ", announces: true, example: "fatal error: concurrent map writes"},
	{name: "panic of a tool", text: "ANIC:", announces: true, example: "PANIC: no crates"},
	{name: "runtime error", text: "me error: ", confirm: after("runti"), announces: true, example: "runtime error: integer divide by zero"},
	{name: "frame of a panic", text: "gopanic", example: "runtime.gopanic:+69"},
	{name: "Sentry's frame", text: `.go", line #`, example: `File "press.go", line 46, in Weigh`},
	{name: "telemetry's frame", text: ",+0x#", example: "main.main:+4,+0x1d"},
	{name: "telemetry's link", text: ".go;l=#", example: "https://example.org/press.go;l=46"},
	{name: "list of frames", text: `k":[{"`, confirm: after("stac"), example: `"stack":[{"func":"Weigh"`},
	{name: "list of a trace's frames", text: `race":[{"`, example: `"stackTrace":[{"label":"Weigh"`},
	{name: "list of Sentry's frames", text: `mes":[{"`, example: `"frames":[{"function":"main"`},
	{name: "goroutine's root", text: "goexit", example: "runtime.goexit"},
}

func after(text string) func(before, _ []byte) bool {
	return func(before, _ []byte) bool { return hasSuffix(before, text) }
}

// HasSign reports whether text holds a sign of a crash.
func HasSign(text []byte) bool { return crashes.next(text, 0, len(text)) < len(text) }

// isFrameLocation tells the location of a frame from that of a logging call, as
// in "main.go:12: text", "main.go:12] text" and `caller="main.go:12"`.
func isFrameLocation(before, after []byte) bool {
	rest := afterDigits(after)
	if len(rest) == 0 {
		return byteBeforePath(before) != '='
	}
	switch rest[0] {
	case ']', '\t':
		return false
	case ':':
		return endsInCall(rest)
	case '"':
		return isIndented(before)
	case ' ':
		return hasPrefix(rest, " +") || hasPrefix(rest, " (0x") || hasPrefix(rest, " fp=") || isIndented(before) || endsInCall(rest)
	}
	return byteBeforePath(before) != '='
}

// endsInCall reports whether one word follows a location, and looks like a function, as in "main.go:12: run()".
func endsInCall(rest []byte) bool {
	rest = bytes.TrimPrefix(rest[1:min(len(rest), longestSign/2)], []byte(" "))
	for i, c := range rest {
		if c <= ' ' {
			return c != ' ' && hasSuffix(rest[:i], ")") || hasPrefix(rest[i:], " ???") || hasPrefix(rest[i:], " { ")
		}
	}
	return hasSuffix(rest, ")")
}

// pathStart returns where the path that ends text starts.
func pathStart(text []byte) int {
	i := len(text)
	for floor := max(0, i-longestSign); i > floor && text[i-1] > '"' && text[i-1] != '='; {
		i--
	}
	return i
}

func byteBeforePath(text []byte) byte {
	if i := pathStart(text); i > 0 {
		return text[i-1]
	}
	return '\n'
}

// isIndented reports whether a tab, an escaped tab or several spaces stand before the path that ends text.
func isIndented(text []byte) bool {
	i := pathStart(text)
	if hasSuffix(text[:i], "\t") || hasSuffix(text[:i], "  ") {
		return true
	}
	return hasPrefix(text[i:], `\`) || hasPrefix(text[i:], "#011")
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func afterDigits(text []byte) []byte {
	i := 0
	for i < len(text) && i < 20 && isDigit(text[i]) {
		i++
	}
	return text[i:]
}
