// Package maintain carries out what maintainers, and closes on GitHub, do to
// clusters. Package triage decides where a cluster then stands, and store keeps it.
package maintain

import (
	"context"
	"errors"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Service changes the clusters of one database.
type Service struct {
	db       *store.DB
	ancestry Ancestry
}

// New returns a Service. ancestry may be nil.
func New(db *store.DB, ancestry Ancestry) *Service { return &Service{db, ancestry} }

// A stage is a short piece of a change, made under the project's lock.
type stage func(ctx context.Context, tx *store.Tx) error

// change runs stages in turn, each once every crash is in its cluster, and returns
// when that is so again. Moving a large cluster's crashes takes many transactions,
// with posts in between, so a caller that has gone does not stop it.
func (s *Service) change(ctx context.Context, projectID int64, stages ...stage) error {
	ctx = context.WithoutCancel(ctx)
	return s.db.InSteps(ctx, projectID, func(tx *store.Tx) (more bool, err error) {
		if worked, err := Settle(ctx, tx); worked || err != nil || len(stages) == 0 {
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

// record saves a cluster that triage has changed, with the lines for its history.
func record(ctx context.Context, tx *store.Tx, c *triage.Cluster, events []triage.Event) error {
	if len(events) == 0 {
		return nil
	}
	if err := tx.SaveCluster(ctx, c); err != nil {
		return err
	}
	return tx.AddEvents(ctx, c.ID, events...)
}

// Settle takes one step in moving crashes after their signatures, and reports whether there was one to take.
func Settle(ctx context.Context, tx *store.Tx) (worked bool, err error) {
	worked, settledID, err := tx.MoveStrays(ctx)
	if err != nil || settledID == 0 {
		return worked, err
	}
	c, err := tx.ClusterRow(ctx, settledID)
	if err != nil || c.MergedInto != 0 {
		return true, err
	}
	return true, Refresh(ctx, tx, c)
}

// Resume finishes the moves and deletions that a stopped process left.
func (s *Service) Resume(ctx context.Context) error {
	projects, err := s.db.ProjectsWithStrays(ctx)
	for _, id := range projects {
		err = errors.Join(err, s.db.InSteps(ctx, id, func(tx *store.Tx) (bool, error) { return Settle(ctx, tx) }))
	}
	return errors.Join(err, s.db.PurgeDeletedProjects(ctx))
}

// maxSamples is how many of a cluster's signatures are looked at for its name.
const maxSamples = 200

// Refresh names a cluster and indexes it for search afresh, after signatures have come or gone, and saves it.
func Refresh(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	if err := describe(ctx, tx, c); err != nil {
		return err
	}
	if err := ensureRepresentative(ctx, tx, c); err != nil {
		return err
	}
	return tx.Reindex(ctx, c)
}

func describe(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	samples, err := tx.Samples(ctx, c.ID, maxSamples)
	if err != nil {
		return err
	}
	var named *store.Signature
	if face := titleCrash(c, samples); face != nil {
		c.Kind, c.Message, c.Site = face.Kind, face.Message, face.Site
		named, err = tx.Signature(ctx, c.ProjectID, face.Signature)
	} else { // retention has left only counts
		var first []*store.Signature
		if first, err = tx.Signatures(ctx, c.ID, 1); len(first) > 0 {
			named, c.Message = first[0], first[0].Fingerprint.Message
		}
	}
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return err
	case c.Renamed:
	case named == nil: // an incomplete crash that a maintainer placed
		c.Title = c.Message
	default:
		c.Title = named.Fingerprint.Title(tx.Project.Grouping(named.Frames))
	}
	return tx.SaveCluster(ctx, c)
}

// ensureRepresentative keeps a cluster matchable after its representative has left.
func ensureRepresentative(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	heads, err := tx.SignatureHeads(ctx, c.ID, maxSamples)
	// What a rule has caught says nothing of other crashes like it.
	heads = slices.DeleteFunc(heads, func(g *store.Signature) bool { return rule.Signed(g.Value) })
	if err != nil || len(heads) == 0 || slices.ContainsFunc(heads, func(g *store.Signature) bool { return g.Represents }) {
		return err
	}
	g, err := tx.Signature(ctx, c.ProjectID, heads[0].Value)
	if err != nil {
		return err
	}
	g.Represents = true
	return tx.SaveSignature(ctx, g)
}
