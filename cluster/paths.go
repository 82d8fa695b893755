package cluster

import (
	"slices"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
)

// A path is one stack of a crash, ready to compare.
type path struct {
	stack Stack
	steps []step
	cut   bool
}

// inMethod reports whether the path begins in a method, whose receiver likely
// owns the data that it touches.
func (p path) inMethod() bool { return len(p.steps) > 0 && p.steps[0].Receiver != "" }

// from returns the steps from the first one that passes the test, or nil.
func (p path) from(test func(step) bool) []step {
	if i := slices.IndexFunc(p.steps, test); i >= 0 {
		return p.steps[i:]
	}
	return nil
}

// passes reports whether the path goes through the function in which some steps begin.
func (p path) passes(steps []step) bool { return len(steps) > 0 && hasName(p.steps, steps[0]) }

// handler returns the leading steps of the project's own code, if other code called them, as a server or a router does.
func (p path) handler() []step {
	program := p.from(inProgram)
	return program[:max(slices.IndexFunc(program, func(s step) bool { return !s.own }), 0)]
}

// inDependency returns the steps outside the standard library that lie inside the project's own.
func (p path) inDependency() []step {
	program := p.from(inProgram)
	return program[:max(len(program)-len(p.from(isOwn)), 0)]
}

// paths is all that pathRules may ask about one stack of each crash, and what they decided.
type paths struct {
	crashes *evidence
	a, b    path
	pairs   []pair
	share   float64

	// failure is what both crashes' messages say.
	failure headline.Failure
	// oneBuild says that the stacks come from one build, as their reports state or their lines suggest.
	oneBuild bool
	// otherAddress says that the crashes dereferenced nil at different offsets.
	otherAddress bool
	// anyCaller says that this kind of failure is the site's own, whoever calls it.
	anyCaller bool

	// inner compares the first functions outside the standard library, if both have one.
	inner *sites
	// own compares where the project's code called a dependency that failed, if both show it.
	own *sites
	// uneven is set if just one stack leaves the dependency for the project's code.
	uneven *unevenPaths

	outcome outcome
	// objection says why the stacks are not one path.
	objection string
	notes     map[*step]note
}

// unevenPaths is a stack that lies wholly in dependencies, and one that leaves them.
type unevenPaths struct {
	short []step
	cut   bool   // the short one was cut
	long  []step // the other's steps in dependencies
	site  step   // where the other leaves them
}

// newPaths aligns two stacks. The caller may set failure and anyCaller before it calls decide.
func (e *evidence) newPaths(a, b path) *paths {
	p := &paths{crashes: e, a: a, b: b, failure: e.a.failure}
	p.pairs, p.share = align(a.steps, b.steps)
	p.otherAddress = e.a.failure.Text == headline.NilPointer && differ(e.a.FaultAddress, e.b.FaultAddress)
	twoBuilds := differ(e.a.Version, e.b.Version) || differ(e.a.Commit, e.b.Commit)
	p.oneBuild = e.a.sameBuild(e.b) || !twoBuilds && p.callersUnmoved()
	return p
}

// differ reports whether both values are known, and unequal.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// callersUnmoved reports whether the stacks share several callers, all on the
// same lines. Lines drift between builds, so that suggests one build.
func (p *paths) callersUnmoved() bool {
	shared := 0
	for _, at := range p.pairs[min(1, len(p.pairs)):] {
		if at.a == nil || at.b == nil || at.a.standard || at.a.id() != at.b.id() {
			continue
		}
		if !sameLine(*at.a, *at.b) {
			return false
		}
		shared++
	}
	return shared >= 2
}

// decide compares the stacks where they failed and, if that is in a dependency,
// where the project's own code called it. Then it applies pathRules.
func (p *paths) decide() {
	if a, b := p.a.from(inProgram), p.b.from(inProgram); a != nil && b != nil {
		p.inner = p.compareSites(a, b, len(a) == len(p.a.steps))
		if p.inner.outcome.same() && !a[0].own && !b[0].own {
			p.gatherOwnCalls()
		}
	}
	r := firstRule(pathRules, p)
	p.crashes.applied = append(p.crashes.applied, r.id)
	p.outcome = r.then
	switch {
	case !p.agree():
		p.objection = r.explain(p)
	case p.inner != nil:
		p.outcome = min(p.outcome, p.inner.outcome)
	}
}

func (p *paths) gatherOwnCalls() {
	switch a, b := p.a.from(isOwn), p.b.from(isOwn); {
	case a != nil && b != nil:
		p.own = p.compareSites(a, b, false)
	case a != nil:
		p.uneven = &unevenPaths{short: p.b.inDependency(), cut: p.b.cut, long: p.a.inDependency(), site: a[0]}
	case b != nil:
		p.uneven = &unevenPaths{short: p.a.inDependency(), cut: p.a.cut, long: p.b.inDependency(), site: b[0]}
	}
}

// shareOnlyPlumbing reports whether the stacks fail in two handlers with no function or file in common.
// What they do share is then the server and its middleware, which are in all of a service's stacks.
func (p *paths) shareOnlyPlumbing() bool {
	a, b := p.a.handler(), p.b.handler()
	return len(a) > 0 && len(b) > 0 && !slices.ContainsFunc(a, func(s step) bool {
		return slices.ContainsFunc(b, func(t step) bool { return sameName(s, t) || s.file() == t.file() })
	})
}

func (p *paths) agree() bool { return p.outcome.same() }

// innermostLinesDiffer reports whether the stacks fail on different lines of
// their first function that is not an assertion.
func (p *paths) innermostLinesDiffer() bool {
	for _, at := range p.pairs {
		if at.a != nil && at.b != nil && !at.a.standard && !at.a.Assertion() {
			return !sameLine(*at.a, *at.b)
		}
	}
	return false
}

// firstDifference returns the first of the innermost three steps that differ, if any does.
func (p *paths) firstDifference() (a, b step, found bool) {
	const enough = 3
	for i := range min(len(p.a.steps), len(p.b.steps), enough) {
		a, b = p.a.steps[i], p.b.steps[i]
		if a.id() != b.id() {
			return a, b, true
		}
	}
	return a, b, false
}

func (p *paths) word(placeholder string) string {
	switch placeholder {
	case "{a}":
		a, _, _ := p.firstDifference()
		return a.frame.Name()
	case "{b}":
		_, b, _ := p.firstDifference()
		return b.frame.Name()
	case "{inner objection}":
		return p.inner.objection
	case "{own objection}":
		return p.own.objection
	case "{own site}":
		return p.uneven.site.frame.Name()
	case "{last seen}":
		return p.uneven.last().frame.Name()
	}
	return placeholder
}

func (u *unevenPaths) last() step { return u.short[len(u.short)-1] }

// namesSite reports whether the short stack has the other's site after all, under
// an import path that is not known as the project's own.
func (u *unevenPaths) namesSite() bool { return hasName(u.short, u.site) }
