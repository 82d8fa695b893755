package pages

import (
	"net/http"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (p *Pages) listProjects(w http.ResponseWriter, r *http.Request) error {
	return p.renderProjects(w, r, nil)
}

func (p *Pages) renderProjects(w http.ResponseWriter, r *http.Request, refusal error) error {
	projects, err := p.app.Projects(r.Context())
	if err != nil {
		return err
	}
	var listed []*store.Project
	for _, scope := range projects {
		listed = append(listed, scope.Project)
	}
	activities, err := p.app.Store.Activities(r.Context(), listed, p.app.Store.Now().AddDate(0, 0, -trendDays))
	if err != nil {
		return err
	}
	pg := p.page(r, "Projects", app.Scope{}).refusing(r, refusal)
	return render(w, r, pg, projectsPage(pg, projects, activities))
}

func (p *Pages) createProject(w http.ResponseWriter, r *http.Request) error {
	if err := auth.RequireAdmin(r.Context()); err != nil {
		return err
	}
	project, err := p.app.Store.EnsureProject(r.Context(), projectName(r.PostFormValue("name")))
	if err != nil {
		return p.renderProjects(w, r, err)
	}
	if project.Public {
		return done(w, r, projectPath(project)+"/settings", "%s was here already, and is public.", project.Name)
	}
	return done(w, r, projectPath(project)+"/settings", "%s is here, and private until you say otherwise.", project.Name)
}
