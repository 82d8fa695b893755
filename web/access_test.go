package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// Who may use a route of a private project.
const (
	anyone      = "stranger token outsider reader maintainer admin"
	submitters  = "token reader maintainer admin"
	readers     = "reader maintainer admin"
	maintainers = "maintainer admin"
	adminOnly   = "admin"
	tokenOnly   = "token"
	signedIn    = "token outsider reader maintainer admin"
	// peopleOnly is those who have signed in with OpenID Connect.
	peopleOnly = "people"
)

// callers maps every kind of caller to the role above that it has.
var callers = map[string]string{
	"stranger": "stranger", "token": "token", "outsider": "outsider", "reader": "reader", "maintainer": "maintainer", "admin": "admin",
	"person": "outsider", "person who reads": "reader", "person who maintains": "maintainer", readOnlyToken: "reader",
}

const readOnlyToken = "token that reads"

// tools lists every MCP tool, with arguments that lead to a target's cluster. Each is for readers.
var tools = map[string]func(target) map[string]any{
	"search_clusters": func(target) map[string]any { return map[string]any{"query": "nil"} },
	"get_cluster":     func(at target) map[string]any { return map[string]any{"id": at.crash.Cluster.ID} },
	"match_crash":     func(target) map[string]any { return map[string]any{"log": sample.Text("nil-author", "v1.0.0")} },
}

// access lists every route. In a public project, anyone counts as a reader.
var access = map[string]string{
	"GET /healthz":                         anyone,
	"GET /readyz":                          anyone,
	"GET /assets/*":                        anyone,
	"POST /webhooks/github":                anyone,
	"POST /api/{project:[0-9]+}/envelope/": tokenOnly,
	"POST /api/{project:[0-9]+}/envelope":  tokenOnly,
	"POST /api/{project:[0-9]+}/store/":    tokenOnly,
	"POST /otlp/v1/logs":                   tokenOnly,
	"POST /otlp/v1/traces":                 tokenOnly,

	"POST /api/{project:[0-9]+}/integration/otlp/v1/logs":    tokenOnly,
	"POST /api/{project:[0-9]+}/integration/otlp/v1/logs/":   tokenOnly,
	"POST /api/{project:[0-9]+}/integration/otlp/v1/traces":  tokenOnly,
	"POST /api/{project:[0-9]+}/integration/otlp/v1/traces/": tokenOnly,
	"GET /metrics": adminOnly,
	"POST /mcp":    signedIn,

	"GET /api/v1/openapi.json":                        anyone,
	"GET /api/v1/session":                             anyone,
	"POST /api/v1/session":                            anyone,
	"POST /api/v1/session/link":                       adminOnly,
	"DELETE /api/v1/session":                          anyone,
	"GET /api/v1/projects":                            anyone,
	"GET /api/v1/P":                                   readers,
	"PATCH /api/v1/P":                                 maintainers,
	"DELETE /api/v1/P":                                maintainers,
	"POST /api/v1/P/reports":                          submitters,
	"POST /api/v1/P/match":                            submitters,
	"GET /api/v1/P/clusters":                          readers,
	"GET /api/v1/P/duplicates":                        readers,
	"GET /api/v1/P/import":                            maintainers,
	"POST /api/v1/P/import":                           maintainers,
	"GET /api/v1/P/tokens":                            maintainers,
	"POST /api/v1/P/tokens":                           maintainers,
	"DELETE /api/v1/P/tokens/{id}":                    maintainers,
	"GET /api/v1/P/source":                            maintainers,
	"PUT /api/v1/P/source":                            maintainers,
	"DELETE /api/v1/P/strangers-reports":              maintainers,
	"GET /api/v1/P/rules":                             readers,
	"POST /api/v1/P/rules":                            maintainers,
	"DELETE /api/v1/P/rules/{id}":                     maintainers,
	"GET /api/v1/P/flaky":                             readers,
	"GET /api/v1/P/releases":                          readers,
	"GET /api/v1/P/release":                           readers,
	"GET /api/v1/clusters/{id}/comments":              readers,
	"POST /api/v1/clusters/{id}/comments":             maintainers,
	"DELETE /api/v1/clusters/{id}/comments/{comment}": maintainers,
	"GET /api/v1/P/destinations":                      adminOnly,
	"POST /api/v1/P/destinations":                     adminOnly,
	"DELETE /api/v1/P/destinations/{id}":              adminOnly,
	"POST /api/v1/P/destinations/{id}/test":           adminOnly,
	"GET /api/v1/P/members":                           maintainers,
	"PUT /api/v1/P/members":                           maintainers,
	"GET /api/v1/clusters":                            anyone,
	"GET /api/v1/clusters/{id}/brief":                 readers,
	"POST /api/v1/clusters/{id}/file":                 maintainers,
	"GET /api/v1/P/alert":                             adminOnly,
	"PUT /api/v1/P/alert":                             adminOnly,
	"GET /api/v1/clusters/{id}":                       readers,
	"PATCH /api/v1/clusters/{id}":                     maintainers,
	"GET /api/v1/clusters/{id}/reports":               readers,
	"POST /api/v1/clusters/{id}/issues":               maintainers,
	"DELETE /api/v1/clusters/{id}/issues":             maintainers,
	"POST /api/v1/clusters/{id}/merge":                maintainers,
	"POST /api/v1/clusters/{id}/unmerge":              maintainers,
	"POST /api/v1/clusters/{id}/split":                maintainers,
	"GET /api/v1/reports/{id}":                        readers,
	"DELETE /api/v1/reports/{id}":                     maintainers,

	"GET /":                        anyone,
	"POST /":                       anyone,
	"GET /projects":                anyone,
	"POST /projects":               adminOnly,
	"GET /P":                       readers,
	"POST /P/bulk":                 maintainers,
	"GET /P/reports":               readers,
	"POST /P/strangers":            maintainers,
	"GET /P/flaky":                 readers,
	"GET /P/releases":              readers,
	"GET /P/release":               readers,
	"GET /P/rules":                 readers,
	"POST /P/rules":                maintainers,
	"POST /P/rules/{id}/delete":    maintainers,
	"GET /clusters/{id}/history":   readers,
	"POST /clusters/{id}/assign":   maintainers,
	"POST /clusters/{id}/comments": maintainers,
	"POST /clusters/{id}/comments/{comment}/delete": maintainers,
	"GET /P/feed.atom":                 readers,
	"GET /P/settings":                  maintainers,
	"POST /P/settings":                 maintainers,
	"POST /P/tokens":                   maintainers,
	"POST /P/tokens/{id}/revoke":       maintainers,
	"POST /P/source":                   maintainers,
	"POST /P/alert":                    adminOnly,
	"POST /P/destinations/{id}/test":   adminOnly,
	"POST /P/destinations/{id}/delete": adminOnly,
	"POST /P/members":                  maintainers,
	"POST /P/filing":                   maintainers,
	"GET /inbox":                       anyone,
	"POST /inbox/bulk":                 maintainers,
	"GET /P/duplicates":                readers,
	"GET /P/import":                    maintainers,
	"POST /P/import":                   maintainers,
	"POST /P/github":                   maintainers,
	"POST /P/delete":                   maintainers,
	"GET /clusters/{id}":               readers,
	"GET /clusters/{id}/reports":       readers,
	"POST /clusters/{id}/status":       maintainers,
	"POST /clusters/{id}/rename":       maintainers,
	"POST /clusters/{id}/link":         maintainers,
	"POST /clusters/{id}/unlink":       maintainers,
	"POST /clusters/{id}/merge":        maintainers,
	"POST /clusters/{id}/unmerge":      maintainers,
	"POST /clusters/{id}/split":        maintainers,
	"POST /clusters/{id}/comment":      maintainers,
	"POST /clusters/{id}/file":         maintainers,
	"GET /compare":                     readers,
	"POST /compare":                    maintainers,
	"GET /reports/{id}":                readers,
	"GET /reports/{id}/goroutines":     readers,
	"GET /reports/{id}/dump.txt":       readers,
	"POST /reports/{id}/delete":        maintainers,

	"GET /signin":                      anyone,
	"POST /signin":                     anyone,
	"GET /signin/link":                 anyone,
	"GET /signin/terminal":             anyone,
	"POST /signin/terminal":            anyone,
	"GET /signin/github":               anyone,
	"GET /signin/github/callback":      anyone,
	"GET /signin/oidc":                 anyone,
	"GET /signin/oidc/callback":        anyone,
	"GET /account":                     peopleOnly,
	"POST /account/tokens":             peopleOnly,
	"POST /account/tokens/{id}/revoke": peopleOnly,
	"POST /signout":                    anyone,
}

// signInGitHub knows three users by their tokens. The outsider maintains another repository.
func signInGitHub(t *testing.T) web.Config {
	user := func(r *http.Request) string { return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer gho_") }
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login/oauth/access_token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
		if r.FormValue("code") == "good" && r.FormValue("client_secret") == "secret" && r.FormValue("code_verifier") != "" {
			fmt.Fprint(w, "access_token=gho_maintainer&token_type=bearer")
		} else {
			fmt.Fprint(w, "error=bad_verification_code") // with 200, as GitHub does
		}
	})
	mux.HandleFunc("GET /api/v3/user", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"login": user(r)})
	})
	mux.HandleFunc("GET /api/v3/repos/acme/{repo}", func(w http.ResponseWriter, r *http.Request) {
		switch repo := r.PathValue("repo"); {
		case repo == "open-source":
			w.Header().Set("X-OAuth-Scopes", "public_repo")
			fmt.Fprintf(w, `{"private":false,"permissions":{"pull":true,"push":%t}}`, user(r) == "outsider")
		case user(r) == "reader", user(r) == "maintainer":
			fmt.Fprintf(w, `{"private":true,"permissions":{"pull":true,"push":%t}}`, user(r) == "maintainer")
		default:
			http.NotFound(w, r)
		}
	})
	fake := httptest.NewServer(mux)
	t.Cleanup(fake.Close)
	site, err := rest.ParseSite(fake.URL)
	if err != nil {
		t.Fatal(err)
	}
	return web.Config{GitHub: github.Config{Site: site}, SignIn: auth.GitHubConfig{ClientID: "id", ClientSecret: "secret"}}
}

// A target is things for a route to name, which an allowed request may use up.
type target struct {
	crash   wire.Crash
	spare   wire.Token
	rule    wire.Rule
	comment wire.Comment
	hook    wire.Destination
	tokens  map[string]string // by caller
}

func (s story) newTarget(public bool, people map[string]string) target {
	s.Admin("DELETE", project, "")
	made := target{crash: s.crash("nil-author", "v1.0.0"), spare: webtest.JSON[wire.Token](s.Admin("POST", project+"/tokens", `{}`))}
	s.Admin("PATCH", project, fmt.Sprintf(`{"public":%t}`, public)).Want(200)
	made.rule = s.rule(`{"message":"never said","action":"drop"}`)
	made.comment = webtest.JSON[wire.Comment](s.Admin("POST", clusterPath(made.crash.Cluster.ID)+"/comments", `{"text":"Mine"}`).Want(201))
	made.tokens = map[string]string{
		"token": made.spare.Token, "outsider": "gho_outsider", "reader": "gho_reader", "maintainer": "gho_maintainer", "admin": webtest.AdminToken,
		readOnlyToken: webtest.JSON[wire.Token](s.Admin("POST", project+"/tokens", `{"read_only":true}`)).Token,
	}
	maps.Copy(made.tokens, people)
	made.hook = webtest.JSON[wire.Destination](s.Admin("POST", project+"/destinations", fmt.Sprintf(`{"url":%q,"events":[]}`, s.URL+"/healthz")))
	s.Admin("PUT", project+"/members", `{"items":[{"group":"readers","role":"reader"},{"group":"maintainers","role":"maintainer"}]}`).Want(200)
	return made
}

func (at target) path(pattern string) string {
	cluster := fmt.Sprint(at.crash.Cluster.ID)
	return strings.NewReplacer(
		"/P", "/projects/acme/shelf", "/clusters/{id}", "/clusters/"+cluster, "/reports/{id}", "/reports/"+reportID(at.crash),
		"{project:[0-9]+}", path.Base(at.spare.DSN),
		"/rules/{id}", fmt.Sprint("/rules/", at.rule.ID), "{comment}", fmt.Sprint(at.comment.ID),
		"/destinations/{id}", fmt.Sprint("/destinations/", at.hook.ID), "/account/tokens/{id}", "/account/tokens/999",
		"/tokens/{id}", fmt.Sprint("/tokens/", at.spare.ID), "/assets/*", "/assets/style.css", "/compare", "/compare?a="+cluster+"&b="+cluster,
	).Replace(pattern)
}

func mayUse(caller, route string, public bool) bool {
	allowed := access[route]
	if public && (allowed == readers || allowed == submitters) {
		allowed = anyone
	}
	switch {
	case allowed == peopleOnly:
		return strings.HasPrefix(caller, "person")
	case caller == readOnlyToken && route == "POST /api/v1/P/reports":
		return false
	}
	return strings.Contains(allowed, callers[caller])
}

// tryRoute reports whether the caller may use it.
func (s story) tryRoute(at target, route, caller string, public bool) bool {
	method, pattern, _ := strings.Cut(route, " ")
	body := ""
	if route == "POST /inbox/bulk" {
		body = fmt.Sprint("action=open&cluster=", at.crash.Cluster.ID)
	}
	status := s.Do(at.tokens[caller], method, at.path(pattern), body).Status
	refused, may := status == 401 || status == 403 || status == 404, mayUse(caller, route, public)
	// These refuse everybody who brings no credential of their own kind.
	locked := slices.Contains([]string{"POST /signin", "GET /signin/link", "POST /webhooks/github"}, route)
	if status >= 500 || refused == may && !locked {
		s.t.Errorf("%s as %s, public %t: status %d", route, caller, public, status)
	}
	// These refuse before they look for a project.
	namesNone := access[route] == tokenOnly || slices.Contains([]string{"/metrics", "/projects", "/mcp", "/api/v1/session/link"}, pattern)
	if role := callers[caller]; !public && (role == "stranger" || role == "outsider") && !may && !namesNone && status != 404 {
		s.t.Errorf("%s as %s gives away a private project: status %d", route, caller, status)
	}
	return may
}

func (s story) tryEveryTool(at target, public bool) {
	for caller, role := range callers {
		a, err := s.agent(at.tokens[caller])
		s.equal(caller+" may connect", err == nil, mayUse(caller, "POST /mcp", public))
		if err != nil {
			continue
		}
		for tool, err := range a.Tools(s.t.Context(), nil) {
			if err != nil || tools[tool.Name] == nil {
				s.t.Fatalf("%+v is not listed: %v", tool, err)
			}
			tells := strings.Contains(a.call(tool.Name, tools[tool.Name](at)), "acme/shelf")
			s.equal(fmt.Sprintf("%s tells %s of the project, public %t", tool.Name, caller, public), tells, public || strings.Contains(readers, role))
		}
	}
}

func TestPublicRepositoryDoesNotOpenAPrivateProject(t *testing.T) {
	tell(t, signInGitHub(t), func(s story) {
		const path = "/api/v1/projects/acme/open-source"
		s.Admin("PATCH", path, `{}`).Want(200)
		s.Do("gho_reader", "GET", path, "").Want(404)
		s.Do("gho_reader", "GET", "/api/v1/projects", "").Want(200, `"items":[]`)
		s.Do("gho_outsider", "PATCH", path, `{"name":"acme/shelf"}`).Want(403, "rename")
		s.Do("wrong", "GET", path, "").Want(401, "token is wrong")
	})
}

func TestSigningIn(t *testing.T) {
	config := signInGitHub(t)
	config.BaseURL = "https://crashes.example.com"
	tell(t, config, func(s story) {
		s.crash("nil-author", "v1.0.0")
		const settings = "/projects/acme/shelf/settings"
		begun := s.Do("", "GET", "/signin/github?next="+url.QueryEscape("//elsewhere.example.com"), "").Want(303)
		authorize, _ := url.Parse(begun.Header.Get("Location"))
		callback := "/signin/github/callback?state=" + authorize.Query().Get("state")
		s.Do("", "GET", callback+"&code=good", "").Want(400, "did not start here")
		s.Do("", "GET", callback+"&code=stale", "", "Cookie", begun.Cookie()).Want(400, "did not confirm")
		finished := s.Do("", "GET", callback+"&code=good", "", "Cookie", begun.Cookie()).Want(303)
		s.equal("where it ends", finished.Header.Get("Location"), "/inbox")
		s.equal("cookie flags", strings.HasSuffix(finished.Header.Values("Set-Cookie")[1], "HttpOnly; Secure; SameSite=Lax"), true)
		s.Do("", "GET", settings, "", "Cookie", finished.Cookie()).Want(200, "@maintainer")
		s.Do("", "POST", "/signout", "", "Cookie", finished.Cookie()).Want(303)
		s.Do("", "GET", settings, "", "Cookie", finished.Cookie()).Want(404)

		code, err := s.Auth.NewSignInCode(s.t.Context())
		if err != nil {
			s.t.Fatal(err)
		}
		s.Do("", "GET", settings, "", "Cookie", "__Host-dejapanic_session="+code).Want(404)
		s.Do("", "GET", settings, "", "Cookie", s.Do("", "GET", "/signin/link?code="+code, "").Want(303).Cookie()).Want(200, "administrator")
		s.Do("", "GET", "/signin/link?code="+code, "").Want(403, "has been used")
		s.Do("", "POST", "/signin", "token=wrong").Want(403)
		s.Do("", "GET", settings, "", "Cookie", s.Do("", "POST", "/signin", "token="+webtest.AdminToken).Want(303).Cookie()).Want(200)
	})
}

func TestARefusedRequestCreatesNoProject(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		const missing = "/api/v1/projects/acme/missing"
		s.Admin("PATCH", missing, `{"modules":["not a module"]}`).Want(400)
		s.Admin("PATCH", missing, `{"name":"no slash"}`).Want(400)
		s.Admin("POST", missing+"/tokens", `{"name":" "}`).Want(400)
		s.Admin("PUT", missing+"/source", `{}`).Want(400)
		s.Admin("PUT", missing+"/source", `{"enabled":true,"url":"ext::nothing"}`).Want(400)
		s.Admin("POST", missing+"/rules", `{}`).Want(400)
		s.Admin("POST", missing+"/rules", `{"message":"x","cluster":9}`).Want(400)
		s.Admin("POST", missing+"/rules", `{"message":"x","preview":true}`).Want(200)
		s.Admin("POST", "/api/v1/projects/acme/no%20such/import", ``).Want(400)
		s.equal("projects", storetest.Count(s.t, s.database, "projects"), 0)
		s.Admin("POST", missing+"/tokens", `{}`).Want(201)
		s.Admin("GET", missing, ``).Want(200)
	})
}
