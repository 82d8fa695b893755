package cluster

import "regexp"

// Grouping is decided by four ordered tables. In each, the first rule that applies decides.
//
//	crashRules     are two crashes one bug? They ask, of each pair of stacks:
//	pathRules      do two stacks reach the failure by one path? They ask, where it failed:
//	functionRules  is that one function, perhaps renamed or moved? If so:
//	callerRules    do its callers agree, or need they not?
//
// Without the source, two crashes are one bug if the failure, the site and its caller agree. The caller keeps
// apart the bugs that unrelated code meets in one helper, so it need not agree where the fault is the site's own.
// A sibling looks much like a renamed function, so a site with another name needs evidence. None counts if
// both names were seen in one build.
//
// To add a rule, add a row with its example. TestRules runs every example, and
// fails unless it is decided by its own row.

// A rule is one row of a table, over evidence of type E.
type rule[E wording] struct {
	id   string
	when func(E) bool // nil in a table's last row, which always applies
	then outcome
	// reason is what a person is told. A {word} in it is filled in from the evidence.
	reason string
	// drift names the change that the rule overlooks, if any.
	drift string
	// score is set in crashRules alone.
	score   scale
	example example
}

// An example is two crashes, each written "MESSAGE | STACK".
//
//	nil | ~a.get(0x0):file:12 ~a.Load ...
//
// A stack is innermost first. "~" is the project's module; arguments, file and
// line may be left out; and "..." marks a cut. The messages "nil", "index",
// "unusual", "overflow", "map read" and "map write" stand for longer ones. A
// failed test's starts with "test: ". A version may come first, as in "@v1.0.0 nil | …". A race is "race | STACK |
// STACK", and a hang is "dump | COUNT STATE: STACK | …". What the source shows may follow "dump":
// a cause and a culprit, or "idle".
// What the source shows may follow a panic's stack, as in "| a(); >b.c(); d()":
// the lines of the failing function, with ">" before the one that failed.
type example [2]string

// An outcome is what a rule decides, from the least to the most sure of one bug.
type outcome int

const (
	twoBugs outcome = iota
	// askCallers leaves the decision to callerRules.
	askCallers
	// partlyOneBug is one bug as far as can be seen. One crash lacks its message
	// or its outer frames, so it could match other bugs as well.
	partlyOneBug
	oneBug
)

func (o outcome) same() bool { return o >= partlyOneBug }

func firstRule[E wording](table []rule[E], e E) *rule[E] {
	last := len(table) - 1
	for i := range table[:last] {
		if table[i].when(e) {
			return &table[i]
		}
	}
	return &table[last]
}

// wording is evidence that can fill in a reason.
type wording interface {
	word(placeholder string) string
}

var placeholder = regexp.MustCompile(`\{[a-z. ]+\}`)

func (r *rule[E]) explain(e E) string { return placeholder.ReplaceAllStringFunc(r.reason, e.word) }

// A scale turns the share that two crashes have in common into a score: low for
// none, high for all. Both are fractions of the range that the outcome allows.
type scale struct{ low, high float64 }

// The scores of one bug lie above sureScore, and those of two below doubtScore.
const (
	sureScore  = 0.8
	doubtScore = 0.75
)

var (
	byShare = scale{0, 1}
	// certain is above all that a share can reach.
	certain = scale{2, 2}
)

func (s scale) of(o outcome, share float64) float64 {
	fraction := s.low + (s.high-s.low)*share
	if o.same() {
		return min(sureScore+(0.99-sureScore)*fraction, 1)
	}
	return doubtScore * fraction
}
