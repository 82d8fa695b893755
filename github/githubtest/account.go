package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
)

// Account is whom a token acts for. The token's prefix says its kind: ghp_ and gho_
// have scopes, github_pat_ is fine-grained, and ghs_ is an App's or a workflow's.
type Account struct {
	Login string
	// Role is "read" or "write", in every repository. It is the account's, whatever the token may do.
	Role   string
	Scopes string
}

// Grant makes the fake accept a token. As the code of a sign-in, it is exchanged for itself.
func (g *GitHub) Grant(token string, a Account) { g.change(func() { g.accounts[token] = a }) }

// Revoke takes a token back.
func (g *GitHub) Revoke(token string) { g.change(func() { delete(g.accounts, token) }) }

// AddPrivateMember gives the repository to an organisation, with a member whose posts do not show it.
func (r *Repo) AddPrivateMember(login string) {
	r.g.change(func() { r.members = append(r.members, login) })
}

func (g *GitHub) accepts(token string) bool {
	_, granted := g.accounts[token]
	return granted || token == Token || token == installationToken || g.signedByApp(token)
}

func isInstallation(token string) bool { return strings.HasPrefix(token, "ghs_") }

func (g *GitHub) exchangeCode(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
	if _, ok := g.accounts[r.FormValue("code")]; ok {
		fmt.Fprintf(w, "access_token=%s&token_type=bearer", r.FormValue("code"))
	} else {
		fmt.Fprint(w, "error=bad_verification_code")
	}
}

func (g *GitHub) showUser(w http.ResponseWriter, r *http.Request) {
	a, ok := g.accounts[bearer(r)]
	if !ok || isInstallation(bearer(r)) {
		Refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	reply(w, r, http.StatusOK, encode(g.user(Author{Login: a.Login})))
}

func showRepo(w http.ResponseWriter, r *http.Request, repo *Repo) {
	o, token := repo.object(), bearer(r)
	if a, ok := repo.g.accounts[token]; ok {
		o["permissions"] = object{"admin": false, "push": a.Role == "write", "pull": true}
		if strings.HasPrefix(token, "ghp_") || strings.HasPrefix(token, "gho_") {
			w.Header().Set("X-OAuth-Scopes", a.Scopes)
		}
	}
	reply(w, r, http.StatusOK, encode(o))
}

// showPermission says "read" of anyone at all, as it does on a public repository.
func showPermission(w http.ResponseWriter, r *http.Request, repo *Repo) {
	login, role := chi.URLParam(r, "login"), "read"
	if slices.Contains(repo.members, login) {
		role = "write"
	}
	reply(w, r, http.StatusOK, encode(object{"permission": role, "role_name": role, "user": nil}))
}
