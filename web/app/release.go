package app

import (
	"context"
	"net/http"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// maxInRelease is how many clusters each of a release's lists holds.
	maxInRelease = 100
	// maxBuildsSearched is how many of the latest builds may be a release's predecessor, and how many of its clusters are looked at.
	maxBuildsSearched = 1000
)

// Release is what one version or build changed.
type Release struct {
	// Previous is the one before it, or empty.
	Version, Previous string
	// New were first seen in it, and Back regressed in it. Gone were seen in Previous, and not in it or later.
	New, Back, Gone []*triage.Cluster
	// Cut says that a list has more than it holds.
	Cut bool
}

// Release compares a version with the one before it.
func (a *App) Release(ctx context.Context, p *store.Project, name string) (r Release, err error) {
	if r.Version = version.Canonical(name); r.Version == "" {
		return r, problem.New(http.StatusBadRequest, "name the release, as in ?version=v1.2.0")
	}
	var more string
	if r.New, more, err = a.Store.Clusters(ctx, p, store.ClusterQuery{FirstVersion: r.Version, Sort: "count", Page: store.Page{Limit: maxInRelease}}); err != nil {
		return r, err
	}
	if r.Back, err = a.regressedIn(ctx, p, r.Version); err != nil {
		return r, err
	}
	builds, _, err := a.Store.SeenBuilds(ctx, p.ID, store.Page{Limit: maxBuildsSearched})
	if err != nil {
		return r, err
	}
	var later map[string]bool
	if r.Previous, later = around(r.Version, builds); r.Previous != "" {
		if r.Gone, _, err = a.Store.Clusters(ctx, p, store.ClusterQuery{Version: r.Previous, Sort: "count", Page: store.Page{Limit: maxBuildsSearched}}); err != nil {
			return r, err
		}
		r.Gone = slices.DeleteFunc(r.Gone, func(c *triage.Cluster) bool {
			return slices.ContainsFunc(c.Versions, func(v string) bool { return v == r.Version || later[v] })
		})
	}
	r.Cut = more != "" || len(r.Back) == maxInRelease || len(r.Gone) > maxInRelease
	r.Gone = r.Gone[:min(len(r.Gone), maxInRelease)]
	return r, nil
}

func (a *App) regressedIn(ctx context.Context, p *store.Project, name string) (clusters []*triage.Cluster, err error) {
	ids, err := a.Store.RegressedIn(ctx, p.ID, name, maxInRelease)
	for _, id := range ids {
		c, err := a.Store.Cluster(ctx, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(clusters, func(listed *triage.Cluster) bool { return listed.ID == c.ID }) {
			clusters = append(clusters, c)
		}
	}
	return clusters, err
}

// around finds the build before one, and those after it: by their versions, or else by when each was first seen.
func around(name string, latestFirst []store.SeenBuild) (previous string, later map[string]bool) {
	later = map[string]bool{}
	if !version.Comparable(name, name) {
		at := slices.IndexFunc(latestFirst, func(b store.SeenBuild) bool { return b.Name == name })
		for _, b := range latestFirst[:max(at, 0)] {
			later[b.Name] = true
		}
		if at >= 0 && at+1 < len(latestFirst) {
			previous = latestFirst[at+1].Name
		}
		return previous, later
	}
	isRelease := version.Commit(name) == ""
	for _, b := range latestFirst {
		if version.Newer(b.Name, name) {
			later[b.Name] = true
		} else if alike := !isRelease || version.Commit(b.Name) == ""; alike && version.Newer(name, b.Name) && (previous == "" || version.Newer(b.Name, previous)) {
			previous = b.Name
		}
	}
	return previous, later
}
