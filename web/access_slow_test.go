//go:build slow

package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestEveryRouteAsEveryRole(t *testing.T) {
	withProvider(t, signInGitHub(t), func(s story, provider webtest.Provider) {
		var routes []string
		_ = chi.Walk(s.Router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			routes = append(routes, method+" "+strings.Replace(pattern, "/projects/{owner}/{repo}", "/P", 1))
			return nil
		})
		s.equal("routes, against those listed", len(routes), len(access))
		people := map[string]string{
			"person":               s.TokenOf(provider, webtest.Person("pat")),
			"person who reads":     s.TokenOf(provider, webtest.Person("kim", "readers")),
			"person who maintains": s.TokenOf(provider, webtest.Person("lee", "maintainers")),
		}
		for _, public := range []bool{false, true} {
			at := s.newTarget(public, people)
			s.tryEveryTool(at, public)
			for _, route := range routes {
				if access[route] == "" {
					s.t.Fatalf("%s is not listed", route)
				}
				usesUp := strings.HasPrefix(route, "DELETE") || strings.HasSuffix(route, "/delete") || route == "POST /P/tokens/{id}/revoke" || route == "POST /P/settings"
				for caller := range callers {
					if s.tryRoute(at, route, caller, public) && usesUp {
						at = s.newTarget(public, people)
					}
				}
			}
		}
	})
}
