package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// withProvider tells a story with a provider of its own, on each database.
func withProvider(t *testing.T, config web.Config, steps func(story, webtest.Provider)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		provider := webtest.StartProvider(t)
		config.Database, config.OIDC = database, provider.Client()
		steps(story{webtest.Start(t, config), t, database}, provider)
	})
}

func TestSigningInGrantsOnlyWhatMembersHave(t *testing.T) {
	withProvider(t, web.Config{}, func(s story, provider webtest.Provider) {
		s.crash("nil-author", "v1.0.0")
		s.Admin("PUT", project+"/members", `{"items":[{"email":"Kim@Example.com","role":"reader"},{"group":"sre","role":"maintainer"},{"subject":"id-sam","role":"reader"}]}`).
			Want(200, `"email":"kim@example.com"`)
		s.Admin("PUT", project+"/members", `{"items":[{"email":"a@example.com","group":"sre","role":"reader"}]}`).Want(400, "just one")
		s.Admin("PUT", project+"/members", `{"items":[{"group":"sre","role":"owner"}]}`).Want(400, "reader or maintainer")
		s.Admin("PUT", project+"/members", `{}`).Want(400, "all the members")

		unverified, namesake := webtest.Person("kim"), webtest.Person("administrator")
		unverified.Subject, unverified.EmailVerified = "someone-else", false
		for _, c := range []struct {
			user          *mockoidc.MockUser
			name          string
			read, comment int
		}{
			{webtest.Person("kim"), "kim", 200, 403},
			{webtest.Person("sam"), "sam", 200, 403},
			{webtest.Person("lee", "sre"), "lee", 200, 201},
			{webtest.Person("pat", "kim@example.com", "id-sam"), "pat", 404, 404},
			{unverified, "kim2", 404, 404},
			{namesake, "person", 404, 404},
		} {
			token := s.TokenOf(provider, c.user)
			s.Do(token, "GET", "/account", "").Want(200, "<h1>"+c.name+"</h1>")
			s.Do(token, "GET", clusterPath(1), "").Want(c.read)
			s.Do(token, "POST", clusterPath(1)+"/comments", `{"text":"Seen"}`).Want(c.comment)
		}
		s.Admin("GET", clusterPath(1)+"/comments", "").Want(200, `"author":"lee"`)
		s.equal("where a sign-in ends", s.SignIn(provider, webtest.Person("lee", "sre")).Header.Get("Location"), "/inbox")
	})
}

func TestRemovalTakesEffect(t *testing.T) {
	withProvider(t, web.Config{}, func(s story, provider webtest.Provider) {
		pass := func(d time.Duration) {
			provider.FastForward(d)
			s.Clock.Advance(d)
		}
		s.crash("nil-author", "v1.0.0")
		const members = `{"items":[{"group":"sre","role":"reader"}]}`
		s.Admin("PUT", project+"/members", members).Want(200)
		lee := webtest.Person("lee", "sre")
		token := s.TokenOf(provider, lee)
		reads := func(status int, texts ...string) {
			s.t.Helper()
			s.Do(token, "GET", project, "").Want(status, texts...)
		}

		s.Admin("PUT", project+"/members", `{"items":[]}`).Want(200)
		reads(404)
		s.Admin("PUT", project+"/members", members).Want(200)
		reads(200)

		lee.Groups = []string{"sales"}
		pass(6 * time.Minute)
		reads(404)
		lee.Groups = []string{"sre"}
		pass(6 * time.Minute)
		reads(200)

		pass(2 * time.Hour) // past the refresh token's life, which the provider then refuses
		reads(401, "sign in again")
		s.SignIn(provider, lee).Want(303)
		reads(200)

		provider.Server.Close()
		pass(6 * time.Minute)
		reads(200)
		pass(10 * time.Minute)
		reads(503)
		s.crash("page-index", "v1.0.0")
	})
}

// A forger is a user whose ID token is wrong in some way.
type forger struct {
	*mockoidc.MockUser
	change func(*mockoidc.IDTokenClaims)
}

func (f forger) Claims(scopes []string, claims *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	f.change(claims)
	return f.MockUser.Claims(scopes, claims)
}

func TestAWrongSignInIsRefused(t *testing.T) {
	withProvider(t, web.Config{}, func(s story, provider webtest.Provider) {
		for name, change := range map[string]func(*mockoidc.IDTokenClaims){
			"nonce":    func(c *mockoidc.IDTokenClaims) { c.Nonce = "another" },
			"audience": func(c *mockoidc.IDTokenClaims) { c.Audience = jwt.ClaimStrings{"another"} },
			"issuer":   func(c *mockoidc.IDTokenClaims) { c.Issuer = "https://another.example.com" },
			"expiry":   func(c *mockoidc.IDTokenClaims) { c.ExpiresAt = jwt.NewNumericDate(time.Now().Add(-time.Hour)) },
		} {
			answer := s.SignIn(provider, forger{webtest.Person("kim"), change})
			s.equal("the status for a wrong "+name, answer.Status, http.StatusBadRequest)
		}
		callback, cookie := s.VisitProvider(provider, webtest.Person("kim"))
		s.Do("", "GET", callback, "").Want(400, "did not start here")
		s.Do("", "GET", strings.Replace(callback, "state=", "state=X", 1), "", "Cookie", cookie).Want(400, "did not start here")
		s.equal("people", storetest.Count(s.t, s.database, "people"), 0)
		s.Do("", "GET", callback, "", "Cookie", cookie).Want(303)
	})
}

func TestAWrongSettingIsNamed(t *testing.T) {
	t.Parallel()
	provider := webtest.StartProvider(t)
	start := func(issuer, secret string) *webtest.Server {
		client := provider.Client()
		client.Issuer, client.ClientSecret = issuer, secret
		return webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite"), OIDC: client})
	}
	start(provider.Issuer()+"/", "").Do("", "GET", "/signin/oidc", "").Want(502, "--oidc-issuer must be")
	start(provider.Issuer()+"/none", "").Do("", "GET", "/signin/oidc", "").Want(502, "--oidc-issuer")
	start(provider.Issuer(), "wrong").SignIn(provider, webtest.Person("kim")).Want(502, "--oidc-client-secret")
}
