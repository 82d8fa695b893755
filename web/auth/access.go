package auth

import (
	"context"
	"net/http"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Access is a set of things that a user may do in a project.
type Access uint8

// What a user may do.
const (
	Read   Access = 1 << iota
	Submit        // paste and match
	// Trust lets a report reopen a cluster, and be as large as a CI log.
	Trust
	Maintain
	Administer
	// Inspect is to be one of the team, who see all of a public project's labels.
	Inspect
)

const (
	visitor    = Read | Submit
	maintainer = visitor | Trust | Maintain | Inspect
)

// Has reports whether a includes all of need.
func (a Access) Has(need Access) bool { return a&need == need }

// Access says what the context's user may do in a project. An error says why that may be less than their due.
func (s *Service) Access(ctx context.Context, p *store.Project) (Access, error) {
	var a Access
	if p.Public {
		a = visitor
	}
	switch u := UserOf(ctx); {
	case u.Admin:
		return maintainer | Administer, nil
	case u.reads == p.ID:
		return Read | Inspect, nil
	case u.reads != 0:
		return a & Read, nil
	case u.submitsTo == p.ID:
		return a | Submit | Trust, nil
	case u.submitsTo != 0: // it was meant for another project, whose crashes may be private
		return a & Read, nil
	case u.roles[p.ID] == store.RoleMaintainer:
		return maintainer, nil
	case u.roles[p.ID] == store.RoleReader:
		return visitor | Inspect, nil
	case u.githubToken != "" && s.github != nil:
		granted, err := s.github.access(ctx, u, p.Name)
		return a | granted, err
	}
	return a, nil
}

// Require is like Access, but fails unless the user may do what need says.
func (s *Service) Require(ctx context.Context, p *store.Project, need Access) (Access, error) {
	a, err := s.Access(ctx, p)
	u := UserOf(ctx)
	switch {
	case a.Has(need):
		return a, nil
	case err != nil:
		return a, err
	case a == 0:
		return a, problem.NotFound
	case !u.SignedIn():
		return a, problem.New(http.StatusUnauthorized, "this needs a maintainer: sign in, or send a token")
	case u.reads != 0:
		return a, problem.New(http.StatusForbidden, "this token can only read")
	case u.submitsTo != 0 && u.submitsTo != p.ID:
		return a, s.wrongProject(ctx, u, p)
	case u.submitsTo != 0:
		return a, problem.New(http.StatusForbidden, "this token can only submit reports: use a maintainer's or the administrator's")
	case need.Has(Administer):
		return a, problem.New(http.StatusForbidden, "only the administrator may do this")
	case u.Person != nil:
		return a, problem.New(http.StatusForbidden, "this needs a maintainer of %s: one of them can make you one, in its settings", p.Name)
	default:
		return a, problem.New(http.StatusForbidden, "this needs a maintainer: someone with write access to %s on GitHub", p.Name)
	}
}

// RequireAdmin fails unless the context's user is the administrator.
func RequireAdmin(ctx context.Context) error {
	switch u := UserOf(ctx); {
	case u.Admin:
		return nil
	case u.SignedIn():
		return problem.New(http.StatusForbidden, "only the administrator may do this")
	default:
		return problem.New(http.StatusUnauthorized, "only the administrator may do this: sign in, or send their token")
	}
}

func (s *Service) wrongProject(ctx context.Context, u User, asked *store.Project) error {
	own, err := s.store.ProjectByID(ctx, u.submitsTo)
	if err != nil {
		return err
	}
	return problem.New(http.StatusForbidden, "this token is for %s, and not for %s, which is public: name its project, as in --project %[1]s", own.Name, asked.Name)
}
