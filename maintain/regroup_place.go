package maintain

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// placeAgain places each signature among those older than itself, as if it had just come.
func (r *regrouping) placeAgain(ctx context.Context) error {
	for after := int64(0); ; {
		signatures, err := r.db.SignaturesAfter(ctx, r.projectID, after, regroupStep)
		if err != nil || len(signatures) == 0 {
			return err
		}
		if err := eachLocked(ctx, r, signatures, r.place); err != nil {
			return err
		}
		after = signatures[len(signatures)-1].ID
	}
}

// earlierSignatures is a project's index before one of its signatures came.
type earlierSignatures struct{ cluster.Index }

// ClusterOf implements [cluster.SignatureIndex]: no earlier signature is the one being placed.
func (earlierSignatures) ClusterOf(context.Context, string) (int64, error) { return 0, nil }

func (r *regrouping) place(ctx context.Context, tx *store.Tx, listed *store.Signature) error {
	g, err := tx.Signature(ctx, r.projectID, listed.Value) // it may have moved since it was listed
	if err != nil {
		return err
	}
	from, err := tx.ClusterRow(ctx, g.ClusterID)
	if err != nil || g.Pinned || g.Retired || from.Status != triage.StatusOpen {
		return err
	}
	placement, err := cluster.Locate(ctx, earlierSignatures{tx.IndexBefore(r.projectID, g.ID)}, g.Value, g.Fingerprint, tx.Project.Grouping(g.Frames))
	if err != nil || placement.Cluster == from.ID {
		return err
	}
	siblings, err := tx.Signatures(ctx, from.ID, 2)
	if err != nil {
		return err
	}
	to := &triage.Cluster{}
	switch {
	case placement.Cluster != 0:
		to, err = tx.ClusterRow(ctx, placement.Cluster)
	case siblings[0].ID == g.ID: // it founded its cluster
		return nil
	default:
		err = tx.AddCluster(ctx, to)
	}
	if err != nil || to.Status != triage.StatusOpen {
		return err
	}
	g.Represents, g.Reason = placement.Represents, placement.Reason
	return r.moveSignature(ctx, tx, g, from, to)
}

// moveSignature merges its cluster into the other if it was the only one there.
func (r *regrouping) moveSignature(ctx context.Context, tx *store.Tx, g *store.Signature, from, to *triage.Cluster) error {
	if err := tx.SaveSignature(ctx, g); err != nil {
		return err
	}
	siblings, err := tx.Signatures(ctx, from.ID, 2)
	if err != nil {
		return err
	}
	alone := len(siblings) == 1
	if r.note(g.Value, from, to, alone, g.Reason); alone {
		return mergeUnpinned(ctx, tx, from, to, r.actor)
	}
	// Crashes whose text is gone keep a retired signature, and go where its sample does.
	retired, err := tx.Predecessors(ctx, from.ID, g.Value)
	if err != nil {
		return err
	}
	return splitUnpinned(ctx, tx, from, to, append(retired, g.Value), r.actor)
}
