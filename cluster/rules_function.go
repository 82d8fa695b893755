package cluster

import (
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/cluster/symbol"
)

// The drift that functionRules may overlook.
const (
	moved     = "the package moved"
	renamed   = "the function was renamed"
	extracted = "the failing code moved to another function"
)

// functionRules decide whether two stacks fail in one function.
var functionRules = []rule[*sites]{
	{
		id:   "cut-at-assertion",
		when: func(s *sites) bool { return s.endsAtAssertion },
		then: twoBugs, reason: "one ends before it shows whose check failed",
		example: example{"bad stock | ~must.Hold ...", "bad stock | ~must.Hold ~a.Waive"},
	},

	// Where the source speaks, it decides.
	{
		id:   "other-statement",
		when: func(s *sites) bool { return s.statements == statement.Other && s.sameName() },
		then: twoBugs, reason: "one is at {a.statement} and the other at {b.statement} in {b}",
		example: example{"nil | ~a.get ~a.Load | >b.c(); d.e()", "nil | ~a.get ~a.Load | b.c(); >d.e()"},
	},
	{
		id:   "other-statement-elsewhere",
		when: func(s *sites) bool { return s.statements == statement.Other },
		then: twoBugs, reason: "one is at {a.statement} in {a} and the other at {b.statement} in {b}",
		example: example{"unusual | ~a.verify ~a.Load | >b.c()", "unusual | ~a.reconcile ~a.Load | >d.e()"},
	},
	{
		id:   "statement-edited",
		when: func(s *sites) bool { return s.statements == statement.Edited },
		then: askCallers, drift: "the statement was edited", reason: "it was {a.statement}",
		example: example{"nil | ~a.get ~a.Load | a(); >b.c(x); d()", "nil | ~a.get ~web.show | a(); >b.c(x, y); d()"},
	},
	{
		id:   "statement-moved",
		when: func(s *sites) bool { return s.statements == statement.Moved || s.statements == statement.Extracted },
		then: askCallers, drift: "the statement moved", reason: "the source shows it in {a} and in {b}",
		example: example{"nil | ~a.yearOf ~a.Load | a(); >b.c(x)", "nil | ~b.published ~a.Load | a(); >b.c(x)"},
	},
	{
		id:   "statement-unchanged",
		when: func(s *sites) bool { return s.statements == statement.Unchanged },
		then: askCallers, reason: "the source shows one statement",
		example: example{"nil | ~a.get.func1 ~a.Load | >b.c()", "nil | ~a.get ~a.Load | >b.c()"},
	},

	{
		id:   "other-api-version",
		when: func(s *sites) bool { return differ(s.a[0].API, s.b[0].API) },
		then: twoBugs, reason: "one is in {a.api} of an API and the other in {b.api}",
		example: example{"nil | ~api/v2.List:api/v2/list ~web.route", "nil | ~api/v3.List:api/v3/list ~web.route"},
	},
	{
		id:   "other-command",
		when: func(s *sites) bool { return symbol.OtherCommand(s.a[0].Symbol, s.b[0].Symbol) },
		then: twoBugs, reason: "one is in the command {a.command} and the other in {b.command}",
		example: example{"nil | main.load:cmd/orders/main main.main:cmd/orders/main", "nil | main.load:cmd/billing/main main.main:cmd/billing/main"},
	},

	// Some loggers print only files and lines. One file has many functions, so it is no evidence by itself.
	{
		id:   "unnamed-same-line",
		when: func(s *sites) bool { return s.unnamed() && s.sameLine() && s.sameDirectory() },
		then: askCallers, reason: "both are on one line of one file",
		example: example{"nil | ~a.file_desk:desk:18 ~web.file_route:route:7", "nil | ~a.(*Desk).Lend:desk:18 ~web.route:route:7"},
	},
	{
		id: "unnamed-unusual-message",
		when: func(s *sites) bool {
			return s.unnamed() && s.sameFile() && s.sameDirectory() && !s.paths.crashes.sharedBuild && s.paths.failure.Distinctive()
		},
		then: oneBug, drift: "the line moved", reason: "one file raises the same unusual message",
		example: example{"unusual | ~a.file_desk:desk:18", "unusual | ~a.file_desk:desk:25"},
	},
	{
		id:   "unnamed-other-line",
		when: (*sites).unnamed,
		then: twoBugs, reason: "one is at {a.line} and the other at {b.line}, with no function's name to go by",
		example: example{"nil | ~a.file_desk:desk:18 ~web.file_route:route:7", "nil | ~a.file_desk:desk:52 ~web.file_route:route:7"},
	},

	{
		id:   "same-function",
		when: func(s *sites) bool { return s.sameName() && s.a[0].Package == s.b[0].Package },
		then: askCallers, reason: "both are in {a}",
		example: example{"nil | ~a.get ~a.Load ~web.show", "nil | ~a.get ~a.Load ~jobs.sync"},
	},
	{
		id: "inlined-closure",
		when: func(s *sites) bool {
			return s.sameName() && s.a[0].Closure && s.sameFile() && (inlinedAcross(s.a) || inlinedAcross(s.b))
		},
		then: askCallers, reason: "an inlined closure takes its caller's package",
		example: example{"nil | ~web.auth.func1:auth ~web.Serve:web", "nil | main.main.auth.func2:auth ~web.Serve:web main.main:main"},
	},

	// One name in two packages. The packages that implement one interface have that too.
	{
		id:   "moved-whole",
		when: func(s *sites) bool { return s.mayHaveMoved() && s.samePackageName() },
		then: askCallers, drift: moved, reason: "the function and its package keep their names",
		example: example{"nil | ~a.get ~a.Load", "nil | old.org/shelf/a.get old.org/shelf/a.Load"},
	},
	{
		id:   "moved-unusual-message",
		when: func(s *sites) bool { return s.mayHaveMoved() && s.paths.failure.Distinctive() },
		then: askCallers, drift: moved, reason: "the function has the same name and the same unusual message",
		example: example{"unusual | ~loans.Verify:a ~web.show", "unusual | ~lending.Verify:b ~web.show"},
	},
	{
		id: "moved-private-function",
		when: func(s *sites) bool {
			site, failure := s.a[0], s.paths.failure
			particular := failure.Class == headline.Rare || strings.HasPrefix(failure.Text, headline.Conversion)
			return s.mayHaveMoved() && site.Receiver == "" && !site.Exported() && site.Narrow() && particular
		},
		then: askCallers, drift: moved, reason: "a function with the same long, private name has the same uncommon failure",
		example: example{"close of nil channel | ~loans.stopLoanTimer:a ~web.show", "close of nil channel | ~lending.stopLoanTimer:b ~web.show"},
	},
	{
		id:   "moved-same-line",
		when: func(s *sites) bool { return s.mayHaveMoved() && s.sameLine() },
		then: askCallers, drift: moved, reason: "the function fails on the same line of a file of the same name",
		example: example{"nil | ~loans.Fine:desk:40 ~web.show", "nil | ~lending.Fine:desk:40 ~web.show"},
	},
	{
		id:   "moved-uncommon-failure",
		when: func(s *sites) bool { return s.mayHaveMoved() && s.sameFile() && s.paths.failure.Class == headline.Rare },
		then: askCallers, drift: moved, reason: "the function has the same uncommon failure, in a file of the same name",
		example: example{"send on closed channel | ~loans.Send ~web.show", "send on closed channel | ~lending.Send ~web.show"},
	},
	{
		id:   "moved-together",
		when: func(s *sites) bool { return s.mayHaveMoved() && s.sameFile() && s.movedTogether() },
		then: askCallers, drift: moved, reason: "other functions of the stack moved with it",
		example: example{"nil | ~loans.fine ~loans.Settle ~web.show", "nil | ~lending.fine ~lending.Settle ~web.show"},
	},

	// Two names in one file, with one caller. Siblings have that too.
	{
		id: "renamed-in-place",
		when: func(s *sites) bool {
			return s.mayBeRenamed() && s.sameLine() && sameLine(s.a[1], s.b[1]) && s.samePackageName()
		},
		then: oneBug, drift: renamed, reason: "it fails on the same line, and is called from the same line",
		example: example{"index | ~a.lookup:a:9 ~a.Load:a:30", "index | ~a.find:a:9 ~a.Load:a:30"},
	},
	{
		id: "renamed-same-distance",
		when: func(s *sites) bool {
			a, b := s.a, s.b
			return s.mayBeRenamed() && !s.paths.oneBuild && a[0].Package == b[0].Package && sameDistance(a[0], a[1], b[0], b[1])
		},
		then: oneBug, drift: renamed, reason: "it fails as many lines from its caller, in one file",
		example: example{"nil | ~a.(*Cache).evict:a:20 ~a.(*Cache).Put:a:9", "nil | ~a.(*LRU).evict:a:25 ~a.(*LRU).Put:a:14"},
	},
	{
		id: "renamed-unusual-message",
		when: func(s *sites) bool {
			return s.mayBeRenamed() && !s.paths.oneBuild && !s.twoTypes() && s.raised && s.paths.failure.Distinctive()
		},
		then: oneBug, drift: renamed, reason: "it raises the same unusual message",
		example: example{"unusual | ~a.verify ~a.Load", "unusual | ~a.reconcile ~a.Load"},
	},
	{
		id: "renamed-to-or-from-method",
		when: func(s *sites) bool {
			a, b := s.a[0], s.b[0]
			return s.mayBeRenamed() && !s.paths.oneBuild && !s.twoTypes() && a.Func == b.Func && a.Closure == b.Closure && a.Package == b.Package
		},
		then: oneBug, drift: renamed, reason: "it keeps its name, its file and its caller",
		example: example{"nil | ~a.(*Desk).fine ~a.Load", "nil | ~a.fine ~a.Load"},
	},

	// One site calls the other. A function and its callee often have a bug each,
	// so the failure must be one that they would hardly share.
	{
		id:   "extracted-unusual-message",
		when: func(s *sites) bool { return s.mayBeExtracted() && s.paths.failure.Distinctive() },
		then: oneBug, drift: extracted, reason: "it has the same unusual message, and the old site calls it",
		example: example{"unusual | ~a.Open main.main", "unusual | ~a.verify:v ~a.prepare:v ~a.Open main.main"},
	},
	{
		id:   "extracted-nearby",
		when: func(s *sites) bool { return s.mayBeExtracted() && s.extractedWithinFile() && s.uncommonFailure() },
		then: oneBug, drift: extracted, reason: "it has the same uncommon failure, and the old site calls it in the same file",
		example: example{"send on closed channel | ~a.(*R).Send.func1 ~a.(*R).Send", "send on closed channel | ~a.(*R).push ~a.(*R).Send"},
	},

	{
		id:   "other-assertion",
		when: func(s *sites) bool { return s.asserted },
		then: twoBugs, reason: "the same check is reached from {a} in one and from {b} in the other",
		example: example{"bad stock | ~must.Hold ~a.Reserve", "bad stock | ~must.Hold ~a.Waive"},
	},
	{
		id:   "other-function",
		then: twoBugs, reason: "one is in {a} and the other in {b}",
		example: example{"nil | ~a.parseHeader ~a.Load", "nil | ~a.parseFooter ~a.Load"},
	},
}

// inlinedAcross reports whether a stack's first function bears the name of a
// package whose files lie elsewhere, as an inlined closure does.
func inlinedAcross(steps []step) bool {
	return slices.ContainsFunc(steps[1:], func(s step) bool { return s.Package == steps[0].Package && s.file() != steps[0].file() })
}

// mayHaveMoved reports whether the functions have one name, and nothing shows
// that their packages exist side by side.
func (s *sites) mayHaveMoved() bool {
	a, b := s.a[0], s.b[0]
	switch {
	case !s.sameName() || s.paths.crashes.sharedBuild:
		return false
	case s.paths.oneBuild && !s.sameLine():
		return false
	case hasPackage(s.a, b.Package) && hasPackage(s.b, a.Package), hasFunction(s.a, b), hasFunction(s.b, a):
		return false
	}
	return !symbol.Cousins(a.Package, b.Package) || !a.Exported()
}

func hasFunction(steps []step, function step) bool {
	return slices.ContainsFunc(steps, func(s step) bool { return s.id() == function.id() })
}

func hasPackage(steps []step, importPath string) bool {
	return slices.ContainsFunc(steps, func(s step) bool { return s.Package == importPath })
}

// movedTogether reports whether other functions of one site's package are in the
// other site's package in the other crash. Two packages that implement one
// interface share an entry point and often a helper, so one more method is
// evidence only if it lies as many lines from the site in both, or is another
// goroutine's part in the same race or hang.
func (s *sites) movedTogether() bool {
	count := 0
	severalStacks := len(s.paths.crashes.a.paths) > 1 && len(s.paths.crashes.b.paths) > 1
	for _, a := range s.paths.crashes.a.otherFunctions(s.a[0]) {
		for _, b := range s.paths.crashes.b.otherFunctions(s.b[0]) {
			if !sameName(a, b) {
				continue
			}
			count++
			if count > 1 || severalStacks || a.Receiver == "" || sameDistance(s.a[0], a, s.b[0], b) {
				return true
			}
		}
	}
	return false
}

// sameDistance reports whether two steps of one file lie as many lines apart as two others.
func sameDistance(a1, a2, b1, b2 step) bool {
	known := a1.frame.Line > 0 && b1.frame.Line > 0 && a1.file() == a2.file() && b1.file() == b2.file()
	return known && a1.frame.Line-a2.frame.Line == b1.frame.Line-b2.frame.Line
}

// otherFunctions returns the crash's other functions in a site's package.
func (s *subject) otherFunctions(site step) (steps []step) {
	for _, p := range s.paths {
		for _, t := range p.steps {
			if t.Package == site.Package && t.name != site.name && !hasName(steps, t) {
				steps = append(steps, t)
			}
		}
	}
	return steps
}

// mayBeRenamed reports whether the functions have two names but one file and one
// caller, and nothing shows that both exist.
func (s *sites) mayBeRenamed() bool {
	a, b := s.a, s.b
	if len(a) < 2 || len(b) < 2 || s.paths.otherAddress || s.paths.crashes.sharedBuild || hasName(a, b[0]) || hasName(b, a[0]) {
		return false
	}
	return s.sameFile() && (s.callerOnSameType() || calledBy(a[1:], b[1]) || calledBy(b[1:], a[1]))
}

// callerOnSameType reports whether each site is called by a method of one name on its own type.
func (s *sites) callerOnSameType() bool {
	a, b := s.a, s.b
	return a[1].Func == b[1].Func && a[1].Receiver == a[0].Receiver && b[1].Receiver == b[0].Receiver
}

func (s *sites) twoTypes() bool { return differ(s.a[0].Receiver, s.b[0].Receiver) }

func (s *sites) mayBeExtracted() bool {
	return s.descent != nil && !s.paths.oneBuild && !s.paths.crashes.sharedBuild
}

// extractedWithinFile reports whether the old site calls the new one directly, in one file.
func (s *sites) extractedWithinFile() bool {
	return len(s.descent) == 2 && s.descent[0].file() == s.descent[1].file()
}

// uncommonFailure reports whether few functions can fail so: a rare runtime
// error, or a standard function's own complaint.
func (s *sites) uncommonFailure() bool {
	class := s.paths.failure.Class
	return class == headline.Rare || class == headline.Custom && !s.asserted && s.paths.a.steps[0].standard
}
