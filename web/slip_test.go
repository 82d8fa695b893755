package web_test

import (
	"testing"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestTokensOfOneNameLookDifferent(t *testing.T) {
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	for range 2 {
		s.Admin("POST", project+"/tokens", `{"name":"ci"}`).Want(201)
	}
	s.Admin("GET", "/projects/acme/shelf/settings", "").Want(200, "number 1, made 20", "number 2, made 20")
}

func TestAnIssueThatGitHubLacksIsSaidToBeLinked(t *testing.T) {
	hub := githubtest.New(t)
	hub.Repo(sample.Project)
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite"), GitHub: hub.Config()})
	s.Post(sample.Text("nil-author", "v1.0.0"), "")
	s.Admin("POST", "/api/v1/clusters/1/issues", `{"url":"12"}`).Want(201, "GitHub has no issue 12", "It is linked all the same.")
}
