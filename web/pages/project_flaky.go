package pages

import (
	"net/http"

	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (p *Pages) listFlaky(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return err
	}
	ranked, err := p.app.Flaky(r.Context(), scope.ID, "")
	if err != nil {
		return err
	}
	pg := p.page(r, "Flaky tests of "+scope.Name, scope)
	pg.tab = "Clusters"
	return render(w, r, pg, flakyPage(pg, ranked))
}
