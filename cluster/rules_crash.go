package cluster

import (
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/cluster/statement"
)

// crashRules decide whether two crashes are one bug. Their reasons are whole sentences.
var crashRules = []rule[*evidence]{
	{
		id:   "incomplete-unlike",
		when: func(e *evidence) bool { return e.incomplete && (e.family == "" || e.agreement == headline.Differ) },
		then: twoBugs, reason: "The failures differ, and one stack was cut before its site.",
		example: example{"nil | panic ...", "index | ~a.get"},
	},
	{
		id:   "incomplete",
		when: func(e *evidence) bool { return e.incomplete },
		then: twoBugs, score: scale{0.42, 0.77}, reason: "The failure is alike, but one stack was cut before its site.",
		example: example{"nil | panic ...", "nil | ~a.get"},
	},
	{
		id:   "other-kind",
		when: func(e *evidence) bool { return e.family == "" },
		then: twoBugs, score: scale{0, 0.8}, reason: "Another kind of failure: {a.what} in one and {b.what} in the other.",
		example: example{"nil | ~a.get", "race | ~a.get | ~a.set"},
	},

	// Tests that failed with no stack.
	{
		id:   "same-test-failure",
		when: func(e *evidence) bool { return e.sameTest() && e.a.failure.Text == e.b.failure.Text },
		then: oneBug, score: certain, reason: "The same test, {a.place}, fails with the same message but for its values.",
		example: example{"test: Total() = 7, want 9 | ~a.TestTotal", "test: Total() = none, want 12 | ~a.TestTotal"},
	},
	{
		id:   "other-test-failure",
		when: (*evidence).sameTest,
		then: twoBugs, score: scale{0.6, 0.6}, reason: "The same test, {a.place}, fails with another message.",
		example: example{"test: the total is wrong | ~a.TestTotal", "test: no shelf was opened | ~a.TestTotal"},
	},
	{
		id:   "other-test",
		when: func(e *evidence) bool { return e.family == test },
		then: twoBugs, reason: "Different tests fail: {a.place} in one and {b.place} in the other.",
		example: example{"test: got 1, want 2 | ~a.TestTotal", "test: got 1, want 2 | ~b.TestTotal"},
	},

	{
		id:   "innocent-frames",
		when: func(e *evidence) bool { return e.both(headline.Innocent) },
		then: oneBug, score: certain, reason: "The same failure, {a.what}, which strikes whichever code is running.",
		example: example{"fatal error: out of memory | ~a.get", "fatal error: out of memory | ~b.put"},
	},
	// Hangs that the source has explained.
	{
		id:   "hang-same-cause",
		when: func(e *evidence) bool { return e.hang.oneCause },
		then: oneBug, score: certain, reason: "The source shows the same cause: {cause}.",
		example: example{"dump lock_order a | 9 sync.Mutex.Lock: ~a.(*C).Get", "dump lock_order a | 2 sync.Mutex.Lock: ~a.(*C).Len"},
	},
	{
		id:   "hang-other-cause",
		when: func(e *evidence) bool { return e.hang.causes },
		then: twoBugs, score: byShare, reason: "The source shows two causes, one in {a.place} and another in {b.place}.",
		example: example{"dump lock_order a | 9 sync.Mutex.Lock: ~a.(*C).Get", "dump lock_order b | 9 sync.Mutex.Lock: ~a.(*C).Get"},
	},
	{
		// Without the source, a goroutine that is stuck may only look idle.
		id: "nothing-stuck",
		when: func(e *evidence) bool {
			return e.a.Idle && e.b.Idle && e.a.Explained != nil && e.b.Explained != nil && len(e.hang.shared) > 0
		},
		then: oneBug, score: byShare, reason: "Nothing is stuck in either dump, and both wait for work in {wait}.",
		example: example{"dump idle | 8 select: ~a.work | 2 select: ~b.tick", "dump idle | 8 select: ~a.work | 2 select: ~c.poll"},
	},

	{
		id:   "same-signature",
		when: func(e *evidence) bool { return e.a.signature == e.b.signature && e.statements == statement.Unknown },
		then: oneBug, score: certain, reason: "The same failure, reached by the same calls{though}.",
		example: example{"nil | ~a.get:a:5 ~a.Load", "nil | ~a.get:a:9 ~a.Load"},
	},

	// Data races.
	{
		id:   "race-cut",
		when: func(e *evidence) bool { return e.family == race && !e.race.whole },
		then: twoBugs, reason: "A race report lacks an access.",
		example: example{"race | ~a.get", "race | ~a.get | ~a.set"},
	},
	{
		id:   "race-same-accesses",
		when: func(e *evidence) bool { return len(e.race.shared) == 2 },
		then: oneBug, score: byShare, reason: "The same two accesses, in {access} and {other access}{though}.",
		example: example{"race | ~a.(*V).Get ~a.TestX | ~a.(*V).Set", "race | ~a.(*V).Set | ~a.(*V).Get ~web.get"},
	},
	{
		id:   "race-one-access",
		when: func(e *evidence) bool { return len(e.race.shared) == 1 },
		then: twoBugs, score: scale{0.5, 1},
		reason:  "Data races that share only the access in {access}. They may be over the same variable.",
		example: example{"race | ~a.get | ~a.set", "race | ~a.set | ~a.reset"},
	},
	{
		id:   "race-other-accesses",
		when: func(e *evidence) bool { return e.family == race },
		then: twoBugs, score: byShare, reason: "Data races between other accesses.",
		example: example{"race | ~a.get | ~a.set", "race | ~b.add | ~b.reset"},
	},

	// Hangs.
	{
		id:   "hang-elsewhere",
		when: func(e *evidence) bool { return e.family == hung && len(e.hang.shared) == 0 },
		then: twoBugs, score: byShare, reason: "The goroutines wait in different places: {a.place} in one and {b.place} in the other.",
		example: example{"dump | 3 chan send: ~a.publish", "dump | 3 chan send: ~b.notify"},
	},
	{
		id:   "hang-other-holder",
		when: func(e *evidence) bool { return e.hang.a.holderMissing && e.hang.b.holderMissing },
		then: twoBugs, score: scale{0.5, 1}, reason: "Goroutines wait in {wait} in both, but different code seems to hold them up.",
		example: example{
			"dump | 9 sync.Mutex.Lock: ~a.(*C).Get | 1 chan receive: ~a.(*C).fill",
			"dump | 9 sync.Mutex.Lock: ~a.(*C).Get | 1 IO wait: ~a.(*C).upload",
		},
	},
	{
		// Unless it is a lock, what they share may be a wait that the program always has.
		id: "hang-own-waits",
		when: func(e *evidence) bool {
			locks := e.a.first().Wait == hang.ForLock && e.b.first().Wait == hang.ForLock
			return !locks && e.hang.a.waitMissing && e.hang.b.waitMissing
		},
		then: twoBugs, score: scale{0.4, 0.9}, reason: "Goroutines wait in {wait} in both, but each has waits that the other lacks.",
		example: example{"dump | 2 chan send: ~a.leak | 1 chan send: ~b.fetch", "dump | 2 chan send: ~a.leak | 1 chan send: ~c.flush"},
	},
	{
		id:   "hang-holder-unseen",
		when: func(e *evidence) bool { return e.hang.samePileUp() && e.hang.holderUnseen() },
		then: partlyOneBug, score: byShare, reason: "The same pile-up in {wait}{though}.",
		example: example{"dump | 9 sync.Mutex.Lock: ~a.(*C).Get | 1 chan receive: ~a.(*C).fill", "dump | 4 sync.Mutex.Lock: ~a.(*C).Get"},
	},
	{
		id:   "hang-same-pile-up",
		when: func(e *evidence) bool { return e.hang.samePileUp() },
		then: oneBug, score: byShare, reason: "The same pile-up in {wait}{though}.",
		example: example{"dump | 50 chan send: ~a.publish ~a.Call", "dump | 30 chan send: ~a.publish ~a.Call ~web.show"},
	},
	{
		id:   "hang-other-pile-up",
		when: func(e *evidence) bool { return e.family == hung },
		then: twoBugs, score: scale{0.4, 0.9}, reason: "Goroutines wait in {wait} in both, but most pile up in different places.",
		example: example{"dump | 2 chan send: ~a.leak", "dump | 9 chan send: ~c.flush | 2 chan send: ~a.leak"},
	},

	// Stack overflows. Cycles through one dispatcher share up to half their functions.
	{
		id:   "cycle-grew",
		when: func(e *evidence) bool { return e.cycle.nested && e.cycle.share > 0.5 && e.cycle.onePackage },
		then: oneBug, score: byShare, reason: "The same recursion through {a.place}{though}.",
		example: example{"overflow | ~a.f ~a.g", "overflow | ~a.g ~a.timed ~a.f"},
	},
	{
		id:   "cycles-overlap",
		when: func(e *evidence) bool { return e.cycle.share > 0 },
		then: twoBugs, score: scale{0.4, 1}, reason: "Stack overflows whose cycles share only some functions.",
		example: example{"overflow | ~a.eval ~a.call", "overflow | ~a.eval ~a.macro"},
	},
	{
		id:   "other-cycle",
		when: func(e *evidence) bool { return e.both(headline.Overflow) },
		then: twoBugs, reason: "Stack overflows through different functions.",
		example: example{"overflow | ~a.eval", "overflow | ~b.walk"},
	},

	// Panics and fatal errors.
	{
		id: "one-innocent",
		when: func(e *evidence) bool {
			return e.a.failure.Class == headline.Innocent || e.b.failure.Class == headline.Innocent
		},
		then: twoBugs, score: scale{0, 0.3}, reason: "The failures differ.",
		example: example{"fatal error: out of memory | ~a.get", "nil | ~a.get"},
	},
	{
		id:   "other-failure-here",
		when: func(e *evidence) bool { return e.otherFailure() && e.failing.agree() },
		then: twoBugs, score: scale{0, 0.8}, reason: "Another failure in {a.place}: {a.quoted} in one and {b.quoted} in the other.",
		example: example{"nil | ~a.get ~a.Load", "index | ~a.get ~a.Load"},
	},
	{
		id:   "other-failure",
		when: (*evidence).otherFailure,
		then: twoBugs, score: scale{0, 0.5}, reason: "The failures differ, and {objection}.",
		example: example{"nil | ~a.get ~a.Load", "index | ~a.put ~a.Load"},
	},
	{
		id: "same-failure-in-part",
		when: func(e *evidence) bool {
			return e.failing.agree() && (e.oneUnnamed || e.failing.outcome == partlyOneBug)
		},
		then: partlyOneBug, score: byShare, reason: "The same failure in {a.place}{though}.",
		example: example{" | ~a.get ~a.Load", "nil | ~a.get ~a.Load"},
	},
	{
		id: "same-statement",
		when: func(e *evidence) bool {
			return e.failing.agree() && e.statements.One() && e.a.signature == e.b.signature
		},
		then: oneBug, score: certain, reason: "The same failure at {statement} in {b.place}, reached by the same calls.",
		example: example{"nil | ~a.get:a:5 ~a.Load | a(); >b.c()", "nil | ~a.get:a:9 ~a.Load | z(); a(); >b.c()"},
	},
	{
		id:   "same-statement-drifted",
		when: func(e *evidence) bool { return e.failing.agree() && e.statements.One() },
		then: oneBug, score: scale{1, 1}, reason: "The same failure at {statement} in {b.place}{though}.",
		example: example{"nil | ~a.get ~a.Load | >b.c()", "nil | ~a.get ~web.show | >b.c()"},
	},
	{
		id:   "same-failure",
		when: func(e *evidence) bool { return e.failing.agree() },
		then: oneBug, score: byShare, reason: "The same failure in {a.place}{though}.",
		example: example{"nil | ~a.get ~a.Load ~web.show", "nil | ~a.get ~a.Load ~jobs.sync"},
	},

	// From here on the paths differ, and the rules only say how alike the crashes are.
	{
		id:   "map-races-in-one-type",
		when: (*evidence).mapRacesInOneType,
		then: twoBugs, score: scale{0.85, 1}, reason: "Both are map races in methods of {receiver}, and may be two sides of one race.",
		example: example{"map write | ~a.(*Views).Add", "map read | ~a.(*Views).Top"},
	},
	{
		id:   "map-races-in-one-package",
		when: (*evidence).mapRacesInOnePackage,
		then: twoBugs, score: scale{0.6, 0.9}, reason: "Both are map races in package {package}, and may be two sides of one race.",
		example: example{"map write | ~a.add", "map read | ~a.top"},
	},
	{
		id:   "map-read-and-write",
		when: (*evidence).mapReadAndWrite,
		then: twoBugs, score: scale{0.42, 0.92},
		reason:  "One map race was caught reading and the other writing. They may be two sides of one race.",
		example: example{"map write | ~a.add", "map read | ~b.top"},
	},
	{
		id:   "other-map-race",
		when: (*evidence).mapRaces,
		then: twoBugs, score: byShare, reason: "Both are map races, but {objection}.",
		example: example{"map write | ~a.add", "map write | ~b.put"},
	},
	{
		id:   "unusual-message-elsewhere",
		when: func(e *evidence) bool { return e.failing.failure.Distinctive() },
		then: twoBugs, score: scale{0.45, 1}, reason: "The same unusual message, but {objection}.",
		example: example{"unusual | ~a.verify ~a.Load", "unusual | ~b.check:b ~b.Save"},
	},
	{
		id:   "unnamed-elsewhere",
		when: func(e *evidence) bool { return e.oneUnnamed },
		then: twoBugs, score: scale{0, 0.8}, reason: "One has no message, and {objection}.",
		example: example{" | ~a.get ~a.Load", "nil | ~a.put ~a.Load"},
	},
	{
		id:   "same-failure-elsewhere",
		then: twoBugs, score: byShare, reason: "The same failure, but {objection}.",
		example: example{"nil | ~a.get ~a.Load", "nil | ~a.put ~a.Load"},
	},
}
