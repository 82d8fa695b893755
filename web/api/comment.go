package api

import (
	"net/http"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func comment(e *triage.Event) wire.Comment {
	return wire.Comment{ID: e.ID, Author: e.Actor, Text: e.Detail, CreatedAt: e.CreatedAt}
}

func (a api) listComments(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	c, _, err := a.RouteCluster(r, auth.Read)
	if err != nil {
		return 0, nil, err
	}
	page, err := app.PageOf(r.URL.Query())
	if err != nil {
		return 0, nil, err
	}
	events, next, err := a.Store.Events(r.Context(), c.ID, triage.ActionCommented, page)
	return http.StatusOK, wire.List[wire.Comment]{Items: each(events, comment), Next: wire.Nullable(next)}, err
}

func (a api) addComment(w http.ResponseWriter, r *http.Request) (int, any, error) {
	c, _, err := a.RouteCluster(r, auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	var body struct {
		Text string `json:"text"`
	}
	if err := decode(w, r, &body); err != nil {
		return 0, nil, err
	}
	added, err := a.Maintain.Comment(r.Context(), c.ID, body.Text, auth.UserOf(r.Context()).Name)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusCreated, comment(added), nil
}

func (a api) deleteComment(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	c, _, err := a.RouteCluster(r, auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	id, err := app.ID(r, "comment")
	if err != nil {
		return 0, nil, err
	}
	return http.StatusNoContent, nil, a.Maintain.DeleteComment(r.Context(), c.ID, id)
}
