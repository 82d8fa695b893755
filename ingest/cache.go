package ingest

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// maxCached bounds the rows that all projects' caches hold together, to about 20 MiB.
const maxCached = 16 << 10

// A cache holds the rows of one project that placing has read. A commit keeps it current, and the next commit
// takes it over if no other transaction has come between. So a fleet's repeats cost no reads.
type cache struct {
	// signatures holds nil for one that is known to have no cluster.
	signatures map[string]*store.Signature
	clusters   map[int64]*triage.Cluster
	neighbours map[int64][]cluster.Match
	// indexed holds the tests that search is known to find.
	indexed map[store.ClusterTest]bool
	// fresh holds the clusters whose issues this transaction has read.
	fresh map[int64]bool
	mark  store.Mark
}

func newCache() *cache {
	return &cache{
		signatures: map[string]*store.Signature{}, clusters: map[int64]*triage.Cluster{},
		neighbours: map[int64][]cluster.Match{}, indexed: map[store.ClusterTest]bool{}, fresh: map[int64]bool{},
	}
}

// size counts a cluster as several rows, since it has a message and a list of versions.
func (c *cache) size() int {
	return len(c.signatures) + 2*len(c.clusters) + len(c.neighbours) + len(c.indexed)
}

// read fills in some signatures, their clusters and those clusters' neighbours.
func (c *cache) read(ctx context.Context, q *store.Queries, projectID int64, signatures []string) error {
	if err := fill(c.signatures, signatures, func(unread []string) (map[string]*store.Signature, error) {
		return q.KnownSignatures(ctx, projectID, unread)
	}); err != nil {
		return err
	}
	var ids []int64
	for _, value := range signatures {
		if g := c.signatures[value]; g != nil {
			ids = append(ids, g.ClusterID)
		}
	}
	if err := fill(c.neighbours, ids, func(unread []int64) (map[int64][]cluster.Match, error) { return q.Neighbours(ctx, unread) }); err != nil {
		return err
	}
	for _, id := range slices.Clip(ids) {
		ids = appendClusterIDs(ids, c.neighbours[id])
	}
	return c.readClusters(ctx, q, ids)
}

// readClusters reads the clusters that it lacks. Of the others, it reads the issues once in each transaction.
func (c *cache) readClusters(ctx context.Context, q *store.Queries, ids []int64) error {
	var unread []int64
	var stale []*triage.Cluster
	for _, id := range ids {
		switch known := c.clusters[id]; {
		case id == 0 || c.fresh[id]:
		case known == nil:
			unread = append(unread, id)
		default:
			stale = append(stale, known)
		}
		c.fresh[id] = true
	}
	found, err := q.ClustersByID(ctx, unread)
	if err != nil {
		return err
	}
	maps.Copy(c.clusters, found)
	return q.RefreshIssues(ctx, stale)
}

// fill reads the keys that a map lacks. One that is not found gets the zero value.
func fill[K comparable, V any](m map[K]V, keys []K, read func(unread []K) (map[K]V, error)) error {
	unread := slices.DeleteFunc(slices.Clone(keys), func(key K) bool { _, has := m[key]; return has })
	found, err := read(unread)
	for _, key := range unread {
		m[key] = found[key]
	}
	return err
}

// caches holds the caches of the projects that have committed last.
type caches struct {
	mu        sync.Mutex
	byProject *simplelru.LRU[int64, *cache]
	size      int
}

func newCaches() *caches {
	all := &caches{}
	all.byProject, _ = simplelru.NewLRU(maxCached, func(_ int64, c *cache) { all.size -= c.size() }) // it fails only for a size below 1
	return all
}

// take returns a cache that holds for a transaction, and that nobody else has.
func (all *caches) take(tx *store.Tx) *cache {
	all.mu.Lock()
	defer all.mu.Unlock()
	c, found := all.byProject.Peek(tx.Project.ID)
	all.byProject.Remove(tx.Project.ID)
	if !found || !tx.Follows(c.mark) {
		c = newCache()
	}
	c.mark = tx.Mark()
	clear(c.fresh)
	return c
}

// put keeps the cache of a transaction that has been committed.
func (all *caches) put(projectID int64, c *cache) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.byProject.Remove(projectID)
	all.byProject.Add(projectID, c)
	all.size += c.size()
	for all.size > maxCached {
		all.byProject.RemoveOldest()
	}
}
