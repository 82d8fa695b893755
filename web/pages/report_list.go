package pages

import (
	"net/http"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// listPage has the default size, which keeps a page light.
func listPage(r *http.Request) store.Page { return store.Page{Cursor: r.URL.Query().Get("cursor")} }

func (p *Pages) listProjectReports(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return err
	}
	reports, next, err := p.app.Store.Reports(r.Context(), scope.ID, listPage(r))
	if err != nil {
		return err
	}
	pg := p.page(r, "Reports of "+scope.Name, scope)
	pg.tab = "Reports"
	return render(w, r, pg, reportsPage(pg, reports, next))
}

func (p *Pages) listClusterReports(w http.ResponseWriter, r *http.Request) error {
	c, scope, err := p.app.RouteCluster(r, auth.Read)
	if err != nil {
		return err
	}
	labels, err := scope.LabelFilter(r.URL.Query())
	if err != nil {
		return err
	}
	unkept, err := p.app.Store.CountUnkept(r.Context(), c.ID)
	if err != nil {
		return err
	}
	reports, next, err := p.app.Store.ClusterReports(r.Context(), c, labels, listPage(r))
	if err != nil {
		return err
	}
	pg := p.page(r, "Reports of "+c.Title, scope)
	pg.tab = "Clusters"
	return render(w, r, pg, clusterReportsPage(pg, c, unkept, reports, next))
}
