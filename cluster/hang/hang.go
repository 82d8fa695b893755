// Package hang explains a dump of goroutines: which of them are stuck, who they
// wait for, and why. It only computes. What the source shows is handed to it as [Code].
package hang

import (
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Options holds what is known beside the dump. All of it may be left out.
type Options struct {
	// Modules lists the project's own module prefixes. They only choose which frames are named.
	Modules []string
	Code    *Code
	// Baseline is a dump of the program in good health. Its waits are no hang.
	Baseline *parse.Crash
	// Earlier is an earlier dump of the same process.
	Earlier *parse.Crash
}

// Verdict says whether a dump shows a hang.
type Verdict string

// The verdicts.
const (
	Stuck   Verdict = "stuck"
	Unsure  Verdict = "unsure" // some waits may be a hang, but a healthy program could have them too
	Healthy Verdict = "nothing_stuck"
)

// Cause says how a lock is to blame. It is empty if none is, or there is no telling.
type Cause string

// The causes. These words are part of the API, and of stored fingerprints.
const (
	NotReleased   Cause = "lock_not_released"
	LockOrder     Cause = "lock_order"
	RecursiveRead Cause = "recursive_read_lock"
	HolderBlocked Cause = "holder_blocked"
)

// Words names the cause for people.
func (c Cause) Words() string {
	return map[Cause]string{
		NotReleased: "a lock that is not released", LockOrder: "locks taken in opposite orders",
		RecursiveRead: "a read lock taken again behind a writer", HolderBlocked: "a lock whose holder is blocked",
	}[c]
}

// Hang is what a dump shows.
type Hang struct {
	Verdict Verdict
	Cause   Cause
	// Summary is a few sentences, with the names from the code between backquotes.
	Summary string
	// Chain holds goroutines that each wait for the next. If Cycle is set, the last waits for the first.
	Chain   []Link
	Cycle   bool
	Holders []Holder
	// PileUps holds the waits that are not idle, the largest first.
	PileUps []PileUp
	// Goroutine is the one that shows the hang best, and Site is where it is stuck. Both are nil if nothing is.
	Goroutine *parse.Goroutine
	Site      *parse.Frame
	// Involved holds the goroutines of the chain, and then those of the pile-ups.
	Involved []*parse.Goroutine

	// Telling holds the goroutines that tell this hang from others, the foremost first.
	Telling []Telling
	// Culprits names the code behind the cause. Two hangs with one cause and a culprit in common are one bug.
	Culprits []string
}

// Link is one step of a chain of waits.
type Link struct {
	Goroutine int // its number, or 0
	Name      string
	Frame     parse.Frame
	// Holds names the lock that the link before waits for, if this one has it.
	Holds string
	// Does is as in "waits for `Index.mu`".
	Does string
}

// Holder is a goroutine that holds a lock that others wait for.
type Holder struct {
	Goroutine int // its number, or 0
	// Frame is its innermost frame of the project's own code.
	Frame parse.Frame
	// Lock and Taken are the lock's name and the line that took it. Without the source they
	// are empty, and all that is known is that the goroutine is inside the locked object.
	Lock  string
	Taken *parse.Frame
}

// PileUp is the goroutines that wait for one thing in one function.
type PileUp struct {
	Count int
	// Wait is the runtime's word for their state, or else what the frames show, as in "a lock".
	Wait    string
	Longest time.Duration
	Site    parse.Frame
	// Goroutine is the commonest stack among them.
	Goroutine *parse.Goroutine
	// Before is how many waited there in the baseline or the earlier dump, if there is one.
	Before *int
	// Words tells the rest in a sentence or two.
	Words string
}

// Telling is a stack that identifies a hang.
type Telling struct {
	Frames []parse.Frame
	Wait   Kind
	Holder bool
}

// Is reports whether a crash is one that [Explain] is for.
func Is(kind parse.Kind) bool {
	return kind == parse.KindDump || kind == parse.KindDeadlock || kind == parse.KindTimeout
}

// Explain returns what a dump shows, or nil for any other kind of crash.
func Explain(c *parse.Crash, opts Options) *Hang {
	if !Is(c.Kind) {
		return nil
	}
	d := readDump(c, opts)
	d.compare()
	d.judge()
	locks := newGraph(d)
	found := locks.explain()
	locks.excuseContention()
	d.rank()

	h := &Hang{Verdict: d.verdict(found), Telling: d.telling(found)}
	if h.Verdict != Healthy && len(d.waits) > 0 {
		stuck := d.waits[0].commonest
		if found != nil && found.cause != "" {
			stuck = found.culprit.stack
		}
		h.Goroutine, h.Site = stuck.Goroutine, new(d.site(stuck))
		h.PileUps = d.pileUps(stuck.wait)
	}
	if found != nil {
		d.describe(h, found)
	}
	for _, pile := range h.PileUps {
		h.Involved = append(h.Involved, pile.Goroutine)
	}
	d.summarise(h, found)
	return h
}

func (d *dump) verdict(found *finding) Verdict {
	switch {
	case found != nil && found.cause != "":
		return Stuck
	case len(d.waits) == 0 || d.waits[0].level == idle:
		if d.provenByRuntime() && len(d.stacks) > 0 || d.Kind != parse.KindDump {
			return Stuck
		}
		return Healthy
	case slices.ContainsFunc(d.waits, func(w *wait) bool { return w.level > idle && d.proven(w) }):
		return Stuck
	}
	return Unsure
}

// site returns a stack's innermost frame of the project's own code, or the nearest thing to it.
func (d *dump) site(s *stack) parse.Frame {
	frames := s.written()
	if i := (&parse.Crash{Frames: frames, CreatedBy: s.CreatedBy}).Site(d.opts.Modules); i >= 0 {
		return frames[i]
	}
	return s.Frames[s.first]
}

// written returns the frames without the function that the compiler makes of a go statement.
func (s *stack) written() []parse.Frame {
	frames := s.Frames
	// Before Go 1.22 it is named like a closure, and only its line gives it away.
	if last := len(frames) - 2; last >= 1 && s.CreatedBy != nil && !frames[last-1].Standard() {
		if f := frames[last]; f.Line == s.CreatedBy.Line && isClosureOf(f, *s.CreatedBy) {
			frames = frames[:last]
		}
	}
	return slices.DeleteFunc(slices.Clone(frames), func(f parse.Frame) bool { return !f.Standard() && symbol.Of(f).Generated })
}
