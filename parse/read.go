package parse

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/sift"
	"github.com/dejapanic/dejapanic/parse/internal/testlog"
	"github.com/dejapanic/dejapanic/parse/internal/unwrap"
)

// Read finds the crashes in a log or paste. It reads r once, to its end, in
// bounded memory. Input with no crash gives a Report with no Crashes; the only
// errors are r's own.
func Read(r io.Reader) (*Report, error) { return new(Logs).readOne(r) }

// MayHoldCrash is a quick test that most text without a crash fails. It is the
// one by which [Read] chooses the parts of a long log to look at.
func MayHoldCrash(text string) bool { return sift.HasSign([]byte(text)) }

// A reader turns the passages of a log into crashes.
type reader struct {
	started bool        // the input has had other lines than a Report's Text
	kept    *keptReader // set while the input is a Report's Text

	unclaimed  []string // the lines since the last that belonged to a stack
	stack      stack
	draft      *draft
	stackCache map[string]Goroutine // by the stack's text
	finished   []*draft
	versions   versions
	restart    bool // a program has started since the last crash
	language   string

	bytesUsed, copyBytesUsed int // of maxStackBytes and maxCopyBytes
	copiesFull               bool
	members                  int // of maxMembers
	cuts

	tests           testlog.Log
	unexplained     []Crash
	moreUnexplained int

	onStep func(Step) // set by Explain
	steps  []Step
}

// Passage implements [sift.Sink].
func (r *reader) Passage(p sift.Passage) {
	defer r.flushSteps()
	if p.Skipped > 0 {
		r.explain(stageSift, fmt.Sprintf("skipped %d bytes with no sign of a crash", p.Skipped))
	}
	text := p.Text
	for text != "" && (r.kept != nil || !r.started && strings.HasPrefix(text, keptStart)) {
		r.explain(stageScan, "a report's kept text")
		text = r.readKept(text)
	}
	text = r.readCopies(text)
	if text != "" {
		r.started = true
		lines, records := unwrap.Lines(text, func(pass string) { r.explain(stageUnwrap, pass) })
		for at := 0; at < len(lines); {
			taken := r.scanLine(lines[at:])
			r.noteRecords(records, at, at+taken)
			at += taken
		}
		if r.language == "" && r.draft == nil && len(r.finished) == 0 {
			r.language = otherLanguage(text)
		}
	}
	if p.MidLine && r.draft != nil {
		r.warn(limitLine)
	}
	if !p.Continued {
		r.endPassage()
		return
	}
	// What outlives a passage must not keep all of it in memory.
	for i, line := range r.unclaimed {
		r.unclaimed[i] = strings.Clone(line)
	}
}

// Mention implements [sift.Sink].
func (r *reader) Mention(line string) {
	if mayGiveVersion(line) {
		r.note(unwrap.Plain(line))
	}
}

// HasBareVersion implements [sift.Sink].
func (r *reader) HasBareVersion() bool {
	return slices.ContainsFunc(r.versions.claims, func(c claim) bool { return c.starts && !sift.HasV(bytesOf(c.line)) })
}

// note takes what a line of the ordinary log says about the program.
func (r *reader) note(line string) {
	r.restart = r.restart || mentionsStart(line) || containsAny(line, "estart", "exited")
	r.versions.read(line)
}

func (r *reader) endPassage() {
	r.finishCrash(r.unclaimed)
	r.flushUnclaimed(len(r.unclaimed))
}
