package cluster

import "slices"

// compareHangs judges two hangs by their pile-ups. Who waits, and how many, varies
// with the traffic, so each one's foremost wait need only be somewhere in the
// other. But one lock held up by different code is two bugs.
func compareHangs(x, y *subject) verdict {
	inY, inX := make([]*judge, len(x.paths)), make([]*judge, len(y.paths))
	for i, a := range x.paths {
		for k, b := range y.paths {
			if a.stack.Wait != b.stack.Wait || inY[i] != nil || inX[k] != nil {
				continue
			}
			j := newJudge(x, y, a.pastLock(), b.pastLock())
			// Victims come from anywhere; a lone goroutine is known by its path.
			j.anyCaller = a.stack.Wait == forLock && !a.stack.Holder && !b.stack.Holder && len(x.paths) > 1 && len(y.paths) > 1
			if j.objection() == "" {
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

// pastLock drops the standard function that a goroutine waits in, since the
// stack's Wait already says it, for a Mutex and an RWMutex alike.
func (p path) pastLock() path {
	if len(p.steps) > 1 && p.steps[0].Package == "sync" {
		p.steps = p.steps[1:]
	}
	return p
}
