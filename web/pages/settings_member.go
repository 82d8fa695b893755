package pages

import (
	"net/http"
	"slices"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// changeMember gives one member a role or, with none, removes them.
func (p *Pages) changeMember(w http.ResponseWriter, r *http.Request) error {
	return p.changeSettings(w, r, auth.Maintain, "The members are as below.", func(scope *app.Scope) error {
		members, err := p.app.Store.Members(r.Context(), scope.ID)
		if err != nil {
			return err
		}
		changed := store.Member{Kind: r.PostFormValue("member_kind"), Name: r.PostFormValue("member_name"), Role: r.PostFormValue("role")}
		members = slices.DeleteFunc(members, func(m store.Member) bool { return m.Kind == changed.Kind && m.Name == changed.Name })
		if changed.Role != "" {
			members = append(members, changed)
		}
		return p.app.Store.SetMembers(r.Context(), scope.ID, p.app.Auth.Issuer(), members)
	})
}
