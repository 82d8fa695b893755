package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
)

const selectEvent = `SELECT id, cluster_id, created_at, actor, action, detail, other_id, news, undo, side_branch, labels, commit_id, component, audience FROM events`

func scanEvent(rows *sql.Rows) (*triage.Event, error) {
	var e triage.Event
	return &e, rows.Scan(&e.ID, &e.ClusterID, millis{&e.CreatedAt}, &e.Actor, &e.Action, &e.Detail, &e.OtherID, &e.News, asJSON{&e.Undo}, &e.SideBranch, &e.Labels, &e.Commit, &e.Component, &e.Audience)
}

// AddEvents adds to a cluster's history. The lock makes a project's events commit in the order of their ids.
func (tx *Tx) AddEvents(ctx context.Context, clusterID int64, events ...triage.Event) error {
	rows := make([][]any, len(events))
	for i, e := range events {
		rows[i] = []any{tx.Project.ID, clusterID, toMillis(cmp.Or(e.CreatedAt, tx.Now())), clip(e.Actor, maxName), string(e.Action),
			clip(e.Detail, maxMessage), e.OtherID, e.News, asJSON{e.Undo}, e.SideBranch, string(e.Labels), e.Commit, e.Component, string(e.Audience)}
	}
	return tx.insert(ctx, `INSERT INTO events (project_id, cluster_id, created_at, actor, action, detail, other_id, news, undo, side_branch, labels, commit_id, component, audience) VALUES (...)`, rows)
}

// WithEvent lists those of some clusters whose latest event with an action, or a repeat of it since, has some labels.
func (s *Queries) WithEvent(ctx context.Context, of, repeat triage.Action, labels label.Set, clusterIDs []int64) ([]int64, error) {
	p := params{string(of), string(repeat)}
	const since = ` AND id >= (SELECT COALESCE(max(id), 0) FROM events WHERE cluster_id = c.id AND action = $1)`
	found := some(`events WHERE cluster_id = c.id AND action IN ($1, $2)` + since + hasLabels(&p, "labels", labels))
	return queryIn(ctx, s, scanValue[int64], `SELECT id FROM clusters c WHERE id IN (...) AND `+found, clusterIDs, p...)
}

// Merges lists the merges into a cluster that can be taken back, oldest first.
func (s *Queries) Merges(ctx context.Context, clusterID int64) ([]*triage.Event, error) {
	return queryAll(ctx, s, scanEvent, selectEvent+` WHERE cluster_id = $1 AND undo <> 'null' ORDER BY id`, clusterID)
}

// SaveUndo saves a change to an event's Undo.
func (tx *Tx) SaveUndo(ctx context.Context, e *triage.Event) error {
	return tx.exec(ctx, `UPDATE events SET undo = $2 WHERE id = $1`, e.ID, asJSON{e.Undo})
}

// Events lists a cluster's events, newest first: those with one action, or all for
// an empty one. It returns the cursor of the next page, or "".
func (s *Queries) Events(ctx context.Context, clusterID int64, only triage.Action, page Page) (events []*triage.Event, next string, err error) {
	before := int64(math.MaxInt64)
	if err := page.position(&before); err != nil {
		return nil, "", err
	}
	events, err = queryAll(ctx, s, scanEvent, selectEvent+` WHERE cluster_id = $1 AND id < $2 AND (action = $3 OR $3 = '') ORDER BY id DESC LIMIT $4`,
		clusterID, before, string(only), page.Size()+1)
	events, next = cutPage(events, page, func(e *triage.Event) []any { return []any{e.ID} })
	return events, next, err
}

// DeleteComment deletes one of a cluster's comments.
func (tx *Tx) DeleteComment(ctx context.Context, clusterID, id int64) error {
	_, err := queryOne(ctx, tx.Queries, scanValue[int64], `DELETE FROM events WHERE cluster_id = $1 AND id = $2 AND action = 'commented' RETURNING id`, clusterID, id)
	return err
}

// News lists a project's latest news with ids above afterID, newest first: that of some actions, or all if none is given.
func (s *Queries) News(ctx context.Context, projectID, afterID int64, limit int, only ...triage.Action) ([]*triage.Event, error) {
	p, actions := params{projectID, afterID, limit}, ""
	if len(only) > 0 {
		actions = ` AND action IN ` + addList(&p, only)
	}
	return queryAll(ctx, s, scanEvent, selectEvent+` WHERE project_id = $1 AND news AND id > $2`+actions+` ORDER BY id DESC LIMIT $3`, p...)
}

// SaveChange saves a cluster that triage has changed, with the lines for its history.
func (tx *Tx) SaveChange(ctx context.Context, c *triage.Cluster, events []triage.Event) error {
	if len(events) == 0 {
		return nil
	}
	if err := tx.SaveCluster(ctx, c); err != nil {
		return err
	}
	return tx.AddEvents(ctx, c.ID, events...)
}

// ReattributeFlag makes the line that raised a cluster's flag name another crash's build.
func (tx *Tx) ReattributeFlag(ctx context.Context, clusterID int64, by triage.Crash) error {
	return tx.exec(ctx, `
		UPDATE events SET detail = $2, commit_id = $3, component = $4
		WHERE id = (SELECT max(id) FROM events WHERE cluster_id = $1 AND action IN ('regressed', 'flagged'))`, clusterID, by.Version, by.Commit, by.Component)
}
