package pages

import (
	"net/http"
	"slices"

	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (p *Pages) listReleases(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return err
	}
	builds, next, err := p.app.Releases(r.Context(), scope.ID, listPage(r))
	if err != nil {
		return err
	}
	pg := p.page(r, "Releases of "+scope.Name, scope)
	pg.tab = "Releases"
	return render(w, r, pg, releasesPage(pg, builds, next))
}

func (p *Pages) showRelease(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return err
	}
	release, err := p.app.Release(r.Context(), scope.Project, r.URL.Query().Get("version"))
	if err != nil {
		return err
	}
	days, err := p.app.Store.Days(r.Context(), slices.Concat(release.New, release.Back, release.Gone), p.app.Store.Now().AddDate(0, 0, -trendDays))
	if err != nil {
		return err
	}
	pg := p.page(r, shorten(release.Version, 100), scope)
	pg.tab = "Releases"
	return render(w, r, pg, releasePage(pg, release, days))
}
