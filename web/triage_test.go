package web_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func (s story) regroup() *maintain.Regrouping { return s.regroupIn(s.Store) }

// regroupCopy is a dry run.
func (s story) regroupCopy() *maintain.Regrouping {
	s.t.Helper()
	db, err := store.OpenCopy(s.t.Context(), s.database, filepath.Join(s.t.TempDir(), "copy.db"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer db.Close()
	return s.regroupIn(db)
}

func (s story) regroupIn(db *store.DB) *maintain.Regrouping {
	s.t.Helper()
	p, err := db.Project(s.t.Context(), sample.Project)
	if err != nil {
		s.t.Fatal(err)
	}
	result, err := maintain.New(db, nil).Regroup(s.t.Context(), p, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return result
}

func TestMergeLeadsOnAndCanBeUndone(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		author, cover := s.crash("nil-author", "v1.0.0").Cluster.ID, s.crash("nil-cover", "v1.0.0").Cluster.ID
		s.change("POST", cover, "/issues", `{"url":"https://github.com/acme/shelf/issues/9"}`)
		s.change("POST", author, "/issues", `{"url":"https://github.com/acme/shelf/issues/4"}`)
		s.change("PATCH", cover, "", `{"status":"ignored"}`)

		merged := s.change("POST", cover, "/merge", fmt.Sprintf(`{"into":%d}`, author))
		s.equal("merged", fmt.Sprint(merged.ID, merged.Count, len(merged.Issues), merged.Status), fmt.Sprint(author, 2, 2, "open"))
		s.equal("the old id", s.cluster(cover).ID, author)
		s.equal("the old page", s.Admin("GET", fmt.Sprintf("/clusters/%d", cover), "").Want(303).Header.Get("Location"), fmt.Sprintf("/clusters/%d", author))
		s.equal("the old signature", s.crash("nil-cover", "v1.0.0").Cluster.ID, author)
		s.equal("search", s.list("function=coverURL"), []int64{author})
		s.equal("moves in a regrouping", s.regroup().Moves, "[]")
		groups := webtest.JSON[wire.List[wire.Duplicates]](s.Admin("GET", project+"/duplicates", "")).Items
		s.equal("duplicates", fmt.Sprint(len(groups), groups[0].Issues[0].Number, groups[0].Issues[1].Number), "1 4 9")
		s.Admin("POST", clusterPath(author)+"/merge", fmt.Sprintf(`{"into":%d}`, cover)).Want(400, "already")

		back := s.change("POST", cover, "/unmerge", "")
		s.equal("unmerged", fmt.Sprint(back.ID, back.Count, back.Issues[0].Number, back.Status), fmt.Sprint(cover, 2, 9, "ignored"))
		s.equal("the other's issues", len(s.cluster(author).Issues), 1)
		s.Admin("POST", clusterPath(cover)+"/unmerge", "").Want(400, "not merged")

		other := webtest.JSON[wire.Report](s.Admin("POST", "/api/v1/projects/acme/other/reports", sample.Text("nil-cover", "v1.0.0")))
		s.Admin("POST", clusterPath(author)+"/merge", fmt.Sprintf(`{"into":%d}`, other.Crashes[0].Cluster.ID)).Want(400, "has no cluster")
	})
}

func TestSplitsOutliveRegrouping(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		old, drifted := s.crash("nil-author", "v1.0.0"), s.crash("nil-author", "v2.0.0")
		moved := s.Post(strings.Replace(sample.Text("nil-author", "v1.0.0"), fmt.Sprintf("book.go:%d", old.Site.Line), "book.go:99", 1), "")
		id := old.Cluster.ID
		s.equal("note", s.cluster(id).Notes, fmt.Sprintf("[This may be two bugs: in v1.0.0 it fails both at line %d and at line 99.]", old.Site.Line))

		s.Admin("POST", clusterPath(id)+"/split", `{}`).Want(400, "choose")
		s.Admin("POST", clusterPath(id)+"/split", `{"signatures":["1:abc"]}`).Want(400, "not in cluster")
		s.Admin("POST", clusterPath(id)+"/split", fmt.Sprintf(`{"signatures":[%q,%q]}`, old.Signature, drifted.Signature)).Want(400, "both sides")
		bySignature := s.change("POST", id, "/split", fmt.Sprintf(`{"signatures":[%q]}`, drifted.Signature))
		byCrash := s.change("POST", id, "/split", fmt.Sprintf(`{"crashes":[%q]}`, moved.ID))

		s.exec(`UPDATE signatures SET signature = '0' || signature`) // as if stored under an earlier scheme
		s.exec(`UPDATE crashes SET signature = '0' || signature`)
		s.exec(`UPDATE cluster_tallies SET signature = '0' || signature`)
		result := s.regroup()
		s.equal("regrouping", fmt.Sprint(result.Resigned, result.Moves), "3 []")
		s.equal("the split signature", s.crash("nil-author", "v2.0.0").Cluster.ID, bySignature.ID)
		s.equal("the pinned crash's signature", s.crash("nil-author", "v1.0.0").Cluster.ID, id)
		s.equal("the pinned crash", fmt.Sprint(s.cluster(byCrash.ID).Count, s.cluster(byCrash.ID).Site.Line), "1 99")
		s.equal("its frames", s.cluster(byCrash.ID).Frames[0].Func, old.Site.Func)
		s.equal("an old signature", s.list("q=0"+old.Signature), []int64{id})
		s.Admin("GET", fmt.Sprintf("/clusters/%d", byCrash.ID), "").Want(200, "book.go:99")
	})
}

func TestRegroupMendsWhatOlderRulesGotWrong(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		first, drifted, other := s.crash("nil-author", "v1.0.0"), s.crash("nil-author", "v2.0.0"), s.crash("page-index", "v1.0.0")
		id := first.Cluster.ID
		apart := s.change("POST", id, "/split", fmt.Sprintf(`{"signatures":[%q]}`, drifted.Signature)).ID
		s.change("POST", apart, "/issues", `{"url":"https://github.com/acme/shelf/issues/9"}`)
		s.change("POST", other.Cluster.ID, "/merge", fmt.Sprintf(`{"into":%d}`, id))
		s.exec(`UPDATE signatures SET pinned = FALSE`) // now both are the rules' doing, not a maintainer's

		s.equal("moves in a dry run", len(s.regroupCopy().Moves), 2)
		s.equal("after a dry run", s.cluster(apart).ID, apart)
		s.equal("moves", len(s.regroup().Moves), 2)
		joined := s.cluster(apart)
		s.equal("the false split", fmt.Sprint(joined.ID, joined.Count, len(joined.Issues)), fmt.Sprint(id, 2, 1))
		s.equal("the false merge", s.crash("page-index", "v1.0.0").Cluster.Title, other.Cluster.Title)
		s.equal("moves the second time", s.regroup().Moves, "[]")
	})
}

func TestSearchAndPaging(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		author, cover, timeout := s.crash("nil-author", "v1.0.0").Cluster.ID, s.crash("nil-cover", "v1.1.0").Cluster.ID, s.crash("flush-timeout", "v1.0.0")
		hang := timeout.Cluster.ID
		for range 3 {
			s.crash("nil-author", "v1.0.0")
		}
		s.change("POST", cover, "/issues", `{"url":"https://github.com/acme/shelf/issues/812"}`)
		s.change("PATCH", hang, "", `{"status":"ignored"}`)
		for query, want := range map[string][]int64{
			"":                          {author, hang, cover},
			"sort=first_seen":           {hang, cover, author},
			"sort=count":                {author, hang, cover},
			"status=ignored":            {hang},
			"kind=timeout":              {hang},
			"q=NIL+point":               {author, cover},
			"q=catalog.(*Book).byline":  {author},
			"q=url":                     {cover},
			"q=reminders.go":            {hang},
			"q=" + timeout.Test:         {hang},
			"q=%23812":                  {cover},
			"q=812":                     {cover},
			"q=%25":                     nil,
			"q=nil+nothing":             nil,
			"issue=812":                 {cover},
			"function=book).byl":        {author},
			"function=_":                nil,
			"file=catalog/book.go":      {author, cover},
			"test=" + timeout.Test:      {hang},
			"version=1.1.0":             {cover},
			"view=growing":              {author},
			"view=unlinked":             {author},
			"view=quiet":                nil,
			"view=closed-but-happening": nil,
		} {
			s.equal("?"+query, s.list(query), want)
		}
		s.exec(`UPDATE issues SET state = 'closed', closed_at = 1`)
		s.equal("closed but happening", s.list("view=closed-but-happening"), []int64{cover})
		for _, query := range []string{"status=x", "view=x", "sort=id%3B--", "limit=0", "limit=x", "cursor=x", "issue=x"} {
			s.Admin("GET", project+"/clusters?"+query, "").Want(400)
		}

		s.equal("clusters, a page each", walk[wire.ListedCluster](s, project+"/clusters"), 3)
		s.equal("reports, a page each", walk[wire.Report](s, clusterPath(author)+"/reports"), 4)
	})
}

// walk counts the different items of a list, asking for one at a time.
func walk[T any](s story, path string) int {
	seen := map[string]bool{}
	for cursor := wire.Nullable(""); ; {
		answer := s.Admin("GET", path+"?limit=1&cursor="+string(cursor), "")
		page := webtest.JSON[wire.List[T]](answer)
		s.equal("items on a page", len(page.Items), 1)
		item, _, _ := strings.Cut(answer.Body, `"next"`)
		if seen[item], cursor = true, page.Next; cursor == "" {
			return len(seen)
		}
	}
}

func TestUpstreamShowsOnlyWhatTheReaderMaySee(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		id := s.crash("upstream", "v1.0.0").Cluster.ID
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		theirs := strings.NewReplacer("acme/shelf", "secret/blog", "showBlurb", "renderPost").Replace(sample.Text("upstream", "v1.0.0"))
		s.Admin("POST", "/api/v1/projects/secret/blog/reports", theirs).Want(201)

		s.equal("for the administrator", s.cluster(id).Upstream[0].Project, "secret/blog")
		s.Do("", "GET", clusterPath(id), "").Want(200, `"upstream":[]`)
		page := s.Do("", "GET", fmt.Sprintf("/clusters/%d", id), "").Want(200, "github.com/inkwell/markup", "v1.4.0")
		s.equal("the page names the private project", strings.Contains(page.Body, "secret"), false)
	})
}

func TestDeletedReportLeavesItsClustersTitle(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		naming := func(theme string) string {
			return strings.ReplaceAll(sample.Text("missing-theme", "v1.0.0"), "sepia", theme)
		}
		leaked := s.Post(naming("swordfish"), "")
		s.Post(naming("plain"), "")
		s.Admin("DELETE", "/api/v1/reports/"+reportID(leaked), "").Want(204)
		s.equal("title", s.cluster(leaked.Cluster.ID).Title, strings.ReplaceAll(leaked.Cluster.Title, "swordfish", "plain"))
		s.equal("found by its words", len(s.list("q=swordfish")), 0)
	})
}

func TestDeletingAndRetention(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		first, second, third := s.crash("nil-author", "v1.0.0"), s.crash("nil-author", "v1.0.0"), s.crash("nil-author", "v1.0.0")
		id, lone := first.Cluster.ID, s.crash("page-index", "v1.0.0")
		s.Admin("DELETE", "/api/v1/reports/"+reportID(first), "").Want(204)
		s.Admin("DELETE", "/api/v1/reports/"+reportID(lone), "").Want(204)
		s.Admin("GET", "/api/v1/reports/"+reportID(first), "").Want(404)
		s.equal("clusters", s.list(""), []int64{id})

		s.Stop()
		s.Server = webtest.Start(s.t, web.Config{Database: s.database, Retention: time.Nanosecond})
		webtest.Eventually(s.t, "retention", func() bool { return s.Admin("GET", "/reports/"+reportID(second)+"/dump.txt", "").Status == 410 })
		s.Admin("GET", "/reports/"+reportID(second), "").Want(200, "dropped")
		s.Admin("GET", "/reports/"+reportID(third)+"/dump.txt", "").Want(200, "byline")
		s.equal("count", s.cluster(id).Count, 2)
		s.equal("unread in a regrouping", s.regroup().Unread, 1)

		s.change("POST", id, "/issues", `{"url":"https://github.com/acme/shelf/issues/9"}`)
		s.Admin("PATCH", project, `{"name":"Acme/Library"}`).Want(200)
		s.Admin("GET", project, "").Want(200, `"name":"Acme/Library"`, `"modules":["github.com/acme/shelf"]`)
		s.Admin("DELETE", "/api/v1/projects/acme/library", "").Want(204)
		for _, table := range []string{"projects", "project_names", "reports", "crashes", "clusters", "signatures", "signature_keys", "cluster_words", "issues", "events"} {
			s.equal(table, storetest.Count(s.t, s.database, table), 0)
		}
	})
}

func TestAClusterWithManySignaturesHasItsPages(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		for id, dump := range sample.All()[:40] {
			if got := s.Post(dump.Text, "").Cluster.ID; id > 0 && got != 1 {
				s.change("POST", got, "/merge", `{"into":1}`)
			}
		}
		if n := len(s.cluster(1).Signatures); n <= app.WholeSignatures {
			t.Fatalf("it has only %d signatures", n)
		}
		s.Admin("GET", "/clusters/1", "").Want(200, "more signature")
	})
}
