package webtest

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/dejapanic/dejapanic/web/auth"
)

// Provider is an OpenID Connect provider on loopback: that of the oauth2-proxy project. It signs in whoever is next in its queue.
type Provider struct{ *mockoidc.MockOIDC }

// StartProvider serves until the test ends.
func StartProvider(t testing.TB) Provider {
	provider, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { provider.Server.Close() })
	return Provider{provider}
}

// Client returns a server's settings for it.
func (p Provider) Client() auth.OIDCConfig {
	return auth.OIDCConfig{Issuer: p.Issuer(), ClientID: p.ClientID, ClientSecret: p.ClientSecret}
}

// Person returns a user with a verified address at example.com.
func Person(name string, groups ...string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: "id-" + name, Email: name + "@example.com", EmailVerified: true, PreferredUsername: name, Groups: groups}
}

// Cookie returns the last cookie that an answer sets, as a request would send it.
func (r Response) Cookie() string {
	cookies := r.Header.Values("Set-Cookie")
	pair, _, _ := strings.Cut(cookies[len(cookies)-1], ";")
	return pair
}

// VisitProvider goes there as a browser would, and returns the path that it is sent back to, with its cookie.
func (s *Server) VisitProvider(p Provider, user mockoidc.User) (callback, cookie string) {
	s.t.Helper()
	p.QueueUser(user)
	begun := s.Do("", http.MethodGet, "/signin/oidc", "").Want(http.StatusSeeOther)
	response, err := client.Get(begun.Header.Get("Location"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	back, err := url.Parse(response.Header.Get("Location"))
	if err != nil {
		s.t.Fatal(err)
	}
	return back.RequestURI(), begun.Cookie()
}

// SignIn returns the answer to a user's return from the provider.
func (s *Server) SignIn(p Provider, user mockoidc.User) Response {
	s.t.Helper()
	callback, cookie := s.VisitProvider(p, user)
	return s.Do("", http.MethodGet, callback, "", "Cookie", cookie)
}

// TokenOf signs a user in, and makes them a token of their own.
func (s *Server) TokenOf(p Provider, user mockoidc.User) string {
	s.t.Helper()
	cookie := s.SignIn(p, user).Want(http.StatusSeeOther).Cookie()
	page := s.Do("", http.MethodPost, "/account/tokens", "token_name=laptop", "Cookie", cookie).Want(http.StatusOK)
	return regexp.MustCompile(`dju_\w+`).FindString(page.Body)
}
