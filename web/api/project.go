package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) listProjects(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scopes, err := a.Projects(r.Context())
	if err != nil {
		return 0, nil, err
	}
	return paged(r, each(scopes, func(s app.Scope) wire.Project { return a.present(r, s.Project).settings(s.VisibleModules()) }),
		func(p wire.Project) string { return strings.ToLower(p.Name) })
}

// paged answers with part of a short list that is in memory. Its cursor is the last item's key.
func paged[T any](r *http.Request, items []T, key func(T) string) (int, any, error) {
	page, err := app.PageOf(r.URL.Query())
	if err != nil {
		return 0, nil, err
	}
	slices.SortFunc(items, func(x, y T) int { return strings.Compare(key(x), key(y)) })
	out := wire.List[T]{Items: slices.DeleteFunc(items, func(item T) bool { return key(item) <= page.Cursor })}
	if len(out.Items) > page.Size() {
		out.Items = out.Items[:page.Size()]
		out.Next = wire.Nullable(key(out.Items[page.Size()-1]))
	}
	return http.StatusOK, out, nil
}

func (a api) showProject(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, a.present(r, scope.Project).settings(scope.VisibleModules()), nil
}

// maintained finds the route's project for a maintainer. The administrator can set one up before its first crash, so
// for a missing one it returns a project that is not stored yet. The caller checks the request, and then calls stored.
func (a api) maintained(r *http.Request) (app.Scope, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if !errors.Is(err, store.ErrNotFound) || !auth.UserOf(r.Context()).Admin {
		return scope, err
	}
	scope.Project = &store.Project{Name: app.ProjectName(r)}
	if err := scope.Validate(); err != nil {
		return scope, err
	}
	scope.Access, err = a.Auth.Access(r.Context(), scope.Project)
	return scope, err
}

// stored creates a project that maintained did not find.
func (a api) stored(w http.ResponseWriter, r *http.Request, scope app.Scope) (*store.Project, error) {
	if scope.ID != 0 {
		return scope.Project, nil
	}
	return a.createNamed(w, r)
}

// createNamed creates the route's project, and says so, since its name may be a slip.
func (a api) createNamed(w http.ResponseWriter, r *http.Request) (*store.Project, error) {
	p, err := a.Store.EnsureProject(r.Context(), app.ProjectName(r))
	if err != nil {
		return nil, err
	}
	notice, err := a.NewProjectNotice(r.Context(), p.Name)
	w.Header().Set(wire.NoticeHeader, notice)
	return p, err
}

func (a api) editProject(w http.ResponseWriter, r *http.Request) (int, any, error) {
	var body struct {
		Name          *string   `json:"name"`
		Public        *bool     `json:"public"`
		Modules       *[]string `json:"modules"`
		Helpers       *[]string `json:"helpers"`
		DefaultBranch *string   `json:"default_branch"`
	}
	scope, err := a.maintained(r)
	if err != nil {
		return 0, nil, err
	}
	if err := decode(w, r, &body); err != nil {
		return 0, nil, err
	}
	if body.Name != nil && *body.Name != scope.Name && !auth.UserOf(r.Context()).Admin {
		return 0, nil, problem.New(http.StatusForbidden, "only the administrator may rename a project, since its name decides who maintains it")
	}
	if body.Modules != nil {
		if *body.Modules, err = app.ModulesOf(*body.Modules); err != nil {
			return 0, nil, err
		}
	}
	if body.Name != nil {
		if err := a.GitHub.FollowRename(r.Context(), scope.Project, *body.Name); err != nil {
			return 0, nil, err
		}
	}
	p, err := a.Store.EditOrAddProject(r.Context(), scope.Name, func(p *store.Project) {
		assign(&p.Name, body.Name)
		assign(&p.Public, body.Public)
		assign(&p.Modules, body.Modules)
		assign(&p.Helpers, body.Helpers)
		assign(&p.DefaultBranch, body.DefaultBranch)
	})
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, a.present(r, p).settings(p.OwnModules()), nil
}

func assign[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func (a api) deleteProject(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusNoContent, nil, a.Store.DeleteProject(r.Context(), scope.ID)
}
