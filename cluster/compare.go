package cluster

import (
	"github.com/dejapanic/dejapanic/cluster/internal/headline"
)

// Comparison says whether two crashes are one bug, and why.
type Comparison struct {
	Same bool
	// Score runs from 0 to 1. It is at least 0.8 exactly when Same is true.
	Score  float64
	Reason string
	Rows   []Row
}

// Compare judges two crashes by the rules that [Place] uses. It words what drifted
// as a change from a to b.
func Compare(a, b *Fingerprint, opts Options) Comparison {
	opts = opts.orModules(a.Modules, b.Modules)
	v := compare(newSubject(a, opts), newSubject(b, opts))
	c := Comparison{Same: v.same(), Score: v.score, Reason: v.reason}
	for _, p := range v.evidence.shown {
		c.Rows = append(c.Rows, p.rows(c.Same)...)
	}
	return c
}

// A subject is a fingerprint seen under a project's options.
type subject struct {
	*Fingerprint
	opts      Options
	signature string // without the statement
	failure   headline.Failure
	paths     []path // never empty
}

func newSubject(f *Fingerprint, opts Options) *subject {
	s := &subject{Fingerprint: f, opts: opts, signature: f.stackSignature(), failure: f.failure()}
	for _, stack := range f.Stacks {
		s.paths = append(s.paths, path{stack: stack, steps: stack.steps(opts), cut: f.Truncated})
	}
	if len(s.paths) == 0 {
		s.paths = []path{{}}
	}
	return s
}

func (s *subject) place() string { return s.Fingerprint.place(s.opts) }

// A verdict is what the rules say of two crashes.
type verdict struct {
	outcome
	score    float64
	reason   string
	evidence *evidence
}

// compare gathers the evidence about two crashes, and applies the first rule that fits it.
func compare(a, b *subject) verdict {
	// What the source shows of one hang cannot be held against what another's dump alone suggests.
	if a.Explained != nil && b.Explained != nil {
		a, b = newSubject(a.explained(), a.opts), newSubject(b.explained(), b.opts)
	}
	e := gather(a, b)
	r := firstRule(crashRules, e)
	e.applied = append(e.applied, r.id)
	return verdict{outcome: r.then, score: r.score.of(r.then, e.share), reason: r.explain(e), evidence: e}
}
