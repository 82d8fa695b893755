package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func flakyRun(test string) string {
	return fmt.Sprintf("=== FAIL: cart %s (0.00s)\n    cart_test.go:9: <b>late</b> by 3ms\n\nDONE 2 runs, 2 tests, 1 failure in 1s\n", test)
}

func TestFlakyTestsAreRanked(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.Admin("POST", project+"/reports", flakyRun("TestRare")).Want(422, "no crash accounts for them: TestRare.")
		s.Admin("POST", project+"/reports?failures=perhaps", flakyRun("TestRare")).Want(400, "true or false")
		for _, test := range []string{"TestRare", "TestOften/a", "TestOften/b", "TestOften/a"} {
			s.Admin("POST", project+"/reports?failures=true", flakyRun(test)).Want(201, `"kind":"failure"`, `"package":"cart"`, `"passed_on_retry":true`)
		}
		s.crash("nil-author", "v1.0.0")
		ranked := webtest.JSON[wire.List[wire.Flaky]](s.Admin("GET", project+"/flaky", "").Want(200))
		var got []string
		for _, f := range ranked.Items {
			for _, test := range f.Tests {
				got = append(got, fmt.Sprint(f.PassedOnRetry, " ", test.Test, " ", test.Count))
			}
		}
		s.equal("the ranking", strings.Join(got, ", "), "3 TestOften/a 2, 3 TestOften/b 1, 1 TestRare 1")
		s.Admin("GET", "/projects/acme/shelf/flaky", "").Want(200, "TestOften/a in cart", "&lt;b&gt;late")
		s.Admin("GET", clusterPath(ranked.Items[0].Cluster.ID)[len("/api/v1"):], "").Want(200, "cart_test.go")
	})
}

func TestTheFirstArrivalOnTheDefaultBranchIsNews(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.Admin("GET", "/metrics", "").Want(200, `dejapanic_crashes_total{verdict="regression"} 0`)
		for _, step := range [][2]string{{"try", "new"}, {"other", "known"}, {"main", "new"}, {"main", "known"}, {"try", "known"}} {
			s.equal("the verdict on "+step[0], s.Post(sample.Text("nil-author", "v1.0.0"), "branch="+step[0]).Verdict, step[1])
		}
		feed := s.Admin("GET", "/projects/acme/shelf/feed.atom", "").Want(200).Body
		s.equal("entries in the feed", strings.Count(feed, "<entry>"), 2)
	})
}
