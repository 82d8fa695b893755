package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func (s story) rule(body string) wire.Rule {
	s.t.Helper()
	return webtest.JSON[wire.Rule](s.Admin("POST", project+"/rules", body).Want(201))
}

func TestRulesGroupIgnoreAndDrop(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		home, index := s.crash("nil-author", "v1.0.0").Cluster.ID, s.crash("page-index", "v1.0.0").Cluster.ID
		themes := s.Post(themed("dark"), "").Cluster.ID
		s.Post(themed("plain"), "")
		s.Admin("POST", project+"/rules", `{"message":"DARK","preview":true}`).Want(200, `"crashes":1`, `"complete":true`)
		s.Admin("POST", project+"/rules", `{"action":"drop"}`).Want(400, "needs a condition")

		byMessage := s.rule(fmt.Sprintf(`{"message":"dark","cluster":%d,"apply":true}`, home))
		s.equal("part of a cluster", fmt.Sprint(byMessage.Caught, s.cluster(home).Count, s.cluster(themes).Count), "1 2 1")
		s.equal("what is left has its own name", strings.Contains(s.cluster(themes).Title, "plain"), true)
		s.rule(fmt.Sprintf(`{"kind":"panic","message":"index out of range","cluster":%d,"apply":true}`, home))
		s.equal("a whole cluster", s.cluster(index).ID, home)
		caught := s.Post(themed("darker"), "")
		s.equal("a later crash", fmt.Sprint(caught.Cluster.ID, strings.Contains(caught.Reason, fmt.Sprint("Rule ", byMessage.ID))), fmt.Sprint(home, true))
		s.equal("one with that stack and another message", s.Post(themed("light"), "").Cluster.ID, themes)
		s.equal("a regrouping", fmt.Sprint(s.regroup().Moves, s.cluster(home).Count), "[] 4")

		s.rule(`{"function":"coverURL","action":"ignore"}`)
		ignored := s.crash("nil-cover", "v1.0.0")
		s.equal("ignored", fmt.Sprint(ignored.Verdict, " ", ignored.Cluster.Status, " ", s.crash("nil-cover", "v2.0.0").Cluster.ID == ignored.Cluster.ID), "known ignored true")

		s.crash("data-race", "v1.0.0")
		reports := storetest.Count(s.t, s.database, "reports")
		dropping := s.rule(`{"kind":"race","action":"drop","apply":true}`)
		s.Admin("POST", project+"/reports", sample.Text("data-race", "v1.0.0")).Want(200, `"verdict":"dropped"`, `"id":null`)
		s.Admin("POST", project+"/reports", sample.Text("data-race", "v1.0.0")+themed("plain")).Want(201, "counted, and not stored")
		s.equal("reports", storetest.Count(s.t, s.database, "reports"), reports)
		s.Admin("GET", project+"/rules", "").Want(200, `"action":"drop","cluster":null,"caught":3`)
		s.Admin("DELETE", fmt.Sprint(project, "/rules/", dropping.ID), "").Want(204)
		s.equal("once that rule is gone", s.crash("data-race", "v1.0.0").Verdict, "new")
	})
}

func TestAnIgnoreEnds(t *testing.T) {
	tell(t, web.Config{Clock: clocktest.Ticking()}, func(s story) {
		id := s.Post(themed("a"), "version=v1.0.0").Cluster.ID
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		ignore := func(until string) { s.change("PATCH", id, "", `{"status":"ignored","ignore_until":`+until+`}`) }
		status := func(query string) string { return s.Post(themed("a"), query).Cluster.Status }

		ignore(`{"count":2}`)
		s.stranger(themed("a"), "")
		s.equal("by count", fmt.Sprint(status(""), " ", status("")), "ignored open")
		ignore(`{"version":"1.0.0"}`)
		s.equal("by version", fmt.Sprint(status("version=v1.0.0"), " ", status("version=v2.0.0&branch=try"), " ", status("version=v1.0.1")), "ignored ignored open")
		ignore(`{"date":"2d"}`)
		for _, want := range []string{"ignored", "open"} {
			s.Clock.Advance(25 * time.Hour)
			s.equal("by date", fmt.Sprint(s.Maintain.EndIgnores(s.t.Context()), " ", s.cluster(id).Status), "<nil> "+want)
		}
		s.Admin("PATCH", clusterPath(id), `{"ignore_until":{"count":1}}`).Want(400, "only an ignore")
		s.Admin("PATCH", clusterPath(id), `{"status":"ignored","ignore_until":{"date":"2001-01-01"}}`).Want(400, "in the future")
	})
}

func TestBuildsWithoutVersionsAreOrderedByTime(t *testing.T) {
	tell(t, web.Config{Clock: clocktest.Ticking()}, func(s story) {
		id := s.Post(themed("a"), "version=11aa22b").Cluster.ID
		other := func(query string) { s.Post(sample.Text("page-index", "v1.0.0"), query) }
		verdicts := func(queries ...string) (all []string) {
			for _, query := range queries {
				all = append(all, s.Post(themed("a"), query).Verdict)
			}
			return all
		}
		other("version=33cc44d")
		s.change("PATCH", id, "", `{"status":"resolved","fixed_in_next_build":true}`)
		s.equal("the next build", verdicts("version=11aa22b", "version=33cc44d", "version=55ee66f"), "[fixed fixed regression]")

		other("version=77d01ee")
		other("version=88ab12c")
		s.change("PATCH", id, "", `{"status":"resolved","fixed_in":["77d01ee"]}`)
		s.equal("a named one", verdicts("version=55ee66f", "version=88ab12c"), "[fixed regression]")

		s.change("PATCH", id, "", `{"status":"resolved","fixed_in":["orders@1.4.1"]}`)
		s.equal("a program's", verdicts("version=orders@1.4.0", "version=orders@1.10.0"), "[fixed regression]")
		s.Admin("GET", project+"/releases", "").Want(200, `[{"version":"orders@1.10.0"`)
	})
}

func TestAReleaseTellsWhatIsNewBackAndGone(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		back, gone := s.crash("nil-author", "v1.0.0").Cluster.ID, s.crash("page-index", "v1.0.0").Cluster.ID
		s.change("PATCH", back, "", `{"status":"resolved","fixed_in":["v1.1.0"]}`)
		s.crash("nil-author", "v1.1.0")
		fresh := s.crash("nil-cover", "v1.2.0").Cluster.ID
		s.crash("nil-cover", "v1.1.0")
		r := webtest.JSON[wire.Release](s.Admin("GET", project+"/release?version=1.1.0", ""))
		s.equal("it", fmt.Sprint(r.Previous, len(r.New), len(r.Back), len(r.Gone), r.New[0].ID, r.Back[0].ID, r.Gone[0].ID), fmt.Sprint("v1.0.0", 1, 1, 1, fresh, back, gone))
	})
}

func TestSearchFindsWhatPagesShow(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		inHome := strings.ReplaceAll(sample.Text("nil-author", "v1.1.0"), "\t"+sample.Module, "\t/home/ann/src/shelf")
		author, themes := s.Post(inHome, "version=v7.1.0").Cluster.ID, s.Post(themed("first"), "branch=try").Cluster.ID
		site := s.cluster(author).Site
		s.Post(themed("midnight"), "branch=try")
		s.change("POST", s.crash("fine-by-zero", "v1.0.0").Cluster.ID, "/merge", fmt.Sprintf(`{"into":%d}`, author))
		s.change("POST", themes, "/issues", `{"url":"acme/shop#812"}`)
		s.change("PATCH", themes, "", `{"assignee":"@Ann"}`)
		for text, want := range map[string]int64{
			"7.1.0": author, "midnight": themes, "divide by zero": author, fmt.Sprint("book.go:", site.Line): author,
			"panic: runtime error: invalid memory address or nil pointer dereference [recovered]": author,
			"/home/ann/src/shelf/catalog/book.go:25 +0x1d":                                        author,
			site.Func + "(0xc000012345, {0x1, 0x2})":                                              author,
			s.GitHub.Site.Web.String() + "/acme/shop/issues/812#issuecomment-1":                   themes,
			"acme/shop#812": themes, fmt.Sprint(themes): themes, fmt.Sprint(s.URL, "/clusters/", author, "#event-1"): author,
		} {
			s.equal(text, s.list("q="+url.QueryEscape(text)), []int64{want})
		}
		for query, want := range map[string][]int64{
			"branch=main": {author}, "branch=try": {themes}, "assignee=ann": {themes}, "first_version=v1.0.0&branch=try": {themes},
			"since=1h&branch=try": {themes}, "since=2999-01-01": nil, "q=acme/other%23812": nil,
		} {
			s.equal(query, s.list(query), want)
		}
	})
}

func TestPagingSkipsNoClusterThatGetsACrash(t *testing.T) {
	tell(t, web.Config{Clock: clocktest.Ticking()}, func(s story) {
		bugs := []string{"nil-author", "nil-cover", "page-index", "fine-by-zero"}
		for _, bug := range bugs {
			s.crash(bug, "v1.0.0")
		}
		for _, sort := range []string{"last_seen", "count"} {
			want, got := s.list("sort="+sort), []int64{}
			for cursor := wire.Nullable(""); len(got) == 0 || cursor != ""; {
				page := webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", project+"/clusters?limit=1&sort="+sort+"&cursor="+string(cursor), ""))
				got, cursor = append(got, page.Items[0].ID), page.Next
				s.crash(bugs[want[len(want)-1]-1], "v1.0.0")
				s.crash(bugs[want[0]-1], "v1.0.0")
			}
			s.equal(sort, got, want)
		}
	})
}

func TestCommentsModulesAndAReadOnlyToken(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		id := s.crash("nil-author", "v1.0.0").Cluster.ID
		comment := webtest.JSON[wire.Comment](s.Admin("POST", clusterPath(id)+"/comments", `{"text":"<b>Mine</b> password=swordfish"}`).Want(201))
		s.equal("on its page", strings.Contains(s.page(id), "&lt;b&gt;Mine&lt;/b&gt; password=REDACTED"), true)

		token := webtest.JSON[wire.Token](s.Admin("POST", project+"/tokens", `{"read_only":true}`)).Token
		s.Do(token, "GET", clusterPath(id)+"/comments", "").Want(200, "Mine")
		s.Do(token, "POST", project+"/reports", themed("a")).Want(403, "only read")
		s.Do(token, "DELETE", project, "").Want(403)
		s.Admin("DELETE", fmt.Sprint(clusterPath(id), "/comments/", comment.ID), "").Want(204)
		s.Admin("GET", clusterPath(id)+"/comments", "").Want(200, `"items":[]`)

		s.Admin("PATCH", project, `{"modules":["https://github.com/acme/shelf.git","example.com/a/...","git@example.com:b/c.git","shelf"]}`).
			Want(200, `"modules":["github.com/acme/shelf","example.com/a","example.com/b/c","shelf"]`)
		s.Admin("PATCH", project, `{"modules":["/..."]}`).Want(400, "not a module's path")
	})
}

func TestAFormIsCarriedOutOnceOnAnyReplica(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.crash("nil-author", "v1.0.0")
		const tokens, form = "/projects/acme/shelf/tokens", "token_name=ci&page=abc&from=/projects/acme/shelf/settings"
		first := s.Admin("POST", tokens, form).Want(200, "djp_")
		s.equal("a double click's answer", s.Admin("POST", tokens, form).Body, first.Body)
		webtest.Start(s.t, web.Config{Database: s.database}).Admin("POST", tokens, form).Want(303)
		s.equal("tokens", storetest.Count(s.t, s.database, "tokens"), 1)
	})
}

func TestAlertsAreChosenAndARefusalIsFinal(t *testing.T) {
	tell(t, web.Config{AlertPeriod: time.Second}, func(s story) {
		var got atomic.Value
		var archived atomic.Bool
		got.Store("")
		hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); archived.Load() {
				http.Error(w, "channel_is_archived", http.StatusGone)
			} else {
				got.Store(got.Load().(string) + string(body))
			}
		}))
		defer hook.Close()
		resolved, ignored := s.crash("nil-author", "v1.0.0").Cluster.ID, s.crash("nil-cover", "v1.0.0").Cluster.ID
		s.change("PATCH", resolved, "", `{"status":"resolved"}`)
		s.change("PATCH", ignored, "", `{"status":"ignored","ignore_until":{"count":1}}`)
		s.Admin("PUT", project+"/alert", `{"url":"`+hook.URL+`","events":["soon"]}`).Want(400, "no event")
		s.Admin("PUT", project+"/alert", `{"url":"`+hook.URL+`","events":["new","recurrence","spike","unignored"],"branches":["main","release/*"]}`).Want(200)

		s.Post(sample.Text("page-index", "v1.0.0"), "branch=try")
		s.Post(sample.Text("fine-by-zero", "v1.0.0"), "branch=release/1")
		s.crash("nil-author", "v1.0.0")
		for range 20 {
			s.crash("nil-cover", "v1.0.0")
		}
		heard := func(text string) bool { return strings.Contains(got.Load().(string), text) }
		webtest.Eventually(s.t, "each event", func() bool {
			return heard(`"event":"recurrence"`) && heard(`"event":"spike"`) && heard(`"event":"unignored"`) && heard("divide by zero")
		})
		s.equal("it heard of another branch", heard("index out of range"), false)

		archived.Store(true)
		s.Post(themed("a"), "")
		webtest.Eventually(s.t, "the refusal", func() bool { return webtest.JSON[wire.Alert](s.Admin("GET", project+"/alert", "")).Refused })
		s.Admin("GET", "/projects/acme/shelf/settings", "").Want(200, "410 channel_is_archived", "not sent again")
		waiting, err := s.Store.DestinationsWithNews(s.t.Context())
		s.equal("still waiting", fmt.Sprint(waiting, err), "[] <nil>")
	})
}
