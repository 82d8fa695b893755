package statement

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Relation says what two statements are to each other.
type Relation int

// The relations. All from Unchanged on mean one statement.
const (
	Unknown Relation = iota
	Other
	Unchanged
	Edited
	Moved // to another function, or with its function to another name or package
	Extracted
)

// One reports whether the relation means one statement.
func (r Relation) One() bool { return r >= Unchanged }

// RelateAll relates two crashes that each failed at one of some statements, as
// when several releases fit. It says only what holds whichever they were.
func RelateAll(as, bs []Statement) Relation {
	all := Unknown
	for _, a := range as {
		for _, b := range bs {
			r := Relate(a, b)
			if all != Unknown && all.One() != r.One() {
				return Unknown
			}
			all = max(all, r)
		}
	}
	return all
}

// Relate says whether a and b are one statement, in one build or in two.
func Relate(a, b Statement) Relation {
	switch {
	case a.Hash() == b.Hash():
		return relateCopies(a, b)
	case a.sameFunction(b.Place) && edited(a, b):
		return Edited
	case renamed(a, b) && edited(a, b):
		return Moved
	case extracted(a, b) || extracted(b, a):
		return Extracted
	}
	return Other
}

// distinctiveWords is how many tokens make a line unlikely to be written twice by chance.
const distinctiveWords = 5

// relateCopies relates two statements with equal text. A build may have that text many
// times, so each statement must be the best match for the other among those copies.
func relateCopies(a, b Statement) Relation {
	if !closest(a.Place, b) || !closest(b.Place, a) {
		return Other
	}
	if a.sameFunction(b.Place) {
		return Unchanged
	}
	many := a.Common || b.Common
	unique := !many && len(a.Copies) == 0 && len(b.Copies) == 0
	sameSurroundings := surroundings(a.Place, b.Place) >= 0.5
	switch {
	case unique && (len(a.Words) >= distinctiveWords || sameSurroundings):
		return Moved
	case !many && (sameSurroundings || a.Func == b.Func):
		return Moved
	case many && sameSurroundings && renamed(a, b):
		return Moved
	}
	return Other
}

// SetCopies keeps, of the other lines that read the same, those that are most like s.
func (s *Statement) SetCopies(all []Place) {
	const kept = 12
	slices.SortStableFunc(all, func(p, q Place) int { return cmp.Compare(likeness(s.Place, q), likeness(s.Place, p)) })
	s.Copies = nil
	for i, c := range all {
		switch {
		case i >= kept:
			s.Common = s.Common || surroundings(s.Place, c) >= 0.5
		case s.sameFunction(c): // whole, so that it can be told by its order
			s.Copies = append(s.Copies, c.Around(max(c.At, near)))
		default:
			s.Copies = append(s.Copies, c.Around(near))
		}
	}
}

// closest reports whether s is more like p than all of its copies are.
func closest(p Place, s Statement) bool {
	own := likeness(p, s.Place)
	return !slices.ContainsFunc(s.Copies, func(c Place) bool { return likeness(p, c) >= own })
}

// likeness ranks the places that a line may have gone to. Staying in its function outweighs all else.
func likeness(p, q Place) float64 {
	score := surroundings(p, q)
	for _, sign := range []struct {
		holds  bool
		weight float64
	}{
		{p.sameFunction(q), 4},
		{p.Func == q.Func, 0.5},
		{bareName(p.Func) == bareName(q.Func), 0.25},
		{receiver(p.Func) == receiver(q.Func), 0.1},
		{path.Dir(p.Path) == path.Dir(q.Path), 0.1},
		{p.File() == q.File(), 0.05},
		{p.ordinal() == q.ordinal(), 0.02},
	} {
		if sign.holds {
			score += sign.weight
		}
	}
	return score
}

func bareName(function string) string { return function[strings.LastIndexByte(function, '.')+1:] }
func receiver(function string) string { return strings.TrimSuffix(function, bareName(function)) }

// near is how many lines on each side are a line's surroundings.
const near = 6

// surroundings says from 0 to 1 how alike the lines around two places are. The nearest count most.
func surroundings(p, q Place) float64 {
	var shared, all float64
	for _, side := range [][2][]Hash{{p.before(near), q.before(near)}, {p.after(near), q.after(near)}} {
		for _, at := range common(side[0], side[1]) {
			shared += nearness(at.a) + nearness(at.b)
		}
		for _, lines := range side {
			for i := range lines {
				all += nearness(i)
			}
		}
	}
	if all == 0 { // each is its function's only line
		return 1
	}
	return shared / all
}

func nearness(distance int) float64 { return 1 / float64(distance+2) }

// renamed reports whether the statements' functions may be one under two names:
// their file never has both, and they share most of their lines.
func renamed(a, b Statement) bool {
	coexist := slices.Contains(a.Funcs, HashOf(b.Func)) || slices.Contains(b.Funcs, HashOf(a.Func))
	return a.Path == b.Path && !coexist && similarity(a.Lines, b.Lines) >= 0.6
}

// edited reports whether b is what a was changed to: it stands in a's place, and keeps much of its wording.
func edited(a, b Statement) bool {
	if slices.Contains(b.Lines, a.Hash()) && slices.Contains(a.Lines, b.Hash()) { // both are in both builds
		return false
	}
	change, ok := changeAt(a.Place, b.Place)
	switch wording := similarity(a.Words, b.Words); {
	case !ok:
		// In a function that was rearranged, each must be missing from the other's build.
		gone := !slices.Contains(b.Lines, a.Hash()) && !slices.Contains(a.Lines, b.Hash())
		return gone && a.whole() && b.whole() && a.sameFunction(b.Place) && len(a.Words) >= 2*distinctiveWords && wording >= 0.85
	case change.lineForLine:
		return wording >= 0.5
	default:
		return wording >= 0.7
	}
}

// extracted reports whether inner is outer, reworded in a new function that is called in its place.
func extracted(outer, inner Statement) bool {
	if inner.Caller == nil || outer.Func != inner.Caller.Func || outer.File() != inner.Caller.File() || slices.Contains(outer.Funcs, HashOf(inner.Func)) {
		return false
	}
	_, replaced := changeAt(outer.Place, *inner.Caller)
	return replaced && similarity(outer.Words, inner.Words) >= 0.5
}
