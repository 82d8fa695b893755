package cluster

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

// hangStacks returns the waits that make a hang what it is: the foremost, those
// like it, and those that may hold its lock.
func hangStacks(c *parse.Crash) []Stack {
	const maxAlike, maxHolders, dwarfed = 6, 2, 10
	all := waits(c)
	if len(all) == 0 {
		return []Stack{newStack(c.Kind, c.Frames)}
	}
	var stacks []Stack
	var alike, holders int
	for _, w := range all {
		// Any wait for a lock is telling. Others are noise beside a far larger pile.
		telling := w.what == all[0].what && w.idle == all[0].idle && (w.what == forLock || w.rank()*dwarfed >= all[0].rank())
		switch {
		case w.holder && holders < maxHolders:
			holders++
		case !w.holder && alike < maxAlike && telling:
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

// compareHangs judges two hangs by their pile-ups. Who waits, and how many, varies
// with the traffic, so each one's foremost wait need only be somewhere in the
// other. But one lock held up by different code is two bugs.
func compareHangs(x, y *subject) verdict {
	inY, inX := make([]*judge, len(x.paths)), make([]*judge, len(y.paths))
	for i, a := range x.paths {
		for k, b := range y.paths {
			// A holder may be caught in any of its waits, and a profile does not say which.
			alike := a.stack.Wait == b.stack.Wait || a.stack.Holder && b.stack.Holder
			if !alike || inY[i] != nil || inX[k] != nil {
				continue
			}
			j := newJudge(x, y, a.pastLock(), b.pastLock())
			// Victims come from anywhere; a lone goroutine is known by its path.
			j.anyCaller = a.stack.Wait == forLock && !a.stack.Holder && !b.stack.Holder && len(x.paths) > 1 && len(y.paths) > 1
			if j.objection() == "" || a.stack.Wait == forNothing && (a.runsIn(b) || b.runsIn(a)) {
				inY[i], inX[k] = j, j
			}
		}
	}
	shared := slices.DeleteFunc(slices.Clone(inY), func(j *judge) bool { return j == nil })
	if len(shared) == 0 {
		j := newJudge(x, y, x.paths[0], y.paths[0])
		return doubt(j.share, "The goroutines wait in different places: "+x.place()+" in one and "+y.place()+" in the other.", j)
	}
	share := 2 * float64(len(shared)) / float64(len(x.paths)+len(y.paths))
	where := shared[0].a.stack.place(x.opts)
	foundX, missedX := holders(x, inY)
	foundY, missedY := holders(y, inX)
	switch {
	case missedX && missedY:
		return doubt(0.5+share/2, "Goroutines wait in "+where+" in both, but different code seems to hold them up.", shared...)
	case (x.first().Wait != forLock || y.first().Wait != forLock) && slices.Contains(inY, nil) && slices.Contains(inX, nil):
		// What they share may be waits that this program always has.
		return doubt(0.4+share/2, "Goroutines wait in "+where+" in both, but each has waits that the other lacks.", shared...)
	case inY[0] != nil && inX[0] != nil, foundX && foundY && len(shared) > 1:
		v := sure(share, sentence("The same pile-up in "+where, shared[0].drift()), shared...)
		v.partial = missedX && !foundY || missedY && !foundX // one does not show who holds the lock
		return v
	}
	return doubt(0.4+share/2, "Goroutines wait in "+where+" in both, but most pile up in different places.", shared...)
}

// holders reports whether some of a hang's lock holders are in the other, and whether some are not.
func holders(s *subject, matches []*judge) (found, missed bool) {
	for i, p := range s.paths {
		if p.stack.Holder {
			found, missed = found || matches[i] != nil, missed || matches[i] == nil
		}
	}
	return found, missed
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
