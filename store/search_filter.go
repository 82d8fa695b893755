package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/version"
)

// A filter is the WHERE clause of a search.
type filter struct {
	store   *Queries
	project *Project
	params
	conditions []string
	// When narrowed, every result is among candidates, which are the project's.
	narrowed   bool
	candidates []int64
}

func (s *Queries) newFilter(ctx context.Context, project *Project, q ClusterQuery) (*filter, error) {
	f := &filter{store: s, project: project}
	if err := f.build(ctx, q); err != nil || f.findsNothing() {
		return f, err
	}
	if f.narrowed {
		// Without the project in the query, neither planner walks the project's index instead.
		f.where(`c.id IN ` + addList(&f.params, f.candidates))
	} else {
		f.where(`c.project_id = ` + f.add(project.ID))
	}
	return f, nil
}

func (f *filter) findsNothing() bool { return f.narrowed && len(f.candidates) == 0 }

func (f *filter) clause() string { return ` WHERE ` + strings.Join(f.conditions, " AND ") }

// column chooses the clusters with a value in an indexed column. The condition may be that of a partial index.
func (f *filter) column(ctx context.Context, column, condition, value string) error {
	if value = clip(value, maxName); value == "" {
		return nil
	}
	f.where(column + ` = ` + f.add(value))
	return f.narrowIfRare(ctx, `SELECT id FROM clusters c WHERE project_id = $1 AND `+column+` = $2`+condition+` LIMIT $3`, value)
}

func (f *filter) where(condition string) { f.conditions = append(f.conditions, condition) }

// some is EXISTS, in a form that PostgreSQL checks row by row. It would turn
// EXISTS into a join, which reads all of a common word's clusters.
func some(from string) string { return `(SELECT 1 FROM ` + from + ` LIMIT 1) IS NOT NULL` }

func (f *filter) narrow(ids []int64) {
	if !f.narrowed || len(ids) < len(f.candidates) {
		f.narrowed, f.candidates = true, ids
	}
}

func (f *filter) build(ctx context.Context, q ClusterQuery) error {
	f.where(`c.merged_into IS NULL`)
	switch q.Status {
	case "":
	case triage.StatusOpen, triage.StatusResolved, triage.StatusIgnored:
		f.where(`c.status = ` + f.add(string(q.Status)))
	default:
		return problem.Invalid("the status is open, resolved or ignored")
	}
	for _, wanted := range []struct{ column, condition, value string }{
		{`c.kind`, ``, string(q.Kind)},
		{`c.first_version`, ``, version.Canonical(q.FirstVersion)},
		{`lower(c.assignee)`, ` AND assignee <> ''`, strings.ToLower(strings.TrimPrefix(q.Assignee, "@"))},
	} {
		if err := f.column(ctx, wanted.column, wanted.condition, wanted.value); err != nil {
			return err
		}
	}
	if !q.Since.IsZero() {
		f.where(`c.last_seen >= ` + f.add(toMillis(q.Since)))
	}
	if q.Branch != "" {
		if err := f.facet(ctx, facet{facetBranch, f.project.SideBranch(clip(q.Branch, maxName))}); err != nil {
			return err
		}
	}
	if q.Version != "" {
		if err := f.anyFacet(ctx, versionFacets(clip(q.Version, maxName))); err != nil {
			return err
		}
	}
	for key, value := range q.Labels.All() {
		if err := f.label(ctx, key, value); err != nil {
			return err
		}
	}
	for _, wanted := range []fact{{fieldFunction, q.Function}, {fieldFile, q.File}, {fieldTest, q.Test}} {
		if err := f.name(ctx, wanted); err != nil {
			return err
		}
	}
	if q.Issue != 0 {
		ids, err := f.linkedTo(ctx, "", q.Issue)
		if err != nil {
			return err
		}
		f.only(ids)
	}
	if err := f.text(ctx, strings.TrimSpace(clip(q.Text, maxName))); err != nil {
		return err
	}
	return f.view(q.View, q.UnreleasedFixes, f.store.Now())
}

// narrowIfRare starts the search from the clusters that a query lists, if they are few.
// The query takes the project's id first, and its limit last.
func (f *filter) narrowIfRare(ctx context.Context, query string, args ...any) error {
	ids, err := queryAll(ctx, f.store, scanValue[int64], query, slices.Concat([]any{f.project.ID}, args, []any{rareWord})...)
	if len(ids) < rareWord {
		f.narrow(distinct(ids))
	}
	return err
}

// facet chooses the clusters that have a facet, and also some others.
func (f *filter) facet(ctx context.Context, wanted facet, also ...int64) error {
	return f.anyFacet(ctx, []facet{wanted}, also...)
}

// anyFacet chooses the clusters that have one of some facets, and also some others.
func (f *filter) anyFacet(ctx context.Context, wanted []facet, also ...int64) error {
	var conditions []string
	if len(also) > 0 {
		conditions = append(conditions, `c.id IN `+addList(&f.params, also))
	}
	var found []int64
	for _, one := range wanted {
		ids, err := f.withFacet(ctx, one)
		if err != nil {
			return err
		}
		if len(ids) > 0 {
			found = append(found, ids...)
			conditions = append(conditions, some(`cluster_facets t WHERE t.cluster_id = c.id AND t.facet = `+f.add(one.name)+` AND t.value = `+f.add(one.value)))
		}
	}
	f.where(`(` + strings.Join(conditions, " OR ") + `)`)
	if len(found) < rareWord {
		f.narrow(distinct(append(found, also...)))
	}
	return nil
}

// withFacet lists up to rareWord clusters that have a facet.
func (f *filter) withFacet(ctx context.Context, wanted facet) ([]int64, error) {
	return queryAll(ctx, f.store, scanValue[int64],
		`SELECT cluster_id FROM cluster_facets WHERE project_id = $1 AND facet = $2 AND value = $3 LIMIT $4`, f.project.ID, wanted.name, wanted.value, rareWord)
}

// versionFacets lists where a version may be counted: in any spelling, or as the plain version of the service that it names.
func versionFacets(name string) (facets []facet) {
	for _, spelling := range version.Spellings(version.Canonical(name)) {
		facets = append(facets, facet{facetVersion, spelling})
	}
	if component, plain := version.Split(name); component != "" {
		for _, spelling := range version.Spellings(plain) {
			facets = append(facets, facet{facetBuild + component, spelling})
		}
	}
	return facets
}

// name chooses the clusters that have a name which holds some text.
func (f *filter) name(ctx context.Context, wanted fact) error {
	if wanted.value == "" {
		return nil
	}
	text := foldName(wanted.value)
	f.where(some(`cluster_facts x WHERE x.cluster_id = c.id AND x.field = ` + f.add(wanted.field) +
		` AND x.value LIKE ` + f.add("%"+likeEscaper.Replace(text)+"%") + ` ESCAPE '!'`))
	pieces := splitWords(text)
	// The end of a name or a path tells the most.
	for _, piece := range slices.Backward(pieces[max(0, len(pieces)-maxSearchWords):]) {
		words, err := f.wordsHolding(ctx, wanted.field, piece)
		if err != nil {
			return err
		}
		if len(words) == 0 {
			f.narrow(nil)
		} else if len(words) < rareWord {
			err = f.narrowToWords(ctx, words)
		}
		if err != nil || f.narrowed {
			return err
		}
	}
	return nil
}

// wordsHolding lists up to rareWord words of the project's names that may hold a piece of text.
func (f *filter) wordsHolding(ctx context.Context, field, piece string) ([]string, error) {
	// A long piece may span two windows of its word, so its ends stand for it.
	ends := []string{wordStart(piece, maxPieceBytes)}
	if len(piece) > maxPieceBytes {
		ends = append(ends, strings.ToValidUTF8(piece[len(piece)-maxPieceBytes:], ""))
	}
	var words []string
	for _, end := range slices.Backward(ends) {
		var err error
		words, err = queryAll(ctx, f.store, scanValue[string],
			`SELECT head || tail FROM name_tails WHERE project_id = $1 AND field = $2 AND tail >= $3 AND tail < $4 ORDER BY tail LIMIT $5`,
			f.project.ID, field, end, end+string(unicode.MaxRune), rareWord)
		if err != nil || len(words) < rareWord {
			return words, err
		}
	}
	return words, nil
}

func (f *filter) narrowToWords(ctx context.Context, words []string) error {
	p := params{f.project.ID}
	list := addList(&p, distinct(words))
	return f.narrowIfRare(ctx, `SELECT cluster_id FROM cluster_words WHERE project_id = $1 AND word IN `+list+` ORDER BY word LIMIT $`+strconv.Itoa(len(p)+1), p[1:]...)
}

var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

func (f *filter) only(ids []int64) {
	if f.narrow(ids); len(ids) > 0 {
		f.where(`c.id IN ` + addList(&f.params, ids))
	}
}

// linkedTo takes an empty repo for any.
func (f *filter) linkedTo(ctx context.Context, repo string, number int) ([]int64, error) {
	return queryAll(ctx, f.store, scanValue[int64], `
		SELECT DISTINCT l.cluster_id FROM issues i JOIN links l ON l.issue_id = i.id
		WHERE i.number = $2 AND (i.repo_key = $4 OR $4 = '') AND l.kind <> 'removed' AND (SELECT project_id FROM clusters WHERE id = l.cluster_id) = $1 LIMIT $3`,
		f.project.ID, number, rareWord, strings.ToLower(repo))
}

func (f *filter) view(name string, unreleased bool, now time.Time) error {
	const linked = `links l JOIN issues i ON i.id = l.issue_id WHERE l.cluster_id = c.id AND l.kind IN ('manual', 'body')`
	switch name {
	case "":
	case "regressions":
		f.where(`c.flag <> ''`)
	case "growing": // at least three in the last seven days, and over twice the seven before
		weekAgo := dayOf(now) - 7
		const sum = `(SELECT COALESCE(sum(d.count), 0) FROM cluster_days d WHERE d.cluster_id = c.id AND d.day > `
		week := sum + f.add(weekAgo) + `)`
		f.where(`c.status <> 'ignored' AND c.count >= 3 AND c.last_seen >= ` + f.add(weekAgo*dayMillis))
		f.where(week + ` >= 3 AND ` + week + ` > 2 * ` + sum + f.add(weekAgo-7) + ` AND d.day <= ` + f.add(weekAgo) + `)`)
	case "quiet":
		f.where(`c.status = 'open' AND c.last_seen < ` + f.add(toMillis(now.Add(-quietAfter))))
	case "unlinked":
		f.where(`c.status = 'open' AND NOT ` + some(linked))
	case "closed-but-happening":
		f.where(`c.status <> 'ignored' AND (c.status = 'open' OR c.flag <> '')`)
		f.where(`c.id IN (SELECT l.cluster_id FROM links l JOIN issues i ON i.id = l.issue_id WHERE l.kind IN ('manual', 'body') AND i.state = 'closed')`)
		f.where(`NOT ` + some(linked+` AND (i.state <> 'closed' OR i.closed_at >= c.last_seen)`))
	case "probably-fixed":
		fixed := `fix_release <> ''`
		if unreleased {
			fixed = `fix_commit <> ''`
		}
		f.where(`c.status = 'open' AND ` + some(`cluster_histories h WHERE h.cluster_id = c.id AND h.`+fixed))
	case "duplicates":
		f.where(`c.id IN (SELECT l.cluster_id FROM issues i JOIN links l ON l.issue_id = i.id
			WHERE i.repo_key = ` + f.add(strings.ToLower(f.project.Name)) + ` AND NOT i.pull AND l.kind IN ('manual', 'body')
			GROUP BY l.cluster_id HAVING count(*) > 1)`)
	default:
		return problem.Invalid("the view is regressions, growing, quiet, unlinked, closed-but-happening, probably-fixed or duplicates")
	}
	return nil
}
