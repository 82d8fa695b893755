package pages

import (
	"fmt"
	"net/http"
	"time"

	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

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

// tokenOrigin tells apart the tokens that share a name.
func tokenOrigin(id int64, made time.Time) string {
	return fmt.Sprintf("number %d, made %s UTC", id, made.UTC().Format("2006-01-02 15:04"))
}
