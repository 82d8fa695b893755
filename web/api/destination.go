package api

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// destinationFields is a request to set a destination. What it leaves out stays as it is.
type destinationFields struct {
	URL        string            `json:"url"`
	Kind       string            `json:"kind"`
	Events     []string          `json:"events"`
	Branches   []string          `json:"branches"`
	Components []string          `json:"components"`
	Owners     []string          `json:"owners"`
	Labels     map[string]string `json:"labels"`
}

func readDestination(w http.ResponseWriter, r *http.Request, d *store.Destination) (err error) {
	body := destinationFields{Kind: d.Kind}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	d.URL, d.Kind = strings.TrimSpace(body.URL), body.Kind
	c := &d.Choice
	for stored, given := range map[*[]string][]string{&c.Events: body.Events, &c.Branches: body.Branches, &c.Components: body.Components, &c.Owners: body.Owners} {
		if given != nil {
			*stored = given
		}
	}
	if body.Labels != nil {
		if c.Labels, err = label.ConditionOf(body.Labels); err != nil {
			return problem.Invalid("%v", err)
		}
	}
	return nil
}

func alertOf(d *store.Destination) wire.Alert {
	out := wire.Alert{
		URL: wire.Nullable(d.URL), LastError: wire.Nullable(d.LastError), Refused: d.Refused,
		Events: list(d.Choice.Events), Branches: list(d.Choice.Branches), Labels: d.Choice.Labels.Map(),
	}
	if d.Kind == alert.Webhook {
		out.Secret = wire.Nullable(d.Secret)
	}
	return out
}

func destination(d *store.Destination) wire.Destination {
	return wire.Destination{
		ID: d.ID, Kind: d.Kind, Alert: alertOf(d), Components: list(d.Choice.Components), Owners: list(d.Choice.Owners), Deliveries: each(d.Deliveries, delivery),
	}
}

func delivery(d store.Delivery) wire.Delivery {
	return wire.Delivery{At: d.At, Summary: d.Summary, Error: wire.Nullable(d.Error)}
}

func (a api) firstDestination(r *http.Request) (*store.Destination, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Administer)
	if err != nil {
		return nil, err
	}
	return a.Alerts.First(r.Context(), scope.ID)
}

func (a api) showAlert(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	d, err := a.firstDestination(r)
	if err != nil {
		return 0, nil, err
	}
	if d.ID == 0 {
		d = &store.Destination{}
	}
	return http.StatusOK, alertOf(d), nil
}

func (a api) setAlert(w http.ResponseWriter, r *http.Request) (int, any, error) {
	d, err := a.firstDestination(r)
	if err != nil {
		return 0, nil, err
	}
	switch err = readDestination(w, r, d); {
	case err != nil:
	case d.URL != "":
		err = a.Alerts.Save(r.Context(), d)
	case d.ID != 0:
		err = a.Store.DeleteDestination(r.Context(), d.ProjectID, d.ID)
	}
	if err != nil {
		return 0, nil, err
	}
	return a.showAlert(w, r)
}

func (a api) listDestinations(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Administer)
	if err != nil {
		return 0, nil, err
	}
	all, err := a.Store.Destinations(r.Context(), scope.ID)
	if err != nil {
		return 0, nil, err
	}
	return paged(r, each(all, destination), func(d wire.Destination) string { return fmt.Sprintf("%019d", d.ID) })
}

func (a api) addDestination(w http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Administer)
	if err != nil {
		return 0, nil, err
	}
	d := alert.New(scope.ID)
	if err := readDestination(w, r, d); err != nil {
		return 0, nil, err
	}
	err = a.Alerts.Save(r.Context(), d)
	return http.StatusCreated, destination(d), err
}

func (a api) routeDestination(r *http.Request) (scope app.Scope, id int64, err error) {
	if scope, err = a.Project(r.Context(), app.ProjectName(r), auth.Administer); err != nil {
		return scope, 0, err
	}
	id, err = app.ID(r, "id")
	return scope, id, err
}

func (a api) deleteDestination(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, id, err := a.routeDestination(r)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusNoContent, nil, a.Store.DeleteDestination(r.Context(), scope.ID, id)
}

func (a api) testDestination(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, id, err := a.routeDestination(r)
	if err != nil {
		return 0, nil, err
	}
	attempt, err := a.Alerts.Test(r.Context(), scope.Project, id)
	return http.StatusOK, delivery(attempt), err
}
