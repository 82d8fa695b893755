package cluster

import (
	"slices"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/cluster/statement"
)

// callerRules decide about two stacks that fail in one function. Called from
// unrelated code, it may be a helper that fails for unrelated reasons.
var callerRules = []rule[*sites]{
	// The fault is the function's own, whoever called it.
	{
		id:   "own-assertion",
		when: func(s *sites) bool { return s.asserted && !s.utility() },
		then: oneBug, reason: "it is {a} whose assertion failed",
		example: example{"bad stock | ~must.Hold ~a.Reserve ~web.post", "bad stock | ~must.Hold ~a.Reserve ~jobs.sync"},
	},
	{
		id:   "own-data",
		when: func(s *sites) bool { return s.paths.anyCaller && s.raised && s.specific() },
		then: oneBug, reason: "{a} is raced for or waited in, whoever calls it",
		example: example{"map write | ~a.(*Views).Add ~web.show", "map write | ~a.(*Views).Add ~jobs.sync"},
	},
	{
		id:   "own-statement",
		when: func(s *sites) bool { return s.statements.One() && !s.rejectsInput() && !s.statementGivenNil() },
		then: oneBug, reason: "one statement fails, and not for a nil that it was given",
		example: example{"index | ~a.first ~a.Cancel | >return b[0]", "index | ~a.first ~a.Ship | >return b[0]"},
	},
	{
		id:   "own-line",
		when: (*sites).lineAtFault,
		then: oneBug, reason: "one line meets a runtime error, and was given no nil",
		example: example{"nil | ~a.(*Oven).Describe(0xc0):a:8 ~a.TestOne", "nil | ~a.(*Oven).Describe(0xc8):a:8 ~a.TestTwo"},
	},
	{
		id:   "narrow-function",
		when: (*sites).narrowFunctionAtFault,
		then: oneBug, reason: "{a} does one job, and fails at it",
		example: example{"nil | ~a.flattenLoanTerms ~a.create", "nil | ~a.flattenLoanTerms ~a.update"},
	},

	// The callers must agree.
	{
		id:   "no-callers",
		when: func(s *sites) bool { return len(s.callersA) == 0 && len(s.callersB) == 0 },
		then: oneBug, reason: "neither shows a caller",
		example: example{"unknown genre drama | ~a.get", "unknown genre verse | ~a.get"},
	},
	{
		id:   "cut-at-utility",
		when: func(s *sites) bool { return !s.bothHaveCallers() && s.utility() },
		then: twoBugs, reason: "one ends before it shows who called {a}",
		example: example{"index | ~strutil.Cut ...", "index | ~strutil.Cut ~a.Card"},
	},
	{
		id:   "cut-after-site",
		when: func(s *sites) bool { return !s.bothHaveCallers() },
		then: partlyOneBug, reason: "one ends at {a}",
		example: example{"nil | ~a.get ...", "nil | ~a.get ~a.Load"},
	},
	{
		id:   "nil-through-helper",
		when: (*sites).nilThroughHelper,
		then: twoBugs, reason: "{a} may have been handed a nil through {a.caller}, which unrelated code calls",
		example: example{"nil | ~ware.(*Piece).Height ~layout.Gap ~stack.top ~stack.Fill", "nil | ~ware.(*Piece).Height ~layout.Gap ~bill.size ~bill.Print"},
	},
	{
		id:   "same-caller",
		when: func(s *sites) bool { return calledBy(s.callersA, s.callersB[0]) || calledBy(s.callersB, s.callersA[0]) },
		then: oneBug, reason: "one's caller is among the other's nearest",
		example: example{"nil | ~a.get ~a.Load", "nil | ~a.get ~a.retry ~a.Load"},
	},
	{
		id: "caller-renamed-in-place",
		when: func(s *sites) bool {
			return sameLine(s.callersA[0], s.callersB[0]) && s.callersA[0].Package == s.callersB[0].Package && !s.paths.crashes.sharedBuild
		},
		then: oneBug, drift: "a caller was renamed", reason: "it calls from the same line",
		example: example{"nil | ~a.get ~a.load:a:30", "nil | ~a.get ~a.fetch:a:30"},
	},
	{
		id:   "other-caller",
		then: twoBugs, reason: "{a} is called from {a.caller} in one and from {b.caller} in the other",
		example: example{"index | ~a.first ~a.Cancel", "index | ~a.first ~a.Ship"},
	},
}

// nilThroughHelper reports whether a method may have been called on a nil that
// came from further out: through one exported function, from two unrelated packages.
func (s *sites) nilThroughHelper() bool {
	site, a, b := s.a[0], s.callersA, s.callersB
	mayBeNil := s.paths.failure.Text == headline.NilPointer && s.raised && site.Receiver != "" && !s.given(nonNilArguments)
	if !mayBeNil || len(a) < 2 || len(b) < 2 || !sameName(a[0], b[0]) {
		return false
	}
	helper := a[0]
	isHelper := helper.Exported() && helper.Receiver == "" && !helper.Closure && helper.Package != site.Package
	unrelated := !hasPackage(a, b[1].Package) && !hasPackage(b, a[1].Package) && !hasName(a, b[1]) && !hasName(b, a[1])
	return isHelper && unrelated
}

// specific reports whether the function is no general-purpose helper, and
// nothing shows that it has two different faults.
func (s *sites) specific() bool {
	return !s.utility() && !s.a[0].Generic && !s.b[0].Generic && !s.paths.otherAddress
}

// rejectsInput reports whether the function panicked on purpose, which is an assertion about its caller.
func (s *sites) rejectsInput() bool {
	return (s.raised || s.asserted) && s.paths.failure.Class == headline.Custom
}

func (s *sites) statementGivenNil() bool {
	e := s.paths.crashes
	return slices.ContainsFunc(slices.Concat(e.a.Statements, e.b.Statements), func(s statement.Statement) bool { return s.GivenNil })
}

// given reports whether either crash's Stack.Arguments has that value.
func (s *sites) given(sort string) bool {
	return s.raised && (s.paths.a.stack.Arguments == sort || s.paths.b.stack.Arguments == sort)
}

// lineAtFault reports whether both crashes met a runtime error on one line, with
// no nil among the arguments.
func (s *sites) lineAtFault() bool {
	class := s.paths.failure.Class
	runtimeError := s.paths.crashes.family == failed && (class == headline.Common || class == headline.Rare)
	return runtimeError && s.sameLine() && s.given(nonNilArguments) && !s.given(nilArgument) && s.specific()
}

// narrowFunctionAtFault reports whether one of the project's functions that does
// a single job failed for a reason other than what it was given.
func (s *sites) narrowFunctionAtFault() bool {
	site := s.a[0]
	nilFromCaller := s.paths.failure.Text == headline.NilPointer && (site.Exported() || s.given(nilArgument))
	callersFault := s.rejectsInput() || nilFromCaller || s.statementGivenNil()
	own := site.own || s.b[0].own
	return own && site.Narrow() && s.specific() && s.bothHaveCallers() && !s.paths.anyCaller && !callersFault
}
