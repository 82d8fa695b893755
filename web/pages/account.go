package pages

import (
	"net/http"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

const accountPath = "/account"

func personOf(r *http.Request) (*store.Person, error) {
	if person := auth.UserOf(r.Context()).Person; person != nil {
		return person, nil
	}
	return nil, problem.New(http.StatusNotFound, "only someone who has signed in with OpenID Connect has an account here")
}

func (p *Pages) showAccount(w http.ResponseWriter, r *http.Request) error {
	return p.renderAccount(w, r, "", nil)
}

func (p *Pages) renderAccount(w http.ResponseWriter, r *http.Request, newToken string, refusal error) error {
	person, err := personOf(r)
	if err != nil {
		return err
	}
	tokens, err := p.app.Store.PersonTokens(r.Context(), person.ID)
	if err != nil {
		return err
	}
	pg := p.page(r, "Your account", app.Scope{}).refusing(r, refusal)
	return render(w, r, pg, accountPage(pg, person, tokens, newToken, p.app.URL(r, "")))
}

func (p *Pages) createPersonToken(w http.ResponseWriter, r *http.Request) error {
	person, err := personOf(r)
	if err != nil {
		return err
	}
	value, err := p.app.Auth.CreatePersonToken(r.Context(), person.ID, r.PostFormValue("token_name"))
	if err != nil {
		value = ""
	}
	return p.renderAccount(w, r, value, err)
}

func (p *Pages) revokePersonToken(w http.ResponseWriter, r *http.Request) error {
	person, err := personOf(r)
	if err != nil {
		return err
	}
	id, err := app.ID(r, "id")
	if err != nil {
		return err
	}
	if err := p.app.Store.DeletePersonToken(r.Context(), person.ID, id); err != nil {
		return err
	}
	return done(w, r, accountPath, "The token is revoked.")
}
