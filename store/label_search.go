package store

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
)

// maxIndexed is how many of the latest crashes with a label are looked at, of those that their clusters count as "other".
const maxIndexed = 2000

// label chooses the clusters that name a label, or keep a crash with it.
func (f *filter) label(ctx context.Context, key, value string) error {
	var hashes []int64
	for _, p := range f.projects {
		hashes = append(hashes, hashOf(p.ID, key, value))
	}
	p := params{maxIndexed}
	list := addList(&p, hashes)
	unnamed, err := f.ids(ctx, `
		SELECT DISTINCT c.cluster_id FROM (SELECT report_id, position FROM crash_labels WHERE hash IN `+list+` ORDER BY report_id DESC LIMIT $1) AS l
		JOIN crashes c ON c.report_id = l.report_id AND c.position = l.position
		WHERE `+f.hasCluster(`c.cluster_id`), p...)
	if err != nil {
		return err
	}
	return f.facet(ctx, facet{facetLabel + key, value}, unnamed...)
}

// hasLabels is the condition that a column has some labels. LIKE would ignore letter case on SQLite.
func hasLabels(p *params, column string, labels label.Set) (condition string) {
	for key, value := range labels.All() {
		lines := `(CAST(` + p.add("\n") + ` AS TEXT) || ` + column + `)`
		condition += ` AND replace(` + lines + `, ` + p.add("\n"+string(label.Line(key, value))) + `, '') <> ` + lines
	}
	return condition
}

const isTrusted = `(SELECT trusted FROM reports WHERE id = report_id)`

// crashesWith is the condition that one of a cluster's crashes is trusted and has some labels. An empty Set always holds.
func (s *Queries) crashesWith(ctx context.Context, p *params, c *triage.Cluster, labels label.Set) (condition string, err error) {
	if labels == "" {
		return "", nil
	}
	condition = hasLabels(p, "labels", labels) + ` AND ` + isTrusted
	for key, value := range labels.All() {
		named, err := queryAll(ctx, s, scanValue[int64], `SELECT count FROM cluster_facets WHERE cluster_id = $1 AND facet = $2 AND value = $3`, c.ID, facetLabel+key, value)
		if err != nil {
			return "", err
		}
		if len(named) == 0 { // the index has every such crash, which spares reading the cluster's others
			return condition + ` AND (report_id, position) IN (SELECT report_id, position FROM crash_labels WHERE hash = ` + p.add(hashOf(c.ProjectID, key, value)) + `)`, nil
		}
	}
	return condition, nil
}

// SeenWith lists those of some clusters in which a trusted crash has had all of some labels.
func (s *Queries) SeenWith(ctx context.Context, labels label.Set, clusterIDs ...int64) ([]int64, error) {
	var p params
	// The latest first, so that a search costs no more than the crashes since the last such.
	const latest = ` ORDER BY created_at DESC`
	kept := some(`crashes WHERE cluster_id = c.id` + hasLabels(&p, "labels", labels) + ` AND ` + isTrusted + latest)
	counted := some(`dropped_crashes WHERE cluster_id = c.id` + hasLabels(&p, "tallied", labels) + latest)
	return queryIn(ctx, s, scanValue[int64], `SELECT id FROM clusters c WHERE id IN (...) AND CASE WHEN `+kept+` THEN TRUE ELSE `+counted+` END`, clusterIDs, p...)
}

// indexLabels makes kept crashes findable by the labels that their clusters do not name.
func (tx *Tx) indexLabels(ctx context.Context, crashes []*Crash) error {
	var rows [][]any
	for _, c := range crashes {
		for key, value := range c.Labels.All() {
			if c.Trusted && c.tallied.Get(key) == "" {
				rows = append(rows, []any{c.ID.Report, c.ID.Index, hashOf(tx.Project.ID, key, value)})
			}
		}
	}
	return tx.insert(ctx, `INSERT INTO crash_labels (report_id, position, hash) VALUES (...) ON CONFLICT DO NOTHING`, rows)
}
