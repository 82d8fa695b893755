package cluster

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

// hangStacks returns the waits that identify a hang: the top-ranked one, those
// of the same kind, and those that may hold its lock.
func hangStacks(c *parse.Crash) []Stack {
	const maxAlike, maxHolders, noiseRatio = 6, 2, 10
	all := waits(c)
	if len(all) == 0 {
		return []Stack{newStack(c.Kind, c.Frames)}
	}
	var stacks []Stack
	var alike, holders int
	for _, w := range all {
		// Any wait for a lock counts. Other waits are noise beside a far larger pile-up.
		significant := w.what == all[0].what && w.idle == all[0].idle && (w.what == forLock || w.rank()*noiseRatio >= all[0].rank())
		switch {
		case w.holder && holders < maxHolders:
			holders++
		case !w.holder && alike < maxAlike && significant:
			alike++
		case w.main:
		default:
			continue
		}
		s := newStack(c.Kind, withoutGoWrapper(w.goroutine))
		s.Wait, s.Holder = w.what, w.holder
		stacks = append(stacks, s)
	}
	return stacks
}

// withoutGoWrapper drops the function that the compiler makes of a go statement.
// Before Go 1.22 it is named like a closure, and only its line gives it away.
func withoutGoWrapper(g parse.Goroutine) []parse.Frame {
	last := len(g.Frames) - 2 // runtime.goexit follows it
	if last < 1 || g.CreatedBy == nil || g.Frames[last-1].Standard() {
		return g.Frames
	}
	if f := g.Frames[last]; f.Line == g.CreatedBy.Line && strings.HasPrefix(f.Func, g.CreatedBy.Func+".func") {
		return g.Frames[:last]
	}
	return g.Frames
}

// hangEvidence is what the waits of two hangs have in common.
type hangEvidence struct {
	// shared holds the waits that are in both.
	shared []*paths
	a, b   hangSide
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
	if a.stack.Wait != b.stack.Wait && (!a.stack.Holder || !b.stack.Holder) {
		return nil
	}
	p := e.newPaths(a.pastLock(), b.pastLock())
	// Goroutines reach a held lock from anywhere. One that waits alone is known by its callers.
	victims := a.stack.Wait == forLock && !a.stack.Holder && !b.stack.Holder
	p.anyCaller = victims && len(e.a.paths) > 1 && len(e.b.paths) > 1
	p.decide()
	oneLoop := a.stack.Wait == forNothing && (a.runsIn(b) || b.runsIn(a))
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
