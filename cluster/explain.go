package cluster

import (
	"slices"
	"strings"
)

// describe says what changed in the i-th pair, given whether the stacks are one bug.
func (j *judge) describe(i int, same bool) (Change, string) {
	p := j.pairs[i]
	if note := j.notes[p.a] + j.notes[p.b]; note != "" && same {
		return Drifted, note
	}
	if p.matches() {
		switch {
		case p.a.Package != p.b.Package && !same && p.a.PackageName() != p.b.PackageName():
			return Different, "in another package"
		case p.a.Package != p.b.Package:
			return Drifted, "the package moved"
		case p.a.Generic != p.b.Generic:
			return Drifted, "a function became generic"
		case p.a.Closure && p.a.frame.Name() != p.b.frame.Name():
			return Drifted, "closures were renumbered"
		}
		return Same, ""
	}
	later := j.pairs[i:]
	if p.a == nil && j.a.cut && !slices.ContainsFunc(later, func(p pair) bool { return p.a != nil }) ||
		p.b == nil && j.b.cut && !slices.ContainsFunc(later, func(p pair) bool { return p.b != nil }) {
		return Ignored, "one stack was cut short"
	}
	rejoin := slices.ContainsFunc(later, pair.matches)
	switch {
	case !same:
		return Different, ""
	case rejoin && p.a == nil:
		return Drifted, "a wrapper was added"
	case rejoin && p.b == nil:
		return Drifted, "a wrapper was removed"
	}
	return Drifted, "a caller changed"
}

// drift lists what changed between two stacks of one bug.
func (j *judge) drift() []string {
	var notes []string
	for i := range j.pairs {
		if _, note := j.describe(i, true); note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// sentence joins a finding and the drift that it overlooks.
func sentence(finding string, drift []string) string {
	switch n := len(drift); n {
	case 0:
		return finding + "."
	case 1:
		return finding + ", though " + drift[0] + "."
	default:
		return finding + ", though " + strings.Join(drift[:n-1], ", ") + " and " + drift[n-1] + "."
	}
}
