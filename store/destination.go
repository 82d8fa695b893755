package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/internal/label"
)

// Destination is somewhere that a project's alerts go.
type Destination struct {
	ID, ProjectID int64
	// Kind names the form of its messages.
	Kind        string
	URL, Secret string
	Choice      AlertChoice
	// LastEventID is the latest news that has been delivered.
	LastEventID int64
	// LastError is why the latest attempt failed, if it did.
	LastError string
	// Refused says that the receiver's answer was final, so that message is not sent again.
	Refused bool
	// Deliveries has the latest attempts, newest first.
	Deliveries []Delivery
}

// AlertChoice is what a destination is told of. Each list but Events allows all while it is empty.
type AlertChoice struct {
	Events, Branches, Components, Owners []string
	Labels                               label.Set
}

// Audiences returns the sets of labels of which a crash must have one. A component counts as the label service.
func (c AlertChoice) Audiences() (all []label.Set) {
	for _, component := range c.Components {
		all = append(all, c.Labels+label.Line(label.Service, component))
	}
	if len(all) == 0 {
		return []label.Set{c.Labels}
	}
	return all
}

// Delivery is one attempt to send a message.
type Delivery struct {
	At      time.Time `json:"at"`
	Summary string    `json:"summary"`
	Error   string    `json:"error,omitempty"`
}

const maxDeliveries = 10

const selectDestination = `SELECT id, project_id, kind, url, secret, events, branches, components, owners, labels,
	last_event_id, last_error, refused, deliveries FROM destinations`

func scanDestination(rows *sql.Rows) (*Destination, error) {
	var d Destination
	c := &d.Choice
	return &d, rows.Scan(&d.ID, &d.ProjectID, &d.Kind, &d.URL, &d.Secret, asJSON{&c.Events}, asJSON{&c.Branches}, asJSON{&c.Components}, asJSON{&c.Owners}, &c.Labels,
		&d.LastEventID, &d.LastError, &d.Refused, asJSON{&d.Deliveries})
}

// Destination finds a destination.
func (s *Queries) Destination(ctx context.Context, id int64) (*Destination, error) {
	return queryOne(ctx, s, scanDestination, selectDestination+` WHERE id = $1`, id)
}

// Destinations lists a project's destinations, oldest first.
func (s *Queries) Destinations(ctx context.Context, projectID int64) ([]*Destination, error) {
	return queryAll(ctx, s, scanDestination, selectDestination+` WHERE project_id = $1 ORDER BY id`, projectID)
}

// DestinationsOf lists the destinations of all projects that are told of an event.
func (s *Queries) DestinationsOf(ctx context.Context, event string) ([]*Destination, error) {
	return queryAll(ctx, s, scanDestination, selectDestination+` WHERE events LIKE $1 ORDER BY id`, `%"`+event+`"%`)
}

// DestinationsWithNews lists the ids of the destinations that have news waiting.
func (s *Queries) DestinationsWithNews(ctx context.Context) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64], `SELECT id FROM destinations d WHERE `+
		some(`events e WHERE e.project_id = d.project_id AND news AND e.id > d.last_event_id`))
}

// Audiences returns each set of labels that one of the project's destinations is limited to. It asks once in a transaction.
func (tx *Tx) Audiences(ctx context.Context) ([]label.Set, error) {
	if tx.audiences != nil {
		return *tx.audiences, nil
	}
	choices, err := queryAll(ctx, tx.Queries, func(rows *sql.Rows) (c AlertChoice, err error) {
		err = rows.Scan(&c.Labels, asJSON{&c.Components})
		return c, err
	}, `SELECT labels, components FROM destinations WHERE project_id = $1 ORDER BY id`, tx.Project.ID)
	if err != nil {
		return nil, err
	}
	var all []label.Set
	for _, c := range choices {
		for _, audience := range c.Audiences() {
			if audience != "" && !slices.Contains(all, audience) {
				all = append(all, audience)
			}
		}
	}
	tx.audiences = &all
	return all, nil
}

// AlertLabels returns the lines of all of [Tx.Audiences]. Counts keep the values of those labels.
func (tx *Tx) AlertLabels(ctx context.Context) (all label.Set, err error) {
	audiences, err := tx.Audiences(ctx)
	for _, audience := range audiences {
		all += audience
	}
	return all, err
}

// SaveDestination changes a destination's address and choice. One with no ID is added, and gets the news from now on.
func (s *Queries) SaveDestination(ctx context.Context, d *Destination) error {
	c := d.Choice
	row := []any{d.ProjectID, d.Kind, d.URL, asJSON{c.Events}, asJSON{c.Branches}, asJSON{c.Components}, asJSON{c.Owners}, string(c.Labels)}
	return s.transact(ctx, func(tx *Queries) (err error) {
		if d.ID != 0 {
			_, err = queryOne(ctx, tx, scanValue[int64], `
				UPDATE destinations SET kind = $2, url = $3, events = $4, branches = $5, components = $6, owners = $7, labels = $8, last_error = '', refused = FALSE
				WHERE project_id = $1 AND id = $9 RETURNING id`, append(row, d.ID)...)
			return err
		}
		d.ID, err = queryOne(ctx, tx, scanValue[int64], `
			INSERT INTO destinations (project_id, kind, url, events, branches, components, owners, labels, secret, last_event_id)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, (SELECT COALESCE(max(id), 0) FROM events WHERE project_id = $1 AND news)) RETURNING id`, append(row, d.Secret)...)
		return err
	})
}

// DeleteDestination deletes one of a project's destinations.
func (s *Queries) DeleteDestination(ctx context.Context, projectID, id int64) error {
	return s.transact(ctx, func(tx *Queries) error {
		_, err := queryOne(ctx, tx, scanValue[int64], `DELETE FROM destinations WHERE project_id = $1 AND id = $2 RETURNING id`, projectID, id)
		return err
	})
}

// AdvanceDestination notes that the news up to an event needs no more sending.
func (s *Queries) AdvanceDestination(ctx context.Context, id, lastEventID int64) error {
	return s.exec(ctx, `UPDATE destinations SET last_event_id = $2 WHERE id = $1 AND last_event_id < $2`, id, lastEventID)
}

// RecordDelivery adds an attempt to a destination's latest ones.
func (s *Queries) RecordDelivery(ctx context.Context, d *Destination, attempt Delivery, refused bool) error {
	attempt.Error = clip(attempt.Error, maxName)
	latest := append([]Delivery{attempt}, d.Deliveries[:min(len(d.Deliveries), maxDeliveries-1)]...)
	return s.exec(ctx, `UPDATE destinations SET last_error = $2, refused = $3, deliveries = $4 WHERE id = $1`, d.ID, attempt.Error, refused, asJSON{latest})
}
