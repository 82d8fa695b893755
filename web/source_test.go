package web_test

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

const buyerLine = "o.Buyer.Name"

// till posts a crash of the program in package sourcetest.
func (s story) till(bug, version string) wire.Crash {
	s.t.Helper()
	return s.Post(sourcetest.Crash(s.t, bug, version), "version="+version)
}

// turnOn sets the source, and waits until it has been fetched or has failed.
func (s story) turnOn(address string) (status wire.Source) {
	s.t.Helper()
	s.Admin("PUT", project+"/source", fmt.Sprintf(`{"enabled":true,"url":%q}`, address)).Want(200)
	webtest.Eventually(s.t, "the source", func() bool {
		status = webtest.JSON[wire.Source](s.Admin("GET", project+"/source", ""))
		return status.State != "fetching"
	})
	return status
}

// clusterOf returns the cluster that a crash is in today.
func (s story) clusterOf(c wire.Crash) int64 {
	s.t.Helper()
	report, err := s.Store.Report(s.t.Context(), reportID(c))
	if err != nil {
		s.t.Fatal(err)
	}
	return report.Crashes[0].ClusterID
}

// gitHost serves a repository over HTTP as /acme/shelf.git. While it has a password, it asks for that.
type gitHost struct {
	URL      string
	password atomic.Value
	hangs    atomic.Bool
}

func newGitHost(t *testing.T, dir string) *gitHost {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: "/acme", Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(dir), "GIT_HTTP_EXPORT_ALL=1"}}
	h := new(gitHost)
	h.password.Store("")
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for h.hangs.Load() && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		if _, password, _ := r.BasicAuth(); password != h.password.Load() {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		h.hangs.Store(false)
		host.Close()
	})
	h.URL = host.URL
	return h
}

func startWith(t *testing.T, config web.Config) story {
	t.Parallel()
	config.Database = storetest.New(t, "sqlite")
	return story{webtest.Start(t, config), t, config.Database}
}

func TestSourceDecidesByStatement(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.equal("state", s.turnOn(sourcetest.Repository(s.t, sourcetest.Revisions())).State, "ready")
		buyer := s.till("no-buyer", "v1.0.0")
		s.change("PATCH", buyer.Cluster.ID, "", `{"status":"resolved","fixed_in":["v1.2.0"]}`)

		seller := s.till("no-seller", "v1.0.0")
		s.equal("another statement of the function", seller.Verdict, "new")
		s.equal("it is similar", seller.Similar[0].Cluster.ID, buyer.Cluster.ID)
		s.equal("why", seller.Similar[0].Reason, "The same failure, but one is at till.go:32 and the other at `text := \"from \" + o.Seller.Name // the shop` in till.(*Order).receipt.")
		s.equal("renamed and moved, after the other's fix", s.till("no-seller", "v1.2.0").Cluster.ID, seller.Cluster.ID)

		unstated := s.Post(sourcetest.Crash(s.t, "no-buyer", "v1.1.0"), "")
		s.equal("with no version", unstated.Summary, "Known: cluster 1. Your lines match v1.1.0. It is fixed in v1.2.0: upgrade.")
		s.Admin("GET", "/api/v1/reports/"+reportID(unstated), "").Want(200, "Your lines match v1.1.0", buyerLine)

		s.Admin("PUT", project+"/source", `{"enabled":false}`).Want(200, `"state":"off"`)
		p, err := s.Store.Project(s.t.Context(), sample.Project)
		if err != nil {
			s.t.Fatal(err)
		}
		regrouped, err := s.Maintain.Regroup(s.t.Context(), p, nil)
		s.equal("regrouping without the source", fmt.Sprint(regrouped.Resigned, regrouped.Moves, err), "0 [] <nil>")
	})
}

func TestLateSourceSettlesWhatWasStored(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		buyer, seller, again := s.till("no-buyer", "v1.0.0"), s.till("no-seller", "v1.0.0"), s.till("no-seller", "v1.0.0")
		moved, get, remove := s.till("no-buyer", "v1.1.0"), s.till("get", "v1.0.0"), s.till("delete", "v1.1.0")
		s.equal("without the source", []int64{buyer.Cluster.ID, seller.Cluster.ID, moved.Cluster.ID, get.Cluster.ID, remove.Cluster.ID}, "[1 1 2 3 4]")
		s.turnOn(sourcetest.Repository(s.t, sourcetest.Revisions()))
		var now []int64
		for _, c := range []wire.Crash{buyer, seller, again, moved, get, remove} {
			now = append(now, s.clusterOf(c))
		}
		s.equal("with it", now, "[1 5 5 1 3 4]")
		s.Admin("GET", "/clusters/1", "").Want(200, "<strong>the source</strong>", "moved crashes to", "merged in")
		s.equal("the next one", s.till("no-seller", "v1.1.0").Cluster.ID, 5)
	})
}

func TestLateSourceOnlySuggestsWhereAMaintainerHasSpoken(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		buyer, seller, moved := s.till("no-buyer", "v1.0.0"), s.till("no-seller", "v1.0.0"), s.till("no-buyer", "v1.1.0")
		s.change("PATCH", buyer.Cluster.ID, "", `{"status":"ignored"}`)
		card, get := s.till("no-card", "v1.0.0"), s.till("get", "v1.0.0")
		s.change("POST", get.Cluster.ID, "/merge", fmt.Sprintf(`{"into":%d}`, card.Cluster.ID))
		s.turnOn(sourcetest.Repository(s.t, sourcetest.Revisions()))
		s.equal("clusters", []int64{s.clusterOf(seller), s.clusterOf(moved), s.clusterOf(card), s.clusterOf(get)}, "[1 2 3 3]")
		s.Admin("GET", clusterPath(1), "").Want(200, "the source shows two statements")
		suggested := s.cluster(2).Similar[0]
		s.equal("suggested", fmt.Sprint(suggested.Cluster.ID, suggested.Score > 0.8), "1 true")
	})
}

func TestPostWaitsTwoSecondsForTheSource(t *testing.T) {
	s := startWith(t, web.Config{Clock: clocktest.Stopped(time.Now())})
	host := newGitHost(t, sourcetest.Repository(t, sourcetest.Revisions()))
	host.hangs.Store(true)
	s.Admin("PUT", project+"/source", fmt.Sprintf(`{"enabled":true,"url":%q}`, host.URL+"/acme/shelf.git")).Want(200, `"state":"fetching"`)
	go s.Clock.Expire()
	buyer := s.till("no-buyer", "v1.0.0")
	go s.Clock.Expire()
	seller := s.till("no-seller", "v1.0.0")
	s.Admin("GET", "/api/v1/reports/"+reportID(seller), "").Want(200, "Grouped without the source for now: the repository is still being fetched.")
	s.equal("placed without it", seller.Cluster.ID, buyer.Cluster.ID)
	host.hangs.Store(false)
	webtest.Eventually(t, "the split", func() bool { return s.clusterOf(seller) != buyer.Cluster.ID })
}

func TestNewTagsAndRewrittenHistoryAreFollowed(t *testing.T) {
	s := startWith(t, web.Config{})
	revisions := sourcetest.Revisions()
	dir := sourcetest.Repository(t, revisions[:1])
	s.turnOn(dir)
	buyer, moved := s.till("no-buyer", "v1.0.0"), s.till("no-buyer", "v1.1.0")
	s.Admin("GET", "/api/v1/reports/"+reportID(moved), "").Want(200, "The repository has no tag or commit v1.1.0 yet")
	if err := sample.WriteRepository(t.Context(), dir, revisions); err != nil { // with other dates, so other commits
		t.Fatal(err)
	}
	sourcetest.Git(t, dir, "gc", "--prune=now")
	s.Admin("GET", "/clusters/1", "").Want(200)
	s.turnOn(dir)
	webtest.Eventually(t, "the merge", func() bool { return s.clusterOf(moved) == buyer.Cluster.ID })
}

func TestSourceFailuresLeaveTheAnswer(t *testing.T) {
	cache := t.TempDir()
	s := startWith(t, web.Config{Source: mirror.Config{Dir: cache, Limit: 1000}})
	host := newGitHost(t, sourcetest.Repository(t, sourcetest.Revisions()))
	for address, want := range map[string]string{
		host.URL + "/acme/shelf.git":                   "the cache of repositories is full",
		s.GitHub.Site.Web.String() + "/acme/shelf.git": "502",
		filepath.Join(cache, "missing"):                "no such file",
	} {
		if status := s.turnOn(address); status.State != "failed" || !strings.Contains(string(status.Detail), want) {
			t.Errorf("%s: got %+v", address, status)
		}
		s.Admin("POST", project+"/reports", sourcetest.Crash(t, "no-buyer", "v1.0.0")).Want(201, "the repository could not be fetched", `"cluster":{"id":1`)
		s.Admin("GET", "/clusters/1", "").Want(200, "Shown without the source")
	}
	s.Admin("PUT", project+"/source", `{"enabled":false}`).Want(200)
	left, err := os.ReadDir(cache)
	s.equal("left in the cache", fmt.Sprint(left, err), "[] <nil>")
	s.Admin("PUT", project+"/source", `{"enabled":true,"url":"--upload-pack=true"}`).Want(400, "the url must be")
}

func TestPrivateCodeIsShownOnlyToItsReaders(t *testing.T) {
	const password = "correct-horse-battery"
	config := signInGitHub(t)
	config.Source.Dir = t.TempDir()
	s := startWith(t, config)
	host := newGitHost(t, sourcetest.Repository(t, sourcetest.Revisions()))
	host.password.Store(password)
	at := s.newTarget(true, nil)
	address := strings.Replace(host.URL, "://", "://kim:"+password+"@", 1) + "/acme/shelf.git"
	s.Do(at.tokens["maintainer"], "PUT", project+"/source", fmt.Sprintf(`{"enabled":true,"url":%q}`, address)).Want(403)
	s.equal("state", s.turnOn(address).State, "ready")
	buyer, moved := s.till("no-buyer", "v1.0.0"), s.till("no-buyer", "v1.1.0")

	s.history(buyer.Cluster.ID, func(h *wire.History) bool { return h.PerhapsFixedBy != nil })
	for _, path := range []string{"/reports/" + reportID(moved), "/api/v1/reports/" + reportID(moved), project + "/clusters?view=probably-fixed", "/projects/acme/shelf"} {
		body := s.Do(at.tokens["stranger"], "GET", path, "").Want(200, "Probably fixed in v1.2.0.").Body
		s.equal("the fix's commit at "+path, strings.Contains(body, "Release v1") || strings.Contains(body, "o.Buyer"), false)
	}

	shows := func(role string) (shown []bool) {
		for _, path := range []string{
			"/reports/" + reportID(moved), "/api/v1/reports/" + reportID(moved), clusterPath(buyer.Cluster.ID) + "/reports",
			fmt.Sprint("/clusters/", buyer.Cluster.ID), fmt.Sprintf("/compare?a=%s&b=%s", moved.ID, buyer.ID), clusterPath(buyer.Cluster.ID),
		} {
			body := s.Do(at.tokens[role], "GET", path, "").Want(200).Body
			shown = append(shown, strings.Contains(body, buyerLine) || strings.Contains(body, "Release v1"))
		}
		body := s.Do(at.tokens[role], "POST", project+"/match", sourcetest.Crash(t, "no-buyer", "v1.0.0")).Want(200).Body
		return append(shown, strings.Contains(body, buyerLine))
	}
	const all, none = "[true true true true true true true]", "[false false false false false false false]"
	s.equal("to a maintainer", shows("maintainer"), all)
	s.equal("to a stranger", shows("stranger"), none)
	s.equal("to a token", shows("token"), none)

	for _, path := range []string{project + "/source", "/projects/acme/shelf/settings"} {
		s.equal("the password at "+path, strings.Contains(s.Admin("GET", path, "").Want(200, host.URL).Body, password), false)
		s.equal("the address at "+path, strings.Contains(s.Do(at.tokens["maintainer"], "GET", path, "").Want(200).Body, host.URL), false)
	}
	found, _ := exec.Command("grep", "-rl", password, config.Source.Dir).Output() // it fails if there is none
	s.equal("files with the password", string(found), "")

	s.Admin("PATCH", project, `{"public":false}`).Want(200)
	s.equal("to a reader of a private project", shows("reader"), all)

	s.Admin("PATCH", project, `{"public":true}`).Want(200)
	s.Admin("PUT", project+"/source", `{"enabled":true,"public":true}`).Want(200)
	webtest.Eventually(t, "code for strangers", func() bool { return fmt.Sprint(shows("stranger")) == all })
}

func TestGitHubsRepositoryIsPublicIfItNeedsNoToken(t *testing.T) {
	host := newGitHost(t, sourcetest.Repository(t, sourcetest.Revisions()))
	site, err := rest.ParseSite(host.URL)
	if err != nil {
		t.Fatal(err)
	}
	s := startWith(t, web.Config{GitHub: github.Config{Site: site, Token: "the-servers-token"}})
	status := s.turnOn("")
	s.equal("served to anyone", fmt.Sprint(status.State, status.Public), "readytrue")
	s.Admin("PUT", project+"/source", `{"enabled":false}`)
	host.password.Store("the-servers-token")
	status = s.turnOn("")
	s.equal("served only for the token", fmt.Sprint(status.State, status.Public), "readyfalse")
}
