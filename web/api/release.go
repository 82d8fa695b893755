package api

import (
	"net/http"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) listReleases(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return 0, nil, err
	}
	page, err := app.PageOf(r.URL.Query())
	if err != nil {
		return 0, nil, err
	}
	builds, next, err := a.Releases(r.Context(), scope.ID, page)
	items := each(builds, func(b triage.Build) wire.Build { return wire.Build{Version: b.Name, FirstSeen: b.FirstSeen} })
	return http.StatusOK, wire.List[wire.Build]{Items: items, Next: wire.Nullable(next)}, err
}

func (a api) showRelease(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return 0, nil, err
	}
	release, err := a.Release(r.Context(), scope.Project, r.URL.Query().Get("version"))
	listed := a.present(r, scope.Project).listedCluster
	return http.StatusOK, wire.Release{
		Version: release.Version, Previous: wire.Nullable(release.Previous), Cut: release.Cut,
		New: each(release.New, listed), Back: each(release.Back, listed), Gone: each(release.Gone, listed),
	}, err
}
