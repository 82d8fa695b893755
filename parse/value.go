package parse

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

const nilDereference = "runtime error: invalid memory address or nil pointer dereference"

// runtimeError matches the commoner errors of the runtime to their last word,
// so that whatever a logger or a screen put after one can be cut off.
var runtimeError = regexp.MustCompile(`^(?:runtime error: (?:invalid memory address or nil pointer dereference` +
	`|index out of range(?: \[-?\d+\](?: with length \d+)?)?` +
	`|slice bounds out of range(?: \[[-\d:]+\](?: with (?:capacity|length) \d+)?)?` +
	`|integer divide by zero|negative shift amount|(?:make|grow)slice: (?:len|cap) out of range)` +
	`|assignment to entry in nil map|(?:send on|close of) (?:closed|nil) channel)`)

// screenGap is more spaces than a sentence has. What follows them is left over on a terminal's line.
const screenGap = "          "

// trimValue removes the text that followed a logged panic's value on its line.
func trimValue(s string) string {
	if known := runtimeError.FindString(s); known != "" {
		return known
	}
	if !strings.Contains(s, "\n") {
		s, _, _ = strings.Cut(s, screenGap)
	}
	s = strings.TrimRight(traceline.Trim(s), ",;: ")
	if unquoted, err := strconv.Unquote(s); err == nil && s[0] == '"' && !strings.ContainsFunc(unquoted, isUnprintable) {
		return unquoted
	}
	return s
}

func isUnprintable(r rune) bool {
	return r == '\ufffd' || !strconv.IsPrint(r) && r != '\n' && r != '\t'
}

// remarks start the lines that terminals, hosts and tools print between a panic's value and its stack.
var remarks = []string{"Restoring terminal", "<empty string>", "Uncaught ", "RuntimeError: ", "wasm error: ", "wasm stack trace:", "(dlv) ", "1: running"}

func isRemark(s string) bool { return hasAnyPrefix(s, remarks) }

// requestLine matches the start of the HTTP request that gin dumps above a panic's value.
var requestLine = regexp.MustCompile(`^[A-Z]+ \S+ HTTP/\d`)

// valueBelow finds a panic's value among the lines between a logger's heading and the stack: it is their last paragraph.
func valueBelow(lines []string, prefix string) string {
	var paragraph []string
	for _, s := range slices.Backward(lines) {
		s = payload(s, prefix)
		if s != "" && !isStackLabel(s) && !isRemark(s) && !hasLocation(s) && !isRuntimeNote(s) {
			paragraph = append(paragraph, s)
		} else if len(paragraph) > 0 {
			break
		}
	}
	if slices.ContainsFunc(paragraph, requestLine.MatchString) || slices.ContainsFunc(paragraph, isLogLine) {
		return withoutLogPrefix(paragraph[0])
	}
	slices.Reverse(paragraph)
	return strings.Join(paragraph, "\n")
}
