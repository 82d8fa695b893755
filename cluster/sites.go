package cluster

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/cluster/statement"
)

// maxWrappers is how many functions may come between a site and its old caller.
const maxWrappers = 3

// sites is all that functionRules and callerRules may ask about the place where
// two stacks failed, and what they decided.
type sites struct {
	paths *paths
	// a and b begin at the place, past any assertions. Neither is empty.
	a, b []step
	// asserted says that an assertion was passed over in either stack.
	asserted bool
	// endsAtAssertion says that one stack has nothing but assertions.
	endsAtAssertion bool
	// raised says that these functions themselves failed, not something that they called.
	raised bool
	// descent is set if one site calls the other. It holds the steps from the inner site to the outer.
	descent []step
	// callersA and callersB are the steps that follow the place, past any utilities that both share.
	callersA, callersB []step

	// statements is what the source says of the two lines, if it was asked about these.
	statements statement.Relation

	outcome   outcome
	objection string
}

func (p *paths) newSites(a, b []step, raised bool) *sites {
	s := &sites{paths: p, a: pastAssertions(a, p.failure), b: pastAssertions(b, p.failure)}
	s.asserted = len(s.a) < len(a) || len(s.b) < len(b)
	s.raised = raised && !s.asserted
	if len(s.a) == 0 || len(s.b) == 0 {
		s.a, s.b, s.endsAtAssertion = a, b, true
	}
	if e := p.crashes; e.a.failsAt(s.a[0]) && e.b.failsAt(s.b[0]) {
		s.statements = e.statements
	}
	// If each calls the other, both are in both builds.
	if inA, inB := descentFrom(s.b[0], s.a), descentFrom(s.a[0], s.b); inB == nil {
		s.descent = inA
	} else if inA == nil {
		s.descent = inB
	}
	s.callersA, s.callersB = s.a[1:], s.b[1:]
	for s.utility() && s.bothHaveCallers() && sameName(s.callersA[0], s.callersB[0]) && (s.callersA[0].Utility() || s.callersB[0].Utility()) {
		s.callersA, s.callersB = s.callersA[1:], s.callersB[1:]
	}
	return s
}

// compareSites applies functionRules and, if they ask for it, callerRules.
func (p *paths) compareSites(a, b []step, raised bool) *sites {
	s := p.newSites(a, b, raised)
	changed := s.a[:1]
	if s.descent != nil && !s.sameName() {
		changed = s.descent[:len(s.descent)-1]
	}
	s.apply(firstRule(functionRules, s), changed)
	if s.outcome == askCallers {
		s.apply(firstRule(callerRules, s), s.callersA[:min(1, len(s.callersA))])
	}
	return s
}

// apply takes a rule's decision, and notes at the given steps any drift that it overlooks.
func (s *sites) apply(r *rule[*sites], changed []step) {
	p := s.paths
	p.crashes.applied = append(p.crashes.applied, r.id)
	s.outcome = r.then
	if r.then == twoBugs {
		s.objection = r.explain(s)
	}
	if r.drift == "" {
		return
	}
	if p.notes == nil {
		p.notes = map[*step]note{}
	}
	for i := range changed {
		p.notes[&changed[i]] = note{drift: r.drift, grounds: r.explain(s)}
	}
}

// pastAssertions drops the leading functions that only tell that their caller went
// wrong. One that meets a runtime error has a bug of its own, unless it converts
// a type, as mustString would.
func pastAssertions(steps []step, failure headline.Failure) []step {
	if failure.Class != headline.Custom && !strings.HasPrefix(failure.Text, headline.Conversion) {
		return steps
	}
	for len(steps) > 0 && steps[0].Assertion() {
		steps = steps[1:]
	}
	return steps
}

// descentFrom returns the steps up to the other stack's site, if that is one of
// the first callers and in the same package.
func descentFrom(site step, steps []step) []step {
	// Closures count as their function, since one may be what became the new function.
	depth := slices.IndexFunc(steps, func(s step) bool { return s.Func == site.Func && s.Receiver == site.Receiver })
	if depth < 1 || depth > maxWrappers+1 || steps[0].PackageName() != steps[depth].PackageName() {
		return nil
	}
	return steps[:depth+1]
}

func (s *sites) sameName() bool { return sameName(s.a[0], s.b[0]) }
func (s *sites) sameFile() bool { return s.a[0].file() == s.b[0].file() }
func (s *sites) sameLine() bool { return sameLine(s.a[0], s.b[0]) }
func (s *sites) utility() bool  { return s.a[0].Utility() || s.b[0].Utility() }

func (s *sites) unnamed() bool { return s.a[0].Unnamed || s.b[0].Unnamed }

// sameDirectory reports whether the two files may lie in one package. A frame with
// no function takes its package from its directory, which for package main may be called anything.
func (s *sites) sameDirectory() bool {
	a, b := s.a[0], s.b[0]
	return s.samePackageName() || a.Package == "main" || b.Package == "main"
}

func (s *sites) samePackageName() bool { return s.a[0].PackageName() == s.b[0].PackageName() }
func (s *sites) bothHaveCallers() bool { return len(s.callersA) > 0 && len(s.callersB) > 0 }

func (s *sites) word(placeholder string) string {
	switch placeholder {
	case "{a}":
		return s.a[0].frame.Name()
	case "{b}":
		return s.b[0].frame.Name()
	case "{a.statement}":
		return quote(s.paths.crashes.a.Statements)
	case "{b.statement}":
		return quote(s.paths.crashes.b.Statements)
	case "{a.line}":
		return s.a[0].position()
	case "{b.line}":
		return s.b[0].position()
	case "{a.command}":
		return s.a[0].Command
	case "{b.command}":
		return s.b[0].Command
	case "{a.api}":
		return s.a[0].API
	case "{b.api}":
		return s.b[0].API
	case "{a.caller}":
		return s.callersA[0].frame.Name()
	case "{b.caller}":
		return s.callersB[0].frame.Name()
	}
	return placeholder
}

func isOwn(s step) bool { return s.own }

func sameLine(a, b step) bool {
	return a.frame.Line > 0 && a.frame.Line == b.frame.Line && a.file() == b.file()
}

func hasName(steps []step, s step) bool {
	return slices.ContainsFunc(steps, func(t step) bool { return sameName(s, t) })
}

// calledBy reports whether the caller, or a closure of it, is among the first callers.
func calledBy(callers []step, caller step) bool {
	return slices.ContainsFunc(callers[:min(len(callers), maxWrappers+1)], func(s step) bool {
		return sameName(s, caller) || s.Func == caller.Func && s.Receiver == caller.Receiver
	})
}
