// Package headline reduces a crash's message to the failure that it names,
// without its values or the wording of one Go version.
package headline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Class says what a failure tells about its cause.
type Class int

// The classes of failure.
const (
	Custom   Class = iota // worded by the program or a library
	Common                // a runtime error that nearly any function can have
	Rare                  // a runtime error that few functions can have
	MapRace               // a map was used by two goroutines at once
	Overflow              // endless recursion
	Innocent              // it strikes whichever code happens to be running
)

// Failure is a message without its values.
type Failure struct {
	Class Class
	// Text is equal for messages that differ only in values.
	Text string
	// Title, if set, is shown in place of Text.
	Title string
	// Why says, of an innocent failure, why its frames may not be the cause.
	Why string

	// lead is the Text without its last colon and what follows, if only a name follows.
	lead string
}

// The failures that other packages single out.
const (
	NilPointer = "nil pointer dereference"
	Conversion = "interface conversion to " // and the type
	IndexRange = "index out of range"
	SliceRange = "slice bounds out of range"
	MapWrites  = "concurrent map writes"
	// mapAccess is what the reader calls a race on a map whose headline is missing.
	mapAccess = "concurrent map access"
)

var (
	outOfMemory = Failure{Class: Innocent, Text: "out of memory",
		Why: "These frames asked for memory when none was left, and other code may have used it up. A heap profile shows which."}
	outOfThreads = Failure{Class: Innocent, Text: "too many threads",
		Why: "These frames needed a thread when none was left. Look for goroutines that pile up in system calls or cgo."}
	corruptHeap = Failure{Class: Innocent, Text: "corrupted heap",
		Why: "The runtime found damage that was done earlier, most often by a data race, unsafe or cgo. Try the race detector."}
)

// wordings lists the runtime's failures, each with how Go versions begin it.
var wordings = []struct {
	failure  Failure
	prefixes []string
	// fatal marks words that programs also use in panics of their own.
	fatal bool
}{
	{Failure{Class: Common, Text: NilPointer}, []string{"invalid memory address or nil pointer", NilPointer}, false},
	{Failure{Class: Common, Text: IndexRange}, []string{IndexRange}, false},
	{Failure{Class: Common, Text: SliceRange}, []string{SliceRange}, false},
	{Failure{Class: Common, Text: "memory fault"}, []string{"fault", "unexpected fault address", "unexpected signal during runtime execution", "SIGSEGV", "SIGBUS"}, true},
	{Failure{Class: Rare, Text: "integer divide by zero"}, []string{"integer divide by zero"}, false},
	{Failure{Class: Rare, Text: "assignment to entry in nil map"}, []string{"assignment to entry in nil map"}, false},
	{Failure{Class: Rare, Text: "send on closed channel"}, []string{"send on closed channel"}, false},
	{Failure{Class: Rare, Text: "close of closed channel"}, []string{"close of closed channel"}, false},
	{Failure{Class: Rare, Text: "close of nil channel"}, []string{"close of nil channel"}, false},
	{Failure{Class: Rare, Text: "hash of unhashable type"}, []string{"hash of unhashable type"}, false},
	{Failure{Class: Rare, Text: "comparing uncomparable type"}, []string{"comparing uncomparable type"}, false},
	{Failure{Class: Rare, Text: "makeslice: size out of range"}, []string{"makeslice: len out of range", "makeslice: cap out of range"}, false},
	{Failure{Class: Rare, Text: "growslice: size out of range"}, []string{"growslice: len out of range", "growslice: cap out of range"}, false},
	{Failure{Class: MapRace, Text: MapWrites}, []string{MapWrites}, false},
	{Failure{Class: MapRace, Text: MapWrites, Title: mapAccess}, []string{mapAccess}, false},
	{Failure{Class: MapRace, Text: "concurrent map read and map write"}, []string{"concurrent map read and map write"}, false},
	{Failure{Class: MapRace, Text: "concurrent map iteration and map write"}, []string{"concurrent map iteration and map write"}, false},
	{Failure{Class: Overflow, Text: "stack overflow"}, []string{"stack overflow", "goroutine stack exceeds"}, true},
	{outOfMemory, []string{"out of memory", "cannot allocate memory", "cannot map pages in arena", "failed to commit pages"}, true},
	{outOfThreads, []string{"thread exhaustion", "newosproc", "failed to create new OS thread", "pthread_create failed", "program exceeds"}, true},
	{corruptHeap, []string{"found bad pointer in Go heap", "found pointer to free object", "marking free object", "sweep increased allocation count",
		"invalid pointer found on stack", "bad pointer in frame", "s.freeindex > s.nelems", "s.allocCount != s.nelems", "workbuf is empty", "bad sweepgen"}, true},
}

// Of returns the failure that a message names. Fatal says that the runtime
// itself gave up, as opposed to a panic.
func Of(message string, fatal bool) Failure {
	// A recover handler may have put words of its own before the runtime's.
	if _, cause, ok := strings.Cut(message, "runtime error: "); ok {
		message = cause
	}
	message = strings.TrimPrefix(strings.TrimPrefix(message, "runtime: "), "runtime/cgo: ")
	if quoted, err := strconv.QuotedPrefix(message); err == nil && len(strings.TrimSpace(message[len(quoted):])) == 0 {
		message = quoted[1 : len(quoted)-1]
	}
	// It may also have quoted them.
	start, last := strings.TrimPrefix(message, `"`), message
	if i := strings.LastIndex(message, ": "); i >= 0 {
		last = message[i+len(": "):]
	}
	for _, w := range wordings {
		if (fatal || !w.fatal) && slices.ContainsFunc(w.prefixes, func(p string) bool { return strings.HasPrefix(start, p) || last == p }) {
			return w.failure
		}
	}
	if _, types, ok := strings.Cut(message, "interface conversion: "); ok {
		return Failure{Class: Common, Text: Conversion + wantedType(types)}
	}
	return Failure{Class: Custom, Text: template(message), lead: lead(message)}
}

// comparedValue matches what a test got or wanted, which is often printed without quotes.
var comparedValue = regexp.MustCompile(`(?i)(\b(?:got|have|want|wanted|expected|actual)\b:?|\s=)\s+.*?([,;] |\s(?:but|and) |$)`)

// OfTest returns the failure that a failed test's message names.
func OfTest(message string) Failure {
	return Failure{Class: Custom, Text: template(comparedValue.ReplaceAllString(message, "$1 0 $2"))}
}

// lead returns the template of "no such shelf" in "no such shelf: local history".
// A longer ending is a cause rather than a name.
func lead(message string) string {
	const maxName = 2
	colon := strings.LastIndexByte(message, ':')
	if colon < 0 || fixedWords(strings.Fields(template(message[colon+1:]))) > maxName || withoutStock(message[colon:]) != message[colon:] {
		return ""
	}
	return template(message[:colon])
}

// wantedType returns the type that a failed assertion asked for. The type that
// it met is a value, and the package's name may drift.
func wantedType(types string) string {
	_, wanted, ok := strings.Cut(types, ", not ")
	if !ok {
		_, wanted, _ = strings.Cut(types, " is not ")
	}
	wanted = strings.ReplaceAll(wanted, "interface {}", "any")
	if end := strings.IndexAny(wanted, ": \n\")"); end >= 0 {
		wanted = wanted[:end]
	}
	return wanted[strings.LastIndexByte(wanted, '.')+1:]
}

// stockPhrases come from the operating system or the standard library, and
// reach any function that passes an error on.
var stockPhrases = []string{
	"no such file or directory", "permission denied", "connection refused", "connection reset by peer",
	"context deadline exceeded", "context canceled", "too many open files", "no space left on device",
	"address already in use", "use of closed network connection", "unexpected end of JSON input",
	"looking for beginning of value", "no rows in result set", "should never happen", "should not happen",
}

// Distinctive reports whether the wording is so particular that one statement
// in the program is likely its only source.
func (f Failure) Distinctive() bool {
	const enough = 5
	return f.Class == Custom && fixedWords(strings.Fields(withoutStock(f.Text))) >= enough
}

// Phrases returns the first and the last few pairs of neighbouring words. The
// message's start and end count as words.
func (f Failure) Phrases() []string {
	const atEachEnd = 5
	words := strings.Fields("^ " + f.Text + " $")
	var phrases []string
	for i := 1; i < len(words); i++ {
		if i <= atEachEnd || i >= len(words)-atEachEnd {
			phrases = append(phrases, words[i-1]+" "+words[i])
		}
	}
	return phrases
}

func withoutStock(text string) string {
	for _, phrase := range stockPhrases {
		text = strings.ReplaceAll(text, phrase, "")
	}
	return text
}

// Agreement says how far two failures are one.
type Agreement int

// The degrees of agreement.
const (
	Differ     Agreement = iota
	OneName              // a name differs that may be a value
	Compatible           // one says more than the other, or they are two sides of a map race
	Equal
)

// Agree compares two failures.
func Agree(a, b Failure) Agreement {
	switch {
	case a.Text == b.Text:
		return Equal
	case a.Class == MapRace && b.Class == MapRace:
		return Compatible
	case a.Class != Custom || b.Class != Custom:
		return Differ
	}
	short, long := strings.Fields(a.Text), strings.Fields(b.Text)
	if len(short) > len(long) {
		short, long = long, short
	}
	head, tail := 0, 0
	for head < len(short) && short[head] == long[head] {
		head++
	}
	for head+tail < len(short) && short[len(short)-1-tail] == long[len(long)-1-tail] {
		tail++
	}
	shared := fixedWords(short[:head]) + fixedWords(short[len(short)-tail:])
	shortRest, longRest := short[head:len(short)-tail], long[head:len(long)-tail]
	switch {
	case slices.Contains(shortRest, "not") != slices.Contains(longRest, "not") && head > 0 && tail > 0:
		return Differ
	case len(shortRest) == 0 && shared >= 4:
		return Compatible
	case a.lead == b.lead && fixedWords(strings.Fields(a.lead)) >= 2, tail == len(short) && shared >= 2:
		return OneName
	case len(longRest) == 2 && shared >= 4 && head > 0 && tail > 0:
		return OneName
	case len(longRest) == 1 && shared >= 1 && (longRest[0] == mask || slices.Equal(shortRest, []string{mask})):
		return OneName
	case len(longRest) == 1 && len(shortRest) == 1 && shared >= 2 && head > 0: // a first word is the subject, not a value
		return OneName
	}
	return Differ
}
