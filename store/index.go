package store

import (
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
)

// upstreamScope files the keys that match across projects.
const upstreamScope = 0

// Index returns a project's inverted index, for [cluster.Locate].
func (s *Queries) Index(projectID int64) cluster.Index {
	return s.IndexBefore(projectID, math.MaxInt64)
}

// IndexBefore hides a signature and all later ones, so that regrouping sees what each first saw.
func (s *Queries) IndexBefore(projectID, signatureID int64) cluster.Index {
	return index{store: s, scope: projectID, before: signatureID}
}

type index struct {
	store         *Queries
	scope, before int64
}

func (x index) Lookup(ctx context.Context, keys []int64, limit int) (map[int64][]int64, error) {
	postings := map[int64][]int64{}
	// A limit per key, so that a frame in every stack costs no more than a rare one.
	_, err := queryEach(ctx, x.store, func(rows *sql.Rows) (id int64, err error) {
		var key int64
		err = rows.Scan(&key, &id)
		postings[key] = append(postings[key], id)
		return id, err
	}, `SELECT key, signature_id FROM signature_keys WHERE key = $1 AND scope = $2 AND signature_id < $3 ORDER BY signature_id LIMIT `+strconv.Itoa(limit),
		eachWith(keys, x.scope, x.before))
	for _, ids := range postings {
		slices.Sort(ids)
	}
	return postings, err
}

func (x index) Representatives(ctx context.Context, ids []int64) ([]cluster.Representative, error) {
	found, err := queryIn(ctx, x.store, func(rows *sql.Rows) (r cluster.Representative, err error) {
		err = rows.Scan(&r.ID, &r.Cluster, asJSON{&r.Fingerprint})
		return r, err
	}, `SELECT id, cluster_id, fingerprint FROM signatures WHERE id IN (...) ORDER BY id`, ids)
	if err != nil {
		return nil, err
	}
	// The limit is for a project that gives every commit a version of its own.
	_, err = queryIn(ctx, x.store, func(rows *sql.Rows) (id int64, err error) {
		var version string
		err = rows.Scan(&id, &version)
		if i := slices.IndexFunc(found, func(r cluster.Representative) bool { return r.ID == id }); i >= 0 {
			found[i].Fingerprint.SeenIn = append(found[i].Fingerprint.SeenIn, version)
		}
		return id, err
	}, `SELECT g.id, t.version FROM signatures g JOIN cluster_tallies t ON t.cluster_id = g.cluster_id AND t.signature = g.signature
		WHERE g.id IN (...) AND t.version <> '' LIMIT 1000`, ids)
	return found, err
}

func (s *Queries) fileKeys(ctx context.Context, g *Signature) error {
	if !g.Represents {
		return nil
	}
	var rows [][]any
	for _, key := range distinct(g.Fingerprint.Keys()) {
		rows = append(rows, []any{g.ProjectID, key, g.ID})
	}
	for _, key := range distinct(g.Fingerprint.UpstreamKeys()) {
		rows = append(rows, []any{upstreamScope, key, g.ID})
	}
	return s.insert(ctx, `INSERT INTO signature_keys (scope, key, signature_id) VALUES (...)`, rows)
}

// UpstreamClusters lists other projects' clusters that fail as f does inside
// one module. The caller must drop those that its reader may not see.
func (s *Queries) UpstreamClusters(ctx context.Context, projectID int64, f *cluster.Fingerprint) ([]*triage.Cluster, error) {
	const mostPerKey = 200
	postings, err := s.Index(upstreamScope).Lookup(ctx, f.UpstreamKeys(), mostPerKey)
	if err != nil {
		return nil, err
	}
	ids, err := queryIn(ctx, s, scanValue[int64], `SELECT cluster_id FROM signatures WHERE project_id <> $1 AND id IN (...)`,
		distinct(slices.Concat(slices.Collect(maps.Values(postings))...)), projectID)
	if err != nil {
		return nil, err
	}
	clusters, err := queryIn(ctx, s, scanCluster, selectCluster+` WHERE c.id IN (...) ORDER BY c.id`, distinct(ids))
	if err != nil {
		return nil, err
	}
	return clusters, s.attachIssues(ctx, clusters)
}
