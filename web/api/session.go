package api

import (
	"net/http"

	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) showSession(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	return http.StatusOK, wire.Session{Name: auth.UserOf(r.Context()).Name}, nil
}

func (a api) startSession(w http.ResponseWriter, r *http.Request) (int, any, error) {
	var body struct {
		Code string `json:"code"`
	}
	if err := decode(w, r, &body); err != nil {
		return 0, nil, err
	}
	token, err := a.Auth.TerminalOfCode(r.Context(), body.Code)
	if err != nil {
		return 0, nil, err
	}
	code, err := a.Auth.NewSignInCode(r.Context())
	return http.StatusCreated, wire.Session{Name: "administrator", Token: token, Link: a.URL(r, "/signin/link?code="+code)}, err
}

func (a api) linkBrowser(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	code, err := a.Auth.NewBrowserCode(r)
	return http.StatusCreated, wire.Session{Name: "administrator", Link: a.URL(r, "/signin/link?code="+code)}, err
}

func (a api) endSession(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	return http.StatusNoContent, nil, a.Auth.EndTerminal(r)
}
