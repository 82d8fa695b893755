package pages

import (
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (p *Pages) deleteStrangersReports(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	since, err := p.app.Since(r.PostFormValue("since"))
	if err != nil {
		return p.renderSettings(w, r, scope, settingsView{}, err)
	}
	deleted, err := p.app.Maintain.DeleteStrangersReports(r.Context(), scope.ID, since)
	if err != nil {
		return p.renderSettings(w, r, scope, settingsView{}, err)
	}
	return done(w, r, projectPath(scope.Project)+"/settings", "Deleted %s.", phrase.Count(deleted, "report"))
}

func (p *Pages) deleteProject(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	if !strings.EqualFold(strings.TrimSpace(r.PostFormValue("confirm")), scope.Name) {
		return p.renderSettings(w, r, scope, settingsView{}, problem.New(http.StatusBadRequest, "to delete the project, type its name: %s", scope.Name))
	}
	if err := p.app.Store.DeleteProject(r.Context(), scope.ID); err != nil {
		return err
	}
	return done(w, r, "/projects", "%s is deleted.", scope.Name)
}
