package web_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestABrowserSignsInATerminal(t *testing.T) {
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	s.Admin("PATCH", project, `{}`).Want(200)
	s.Do("", "GET", "/signin/terminal", "").Want(303)
	// A token gets no other, which would outlive its revocation.
	s.Admin("POST", "/signin/terminal", "").Want(303)

	code, err := s.Auth.NewSignInCode(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	cookie := s.Do("", "GET", "/signin/link?code="+code, "").Want(303).Cookie()
	s.Do("", "POST", "/api/v1/session", `{"code":"`+code+`"}`).Want(403, "has been used")
	s.Do("", "GET", "/signin/terminal", "", "Cookie", cookie).Want(200, "Make a token")
	token := regexp.MustCompile(`djs_\w+`).FindString(s.Do("", "POST", "/signin/terminal", "", "Cookie", cookie).Want(200).Body)

	s.Do("", "POST", "/signout", "", "Cookie", cookie).Want(303)
	s.Do(token, "GET", "/api/v1/session", "").Want(200, `"name":"administrator"`)
	s.Do(token, "GET", project+"/tokens", "").Want(200)
	s.Do(token, "DELETE", "/api/v1/session", "").Want(204)
	s.Do(token, "GET", project+"/tokens", "").Want(401, "dejapanic login")
}

func TestATerminalSignsInABrowserUntilItSignsOut(t *testing.T) {
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	s.Admin("PATCH", project, `{}`).Want(200)
	first, err := s.Auth.NewSignInCode(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	token := webtest.JSON[wire.Session](s.Do("", "POST", "/api/v1/session", `{"code":"`+first+`"}`)).Token
	newCode := func() string {
		_, code, _ := strings.Cut(webtest.JSON[wire.Session](s.Do(token, "POST", "/api/v1/session/link", "").Want(201)).Link, "code=")
		return code
	}
	code, unused := newCode(), newCode()
	s.Do("", "POST", "/api/v1/session", `{"code":"`+code+`"}`).Want(403)
	cookie := s.Do("", "GET", "/signin/link?code="+code, "").Want(303).Cookie()
	s.Do("", "GET", "/signin/link?code="+code, "").Want(403, "login --browser")
	s.Do("", "GET", "/projects/acme/shelf/settings", "", "Cookie", cookie).Want(200)
	s.Do("", "POST", "/signin/terminal", "", "Cookie", cookie).Want(403)
	s.Do("", "POST", "/api/v1/session/link", "", "Cookie", cookie).Want(403)

	s.Do(token, "DELETE", "/api/v1/session", "").Want(204)
	s.Do("", "GET", "/projects/acme/shelf/settings", "", "Cookie", cookie).Want(404)
	s.Do("", "GET", "/signin/link?code="+unused, "").Want(403)
}
