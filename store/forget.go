package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
)

// Relatives returns the clusters whose rows may quote some crashes: their own,
// those that their answers name, and all that a merge or split ever tied to their own.
func (s *Queries) Relatives(ctx context.Context, crashes []*Crash) ([]*triage.Cluster, error) {
	var found, named []int64
	for _, c := range crashes {
		found = append(found, c.ClusterID)
		for i, m := range decodeMentions(c.storedAnswer) {
			if i == 0 {
				found = append(found, m.cluster)
			} else if c.Verdict == triage.VerdictIncomplete { // its reasons are filed under no cluster of its own
				named = append(named, m.cluster)
			}
		}
	}
	found = slices.DeleteFunc(distinct(found), func(id int64) bool { return id == 0 })
	for fresh := found; len(fresh) > 0; found = append(found, fresh...) {
		const moved = ` FROM events WHERE other_id <> 0 AND action <> 'distinguished' AND `
		to, err := queryIn(ctx, s, scanValue[int64], `SELECT other_id`+moved+`cluster_id IN (...)`, fresh)
		if err != nil {
			return nil, err
		}
		from, err := queryIn(ctx, s, scanValue[int64], `SELECT cluster_id`+moved+`other_id IN (...)`, fresh)
		if err != nil {
			return nil, err
		}
		fresh = slices.DeleteFunc(distinct(append(to, from...)), func(id int64) bool { return slices.Contains(found, id) })
	}
	return queryIn(ctx, s, scanCluster, selectCluster+` WHERE c.id IN (...) ORDER BY c.id`, distinct(append(found, named...)))
}

// ForgetQuotes takes what may be a deleted report's words out of all that speaks
// of a cluster: answers and the history get its present title, and a reason that
// holds a quotation is replaced.
func (tx *Tx) ForgetQuotes(ctx context.Context, c *triage.Cluster, reason string) error {
	const quotes = ` LIKE '%"%'`
	err := tx.execEach(ctx, []string{
		`UPDATE answer_parts SET text = $3 WHERE project_id = $1 AND cluster_id = $2 AND kind = 'state' AND text <> $3`,
		`UPDATE events SET detail = $3 WHERE project_id + 0 = $1 AND other_id <> 0 AND other_id = $2 AND action = 'merged'`,
	}, c.ProjectID, c.ID, c.Title)
	if err != nil {
		return err
	}
	err = tx.execEach(ctx, []string{
		`UPDATE answer_parts SET text = $3 WHERE project_id = $1 AND cluster_id = $2 AND kind = 'reason' AND text` + quotes,
		`UPDATE answer_parts SET text = $3 WHERE project_id = $1 AND other_id <> 0 AND other_id = $2 AND text` + quotes,
	}, c.ProjectID, c.ID, reason)
	if err != nil {
		return err
	}
	return tx.execEach(ctx, []string{
		`UPDATE neighbours SET reason = $2 WHERE cluster_id = $1 AND reason` + quotes,
		`UPDATE neighbours SET reason = $2 WHERE other_id = $1 AND reason` + quotes,
		`UPDATE signatures SET reason = $2 WHERE cluster_id = $1 AND reason` + quotes,
	}, c.ID, reason)
}

// crashActions are those whose lines repeat a crash's build, branch and labels.
var crashActions = []triage.Action{
	triage.ActionCreated, triage.ActionRegressed, triage.ActionFlagged, triage.ActionUnignored,
	triage.ActionArrived, triage.ActionReturned, triage.ActionRecurred,
}

// ForgetGoneBuilds takes out of a cluster's history and answers the versions, branches and
// labels that none of the project's crashes has any more, and the commits of some deleted crashes.
func (tx *Tx) ForgetGoneBuilds(ctx context.Context, clusterID int64, deleted []*Crash) error {
	p := params{clusterID}
	events, err := queryAll(ctx, tx.Queries, scanEvent, selectEvent+` WHERE cluster_id = $1 AND action IN `+addList(&p, crashActions), p...)
	if err != nil {
		return err
	}
	left := facetsLeft{tx: tx, known: map[facet]bool{}}
	for _, e := range events {
		old := *e
		if !left.has(ctx, facet{facetVersion, e.Detail}) {
			e.Detail = ""
		}
		if !left.has(ctx, facet{facetBranch, e.SideBranch}) {
			e.SideBranch, e.News = "", false // else it would pass for the default branch's
		}
		e.Labels = e.Labels.Only(func(key, value string) bool { return left.has(ctx, facet{facetLabel + key, value}) })
		if slices.ContainsFunc(deleted, func(c *Crash) bool { return c.Commit == e.Commit && c.CreatedAt.Equal(e.CreatedAt) }) && !left.has(ctx, facet{facetBuild + e.Component, cmp.Or(old.Detail, e.Commit)}) {
			e.Commit, e.Component = "", ""
		}
		if left.err == nil && *e != old {
			left.err = tx.exec(ctx, `UPDATE events SET detail = $2, side_branch = $3, labels = $4, commit_id = $5, component = $6, news = $7 WHERE id = $1`,
				e.ID, e.Detail, e.SideBranch, string(e.Labels), e.Commit, e.Component, e.News)
		}
	}
	return cmp.Or(tx.forgetVersionLists(ctx, clusterID, &left), left.err)
}

// forgetVersionLists deletes the answers' lists that name a version which is gone. They show today's list instead.
func (tx *Tx) forgetVersionLists(ctx context.Context, clusterID int64, left *facetsLeft) error {
	lists := map[string][]string{}
	_, err := queryAll(ctx, tx.Queries, func(rows *sql.Rows) (id string, err error) {
		var versions []string
		err = rows.Scan(&id, asJSON{&versions})
		lists[id] = versions
		return id, err
	}, `SELECT id, facts FROM answer_parts WHERE project_id = $1 AND cluster_id = $2 AND kind = 'versions'`, tx.Project.ID, clusterID)
	if err != nil {
		return err
	}
	var stale []string
	for id, versions := range lists {
		if slices.ContainsFunc(versions, func(v string) bool { return !left.has(ctx, facet{facetVersion, v}) }) {
			stale = append(stale, id)
		}
	}
	return execIn(ctx, tx.Queries, `DELETE FROM answer_parts WHERE project_id = $1 AND id IN (...)`, stale, tx.Project.ID)
}

// facetsLeft says which facets a project still has. After an error it says that it has all, and keeps the error.
type facetsLeft struct {
	tx    *Tx
	known map[facet]bool
	err   error
}

func (l *facetsLeft) has(ctx context.Context, f facet) bool {
	if _, asked := l.known[f]; !asked && f.value != "" && l.err == nil {
		l.known[f], l.err = queryOne(ctx, l.tx.Queries, scanValue[bool],
			`SELECT `+some(`cluster_facets WHERE project_id = $1 AND facet = $2 AND value = $3`), l.tx.Project.ID, f.name, f.value)
	}
	return l.known[f] || f.value == "" || l.err != nil
}
