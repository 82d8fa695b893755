package hang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/symbol"
	"github.com/dejapanic/dejapanic/parse"
)

// maxLinks is as much of a chain as a person can follow.
const maxLinks = 8

// describe fills in what a finding says.
func (d *dump) describe(h *Hang, found *finding) {
	if h.Verdict == Healthy || found.cause == "" && found.leak != nil {
		return
	}
	h.Cause, h.Cycle, h.Culprits = found.cause, found.cycle, d.culprits(found)
	for i, s := range found.steps {
		link := Link{Goroutine: s.id, Frame: d.site(s.stack), Does: d.does(s.node)}
		link.Name = nameOf(link.Frame)
		holder := Holder{Goroutine: s.id, Frame: link.Frame}
		if held := s.by.held; held != nil {
			link.Holds, holder.Lock, holder.Taken = held.Name, held.Name, new(s.taken())
			link.Name = nameOf(s.taken())
		}
		if holder.Taken != nil || found.guessed && i > 0 {
			h.Holders = append(h.Holders, holder)
		}
		h.Chain, h.Involved = append(h.Chain, link), append(h.Involved, s.Goroutine)
	}
	h.Holders = h.Holders[:min(len(h.Holders), maxLinks)]
	if len(h.Chain) > maxLinks || found.guessed {
		h.Chain, h.Cycle = nil, false
	}
	if leak := found.leak; leak != nil {
		lock := found.culprit.wanted.Name
		h.Holders = []Holder{{Frame: leak.Taken, Lock: lock, Taken: &leak.Taken}}
		h.Chain = append(h.Chain, Link{Name: nameOf(leak.Taken), Frame: leak.Taken, Holds: lock, Does: "has returned"})
	}
}

// taken returns the line at which a step took the lock that the step before it waits for.
func (s step) taken() parse.Frame {
	f := s.Frames[s.by.held.frame]
	return parse.Frame{Func: f.Func, File: f.File, Line: s.by.held.line}
}

// culprits names the code behind a cause, in terms that stay the same whoever else runs into it.
func (d *dump) culprits(found *finding) (culprits []string) {
	// Packages move and are renamed, and a method's type says enough.
	id := func(f parse.Frame) string {
		s := symbol.Of(f)
		if s.Receiver != "" {
			return s.Local()
		}
		return s.PackageName() + "." + s.Local()
	}
	last := found.steps[len(found.steps)-1]
	switch {
	case found.cause == "":
		return nil
	case found.leak != nil:
		return []string{id(found.leak.Taken) + " " + last.wanted.Name}
	case found.cause == HolderBlocked:
		return []string{id(last.taken()) + " " + id(d.site(last.stack))}
	case !found.cycle:
		return []string{last.at.PackageName() + " " + last.wanted.Name}
	case found.cause != LockOrder:
		return []string{id(found.steps[0].taken()) + " " + found.steps[0].by.held.Name}
	}
	// Any function that takes the locks in one order may meet the one that takes them in the other.
	var locks []string
	for _, s := range found.steps {
		locks = append(locks, s.wanted.Name)
	}
	slices.Sort(locks)
	for _, s := range found.steps {
		if s.by.held != nil {
			culprits = append(culprits, id(s.taken())+" "+strings.Join(slices.Compact(locks), " "))
		}
	}
	slices.Sort(culprits)
	return slices.Compact(culprits)
}

// pileUps returns the foremost waits and the stuck one, the largest first.
func (d *dump) pileUps(stuck *wait) (piles []PileUp) {
	const most = 10
	for i, w := range d.waits {
		// Beside a likelier wait, a loop is only noise, unless it is known to have leaked.
		noise := w.level == idle || w.level == doubtful && d.waits[0].level == suspect && !d.leakList
		if w != stuck && (noise || i >= most) {
			continue
		}
		s := w.commonest
		pile := PileUp{Count: w.count, Wait: cmp.Or(s.State, string(w.kind)), Longest: w.longest, Site: d.site(s), Goroutine: s.Goroutine}
		pile.Words = fmt.Sprintf("%s %s%s.", verb(w.count, "It", "They"), s.doing(w.count), w.durationWords())
		if s.CreatedBy != nil {
			pile.Words += fmt.Sprintf(" Started by %s (%s).", quoted(*s.CreatedBy), position(*s.CreatedBy))
		}
		if d.opts.Baseline != nil || d.opts.Earlier != nil {
			pile.Before = &w.before
			pile.Words += fmt.Sprintf(" Before: %d.", w.before)
		}
		piles = append(piles, pile)
	}
	slices.SortStableFunc(piles, func(a, b PileUp) int { return cmp.Compare(b.Count, a.Count) })
	return piles
}
