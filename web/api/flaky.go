package api

import (
	"net/http"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) listFlaky(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return 0, nil, err
	}
	ranked, err := a.Flaky(r.Context(), scope.ID, r.URL.Query().Get("since"))
	present := a.present(r, scope.Project)
	return http.StatusOK, wire.List[wire.Flaky]{Items: each(ranked, func(f *app.Flaky) wire.Flaky {
		return wire.Flaky{Cluster: present.listedCluster(f.Cluster), PassedOnRetry: f.Retried, Tests: each(f.Tests, flakyTest)}
	})}, err
}

func flakyTest(f store.Flake) wire.FlakyTest {
	return wire.FlakyTest{Package: f.Package, Test: f.Test, Count: f.Count, LastSeen: f.LastSeen}
}
