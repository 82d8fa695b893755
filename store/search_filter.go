package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/version"
)

// A filter is the WHERE clause of a search. Its conditions leave out the one on the projects.
type filter struct {
	store    *Queries
	projects []*Project
	params
	conditions []string
	// When narrowed, every result is among candidates, which are the projects'.
	narrowed   bool
	candidates []int64
	// hasOwnIndex says that a condition may have a better index than the order has.
	hasOwnIndex bool
	// preferred holds the terms that put a cluster first, and missing the text of those that were given up.
	preferred []term
	missing   []string
}

func (s *Queries) newFilter(ctx context.Context, projects []*Project, q ClusterQuery) (*filter, error) {
	f := &filter{store: s, projects: projects, narrowed: len(projects) == 0}
	if f.narrowed {
		return f, nil
	}
	return f, f.build(ctx, q)
}

func (f *filter) clone() *filter {
	c := *f
	c.params, c.conditions = slices.Clip(f.params), slices.Clip(f.conditions)
	return &c
}

// inProjects is the condition that a column names one of the filter's projects.
func (f *filter) inProjects(column string) string { return column + ` IN ` + idList(f.projects) }

// hasCluster is the condition that a column names a cluster of the filter's projects.
func (f *filter) hasCluster(column string) string {
	return f.inProjects(`(SELECT project_id FROM clusters WHERE id = ` + column + `)`)
}

// idList writes the ids into the statement, since there may be more of them than it can have parameters.
func idList(projects []*Project) string {
	ids := make([]int64, len(projects))
	for i, p := range projects {
		ids[i] = p.ID
	}
	return numberList(ids)
}

func numberList(ids []int64) string {
	if len(ids) == 0 {
		return "(0)" // no row has that id
	}
	list := []byte{'('}
	for _, id := range ids {
		list = append(strconv.AppendInt(list, id, 10), ',')
	}
	list[len(list)-1] = ')'
	return string(list)
}

// ids runs a query that lists clusters.
func (f *filter) ids(ctx context.Context, query string, args ...any) ([]int64, error) {
	return queryAll(ctx, f.store, scanValue[int64], query, args...)
}

// upToRare ends a look-up that only has to tell whether something is rare.
var upToRare = ` LIMIT ` + strconv.Itoa(rareWord)

// branch chooses the clusters that have been seen on a branch. Each project counts its default branch as "".
func (f *filter) branch(ctx context.Context, name string) error {
	isDefault := slices.DeleteFunc(slices.Clone(f.projects), func(p *Project) bool { return p.SideBranch(name) != "" })
	if len(isDefault) == 0 || len(isDefault) == len(f.projects) {
		return f.facet(ctx, facet{facetBranch, f.projects[0].SideBranch(name)})
	}
	f.where(some(`cluster_facets t WHERE t.cluster_id = c.id AND t.facet = ` + f.add(facetBranch) +
		` AND t.value = CASE WHEN c.project_id IN ` + idList(isDefault) + ` THEN '' ELSE ` + f.add(name) + ` END`))
	return nil
}

func (f *filter) findsNothing() bool { return f.narrowed && len(f.candidates) == 0 }

func (f *filter) clause() string {
	if f.narrowed {
		// Without the project in the query, neither planner walks the project's index instead.
		return f.clauseWith(`c.id IN ` + numberList(f.candidates))
	}
	return f.clauseWith(f.inProjects(`c.project_id`))
}

func (f *filter) clauseWith(scope string) string {
	return ` WHERE ` + scope + ` AND ` + strings.Join(f.conditions, " AND ")
}

func (f *filter) findsAny(ctx context.Context) (bool, error) {
	if f.findsNothing() {
		return false, nil
	}
	return queryOne(ctx, f.store, scanValue[bool], `SELECT `+some(`clusters c`+f.clause()), f.params...)
}

// column chooses the clusters with a value in an indexed column. The condition may be that of a partial index.
func (f *filter) column(ctx context.Context, column, condition, value string) error {
	if value = clip(value, maxName); value == "" {
		return nil
	}
	f.where(column + ` = ` + f.add(value) + condition)
	return f.narrowIfRare(ctx, `SELECT id FROM clusters c WHERE `+f.inProjects(`project_id`)+` AND `+column+` = $1`+condition, value)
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
	f.hasOwnIndex = q.Status != "" || q.View != "" || q.Assignee != "" || q.FirstVersion != ""
	switch q.Status {
	case "":
	case triage.StatusOpen, triage.StatusResolved, triage.StatusIgnored:
		column := `c.status`
		if q.Assignee != "" { // so that the planner takes the assignee's index, which is the smaller
			column += ` || ''`
		}
		f.where(column + ` = ` + f.add(string(q.Status)))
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
		if err := f.branch(ctx, clip(q.Branch, maxName)); err != nil {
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
	if err := f.view(ctx, q, f.store.Now()); err != nil {
		return err
	}
	// The text comes last, since its best partial match depends on all the rest.
	return f.text(ctx, strings.TrimSpace(clip(q.Text, maxSearchBytes)), q.Partial)
}

// narrowIfRare starts the search from the clusters that a query lists, if they are few.
func (f *filter) narrowIfRare(ctx context.Context, query string, args ...any) error {
	ids, err := f.ids(ctx, query+upToRare, args...)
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
	return f.ids(ctx, `SELECT cluster_id FROM cluster_facets WHERE `+f.inProjects(`project_id`)+` AND facet = $1 AND value = $2`+upToRare, wanted.name, wanted.value)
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
		words, err = queryAll(ctx, f.store, scanValue[string], `SELECT head || tail FROM name_tails WHERE `+f.inProjects(`project_id`)+`
			AND field = $1 AND tail >= $2 AND tail < $3 ORDER BY project_id, tail`+upToRare, field, end, end+string(unicode.MaxRune))
		if err != nil || len(words) < rareWord {
			return words, err
		}
	}
	return words, nil
}

func (f *filter) narrowToWords(ctx context.Context, words []string) error {
	var p params
	list := addList(&p, distinct(words))
	return f.narrowIfRare(ctx, `SELECT cluster_id FROM cluster_words WHERE `+f.inProjects(`project_id`)+` AND word IN `+list+` ORDER BY project_id, word`, p...)
}

var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

func (f *filter) only(ids []int64) {
	if f.narrow(ids); len(ids) > 0 {
		f.where(`c.id IN ` + addList(&f.params, ids))
	}
}

// linkedTo takes an empty repo for any.
func (f *filter) linkedTo(ctx context.Context, repo string, number int) ([]int64, error) {
	return f.ids(ctx, `
		SELECT DISTINCT l.cluster_id FROM issues i JOIN links l ON l.issue_id = i.id
		WHERE i.number = $1 AND (i.repo_key = $2 OR $2 = '') AND l.kind <> 'removed' AND `+f.hasCluster(`l.cluster_id`)+upToRare,
		number, strings.ToLower(repo))
}
