package store

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
)

// A term is one thing that a search asks of a cluster.
type term struct {
	text string
	// condition writes the term as SQL.
	condition func(*params) string
	// found lists up to rareWord of the clusters that have it.
	found []int64
}

func (f *filter) require(terms ...term) {
	for _, t := range terms {
		f.where(t.condition(&f.params))
		if len(t.found) < rareWord {
			f.narrow(distinct(t.found))
		}
	}
}

// wordTerm matches the words that start with some text.
func (f *filter) wordTerm(ctx context.Context, word string) (term, error) {
	return f.prefixTerm(ctx, word, foldWord(word))
}

func (f *filter) prefixTerm(ctx context.Context, text, low string) (t term, err error) {
	high := low + string(unicode.MaxRune)
	t = term{text: text, condition: func(p *params) string {
		return some(`cluster_words w WHERE w.cluster_id = c.id AND w.word >= ` + p.add(low) + ` AND w.word < ` + p.add(high))
	}}
	// The order keeps the planner on the index.
	t.found, err = f.ids(ctx, `SELECT cluster_id FROM cluster_words WHERE `+f.inProjects(`project_id`)+
		` AND word >= $1 AND word < $2 ORDER BY project_id, word`+upToRare, low, high)
	return t, err
}

// placeTerm matches a line of a file. The index has only the samples' lines, so
// among a few candidates it also takes those whose site has been at that line.
func (f *filter) placeTerm(ctx context.Context, place parse.Frame) (term, error) {
	name := clip(fileName(place.File), maxName)
	t, err := f.prefixTerm(ctx, fmt.Sprint(name, ":", place.Line), clip(lineWord(place), maxName))
	if err != nil || !f.narrowed {
		return t, err
	}
	moved, err := f.ids(ctx, `SELECT id FROM clusters c WHERE id IN `+numberList(f.candidates)+` AND site LIKE $1 ESCAPE '!' AND `+
		some(`cluster_tallies t WHERE t.cluster_id = c.id AND t.site_line = $2`), "%"+likeEscaper.Replace(name)+`"%`, place.Line)
	sampled := t.condition
	t.found = append(t.found, moved...)
	t.condition = func(p *params) string { return `(c.id IN ` + numberList(moved) + ` OR ` + sampled(p) + `)` }
	return t, err
}

// versionTerm matches the clusters that were seen in a build, or in any release of a line such as v7.1.
func (f *filter) versionTerm(ctx context.Context, name string) (t term, err error) {
	type span struct{ facet, low, high string }
	var spans, seen []span
	for _, one := range versionFacets(name) {
		spans = append(spans, span{one.name, one.value, one.value})
	}
	if line := version.Canonical(name); version.Valid(line) && strings.Count(line, ".") == 1 {
		spans = append(spans, span{facetVersion, line + ".0", line + "." + string(unicode.MaxRune)})
	}
	within := func(p *params, s span) string {
		return ` AND t.facet = ` + p.add(s.facet) + ` AND t.value BETWEEN ` + p.add(s.low) + ` AND ` + p.add(s.high)
	}
	t = term{text: name, condition: func(p *params) string {
		conditions := []string{`FALSE`}
		for _, s := range seen {
			conditions = append(conditions, some(`cluster_facets t WHERE t.cluster_id = c.id`+within(p, s)))
		}
		return `(` + strings.Join(conditions, ` OR `) + `)`
	}}
	for _, s := range spans {
		var p params
		query := `SELECT cluster_id FROM cluster_facets t WHERE ` + f.inProjects(`project_id`) + within(&p, s) + ` ORDER BY project_id, value` + upToRare
		ids, err := f.ids(ctx, query, p...)
		if err != nil {
			return t, err
		}
		if len(ids) > 0 {
			seen, t.found = append(seen, s), append(t.found, ids...)
		}
	}
	return t, nil
}

// versionOrWords also matches a version that only a message or a path has.
func (f *filter) versionOrWords(ctx context.Context, name string) (term, error) {
	build, err := f.versionTerm(ctx, name)
	if err != nil {
		return build, err
	}
	// A message that has the version is surely among those with its rarest word.
	words, err := termsOf(ctx, bothEnds(splitWords(name)), f.wordTerm)
	if err != nil {
		return build, err
	}
	rarest := slices.MinFunc(words, func(a, b term) int { return len(a.found) - len(b.found) })
	return term{text: name, found: append(build.found, rarest.found...), condition: func(p *params) string {
		return `(` + build.condition(p) + ` OR ` + rarest.condition(p) + ` AND c.message LIKE ` + p.add("%"+likeEscaper.Replace(name)+"%") + ` ESCAPE '!')`
	}}, nil
}

func termsOf[T any](ctx context.Context, all []T, termOf func(context.Context, T) (term, error)) (terms []term, err error) {
	terms = make([]term, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		terms[i], err = termOf(ctx, all[i])
	}
	return terms, err
}

// match chooses the clusters that have all of a search's words or, if none has and that is allowed, the most.
func (f *filter) match(ctx context.Context, s search, partial bool) error {
	words, wordsErr := termsOf(ctx, s.words, f.wordTerm)
	versions, err := termsOf(ctx, s.versions, f.versionOrWords)
	if err = cmp.Or(wordsErr, err); err != nil {
		return err
	}
	terms := append(words, versions...)
	if partial && len(terms) > 1 {
		if terms, err = f.attainable(ctx, terms); err != nil {
			return err
		}
	}
	if len(terms) == 0 {
		f.only(nil)
	}
	f.require(terms...)
	if f.findsNothing() {
		return nil
	}
	return f.prefer(ctx, s)
}

// prefer puts first the clusters that have a search's places or, of a search without any, its values.
func (f *filter) prefer(ctx context.Context, s search) error {
	terms, err := termsOf(ctx, s.places, f.placeTerm)
	if len(terms) == 0 {
		terms, err = termsOf(ctx, s.values, f.wordTerm)
	}
	if err != nil {
		return err
	}
	for _, t := range terms {
		if len(t.found) == 0 {
			f.missing = append(f.missing, t.text)
		} else {
			f.preferred = append(f.preferred, t)
		}
	}
	return nil
}

// tiers divides a filter's clusters into the preferred and the rest.
func (f *filter) tiers() []*filter {
	if len(f.preferred) == 0 {
		return []*filter{f}
	}
	best, rest := f.clone(), f.clone()
	best.require(f.preferred...)
	var conditions []string
	for _, t := range f.preferred {
		conditions = append(conditions, t.condition(&rest.params))
	}
	rest.where(`NOT (` + strings.Join(conditions, ` AND `) + `)`)
	return []*filter{best, rest}
}

// attainable returns all the terms if some cluster has them. If not, it returns those of
// the cluster that has the most and the rarest, but none if that is under half.
func (f *filter) attainable(ctx context.Context, terms []term) ([]term, error) {
	whole := f.clone()
	whole.require(terms...)
	if found, err := whole.findsAny(ctx); err != nil || found {
		return terms, err
	}
	sets, err := f.termSets(ctx, terms)
	if err != nil || len(sets) == 0 {
		return nil, err
	}
	worth := func(set uint) (sum float64) {
		for i, t := range terms {
			sum += float64(set>>i&1) * (1 + 1/float64(1+len(t.found)))
		}
		return sum
	}
	best := slices.MaxFunc(sets, func(a, b uint) int { return cmp.Compare(worth(a), worth(b)) })
	if 2*bits.OnesCount(best) < len(terms) {
		return nil, nil
	}
	var kept []term
	for i, t := range terms {
		if best>>i&1 == 1 {
			kept = append(kept, t)
		} else {
			f.missing = append(f.missing, t.text)
		}
	}
	return kept, nil
}

// termSets tells which terms go together, a bit for each. It looks at a bounded number of clusters, those of the rarest terms first.
func (f *filter) termSets(ctx context.Context, terms []term) ([]uint, error) {
	sample := f.clone()
	if !sample.narrowed {
		var ids []int64
		for _, t := range slices.SortedStableFunc(slices.Values(terms), func(a, b term) int { return len(a.found) - len(b.found) }) {
			ids = append(ids, t.found...)
		}
		sample.narrow(distinct(ids[:min(len(ids), 2*rareWord)]))
	}
	var sum []string
	for i, t := range terms {
		sum = append(sum, fmt.Sprintf(`CASE WHEN %s THEN %d ELSE 0 END`, t.condition(&sample.params), 1<<i))
	}
	return queryAll(ctx, f.store, scanValue[uint], `SELECT DISTINCT `+strings.Join(sum, ` + `)+` FROM clusters c`+sample.clause()+` ORDER BY 1`, sample.params...)
}
