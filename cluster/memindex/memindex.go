// Package memindex groups crashes in memory, as the server does in its database.
package memindex

import (
	"context"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
)

// Index is one project's clusters. The zero value is empty and ready to use.
type Index struct {
	representatives []cluster.Representative // each at its id less one
	byKey           map[int64][]int64
	bySignature     map[string]int64
	represented     map[string]*cluster.Fingerprint // by signature
	clusters        int64
}

// Add puts a crash in its cluster, a new one if need be, and returns that
// cluster's id, counted from 1, and the reason. An incomplete crash gets 0.
func (x *Index) Add(ctx context.Context, f *cluster.Fingerprint, opts cluster.Options) (cluster.Match, error) {
	signature := f.Signature()
	placement, err := cluster.Locate(ctx, x, signature, f, opts)
	if err != nil || f.Incomplete {
		return placement.Match, err
	}
	if placement.Represents {
		placement.Cluster = x.File(f, placement.Cluster)
	}
	if first := x.represented[signature]; first != nil && !slices.Contains(first.SeenIn, f.Version) {
		first.SeenIn = append(first.SeenIn, f.Version)
	}
	x.bySignature[signature] = placement.Cluster
	return placement.Match, nil
}

// Similar returns the clusters that are like an added crash, other than its own.
func (x *Index) Similar(ctx context.Context, f *cluster.Fingerprint, opts cluster.Options) ([]cluster.Match, error) {
	placement, err := cluster.Place(ctx, x, f, opts)
	own := x.bySignature[f.Signature()]
	return slices.DeleteFunc(append([]cluster.Match{placement.Match}, placement.Similar...), func(m cluster.Match) bool {
		return m.Cluster == 0 || m.Cluster == own
	}), err
}

// File makes f a representative of a cluster, a new one for 0, and returns its id.
func (x *Index) File(f *cluster.Fingerprint, clusterID int64) int64 {
	if x.byKey == nil {
		x.byKey, x.bySignature, x.represented = map[int64][]int64{}, map[string]int64{}, map[string]*cluster.Fingerprint{}
	}
	if clusterID == 0 {
		x.clusters++
		clusterID = x.clusters
	}
	f = new(*f) // Add changes it
	x.represented[f.Signature()] = f
	id := int64(len(x.representatives) + 1)
	x.representatives = append(x.representatives, cluster.Representative{ID: id, Cluster: clusterID, Fingerprint: f})
	for _, key := range f.Keys() {
		x.byKey[key] = append(x.byKey[key], id)
	}
	return clusterID
}

// ClusterOf implements [cluster.SignatureIndex].
func (x *Index) ClusterOf(_ context.Context, signature string) (int64, error) {
	return x.bySignature[signature], nil
}

// Lookup implements [cluster.Index].
func (x *Index) Lookup(_ context.Context, keys []int64, limit int) (map[int64][]int64, error) {
	found := make(map[int64][]int64, len(keys))
	for _, key := range keys {
		ids := x.byKey[key]
		found[key] = ids[:min(limit, len(ids))]
	}
	return found, nil
}

// Representatives implements [cluster.Index].
func (x *Index) Representatives(_ context.Context, ids []int64) ([]cluster.Representative, error) {
	found := make([]cluster.Representative, len(ids))
	for i, id := range ids {
		found[i] = x.representatives[id-1]
	}
	return found, nil
}
