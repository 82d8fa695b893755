package cluster

import (
	"slices"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
)

// pathRules decide whether two stacks reach one failure by one path.
var pathRules = []rule[*paths]{
	{
		id:   "no-frames",
		when: func(p *paths) bool { return len(p.a.steps) == 0 || len(p.b.steps) == 0 },
		then: twoBugs, reason: "there are no frames to go by",
		example: example{"nil | ", "nil | ~a.get"},
	},
	{
		id: "other-standard-call",
		when: func(p *paths) bool {
			a, b := p.a.steps[0], p.b.steps[0]
			sameFunction := a.Func == b.Func || (a.Unnamed || b.Unnamed) && sameName(a, b)
			return a.standard != b.standard || a.standard && (!sameFunction || a.PackageName() != b.PackageName())
		},
		then: twoBugs, reason: "one is in {a} and the other in {b}",
		example: example{"nil | bytes.(*Buffer).Write ~a.Card", "nil | net/url.(*URL).String ~a.Card"},
	},

	// Stacks that lie wholly in the standard library.
	{
		id:   "one-all-standard",
		when: func(p *paths) bool { return (p.a.from(inProgram) == nil) != (p.b.from(inProgram) == nil) },
		then: twoBugs, reason: "only one has frames outside the standard library",
		example: example{"nil | io.Copy net/http.serve", "nil | io.Copy ~a.Save"},
	},
	{
		id: "other-standard-path",
		when: func(p *paths) bool {
			_, _, differs := p.firstDifference()
			return p.inner == nil && differs
		},
		then: twoBugs, reason: "one is in {a} and the other in {b}",
		example: example{"nil | io.Copy net/http.serve", "nil | io.Copy os/exec.feed"},
	},
	{
		id:   "same-standard-path",
		when: func(p *paths) bool { return p.inner == nil },
		then: oneBug, reason: "the innermost three functions agree",
		example: example{"nil | io.copy io.Copy os.feed os.run", "nil | io.copy io.Copy os.feed os.start"},
	},

	{
		id:   "other-site",
		when: func(p *paths) bool { return !p.inner.outcome.same() },
		then: twoBugs, reason: "{inner objection}",
		example: example{"nil | ~a.byline ~a.Card", "nil | ~a.coverURL ~a.Card"},
	},
	{
		id:   "same-site",
		when: func(p *paths) bool { return p.own == nil && p.uneven == nil },
		then: oneBug, reason: "the site agrees",
		example: example{"nil | ~a.get ~a.Load ~web.show", "nil | ~a.get ~a.Load ~jobs.sync"},
	},

	// Failures inside a dependency, where both stacks go on to the project's own code.
	{
		id:   "dependency-overrun",
		when: func(p *paths) bool { return p.own != nil && p.overrunDeepInDependency() },
		then: oneBug, reason: "a slice is overrun deep in a dependency, which is no check of what the caller passed",
		example: example{"index | x.io/m.a x.io/m.b x.io/m.c x.io/m.D ~a.Card", "index | x.io/m.a x.io/m.b x.io/m.c x.io/m.D ~b.Log"},
	},
	{
		id:   "dependency-line",
		when: func(p *paths) bool { return p.own != nil && p.inner.lineAtFault() },
		then: oneBug, reason: "one line of a dependency meets a runtime error, and was given no nil",
		example: example{"index | x.io/m.Decode(0xc0):m:584 ~a.create", "index | x.io/m.Decode(0xc0):m:584 ~a.read"},
	},
	{
		id:   "other-call-of-dependency",
		when: func(p *paths) bool { return p.own != nil && !p.own.outcome.same() },
		then: twoBugs, reason: "{own objection}",
		example: example{"unusual | x.io/m.add x.io/m.Register ~a.Start", "unusual | x.io/m.add x.io/m.Register ~b.Reload"},
	},
	{
		id:   "call-of-dependency-cut",
		when: func(p *paths) bool { return p.own != nil && p.own.outcome == partlyOneBug },
		then: partlyOneBug, reason: "the dependency is called from one function, where one stack ends",
		example: example{"nil | x.io/m.Put ~a.Save ...", "nil | x.io/m.Put ~a.Save ~web.post"},
	},
	{
		id:   "same-call-of-dependency",
		when: func(p *paths) bool { return p.own != nil },
		then: oneBug, reason: "the dependency is called from one place",
		example: example{"index | x.io/db.free x.io/db.Put ~a.Save", "index | x.io/db.free x.io/db.put x.io/db.Put ~a.Save"},
	},

	// The same, where only one stack does.
	{
		id: "one-reaches-own-code",
		when: func(p *paths) bool {
			u := p.uneven
			return len(u.short) < 2 || !u.cut && len(u.short) != len(u.long) && !u.namesSite()
		},
		then: twoBugs, reason: "only one reaches the project's own code, in {own site}",
		example: example{"nil | x.io/m.Put ...", "nil | x.io/m.Put ~a.Save"},
	},
	{
		// A library's check fails alike for all callers, so more must agree than the check.
		id:   "cut-at-dependency-check",
		when: func(p *paths) bool { return len(p.uneven.short) < 3 && p.uneven.short[0].Assertion() },
		then: twoBugs, reason: "one ends before it shows who called {last seen}",
		example: example{"bad value | x.io/m.assertSet x.io/m.Len ...", "bad value | x.io/m.assertSet x.io/m.Len ~a.Count"},
	},
	{
		id:   "other-path-in-dependency",
		when: func(p *paths) bool { return !hasName(p.uneven.long, p.uneven.last()) && !p.uneven.namesSite() },
		then: twoBugs, reason: "they pass through different code, such as {last seen}",
		example: example{"nil | x.io/m.free x.io/m.spill x.io/m.Compact ...", "nil | x.io/m.free x.io/m.spill x.io/m.Commit ~a.Save"},
	},
	{
		id:   "cut-in-dependency",
		then: partlyOneBug, reason: "they agree as far as the shorter one goes",
		example: example{"nil | x.io/m.free x.io/m.spill ...", "nil | x.io/m.free x.io/m.spill x.io/m.Commit ~a.Save"},
	},
}

// overrunDeepInDependency reports whether both stacks overrun a slice at the end
// of one long path through a dependency.
func (p *paths) overrunDeepInDependency() bool {
	const deep = 4
	a, b := p.a.inDependency(), p.b.inDependency()
	overrun := p.failure.Text == headline.IndexRange || p.failure.Text == headline.SliceRange
	return overrun && len(a) >= deep && len(b) >= deep && slices.EqualFunc(a[:deep], b[:deep], sameName)
}
