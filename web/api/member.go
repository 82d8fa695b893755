package api

import (
	"net/http"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) listMembers(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	return a.members(r, scope)
}

func (a api) members(r *http.Request, scope app.Scope) (int, any, error) {
	members, err := a.Store.Members(r.Context(), scope.ID)
	return http.StatusOK, wire.List[wire.Member]{Items: each(members, func(m store.Member) wire.Member {
		out := wire.Member{Role: m.Role}
		*namesOf(&out)[m.Kind] = m.Name
		return out
	})}, err
}

// namesOf returns the field for each kind of member.
func namesOf(m *wire.Member) map[string]*string {
	return map[string]*string{store.MemberEmail: &m.Email, store.MemberSubject: &m.Subject, store.MemberGroup: &m.Group}
}

func (a api) setMembers(w http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	var body wire.List[wire.Member]
	if err := decode(w, r, &body); err != nil {
		return 0, nil, err
	}
	if body.Items == nil {
		return 0, nil, problem.Invalid(`send all the members, as in {"items":[{"group":"sre","role":"maintainer"}]}`)
	}
	var members []store.Member
	for i, given := range body.Items {
		for kind, name := range namesOf(&given) {
			if *name != "" {
				members = append(members, store.Member{Kind: kind, Name: *name, Role: given.Role})
			}
		}
		if len(members) != i+1 {
			return 0, nil, problem.Invalid("a member has just one of email, subject and group")
		}
	}
	if err := a.Store.SetMembers(r.Context(), scope.ID, a.Auth.Issuer(), members); err != nil {
		return 0, nil, err
	}
	return a.members(r, scope)
}
