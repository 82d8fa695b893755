package cluster

import (
	"cmp"
	"encoding/hex"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// Explained is what a hang comes to when the source or a baseline is at hand. It quotes no code.
type Explained struct {
	Cause hang.Cause `json:"cause,omitempty"`
	// Culprits holds a hash for each piece of code behind the cause.
	Culprits []string `json:"culprits,omitempty"`
	// Stacks and Idle stand in for the fingerprint's own.
	Stacks []Stack `json:"stacks"`
	Idle   bool    `json:"idle,omitempty"`
}

// Explain gives the fingerprint of a hang what the options show of its crash, which changes its signature.
// It returns the explanation, or nil for any other kind of crash.
func (f *Fingerprint) Explain(c *parse.Crash, opts hang.Options) *hang.Hang {
	h := hang.Explain(c, opts)
	if h == nil || opts.Code == nil && opts.Baseline == nil {
		return h
	}
	f.Explained = &Explained{Cause: h.Cause, Stacks: hangStacks(c, h), Idle: h.Verdict == hang.Healthy}
	redactPaths(f.Explained.Stacks)
	for _, culprit := range h.Culprits {
		sum := hash(string(h.Cause), culprit)
		f.Explained.Culprits = append(f.Explained.Culprits, hex.EncodeToString(sum[:8]))
	}
	return h
}

// Resample takes the frames from another crash with the same signature, so that none of the first one's paths is left.
func (f *Fingerprint) Resample(c *parse.Crash) {
	f.Stacks = NewFingerprint(c).Stacks
	if f.Explained == nil {
		return
	}
	files := map[string]string{}
	for _, g := range c.Goroutines {
		for _, frame := range g.Frames {
			files[frame.Func] = frame.File
		}
	}
	for _, s := range f.Explained.Stacks {
		for i, frame := range s.Frames {
			s.Frames[i].File = cmp.Or(clip(files[frame.Func], maxSymbol), symbol.File(frame))
		}
	}
	redactPaths(f.Explained.Stacks)
}

// WithCode returns the fingerprint or, if there is code, a copy whose stacks are those that the code points to.
func (f *Fingerprint) WithCode(c *parse.Crash, code *hang.Code) *Fingerprint {
	if code == nil {
		return f
	}
	told := *f
	told.Explain(c, hang.Options{Code: code})
	return told.explained()
}

// explained returns the fingerprint with the stacks of its explanation, if it has one.
func (f *Fingerprint) explained() *Fingerprint {
	if f.Explained == nil {
		return f
	}
	told := *f
	told.Stacks, told.Idle = f.Explained.Stacks, f.Explained.Idle
	return &told
}

// HasCause reports whether the source has shown the cause of a hang.
func (f *Fingerprint) HasCause() bool { return f.Explained != nil && f.Explained.Cause != "" }

func compareCauses(a, b *Fingerprint) (both, same bool) {
	if !a.HasCause() || !b.HasCause() {
		return false, false
	}
	return true, slices.ContainsFunc(a.Explained.Culprits, func(culprit string) bool { return slices.Contains(b.Explained.Culprits, culprit) })
}

// BySource reports whether the source shows two crashes to have one statement or one cause of a hang, or to have two.
func BySource(a, b *Fingerprint) (one, two bool) {
	if both, same := compareCauses(a, b); both {
		return same, !same
	}
	relation := statement.RelateAll(a.Statements, b.Statements)
	return relation.One(), relation == statement.Other
}

// hangStacks returns the waits that identify a hang, the foremost first.
func hangStacks(c *parse.Crash, h *hang.Hang) (stacks []Stack) {
	if len(h.Telling) == 0 {
		return []Stack{newStack(c.Kind, c.Frames)}
	}
	for _, t := range h.Telling {
		s := newStack(c.Kind, t.Frames)
		s.Wait, s.Holder = t.Wait, t.Holder
		stacks = append(stacks, s)
	}
	return stacks
}

// hangEvidence is what the waits of two hangs have in common.
type hangEvidence struct {
	// shared holds the waits that are in both.
	shared []*paths
	a, b   hangSide
	// causes says that the source shows a cause for both, and oneCause that it is the same.
	causes, oneCause bool
}

// A hangSide says how one hang's waits are found in the other.
type hangSide struct {
	foremostFound bool
	waitMissing   bool
	holderFound   bool
	holderMissing bool
}

// gatherHangs pairs the waits of two hangs. Who waits, and how many, varies with
// the traffic, so a wait may be anywhere in the other hang.
func (e *evidence) gatherHangs() {
	e.hang.causes, e.hang.oneCause = compareCauses(e.a.Fingerprint, e.b.Fingerprint)
	foundA, foundB := make([]bool, len(e.a.paths)), make([]bool, len(e.b.paths))
	for i, a := range e.a.paths {
		for k, b := range e.b.paths {
			if foundA[i] || foundB[k] {
				continue
			}
			if p := e.sameWait(a, b); p != nil {
				foundA[i], foundB[k] = true, true
				e.hang.shared = append(e.hang.shared, p)
			}
		}
	}
	e.hang.a, e.hang.b = newHangSide(e.a, foundA), newHangSide(e.b, foundB)
	if len(e.hang.shared) == 0 {
		e.show(e.newPaths(e.a.paths[0], e.b.paths[0]))
		return
	}
	e.shown, e.drift = e.hang.shared, e.hang.shared[0].drift()
	e.share = 2 * float64(len(e.hang.shared)) / float64(len(e.a.paths)+len(e.b.paths))
}

// sameWait returns the two stacks compared, or nil if they are not one wait.
func (e *evidence) sameWait(a, b path) *paths {
	// A holder may be caught in any of its waits, and a profile does not say which.
	// Nor does it tell a send from a receive, but one line does only one of them.
	if a.stack.Wait != b.stack.Wait && (!a.stack.Holder || !b.stack.Holder) && !a.waitsOnLineOf(b) {
		return nil
	}
	p := e.newPaths(a.pastLock(), b.pastLock())
	// Goroutines reach a held lock from anywhere. One that waits alone is known by its callers.
	victims := a.stack.Wait == hang.ForLock && !a.stack.Holder && !b.stack.Holder
	p.anyCaller = victims && len(e.a.paths) > 1 && len(e.b.paths) > 1
	p.decide()
	oneLoop := a.stack.Wait == hang.Running && b.stack.Wait == hang.Running && (a.runsIn(b) || b.runsIn(a))
	if !p.agree() && !oneLoop {
		return nil
	}
	return p
}

func newHangSide(s *subject, found []bool) hangSide {
	side := hangSide{foremostFound: found[0], waitMissing: slices.Contains(found, false)}
	for i, p := range s.paths {
		switch {
		case !p.stack.Holder:
		case found[i]:
			side.holderFound = true
		default:
			side.holderMissing = true
		}
	}
	return side
}

// samePileUp reports whether each hang's foremost wait is in the other, or they
// share a lock's holder and one of its victims.
func (h hangEvidence) samePileUp() bool {
	return h.a.foremostFound && h.b.foremostFound || h.a.holderFound && h.b.holderFound && len(h.shared) > 1
}

// holderUnseen reports whether only one hang shows who holds the lock.
func (h hangEvidence) holderUnseen() bool {
	return h.a.holderMissing && !h.b.holderFound || h.b.holderMissing && !h.a.holderFound
}

func (p path) waitsOnLineOf(other path) bool {
	a, b := p.from(inProgram), other.from(inProgram)
	return a != nil && b != nil && a[0].id() == b[0].id() && sameLine(a[0], b[0])
}

// runsIn reports whether a running goroutine is just below the other's function.
// A dump catches an endless loop at any point of its body.
func (p path) runsIn(other path) bool {
	const near = 3
	i := slices.IndexFunc(other.steps, inProgram)
	return i >= 0 && other.steps[i].own && slices.ContainsFunc(p.steps[:min(len(p.steps), near)], func(s step) bool { return s.id() == other.steps[i].id() })
}

// pastLock drops the standard function that a goroutine waits in, since the
// stack's Wait already says it, for a Mutex and an RWMutex alike.
func (p path) pastLock() path {
	if len(p.steps) > 1 && p.steps[0].Package == "sync" {
		p.steps = p.steps[1:]
	}
	return p
}
