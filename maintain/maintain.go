// Package maintain carries out what maintainers, and closes on GitHub, do to
// clusters. Package triage decides where a cluster then stands, and store keeps it.
package maintain

import (
	"context"
	"errors"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Service changes the clusters of one database.
type Service struct {
	db       *store.DB
	ancestry ingest.Ancestry
}

// New returns a Service. ancestry may be nil.
func New(db *store.DB, ancestry ingest.Ancestry) *Service { return &Service{db, ancestry} }

// A stage is a short piece of a change, made under the project's lock.
type stage func(ctx context.Context, tx *store.Tx) error

// change runs stages in turn, each once every crash is in its cluster, and returns
// when that is so again. Moving a large cluster's crashes takes many transactions,
// with posts in between, so a caller that has gone does not stop it.
func (s *Service) change(ctx context.Context, projectID int64, stages ...stage) error {
	ctx = context.WithoutCancel(ctx)
	return s.db.InSteps(ctx, projectID, func(tx *store.Tx) (more bool, err error) {
		if worked, err := settle(ctx, tx); worked || err != nil || len(stages) == 0 {
			return worked, err
		}
		next := stages[0]
		stages = stages[1:]
		return true, next(ctx, tx)
	})
}

// changeCluster runs do on a cluster, or its successor.
func (s *Service) changeCluster(ctx context.Context, id int64, do func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error, then ...stage) error {
	c, err := s.db.ClusterRow(ctx, id)
	if err != nil {
		return err
	}
	return s.change(ctx, c.ProjectID, append([]stage{onCluster(id, do)}, then...)...)
}

func onCluster(id int64, do func(ctx context.Context, tx *store.Tx, c *triage.Cluster) error) stage {
	return func(ctx context.Context, tx *store.Tx) error {
		c, err := tx.Cluster(ctx, id)
		if err != nil {
			return err
		}
		return do(ctx, tx, c)
	}
}

// otherCluster finds the second cluster of a change to two.
func otherCluster(ctx context.Context, tx *store.Tx, c *triage.Cluster, otherID int64) (*triage.Cluster, error) {
	other, err := tx.Cluster(ctx, otherID)
	switch {
	case errors.Is(err, store.ErrNotFound) || err == nil && other.ProjectID != c.ProjectID:
		return nil, problem.Invalid("%s has no cluster %d", tx.Project.Name, otherID)
	case err == nil && other.ID == c.ID:
		return nil, problem.Invalid("both are cluster %d already", c.ID)
	}
	return other, err
}

// settle takes one step in moving crashes after their signatures, and reports whether there was one to take.
func settle(ctx context.Context, tx *store.Tx) (worked bool, err error) {
	worked, settledID, err := tx.MoveStrays(ctx)
	if err != nil || settledID == 0 {
		return worked, err
	}
	c, err := tx.ClusterRow(ctx, settledID)
	if err != nil || c.MergedInto != 0 {
		return true, err
	}
	return true, refresh(ctx, tx, c)
}

// Resume finishes the moves and deletions that a stopped process left.
func (s *Service) Resume(ctx context.Context) error {
	projects, err := s.db.ProjectsWithStrays(ctx)
	for _, id := range projects {
		err = errors.Join(err, s.db.InSteps(ctx, id, func(tx *store.Tx) (bool, error) { return settle(ctx, tx) }))
	}
	return errors.Join(err, s.db.PurgeDeletedProjects(ctx))
}
