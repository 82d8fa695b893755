package api

import (
	"fmt"
	"net/http"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/intake"
)

func token(t *store.Token) wire.Token {
	return wire.Token{ID: t.ID, Name: t.Name, CreatedAt: t.CreatedAt, ReadOnly: t.ReadOnly}
}

func (a api) listTokens(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	tokens, err := a.Store.Tokens(r.Context(), scope.ID)
	if err != nil {
		return 0, nil, err
	}
	return paged(r, each(tokens, token), func(t wire.Token) string { return fmt.Sprintf("%019d", t.ID) })
}

func (a api) createToken(w http.ResponseWriter, r *http.Request) (int, any, error) {
	body := struct {
		Name     string `json:"name"`
		ReadOnly bool   `json:"read_only"`
	}{Name: "ci"}
	scope, err := a.maintained(r)
	if err != nil {
		return 0, nil, err
	}
	if err := decode(w, r, &body); err != nil {
		return 0, nil, err
	}
	if err := store.CheckTokenName(body.Name); err != nil {
		return 0, nil, err
	}
	p, err := a.stored(w, r, scope)
	if err != nil {
		return 0, nil, err
	}
	created, value, err := a.Auth.CreateToken(r.Context(), p.ID, body.Name, body.ReadOnly)
	if err != nil {
		return 0, nil, err
	}
	out := token(created)
	out.Token = value
	if !created.ReadOnly {
		out.DSN = intake.DSN(a.URL(r, ""), value, p.ID)
	}
	return http.StatusCreated, out, nil
}

func (a api) revokeToken(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	id, err := app.ID(r, "id")
	if err != nil {
		return 0, nil, err
	}
	return http.StatusNoContent, nil, a.Store.DeleteToken(r.Context(), scope.ID, id)
}
