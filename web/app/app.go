// Package app holds what the pages and the API share: the services, and the
// look-ups that check who may see what.
package app

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/intake"
	"github.com/dejapanic/dejapanic/web/upload"
)

// App is one server's services.
type App struct {
	Store    *store.DB
	Ingest   *ingest.Ingester
	Maintain *maintain.Service
	Intake   *intake.Service
	Auth     *auth.Service
	Alerts   *alert.Service
	GitHub   *github.Service
	Source   *mirror.Service
	Uploads  *upload.Gate
	Rates    *Rates
	// BaseURL is where people reach the server. When empty, each request's host says.
	BaseURL string
	Version string
	// Demo marks every page as showing invented data.
	Demo bool
}

// URL makes a path absolute.
func (a *App) URL(r *http.Request, path string) string {
	if a.BaseURL != "" {
		return a.BaseURL + path
	}
	return "http://" + r.Host + path
}

// Scope is a project and what the user may do in it.
type Scope struct {
	*store.Project
	Access auth.Access
}

// ProjectName is the name that a route's {owner} and {repo} give.
func ProjectName(r *http.Request) string {
	return chi.URLParam(r, "owner") + "/" + chi.URLParam(r, "repo")
}

// ID reads a number from a route.
func ID(r *http.Request, name string) (int64, error) {
	id, err := strconv.ParseInt(chi.URLParam(r, name), 10, 64)
	if err != nil {
		return 0, problem.NotFound
	}
	return id, nil
}

// Project finds a project in which the user may do what need says.
func (a *App) Project(ctx context.Context, name string, need auth.Access) (Scope, error) {
	p, err := a.Store.Project(ctx, name)
	if err != nil {
		return Scope{}, err
	}
	access, err := a.Auth.Require(ctx, p, need)
	return Scope{p, access}, err
}

func (a *App) scope(ctx context.Context, projectID int64, need auth.Access) (Scope, error) {
	p, err := a.Store.ProjectByID(ctx, projectID)
	if err != nil {
		return Scope{}, err
	}
	access, err := a.Auth.Require(ctx, p, need)
	return Scope{p, access}, err
}

// Projects lists those that the user may read.
func (a *App) Projects(ctx context.Context) ([]Scope, error) {
	all, err := a.Store.Projects(ctx)
	if err != nil {
		return nil, err
	}
	scopes := make([]Scope, len(all))
	for i, p := range all {
		scopes[i].Project = p
		scopes[i].Access, _ = a.Auth.Access(ctx, p) // with GitHub down, the public ones still show
	}
	return slices.DeleteFunc(scopes, func(s Scope) bool { return !s.Access.Has(auth.Read) }), nil
}

// Cluster finds a cluster, or its successor, in such a project.
func (a *App) Cluster(ctx context.Context, id int64, need auth.Access) (*triage.Cluster, Scope, error) {
	c, err := a.Store.Cluster(ctx, id)
	if err != nil {
		return nil, Scope{}, err
	}
	scope, err := a.scope(ctx, c.ProjectID, need)
	return c, scope, err
}

// RouteCluster is Cluster for a route's {id}.
func (a *App) RouteCluster(r *http.Request, need auth.Access) (*triage.Cluster, Scope, error) {
	id, err := ID(r, "id")
	if err != nil {
		return nil, Scope{}, err
	}
	return a.Cluster(r.Context(), id, need)
}

// Report finds a report in such a project.
func (a *App) Report(ctx context.Context, id string, need auth.Access) (*store.Report, Scope, error) {
	report, err := a.Store.Report(ctx, id)
	if err != nil {
		return nil, Scope{}, err
	}
	scope, err := a.scope(ctx, report.ProjectID, need)
	return report, scope, err
}
