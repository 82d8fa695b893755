package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/label"
)

// A cluster counts its trusted crashes by label, among its facets. It names the
// first keys and values to come, and counts the rest together under an empty
// value, or an empty key. A crash keeps its labels as they were counted, so that
// a move or a deletion takes away just what it added.
const (
	maxTalliedKeys   = 30
	maxTalliedValues = 50

	facetLabel = "label:"
	// labelFacets holds for every facet that starts with facetLabel.
	labelFacets = `facet >= 'label:' AND facet < 'label;'`
)

// talliedValues holds the values that one cluster names, by key.
type talliedValues map[string][]string

// admit returns labels as the cluster counts them. There is always room for the usual keys, and for the wanted labels.
func (t talliedValues) admit(labels, wanted label.Set) (tallied label.Set) {
	var otherKeys label.Set
	for key, value := range labels.All() {
		values, known := t[key]
		isWanted := wanted.Holds(key, value)
		switch {
		case !known && !isWanted && !slices.Contains(label.Usual, key) && len(t) >= maxTalliedKeys:
			otherKeys = label.Line("", "")
			continue
		case slices.Contains(values, value):
		case key == label.Trace || len(values) >= maxTalliedValues && !isWanted:
			value = ""
		default:
			values = append(values, value)
		}
		t[key] = values
		tallied += label.Line(key, value)
	}
	return otherKeys + tallied
}

// admitLabels settles how the labels of new crashes are counted. A stranger's labels are not counted.
func (tx *Tx) admitLabels(ctx context.Context, reports []*Report) error {
	var labelled []*Crash
	byCluster := map[int64]talliedValues{}
	var ids []int64
	for _, r := range reports {
		for _, c := range r.Crashes {
			if c.Trusted && c.Labels != "" {
				labelled, ids = append(labelled, c), append(ids, c.ClusterID)
				byCluster[c.ClusterID] = talliedValues{}
			}
		}
	}
	if len(labelled) == 0 {
		return nil
	}
	_, err := queryIn(ctx, tx.Queries, func(rows *sql.Rows) (id int64, err error) {
		var f facet
		if err = rows.Scan(&id, &f.name, &f.value); err == nil && f.name != facetLabel {
			key := strings.TrimPrefix(f.name, facetLabel)
			values := byCluster[id][key]
			if f.value != "" {
				values = append(values, f.value)
			}
			byCluster[id][key] = values
		}
		return id, err
	}, `SELECT cluster_id, facet, value FROM cluster_facets WHERE cluster_id IN (...) AND `+labelFacets, distinct(ids))
	if err != nil {
		return err
	}
	wanted, err := tx.AlertLabels(ctx)
	for _, c := range labelled {
		c.tallied = byCluster[c.ClusterID].admit(c.Labels, wanted)
	}
	return err
}

// RewriteLabels passes a crash's labels through a newer redaction.
func (c *Crash) RewriteLabels(rewrite func(string) string) {
	c.Labels, c.tallied = c.Labels.Rewritten(rewrite), c.tallied.Rewritten(rewrite)
}

func (tx *Tx) replaceLabels(ctx context.Context, c *Crash) error {
	err := tx.exec(ctx, `UPDATE crashes SET labels = $3, tallied = $4 WHERE report_id = $1 AND position = $2`, c.ID.Report, c.ID.Index, string(c.Labels), string(c.tallied))
	if err != nil {
		return err
	}
	if err := tx.exec(ctx, `DELETE FROM crash_labels WHERE report_id = $1 AND position = $2`, c.ID.Report, c.ID.Index); err != nil {
		return err
	}
	return tx.indexLabels(ctx, []*Crash{c})
}

// Labels returns those that all of a report's crashes have.
func (r *Report) Labels() (shared label.Set) {
	for i, c := range r.Crashes {
		if i == 0 {
			shared = c.Labels
		} else if c.Labels != shared {
			shared = shared.Only(func(key, value string) bool { return c.Labels.Get(key) == value })
		}
	}
	return shared
}

// LabelCounts returns a cluster's trusted crashes by label.
func (s *Queries) LabelCounts(ctx context.Context, clusterID int64) (b label.Breakdown, err error) {
	_, err = queryAll(ctx, s, func(rows *sql.Rows) (v label.Count, err error) {
		var name string
		if err := rows.Scan(&name, &v.Value, &v.Count); err != nil {
			return v, err
		}
		b.Add(strings.TrimPrefix(name, facetLabel), v)
		return v, nil
	}, `SELECT facet, value, count FROM cluster_facets WHERE cluster_id = $1 AND `+labelFacets+` ORDER BY facet, count DESC, value`, clusterID)
	slices.SortStableFunc(b.Keys, func(x, y label.Key) int { return cmp.Compare(label.Rank(x.Key), label.Rank(y.Key)) })
	return b, err
}
