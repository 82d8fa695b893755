package store

import (
	"context"
	"database/sql"
	"time"
)

// Action is what happened to a cluster.
type Action string

// The actions.
const (
	ActionCreated       Action = "created"
	ActionRegressed     Action = "regressed"
	ActionFlagged       Action = "flagged"
	ActionResolved      Action = "resolved"
	ActionReopened      Action = "reopened"
	ActionIgnored       Action = "ignored"
	ActionRenamed       Action = "renamed"
	ActionLinked        Action = "linked"
	ActionUnlinked      Action = "unlinked"
	ActionMerged        Action = "merged"
	ActionUnmerged      Action = "unmerged"
	ActionSplit         Action = "split"
	ActionReceived      Action = "received"
	ActionDistinguished Action = "distinguished"
)

// Event is a line of a cluster's history.
type Event struct {
	ID        int64
	ClusterID int64
	CreatedAt time.Time
	Actor     string // empty when a report caused it
	Action    Action
	Detail    string
	OtherID   int64 // the other cluster of a merge or split
	// News marks a new cluster or a regression that people should hear of.
	News bool

	undo *mergeRecord
}

// Undoable reports whether the event is a merge that Unmerge can take back.
func (e *Event) Undoable() bool { return e.undo != nil }

const selectEvent = `SELECT id, cluster_id, created_at, actor, action, detail, other_id, news, undo FROM events`

func scanEvent(rows *sql.Rows) (*Event, error) {
	var e Event
	return &e, rows.Scan(&e.ID, &e.ClusterID, millis{&e.CreatedAt}, &e.Actor, &e.Action, &e.Detail, &e.OtherID, &e.News, asJSON{&e.undo})
}

// AddEvent adds to a cluster's history. Call it inside Update, so that
// a project's events commit in the order of their ids.
func (s *database) AddEvent(ctx context.Context, c *Cluster, e Event) error {
	if e.CreatedAt.IsZero() {
		e.CreatedAt = time.Now()
	}
	return s.exec(ctx, `
		INSERT INTO events (project_id, cluster_id, created_at, actor, action, detail, other_id, news, undo)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		c.ProjectID, c.ID, toMillis(e.CreatedAt), clip(e.Actor, maxName), e.Action, clip(e.Detail, maxMessage), e.OtherID, e.News, asJSON{e.undo})
}

// Events lists a cluster's latest events, newest first.
func (s *database) Events(ctx context.Context, clusterID int64, limit int) ([]*Event, error) {
	return queryAll(ctx, s, scanEvent, selectEvent+` WHERE cluster_id = $1 ORDER BY id DESC LIMIT $2`, clusterID, limit)
}

// News lists a project's latest new clusters and regressions with ids above afterID, newest first.
func (s *database) News(ctx context.Context, projectID, afterID int64, limit int) ([]*Event, error) {
	return queryAll(ctx, s, scanEvent, selectEvent+` WHERE project_id = $1 AND news AND id > $2 ORDER BY id DESC LIMIT $3`, projectID, afterID, limit)
}
