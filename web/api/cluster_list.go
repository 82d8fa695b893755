package api

import (
	"net/http"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) listClusters(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return 0, nil, err
	}
	return a.clustersIn(r, scope)
}

func (a api) listAllClusters(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scopes, err := a.Projects(r.Context())
	if err != nil {
		return 0, nil, err
	}
	return a.clustersIn(r, scopes...)
}

func (a api) clustersIn(r *http.Request, scopes ...app.Scope) (int, any, error) {
	found, err := a.ListClusters(r.Context(), scopes, r.URL.Query())
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, wire.List[wire.ListedCluster]{Missing: found.Missing, Next: wire.Nullable(found.Next), Items: each(found.Clusters, func(c *triage.Cluster) wire.ListedCluster {
		return a.listed(r, found, c)
	})}, nil
}

func (a api) listed(r *http.Request, found *app.List, c *triage.Cluster) wire.ListedCluster {
	p := a.present(r, found.Scopes[c.ProjectID].Project)
	p.fixes = found.Fixes
	return p.listedCluster(c)
}

func (a api) listDuplicates(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return 0, nil, err
	}
	filters := r.URL.Query()
	filters.Set("view", "duplicates")
	found, err := a.ListClusters(r.Context(), []app.Scope{scope}, filters)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, wire.List[wire.Duplicates]{Next: wire.Nullable(found.Next), Items: each(found.Clusters, func(c *triage.Cluster) wire.Duplicates {
		return wire.Duplicates{Cluster: a.listed(r, found, c), Issues: each(c.OwnIssues(scope.Name), issue)}
	})}, nil
}
