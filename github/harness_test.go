package github_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "10") // the flag exists, and the command line still wins
	os.Exit(storetest.Main(m))
}

const project = webtest.Project

// A story is a server, and a GitHub that has the sample program's repository.
type story struct {
	*webtest.Server
	t      *testing.T
	hub    *githubtest.GitHub
	repo   *githubtest.Repo
	config web.Config
}

// tell runs a story on each database. Most of its time is waiting for jobs, so stories run side by side.
func tell(t *testing.T, do func(*story), settings ...func(*github.Config)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, source string) {
		t.Parallel()
		s := &story{t: t, hub: githubtest.New(t)}
		s.repo, s.config = s.hub.Repo(sample.Project), web.Config{Database: source, GitHub: s.hub.Config()}
		s.config.SignIn = auth.GitHubConfig{ClientID: "id", ClientSecret: "secret"}
		s.config.Source.OnlyChosen = true // the fake serves no git
		for _, set := range settings {
			set(&s.config.GitHub)
		}
		s.Server = webtest.Start(t, s.config)
		do(s)
	})
}

func (s *story) restart() {
	s.Stop()
	s.config.Clock = s.Clock
	s.Server = webtest.Start(s.t, s.config)
}

// paste is a dump as it stands in an issue, without the line that gives its version.
func paste(bug, version string) string {
	var lines []string
	for line := range strings.Lines(sample.Text(bug, version)) {
		if !strings.Contains(line, version) {
			lines = append(lines, line)
		}
	}
	return "It crashed:\n\n```\n" + strings.Join(lines, "") + "```\n"
}

func form(bug, version string) string {
	return "### Go version\n\n1.26.0\n\n### Shelf version\n\n" + version + "\n\n### What happened?\n\n" + paste(bug, version)
}

func (s *story) status() wire.Import {
	s.t.Helper()
	return webtest.JSON[wire.Import](s.Admin(http.MethodGet, project+"/import", ""))
}

func (s *story) await(states ...string) (status wire.Import) {
	s.t.Helper()
	webtest.Eventually(s.t, fmt.Sprint("an import that is ", states), func() bool {
		status = s.status()
		return slices.Contains(states, status.State)
	})
	return status
}

func (s *story) start() {
	s.t.Helper()
	s.Admin(http.MethodPost, project+"/import", "").Want(http.StatusAccepted)
}

func (s *story) sync() wire.Import {
	s.t.Helper()
	s.start()
	status := s.await("done", "failed")
	if status.State != "done" {
		s.t.Fatal("the import failed:", status.Detail)
	}
	return status
}

func (s *story) clusters() []wire.ListedCluster {
	s.t.Helper()
	clusters := webtest.JSON[wire.List[wire.ListedCluster]](s.Admin(http.MethodGet, project+"/clusters?limit=1000", "")).Items
	slices.SortFunc(clusters, func(a, b wire.ListedCluster) int { return int(a.ID - b.ID) })
	return clusters
}

func (s *story) cluster() wire.ListedCluster {
	s.t.Helper()
	clusters := s.clusters()
	if len(clusters) != 1 {
		s.t.Fatalf("%d clusters, want one", len(clusters))
	}
	return clusters[0]
}

func (s *story) project() *store.Project {
	s.t.Helper()
	p, err := s.Store.EnsureProject(s.t.Context(), sample.Project)
	if err != nil {
		s.t.Fatal(err)
	}
	return p
}

// outline writes each cluster as its count, its issues, and in brackets its mentions.
func (s *story) outline() string {
	s.t.Helper()
	var parts []string
	for _, c := range s.clusters() {
		part := fmt.Sprint(c.Count, "×")
		for _, i := range c.Issues {
			part += fmt.Sprint(" ", strings.TrimPrefix(i.Repo, sample.Project), "#", i.Number)
		}
		for _, i := range c.Mentions {
			part += fmt.Sprint(" (#", i.Number, ")")
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func (s *story) want(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// asked counts the requests since the last call whose method and path hold a text.
func (s *story) asked(text string) (n int) {
	for _, r := range s.hub.Requests() {
		if strings.Contains(r.Method+" "+r.Path, text) {
			n++
		}
	}
	return n
}
