package pages

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

type settingsView struct {
	serverURL string
	tokens    []*store.Token
	// newToken is the value of one that was just made.
	newToken string
	// newSubmits says that it can submit, and so makes a DSN.
	newSubmits bool
	// dropped counts what Sentry's SDKs and OTLP's exporters have sent that held no crash.
	dropped      map[string]int
	destinations []*store.Destination
	hasOIDC      bool
	members      []store.Member
	// filing is set while filing by itself is previewed.
	filing *filingPreview
	github gitHubView
	source mirror.Status
}

func (p *Pages) showSettings(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	return p.renderSettings(w, r, scope, settingsView{}, nil)
}

func (p *Pages) renderSettings(w http.ResponseWriter, r *http.Request, scope app.Scope, view settingsView, refusal error) (err error) {
	view.serverURL = p.app.URL(r, "")
	view.dropped = p.app.Intake.Dropped(scope.ID)
	if view.tokens, err = p.app.Store.Tokens(r.Context(), scope.ID); err != nil {
		return err
	}
	if view.destinations, err = p.app.Store.Destinations(r.Context(), scope.ID); err != nil {
		return err
	}
	view.hasOIDC = p.app.Auth.Issuer() != ""
	if view.members, err = p.app.Store.Members(r.Context(), scope.ID); err != nil {
		return err
	}
	if view.github, err = p.gitHubView(r, scope.Project); err != nil {
		return err
	}
	if view.source, err = p.app.Source.Status(r.Context(), scope.ID); err != nil {
		return err
	}
	view.source = app.StatusFor(scope, view.source)
	pg := p.page(r, "Settings of "+scope.Name, scope).refusing(r, refusal)
	pg.tab = "Settings"
	return render(w, r, pg, settingsPage(pg, view))
}

// changeSettings runs one of the settings page's forms.
func (p *Pages) changeSettings(w http.ResponseWriter, r *http.Request, need auth.Access, said string, do func(*app.Scope) error) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), need)
	if err != nil {
		return err
	}
	if err := do(&scope); err != nil {
		return p.renderSettings(w, r, scope, settingsView{}, err)
	}
	return done(w, r, projectPath(scope.Project)+"/settings", "Saved. %s", said)
}

// settingsOf is what the project's form can overwrite.
func settingsOf(p *store.Project) []any {
	return []any{p.Name, p.Public, p.Modules, p.Helpers, p.DefaultBranch}
}

func (p *Pages) saveSettings(w http.ResponseWriter, r *http.Request) error {
	return p.changeSettings(w, r, auth.Maintain, "The project has the settings below.", func(scope *app.Scope) error {
		modules, err := app.ModulesOf(items(r.PostFormValue("modules")))
		if err = cmp.Or(unchanged(r, settingsOf(scope.Project)...), err); err != nil {
			return err
		}
		name := projectName(r.PostFormValue("name"))
		renames := name != "" && scope.Access.Has(auth.Administer)
		if renames {
			if err := p.app.GitHub.FollowRename(r.Context(), scope.Project, name); err != nil {
				return err
			}
		}
		edited, err := p.app.Store.EditProject(r.Context(), scope.ID, func(project *store.Project) {
			project.Public = r.PostFormValue("visibility") == "public"
			project.Modules, project.Helpers = modules, items(r.PostFormValue("helpers"))
			project.DefaultBranch = strings.TrimSpace(r.PostFormValue("default_branch"))
			if renames {
				project.Name = name
			}
		})
		if err == nil {
			scope.Project = edited
		}
		return err
	})
}
