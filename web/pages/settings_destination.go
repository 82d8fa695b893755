package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// saveDestination changes the destination that the form names, or adds one.
func (p *Pages) saveDestination(w http.ResponseWriter, r *http.Request) error {
	return p.changeSettings(w, r, auth.Administer, "Alerts go out as below. Send a test to see one.", func(scope *app.Scope) (err error) {
		d := alert.New(scope.ID)
		if id, _ := strconv.ParseInt(r.PostFormValue("destination"), 10, 64); id != 0 { // none is a new one
			if d, err = p.app.Store.Destination(r.Context(), id); err != nil || d.ProjectID != scope.ID {
				return cmp.Or(err, store.ErrNotFound)
			}
			if err := unchanged(r, d.URL, d.Kind, d.Choice); err != nil {
				return err
			}
		}
		d.URL, d.Kind = r.PostFormValue("alert_url"), r.PostFormValue("kind")
		d.Choice = store.AlertChoice{
			Events: r.PostForm["event"], Branches: items(r.PostFormValue("branches")),
			Components: items(r.PostFormValue("components")), Owners: items(r.PostFormValue("owners")),
		}
		if d.Choice.Labels, err = labelsIn(r.PostFormValue("labels")); err != nil {
			return err
		}
		return p.app.Alerts.Save(r.Context(), d)
	})
}

func (p *Pages) testDestination(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Administer)
	if err != nil {
		return err
	}
	id, err := app.ID(r, "id")
	if err != nil {
		return err
	}
	attempt, err := p.app.Alerts.Test(r.Context(), scope.Project, id)
	if err != nil {
		return err
	}
	if attempt.Error != "" {
		return p.renderSettings(w, r, scope, settingsView{}, problem.New(http.StatusFailedDependency, "the test did not arrive: %s", attempt.Error))
	}
	return done(w, r, projectPath(scope.Project)+"/settings", "The test was sent, and accepted.")
}

func (p *Pages) deleteDestination(w http.ResponseWriter, r *http.Request) error {
	return p.changeSettings(w, r, auth.Administer, "The destination is deleted.", func(scope *app.Scope) error {
		id, err := app.ID(r, "id")
		if err != nil {
			return err
		}
		return p.app.Store.DeleteDestination(r.Context(), scope.ID, id)
	})
}

// forDestination returns the page without a refused form's values, unless that was this destination's form.
func (pg page) forDestination(d *store.Destination) page {
	if pg.form.Get("destination") != fmt.Sprint(d.ID) {
		pg.form = nil
	}
	return pg
}

func (pg page) hasEvent(d *store.Destination, name string) bool {
	if pg.refusal != nil && pg.form != nil {
		return slices.Contains(pg.form["event"], name)
	}
	return slices.Contains(d.Choice.Events, name)
}

// destinationName leaves out the address's path, which is its secret.
func destinationName(d *store.Destination) string {
	kind := alert.KindNamed(d.Kind)
	u, err := url.Parse(d.URL)
	if err != nil {
		return kind.Label
	}
	return kind.Label + ": " + shorten(cmp.Or(u.Host, u.Opaque), 60)
}
