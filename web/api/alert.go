package api

import (
	"errors"
	"net/http"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) showAlert(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Administer)
	if err != nil {
		return 0, nil, err
	}
	hook, err := a.Store.Alert(r.Context(), scope.ID)
	if errors.Is(err, store.ErrNotFound) {
		return http.StatusOK, wire.Alert{Events: []string{}, Branches: []string{}, Labels: map[string]string{}}, nil
	}
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, wire.Alert{
		URL: wire.Nullable(hook.URL), Secret: wire.Nullable(hook.Secret), LastError: wire.Nullable(hook.LastError),
		Refused: hook.Refused, Events: list(hook.Choice.Events), Branches: list(hook.Choice.Branches), Labels: hook.Choice.Labels.Map(),
	}, nil
}

func (a api) setAlert(w http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Administer)
	if err != nil {
		return 0, nil, err
	}
	var body struct {
		URL      string            `json:"url"`
		Events   []string          `json:"events"`
		Branches []string          `json:"branches"`
		Labels   map[string]string `json:"labels"`
	}
	if err := decode(w, r, &body); err != nil {
		return 0, nil, err
	}
	var labels *label.Set
	if body.Labels != nil {
		wanted, err := label.ConditionOf(body.Labels)
		if err != nil {
			return 0, nil, problem.Invalid("%v", err)
		}
		labels = &wanted
	}
	if err := alert.Set(r.Context(), a.Store, scope.ID, body.URL, body.Events, body.Branches, labels); err != nil {
		return 0, nil, err
	}
	return a.showAlert(w, r)
}
