package app

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// maxInRelease is how many clusters each of a release's lists holds.
	maxInRelease = 100
	// maxSearched is how many of the latest builds may be a release's neighbours, and how many clusters of a build are looked at.
	maxSearched = 1000
)

// Releases lists a project's builds by name, and returns the cursor of the next page, or "".
// The pages go back in time. Within one, each component's versions stand together, the highest first.
func (a *App) Releases(ctx context.Context, projectID int64, page store.Page) (releases []triage.Build, next string, err error) {
	latest, _, err := a.Store.Builds(ctx, projectID, store.Page{Limit: maxSearched})
	if err != nil {
		return nil, "", err
	}
	builds, next, err := a.Store.Builds(ctx, projectID, page)
	return triage.NewReleases(append(latest, builds...)).Among(builds), next, err
}

// Release is what one version or build changed.
type Release struct {
	// Previous is the one before it, or empty.
	Version, Previous string
	// New were first seen in it, and Back regressed in it. Gone were seen before it, and not in it or later.
	New, Back, Gone []*triage.Cluster
	// Cut says that a list has more than it holds.
	Cut bool
}

// Release compares a version with those before it.
func (a *App) Release(ctx context.Context, p *store.Project, name string) (r Release, err error) {
	r.Version = version.Canonical(name)
	if r.Version == "" {
		return r, problem.Invalid("name the release, as in ?version=v1.2.0")
	}
	latest, _, err := a.Store.Builds(ctx, p.ID, store.Page{Limit: maxSearched})
	if err != nil {
		return r, err
	}
	_, plain := version.Split(r.Version)
	for _, name := range slices.Compact([]string{r.Version, version.Canonical(plain)}) {
		named, err := a.Store.BuildsNamed(ctx, p.ID, name)
		if err != nil {
			return r, err
		}
		latest = append(latest, named...)
	}
	release := triage.NewReleases(latest).Find(r.Version)
	r.Previous = release.Previous
	if err := a.fillRelease(ctx, p.ID, release, &r); err != nil {
		return r, err
	}
	// What only strangers and issues have reported is in no build, but may still name this version.
	pasted, _, err := a.Store.Clusters(ctx, p, store.ClusterQuery{FirstVersion: r.Version, Sort: "count", Page: store.Page{Limit: maxSearched}})
	r.New = append(r.New, slices.DeleteFunc(pasted, func(c *triage.Cluster) bool { return c.TrustedCount > 0 || c.SideOnly })...)
	for _, list := range []*[]*triage.Cluster{&r.New, &r.Back, &r.Gone} {
		slices.SortFunc(*list, func(x, y *triage.Cluster) int { return cmp.Or(cmp.Compare(y.Count, x.Count), cmp.Compare(y.ID, x.ID)) })
		r.Cut = r.Cut || len(*list) > maxInRelease
		*list = (*list)[:min(len(*list), maxInRelease)]
	}
	return r, err
}

// fillRelease sorts the clusters of a release, and of the builds just before it, into its lists.
func (a *App) fillRelease(ctx context.Context, projectID int64, release triage.Release, r *Release) error {
	var ids []int64
	for _, b := range slices.Concat(release.Builds, release.Before) {
		some, err := a.Store.CrashedIn(ctx, projectID, b, maxSearched)
		if err != nil {
			return err
		}
		ids = append(ids, some...)
	}
	regressed, err := a.regressedIn(ctx, projectID, release.Builds)
	if err != nil {
		return err
	}
	builds, err := a.Store.BuildsOf(ctx, ids, math.MaxInt32)
	if err != nil {
		return err
	}
	clusters, err := a.Store.ClustersByID(ctx, ids)
	for id, c := range clusters {
		switch before, in, after := release.Span(builds[id]); {
		case in && regressed[id]:
			r.Back = append(r.Back, c)
		case in && !before:
			r.New = append(r.New, c)
		case !in && !after:
			r.Gone = append(r.Gone, c)
		}
	}
	return err
}

func (a *App) regressedIn(ctx context.Context, projectID int64, builds []triage.Build) (map[int64]bool, error) {
	regressed := map[int64]bool{}
	for _, b := range builds {
		ids, err := a.Store.RegressedIn(ctx, projectID, b, maxInRelease+1)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			c, err := a.Store.Cluster(ctx, id) // it may have been merged since
			if err != nil {
				return nil, err
			}
			regressed[c.ID] = true
		}
	}
	return regressed, nil
}
