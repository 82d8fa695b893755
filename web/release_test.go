package web_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// release returns the ids of a release's new, returned and gone clusters.
func (s story) release(version string) string {
	s.t.Helper()
	r := webtest.JSON[wire.Release](s.Admin("GET", project+"/release?version="+url.QueryEscape(version), ""))
	var lists [3][]int64
	for i, list := range [][]wire.ListedCluster{r.New, r.Back, r.Gone} {
		for _, c := range list {
			lists[i] = append(lists[i], c.ID)
		}
	}
	return fmt.Sprint(lists)
}

func (s story) releases() (names []string) {
	s.t.Helper()
	for _, b := range webtest.JSON[wire.List[wire.Build]](s.Admin("GET", project+"/releases", "")).Items {
		names = append(names, b.Version)
	}
	return names
}

func TestAReleaseFollowsItsCrashes(t *testing.T) {
	tell(t, web.Config{Clock: clocktest.Ticking()}, func(s story) {
		card, ink, stamp := panicIn("no card", "ours", "pay"), panicIn("out of ink", "ours", "print"), panicIn("no stamp", "ours", "mail")
		s.Post(card, "version=v1.0.0")
		s.Post(ink, "version=v1.1.0")
		s.equal("v1.1.0", s.release("v1.1.0"), "[[2] [] [1]]")
		s.equal("one that was never seen", s.release("v9.0.0"), "[[] [] []]")

		late := s.Post(stamp, "version=v1.0.1")
		s.equal("after a late report", s.release("v1.1.0"), "[[2] [] [3 1]]")
		s.equal("the order", s.releases(), "[v1.1.0 v1.0.1 v1.0.0]")
		s.Admin("DELETE", "/api/v1/reports/"+reportID(late), "").Want(204)
		s.equal("after its deletion", fmt.Sprint(s.releases(), s.release("v1.1.0")), "[v1.1.0 v1.0.0][[2] [] [1]]")

		s.Post(stamp, "version=v1.1.0&branch=try")
		s.Post(card, "version=v1.1.0&branch=try")
		s.equal("with a pull request's crashes", s.release("v1.1.0"), "[[2] [] [1]]")

		s.change("PATCH", 1, "", `{"status":"resolved","fixed_in":["v1.1.0"]}`)
		regression := s.Post(card, "version=v1.1.0")
		s.equal("with a regression", s.release("v1.1.0"), "[[2] [1] []]")
		s.Admin("DELETE", "/api/v1/reports/"+reportID(regression), "").Want(204)
		s.equal("without it", s.release("v1.1.0"), "[[2] [] [1]]")
	})
}

func TestAnUndoTakesTheRegressionAlong(t *testing.T) {
	tell(t, web.Config{Clock: clocktest.Ticking()}, func(s story) {
		card, ink := panicIn("no card", "ours", "pay"), panicIn("out of ink", "ours", "print")
		for _, text := range []string{card, ink} {
			s.change("PATCH", s.Post(text, "version=v1.0.0").Cluster.ID, "", `{"status":"resolved","fixed_in":["v1.1.0"]}`)
		}
		s.change("POST", 2, "/merge", `{"into":1}`)
		s.Post(ink, "version=v1.1.0")
		s.change("POST", 2, "/unmerge", "")
		s.equal("their flags", fmt.Sprintf("%q %q", s.cluster(1).Flag, s.cluster(2).Flag), `"" "regression"`)
		s.equal("the release", s.release("v1.1.0"), "[[] [2] [1]]")
	})
}

func TestEachComponentHasItsOwnReleasesAndFixes(t *testing.T) {
	tell(t, web.Config{Clock: clocktest.Ticking()}, func(s story) {
		shared, own := panicIn("no card", "lib", "pay"), panicIn("out of ink", "billing", "print")
		s.Post(shared, "version=v0.7.1&label=service=users")
		s.Post(shared, "version=v1.0.0&label=service=billing")
		s.Post(own, "version=v0.9.3&label=service=billing")
		s.Post(own, "version=worker/v3.0.1")
		s.equal("the releases", s.releases(), "[worker/v3.0.1 users@0.7.1 billing@1.0.0 billing@0.9.3]")
		s.equal("one of them", s.release("billing@1.0.0"), "[[1] [] [2]]")
		s.equal("the filters", fmt.Sprint(s.list("version=billing@0.9.3"), s.list("version=worker@3.0.1"), s.list("version=users@0.9.3")), "[2] [2] []")

		s.change("PATCH", 1, "", `{"status":"resolved","fixed_in":["v0.7.2"]}`)
		s.equal("another service's", s.Post(shared, "version=v1.0.0&label=service=billing").Verdict, "recurred")
		s.equal("a fix for each", s.change("PATCH", 1, "", `{"status":"resolved","fixed_in":["users@0.7.2","billing@1.0.1"]}`).FixedIn, "[billing@1.0.1 users@0.7.2]")
		s.equal("its old build", s.Post(shared, "version=v1.0.0&label=service=billing").Verdict, "fixed")
		s.equal("a new one", s.Post(shared, "version=users/v0.8.0").Verdict, "regression")
	})
}
