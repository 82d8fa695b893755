package cluster

import (
	"context"
	"fmt"
)

// SignatureIndex is an [Index] that also knows the signatures placed so far.
type SignatureIndex interface {
	Index
	// ClusterOf returns the cluster of a signature, or 0 if it has none.
	ClusterOf(ctx context.Context, signature string) (int64, error)
}

// Locate says where a crash belongs: with its signature if that is known, and
// otherwise where [Place] puts it. The signature is f's own. The caller passes
// it in so that it can be computed before any lock is taken.
func Locate(ctx context.Context, index SignatureIndex, signature string, f *Fingerprint, opts Options) (Placement, error) {
	if f.Incomplete {
		return Place(ctx, index, f, opts)
	}
	id, err := index.ClusterOf(ctx, signature)
	if err != nil {
		return Placement{}, fmt.Errorf("look up the signature: %w", err)
	}
	if id != 0 {
		reason := sameSignature
		if len(f.Statements) == 1 {
			reason = "It has the same signature as an earlier crash: the same failure at " + quote(f.Statements) + ", reached by the same calls."
		}
		return Placement{Match: Match{Cluster: id, Score: 1, Reason: reason}, Known: true}, nil
	}
	// The same stack may have been placed without its source, perhaps by a maintainer.
	if len(f.Statements) > 0 || f.Explained != nil {
		id, err = index.ClusterOf(ctx, f.stackSignature())
		if err != nil {
			return Placement{}, fmt.Errorf("look up the signature: %w", err)
		}
	}
	return place(ctx, index, f, opts, id)
}

const sameSignature = "It has the same signature as an earlier crash: the same failure, reached by the same calls."
