package app

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

const (
	maxFlakyClusters = 100
	maxFlakyTests    = 10 // of one cluster
	maxFlakes        = 5000
)

// Flaky is a cluster whose tests have passed on retry.
type Flaky struct {
	*triage.Cluster
	Retried int64
	// Tests holds the most frequent.
	Tests []store.Flake
}

// Flaky ranks a project's clusters by how often they passed on retry since a time, by default in the last 30 days.
func (a *App) Flaky(ctx context.Context, projectID int64, since string) ([]*Flaky, error) {
	start, err := a.Since(cmp.Or(since, "30d"))
	if err != nil {
		return nil, err
	}
	flakes, err := a.Store.Flakes(ctx, projectID, start, maxFlakes)
	if err != nil {
		return nil, err
	}
	byCluster := map[int64]*Flaky{}
	for _, flake := range flakes {
		f := cmp.Or(byCluster[flake.ClusterID], &Flaky{})
		byCluster[flake.ClusterID] = f
		if len(f.Tests) < maxFlakyTests {
			f.Tests = append(f.Tests, flake)
		}
		f.Retried += flake.Count
	}
	ids := slices.SortedFunc(maps.Keys(byCluster), func(a, b int64) int {
		return cmp.Or(cmp.Compare(byCluster[b].Retried, byCluster[a].Retried), cmp.Compare(a, b))
	})
	ids = ids[:min(len(ids), maxFlakyClusters)]
	clusters, err := a.Store.ClustersByID(ctx, ids)
	var ranked []*Flaky
	for _, id := range ids {
		byCluster[id].Cluster = clusters[id]
		if clusters[id] != nil {
			ranked = append(ranked, byCluster[id])
		}
	}
	return ranked, err
}
