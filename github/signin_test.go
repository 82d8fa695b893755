package github_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/web/webtest"
)

const pages = "/projects/acme/shelf"

func (s *story) publish() {
	s.t.Helper()
	s.Admin(http.MethodPatch, project, `{"public":true}`).Want(http.StatusOK)
}

// signIn returns the cookie of a browser that has signed in with a token.
func (s *story) signIn(token string) string {
	s.t.Helper()
	cookie := func(r webtest.Response) string {
		set := r.Want(http.StatusSeeOther).Header.Values("Set-Cookie")
		pair, _, _ := strings.Cut(set[len(set)-1], ";")
		return pair
	}
	begun := s.Do("", http.MethodGet, "/signin/github", "")
	authorize, _ := url.Parse(begun.Header.Get("Location"))
	return cookie(s.Do("", http.MethodGet, "/signin/github/callback?code="+token+"&state="+authorize.Query().Get("state"), "", "Cookie", cookie(begun)))
}

// fail answers with a status to the requests whose method and address hold a text.
func (s *story) fail(text string, status int) {
	s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		fails := strings.Contains(r.Method+" "+r.URL.RequestURI(), text)
		if fails {
			githubtest.Refuse(w, status, http.StatusText(status))
		}
		return fails
	})
}

func TestAReadOnlyTokenMaintainsNothing(t *testing.T) {
	tell(t, func(s *story) {
		s.hub.Grant("ghp_bare", githubtest.Account{Login: "ann", Role: "write"})
		s.hub.Grant("gho_orgs", githubtest.Account{Login: "ann", Role: "write", Scopes: "read:org, repo:status"})
		s.hub.Grant("github_pat_reads", githubtest.Account{Login: "ann", Role: "write"})
		s.hub.Grant("ghp_visitor", githubtest.Account{Login: "bob", Role: "read", Scopes: "repo"})
		s.hub.Grant("ghp_writes", githubtest.Account{Login: "ann", Role: "write", Scopes: "gist, public_repo"})
		s.hub.Grant("ghu_app", githubtest.Account{Login: "ann", Role: "write"})
		s.project()
		for _, token := range []string{"ghp_bare", "gho_orgs", "github_pat_reads", "ghu_app"} {
			s.Do(token, http.MethodDelete, project, "").Want(http.StatusForbidden, "scope")
			s.Do(token, http.MethodPost, project+"/tokens", "{}").Want(http.StatusForbidden)
			s.Do(token, http.MethodGet, project, "").Want(http.StatusOK)
		}
		s.Do("ghp_visitor", http.MethodDelete, project, "").Want(http.StatusNotFound)

		// A sign-in's token has no scopes either, but only its browser can use the session.
		s.Do("", http.MethodGet, pages+"/settings", "", "Cookie", s.signIn("gho_orgs")).Want(http.StatusOK, "@ann")
		s.Do("gho_orgs", http.MethodDelete, project, "").Want(http.StatusForbidden)
		s.Do("ghp_writes", http.MethodDelete, project, "").Want(http.StatusNoContent)
	})
}

func TestAMaintainerIsToldWhyGitHubDidNotVouchForThem(t *testing.T) {
	tell(t, func(s *story) {
		s.hub.Grant("gho_ann", githubtest.Account{Login: "ann", Role: "write"})
		s.publish()
		cookie := s.signIn("gho_ann")
		open := func(path string) webtest.Response {
			return s.Do("", http.MethodGet, pages+path, "", "Cookie", cookie)
		}
		s.fail("/repos/", http.StatusBadGateway)
		open("/settings").Want(http.StatusServiceUnavailable, "could not be asked")
		open("").Want(http.StatusOK)
		s.hub.Intercept(nil)
		s.hub.Revoke("gho_ann")
		open("/settings").Want(http.StatusUnauthorized, "sign in again")
	})
}
