package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/statement"
)

// Representative is a fingerprint that stands for its cluster. New crashes are
// compared with these alone, so that clusters do not chain.
type Representative struct {
	ID, Cluster int64
	Fingerprint *Fingerprint
}

// Index finds a project's representatives by their [Fingerprint.Keys].
type Index interface {
	// Lookup returns for each key the ids of up to limit representatives filed under it.
	Lookup(ctx context.Context, keys []int64, limit int) (map[int64][]int64, error)
	// Representatives returns those with the given ids, in any order.
	Representatives(ctx context.Context, ids []int64) ([]Representative, error)
}

// Match is how a crash relates to a cluster.
type Match struct {
	Cluster int64
	Score   float64
	Reason  string
}

// Placement is where a crash belongs.
type Placement struct {
	// Match has Cluster 0 for a new cluster, and always for an incomplete crash.
	Match
	// Similar lists up to five other clusters, the best first.
	Similar []Match
	// Represents asks the caller to file the fingerprint as a representative of
	// its cluster. It is true for every new cluster.
	Represents bool
	// Known says that the crash's signature already had this cluster. Nothing was
	// compared then, so Similar is empty, and there is nothing to file.
	Known bool
}

const (
	// These two make placing cost the same whatever the project's size.
	maxPerKey     = 32
	maxCandidates = 16

	maxSimilar   = 5
	similarScore = 0.3
)

type candidate struct {
	*subject
	verdict
	cluster int64
}

// Place finds the cluster of a fingerprint whose signature has none yet.
func Place(ctx context.Context, index Index, f *Fingerprint, opts Options) (Placement, error) {
	return place(ctx, index, f, opts, 0)
}

// place is Place with a fallback: usual, unless it is 0, is the cluster of f's signature without its statement.
func place(ctx context.Context, index Index, f *Fingerprint, opts Options, usual int64) (Placement, error) {
	representatives, err := nearest(ctx, index, f)
	if err != nil {
		return Placement{}, err
	}
	x := newSubject(f, opts.orModules(f.Modules))
	candidates := make([]candidate, len(representatives))
	for i, r := range representatives {
		both := opts.orModules(f.Modules, r.Fingerprint.Modules)
		y := newSubject(r.Fingerprint, both)
		candidates[i] = candidate{y, compare(y, x.under(both)), r.Cluster}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.outcome, a.outcome), cmp.Compare(b.bySource(), a.bySource()), cmp.Compare(b.score, a.score), cmp.Compare(b.onItsLine(), a.onItsLine()), cmp.Compare(a.cluster, b.cluster))
	})

	p := choose(x, candidates)
	if p.Cluster == 0 && usual != 0 && !ruledOut(usual, candidates) {
		p.Match = Match{Cluster: usual, Score: 1, Reason: sameSignature}
	}
	p.Represents = p.Represents || newStatement(f, p.Cluster, candidates) || newCause(f, p.Cluster, candidates)
	for _, c := range candidates {
		listed := slices.ContainsFunc(p.Similar, func(m Match) bool { return m.Cluster == c.cluster })
		if c.score < similarScore || c.cluster == p.Cluster || listed {
			continue
		}
		m := c.match()
		if c.halfSeen() {
			m.Score = min(m.Score, doubtScore)
		}
		p.Similar = append(p.Similar, m)
	}
	slices.SortStableFunc(p.Similar, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	p.Similar = p.Similar[:min(len(p.Similar), maxSimilar)]
	return p, nil
}

// nearest returns the representatives that share the most and the rarest keys
// with f. Ties go to the newest, whose code is the most like what runs today.
func nearest(ctx context.Context, index Index, f *Fingerprint) ([]Representative, error) {
	keys := f.Keys()
	filed, err := index.Lookup(ctx, keys, maxPerKey)
	if err != nil {
		return nil, fmt.Errorf("look up candidates: %w", err)
	}
	votes := map[int64]float64{}
	for _, key := range keys {
		for _, id := range filed[key] {
			votes[id] += 1 / float64(len(filed[key]))
		}
	}
	if len(votes) == 0 {
		return nil, nil
	}
	ids := slices.SortedFunc(maps.Keys(votes), func(a, b int64) int { return cmp.Or(cmp.Compare(votes[b], votes[a]), cmp.Compare(b, a)) })
	representatives, err := index.Representatives(ctx, ids[:min(len(ids), maxCandidates)])
	if err != nil {
		return nil, fmt.Errorf("load candidates: %w", err)
	}
	return representatives, nil
}

// choose picks a cluster from the candidates, which come best first.
func choose(x *subject, candidates []candidate) Placement {
	if x.Incomplete {
		return Placement{Match: Match{Reason: "The stack was cut before its site, and a message alone is not enough to go by."}}
	}
	fresh := func(reason string) Placement { return Placement{Match: Match{Reason: reason}, Represents: true} }
	for _, c := range candidates {
		switch {
		case !c.same() || c.evidence.statements == statement.Unknown && ruledOut(c.cluster, candidates):
		case slices.ContainsFunc(candidates, c.rival):
			return fresh("Its stack fits several clusters, which only their statements tell apart.")
		case c.outcome == oneBug:
			return Placement{Match: c.match()}
		case x.detail() > c.detail():
			// A partial representative fits many bugs. The first fuller crash
			// to join it settles which one it was.
			if !slices.ContainsFunc(candidates, c.settledBy) {
				return Placement{Match: c.match(), Represents: true}
			}
		case slices.ContainsFunc(candidates, func(d candidate) bool { return d.same() && d.cluster != c.cluster }):
			return fresh("What is left of this crash fits several clusters equally.")
		default:
			return Placement{Match: c.match()}
		}
	}
	if len(candidates) == 0 || candidates[0].score < similarScore {
		return fresh("No earlier crash is like this one.")
	}
	return fresh("No earlier crash is surely the same bug.")
}

// ruledOut reports whether the source shows that a cluster is about another statement, or another cause of a hang.
func ruledOut(cluster int64, candidates []candidate) bool {
	other := false
	for _, c := range candidates {
		if c.cluster == cluster && (c.evidence.statements.One() || c.evidence.hang.oneCause) {
			return false
		}
		other = other || c.cluster == cluster && !c.same() && (c.evidence.statements == statement.Other || c.evidence.hang.causes)
	}
	return other
}

// rival reports whether a crash with no known statement fits d as well as it fits c,
// though the source shows that c and d are two bugs.
func (c candidate) rival(d candidate) bool {
	unsure := c.evidence.statements == statement.Unknown && d.evidence.statements == statement.Unknown
	return unsure && d.cluster != c.cluster && d.same() && d.score == c.score && d.onItsLine() == c.onItsLine() &&
		statement.RelateAll(c.Statements, d.Statements) == statement.Other
}

// bySource is 1 if the source shows the candidate's statement to be the crash's, and else 0.
func (c candidate) bySource() int {
	if c.evidence.statements.One() {
		return 1
	}
	return 0
}

// onItsLine is 1 if the crash being placed fails on the candidate's line, and else 0.
func (c candidate) onItsLine() int {
	if p := c.evidence.failing; p != nil && !p.innermostLinesDiffer() {
		return 1
	}
	return 0
}

// newStatement reports whether f shows its cluster's statement in a form that
// none of its representatives has. Filing each form follows a statement over the years.
func newStatement(f *Fingerprint, cluster int64, candidates []candidate) bool {
	return len(f.Statements) == 1 && !slices.ContainsFunc(candidates, func(c candidate) bool {
		return c.cluster == cluster && slices.Equal(c.statementKeys(), f.statementKeys())
	})
}

// newCause reports whether f shows the cause of its cluster's hang, and none of its representatives does.
func newCause(f *Fingerprint, cluster int64, candidates []candidate) bool {
	return f.HasCause() && !slices.ContainsFunc(candidates, func(c candidate) bool {
		return c.cluster == cluster && c.evidence.hang.oneCause
	})
}

// settledBy reports whether a fuller crash, d, has already joined the partial c,
// and d is a different bug from the crash being placed.
func (c candidate) settledBy(d candidate) bool {
	return d.cluster == c.cluster && !d.same() && d.detail() > c.detail() && compare(c.subject, d.subject).same()
}

// halfSeen reports whether the stacks make one bug of two crashes, of which the source shows only one's statement.
func (c candidate) halfSeen() bool {
	return c.same() && (len(c.evidence.a.Statements) == 0) != (len(c.evidence.b.Statements) == 0)
}

func (c candidate) match() Match {
	if c.halfSeen() {
		return Match{c.cluster, c.score, c.reason + " The source shows the statement of only one, so they may be two bugs."}
	}
	return Match{c.cluster, c.score, c.reason}
}

// detail measures how much a crash tells. A message outweighs any number of frames.
func (s *subject) detail() (n int) {
	for _, p := range s.paths {
		n += len(p.steps)
	}
	if s.Message != "" && s.family() == failed {
		n += maxProgram + maxStandard
	}
	return n
}

// under returns the subject as seen under options that may know of more modules.
func (s *subject) under(opts Options) *subject {
	if slices.ContainsFunc(opts.Modules, func(module string) bool { return !slices.Contains(s.opts.Modules, module) }) {
		return newSubject(s.Fingerprint, opts)
	}
	return s
}
