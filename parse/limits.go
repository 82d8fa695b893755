package parse

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// maxCrashes is a long crash loop. Past it, only crashes unlike the others
	// are kept, up to twice as many, and past that more serious crashes replace less serious ones.
	maxCrashes = 100
	// maxFrames is ten times what the runtime prints of one goroutine.
	maxFrames = 1000
	// maxMessage fits a panic that prints a whole request or diff.
	maxMessage = 8 << 10
	// maxStackBytes bounds the memory of a report's distinct stacks: about 1,500
	// of ten frames. Half as much again is reserved for failing goroutines.
	maxStackBytes = 3 << 20
	// maxCopyBytes bounds the text of goroutines that repeat another's stack.
	maxCopyBytes = 1 << 20
	// maxMembers bounds the goroutines past that whose numbers are kept, at about 1 MiB of text.
	maxMembers = 100_000

	// maxUnexplained is how many failed tests are named, beside the crashes.
	maxUnexplained = 100

	// maxAbove is how many lines above a stack its headline may be.
	maxAbove = 200
	// maxGap is how many lines of another log may come between two of a crash.
	maxGap = 40
	// maxContext is the length of a line that is kept beside a crash.
	maxContext = 300
	// maxNotes is how many of the lines between a headline and its stack are kept.
	maxNotes = 12
)

// A loss is a reason why some of a log was not read. A Report's Text names it by its value, so that a stored report still warns of it.
type loss string

const (
	limitCrashes loss = "crashes"
	limitFrames  loss = "frames"
	limitMessage loss = "message"
	limitStacks  loss = "stacks"
	limitReport  loss = "report"
	limitCopies  loss = "copies"
	limitMembers loss = "numbers"
	limitLine    loss = "line"
	limitJUnit   loss = "junit"
	damagedFrame loss = "damaged"
	lostFrame    loss = "lost"
)

var warnings = map[loss]string{
	damagedFrame: "A frame's function is missing or could not be read, so the frame is named after its file.",
	lostFrame:    "Frames inside a stack were left out or could not be read. If one of them failed, the site shown is only its caller.",
	limitCrashes: "The log holds more than 100 crashes, and %d of them were left out: first repeats, and then the less grave. No cluster counts those. To count all, send the log with dejapanic submit --follow, in place of this report.",
	limitFrames:  "A stack has more than 1,000 frames or 256 KiB. Its outer frames were left out.",
	limitMessage: "A message is longer than 8 KiB. Its end was left out.",
	limitStacks:  "The distinct stacks take more than 3 MiB. Later goroutines with a new stack were only counted.",
	limitReport:  "The crashes take about 4 MiB or more. Later ones were left out.",
	limitCopies:  "Goroutines that repeat another's stack take more than 1 MiB. Later ones were kept without their arguments.",
	limitMembers: "More than 100,000 goroutines repeat another's stack. Later ones were counted without their numbers.",
	limitJUnit:   "A JUnit file is larger than 16 MiB. Its later tests' results were not read.",
	limitLine:    "A line is longer than 1 MiB. It was read in pieces, and a frame may have been lost between them.",
}

// cuts holds what the limits have cut from a report.
type cuts struct {
	passed  []loss
	omitted int // crashes
}

func (c *cuts) warn(passed loss) {
	if _, known := warnings[passed]; known && !slices.Contains(c.passed, passed) {
		c.passed = append(c.passed, passed)
	}
}

func (c *cuts) warnings() (words []string) {
	for _, passed := range c.passed {
		words = append(words, strings.Replace(warnings[passed], "%d", strconv.Itoa(c.omitted), 1))
	}
	return words
}

// LeftOutCrashes reports whether a report's warnings say that its log has more crashes than it holds.
// Only their words are stored and sent, so any warning of such a loss has these.
func LeftOutCrashes(said []string) bool {
	return slices.ContainsFunc(said, func(warning string) bool {
		return strings.Contains(warning, " crashes") && strings.Contains(warning, " were left out")
	})
}

// clip returns at most n bytes of s, and no part of a character.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return strings.Clone(s[:n])
}

// clipText is clip for a log's own words. It leaves out a word that the limit would part, since half a secret no longer looks like one.
func clipText(s string, n int) string {
	if len(s) <= n {
		return s
	}
	const longestWord = 250
	kept := clip(s, n)
	if end := strings.LastIndexAny(s[:len(kept)+1], " \t\n\","); end > 0 && len(kept)-end < longestWord {
		return kept[:end]
	}
	return kept
}
