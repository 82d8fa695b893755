package cluster

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/parse"
)

// evidence is all that crashRules may ask about two crashes. It is gathered once.
type evidence struct {
	a, b *subject

	incomplete bool
	// family is empty if the crashes are of different families.
	family    family
	agreement headline.Agreement
	// oneUnnamed says that just one crash has a message.
	oneUnnamed bool
	// statements is what the source says of the two failing statements.
	statements statement.Relation
	// sharedBuild says that both crashes are known to occur in one build.
	sharedBuild bool

	// What is gathered of these depends on the family and the failure.
	failing *paths // the two failing goroutines
	cycle   cycleEvidence
	race    raceEvidence
	hang    hangEvidence

	// shown holds the stacks that the decision rests on.
	shown []*paths
	// share says, from 0 to 1, how much the crashes have in common.
	share float64
	// drift lists what changed between them, if they are one bug.
	drift []string
	// applied lists the ids of the rules that decided something.
	applied []string
}

func gather(a, b *subject) *evidence {
	e := &evidence{
		a: a, b: b,
		incomplete:  a.Incomplete || b.Incomplete,
		agreement:   headline.Agree(a.failure, b.failure),
		oneUnnamed:  (a.Message == "") != (b.Message == ""),
		statements:  statement.RelateAll(a.Statements, b.Statements),
		sharedBuild: a.sameBuild(b) || a.seenIn(b.Version) || b.seenIn(a.Version),
	}
	if a.family() == b.family() {
		e.family = a.family()
	}
	switch {
	case e.incomplete:
		e.gatherHints()
	case e.family == race:
		e.gatherRaces()
	case e.family == hung:
		e.gatherHangs()
	case e.family == failed:
		e.gatherFailures()
	default:
		e.gatherClosestStacks()
	}
	return e
}

// sameBuild reports whether two crashes state one commit or, failing that, one version.
func (s *subject) sameBuild(t *subject) bool {
	if s.Commit != "" && t.Commit != "" {
		return strings.HasPrefix(s.Commit, t.Commit) || strings.HasPrefix(t.Commit, s.Commit)
	}
	return s.Version != "" && strings.TrimPrefix(s.Version, "v") == strings.TrimPrefix(t.Version, "v")
}

func (s *subject) seenIn(version string) bool {
	return version != "" && slices.Contains(s.SeenIn, version)
}

func (e *evidence) show(p *paths) { e.shown, e.share = []*paths{p}, p.share }

// both reports whether the crashes have one failure, of the given class.
func (e *evidence) both(class headline.Class) bool {
	return e.agreement == headline.Equal && e.a.failure.Class == class
}

// gatherHints looks at what is left of a crash that was cut before its site.
// That only puts the suggestions in order.
func (e *evidence) gatherHints() {
	e.show(e.newPaths(e.a.paths[0], e.b.paths[0]))
	hints := []bool{
		e.agreement == headline.Equal,
		e.a.Message == e.b.Message,
		e.a.Version != "" && e.a.Version == e.b.Version,
		semver.IsValid(e.a.Version) && semver.Major(e.a.Version) == semver.Major(e.b.Version),
		slices.ContainsFunc(e.a.first().Frames, func(f parse.Frame) bool {
			return slices.ContainsFunc(e.b.first().Frames, func(g parse.Frame) bool { return f.Func == g.Func && f.Line == g.Line })
		}),
	}
	e.share = 0
	for _, hint := range hints {
		if hint {
			e.share += 1 / float64(len(hints))
		}
	}
}

// gatherClosestStacks compares crashes of different families. They cannot be one cluster,
// but a race report may well explain a panic in the same function.
func (e *evidence) gatherClosestStacks() {
	for _, a := range e.a.paths {
		for _, b := range e.b.paths {
			p := e.newPaths(a, b)
			if !a.passes(b.from(inProgram)) && !b.passes(a.from(inProgram)) {
				p.share = 0 // callers in common do not make one explain the other
			}
			if e.shown == nil || p.share > e.share {
				e.show(p)
			}
		}
	}
}

func (e *evidence) gatherFailures() {
	p := e.newPaths(e.a.paths[0], e.b.paths[0])
	p.failure = e.sharedFailure()
	p.anyCaller = p.failure.Class == headline.MapRace && p.a.inMethod()
	if e.both(headline.Overflow) {
		e.cycle = compareCycles(p)
	}
	p.decide()
	e.failing, e.drift = p, p.drift()
	e.show(p)
	if !p.agree() && p.shareOnlyPlumbing() {
		e.share = 0
	}
	switch {
	case e.both(headline.Overflow):
		e.share = e.cycle.share
	case e.oneUnnamed:
		e.drift = append(e.drift, "one has no message")
	case e.agreement != headline.Equal:
		e.drift = append(e.drift, "the messages differ a little")
	}
}

// sharedFailure returns what the two messages have in common.
func (e *evidence) sharedFailure() headline.Failure {
	switch {
	case e.oneUnnamed:
		return headline.Failure{Class: headline.Common}
	case e.agreement == headline.Differ:
		return headline.Failure{}
	case e.b.failure.Class == headline.Custom && !e.b.failure.Distinctive():
		return e.b.failure
	}
	return e.a.failure
}

// otherFailure reports whether the messages name two failures. If the messages leave
// doubt, failing on two different lines of one build means two failures.
func (e *evidence) otherFailure() bool {
	if e.agreement == headline.Differ && !e.oneUnnamed {
		return true
	}
	doubt := e.oneUnnamed || e.agreement != headline.Equal && e.a.failure.Class == headline.Custom
	return doubt && e.failing.oneBuild && e.failing.innermostLinesDiffer()
}

func (e *evidence) word(placeholder string) string {
	switch placeholder {
	case "{a.place}":
		return e.a.place()
	case "{b.place}":
		return e.b.place()
	case "{a.what}":
		return e.a.what()
	case "{b.what}":
		return e.b.what()
	case "{a.quoted}":
		return strconv.Quote(e.a.what())
	case "{b.quoted}":
		return strconv.Quote(e.b.what())
	case "{though}":
		return though(e.drift)
	case "{statement}":
		return quote(e.b.Statements)
	case "{objection}":
		return e.failing.objection
	case "{receiver}":
		return e.failing.inner.a[0].Receiver
	case "{package}":
		return e.failing.inner.a[0].PackageName()
	case "{cause}":
		return e.a.Explained.Cause.Words()
	case "{wait}":
		return e.hang.shared[0].a.stack.place(e.a.opts)
	case "{access}":
		return e.race.shared[0].a.stack.place(e.a.opts)
	case "{other access}":
		return e.race.shared[1].a.stack.place(e.a.opts)
	}
	return placeholder
}
