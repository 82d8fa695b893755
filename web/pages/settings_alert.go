package pages

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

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
