package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/problem"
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
	dropped map[string]int
	alert   store.Alert
	github  gitHubView
	source  mirror.Status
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
	if view.alert, err = p.alertOf(r.Context(), scope.ID); err != nil {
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

func (p *Pages) createToken(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	_, value, err := p.app.Auth.CreateToken(r.Context(), scope.ID, r.PostFormValue("token_name"), r.PostForm.Has("read_only"))
	if err != nil {
		return p.renderSettings(w, r, scope, settingsView{}, err)
	}
	return p.renderSettings(w, r, scope, settingsView{newToken: value, newSubmits: !r.PostForm.Has("read_only")}, nil)
}

func (p *Pages) revokeToken(w http.ResponseWriter, r *http.Request) error {
	return p.changeSettings(w, r, auth.Maintain, "The token is revoked.", func(scope *app.Scope) error {
		id, err := app.ID(r, "id")
		if err != nil {
			return err
		}
		return p.app.Store.DeleteToken(r.Context(), scope.ID, id)
	})
}

func (p *Pages) saveAlert(w http.ResponseWriter, r *http.Request) error {
	return p.changeSettings(w, r, auth.Administer, "Alerts go out as below.", func(scope *app.Scope) error {
		hook, err := p.alertOf(r.Context(), scope.ID)
		if err = cmp.Or(err, unchanged(r, hook.URL, hook.Choice)); err != nil {
			return err
		}
		if r.PostForm.Has("branches") {
			hook.Choice.Events, hook.Choice.Branches = append([]string{}, r.PostForm["event"]...), append([]string{}, items(r.PostFormValue("branches"))...)
		}
		if r.PostForm.Has("labels") {
			if hook.Choice.Labels, err = labelsIn(r.PostFormValue("labels")); err != nil {
				return err
			}
		}
		return alert.Set(r.Context(), p.app.Store, scope.ID, r.PostFormValue("alert_url"), hook.Choice.Events, hook.Choice.Branches, &hook.Choice.Labels)
	})
}

// alertOf returns a project's webhook, or what a new one would start with.
func (p *Pages) alertOf(ctx context.Context, projectID int64) (store.Alert, error) {
	hook, err := p.app.Store.Alert(ctx, projectID)
	if errors.Is(err, store.ErrNotFound) {
		return store.Alert{Choice: &store.AlertChoice{Events: alert.Usual}}, nil
	}
	return *cmp.Or(hook, &store.Alert{Choice: &store.AlertChoice{}}), err
}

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
		return err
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

func (v settingsView) actionsSnippet(project string) string {
	return fmt.Sprintf(`- run: go install github.com/dejapanic/dejapanic/cmd/dejapanic@latest
- run: dejapanic run -- go test ./...
  env:
    DEJAPANIC_SERVER: %s
    DEJAPANIC_PROJECT: %s
    DEJAPANIC_TOKEN: ${{ secrets.DEJAPANIC_TOKEN }}`, v.serverURL, project)
}

func (v settingsView) curlSnippet(project string) string {
	return fmt.Sprintf(`curl --data-binary @test.log -H "Authorization: Bearer $DEJAPANIC_TOKEN" \
  "%s/api/v1/projects/%s/reports?version=$(git describe --tags)"`, v.serverURL, project)
}
