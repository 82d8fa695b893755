package web_test

import (
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
)

func TestVerdictsAroundAFix(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		text := sample.Text("nil-author", "v1.1.0")
		id := s.Post(text, "").Cluster.ID
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		s.change("PATCH", id, "", `{"status":"resolved","fixed_in":["2.17.0","v2.15.3"]}`)
		state := func() string {
			c := s.cluster(id)
			return strings.TrimSpace(c.Status + " " + string(c.Flag))
		}
		for _, step := range []struct{ query, verdict, state string }{
			{"version=v2.11.0", "fixed", "resolved"},
			{"version=2.16.4", "fixed", "resolved"},
			{"version=v2.17.0&branch=try-something", "regression", "resolved"},
			{"version=v2.16.0-5-gabc1234", "recurred", "resolved recurred"},
			{"version=nightly", "recurred", "resolved recurred"},
		} {
			s.equal(step.query, s.Post(text, step.query).Verdict, step.verdict)
			s.equal("after "+step.query, state(), step.state)
		}

		s.Do("", "POST", project+"/reports?version=v2.18.0", text).Want(201, `"verdict":"regression"`)
		s.equal("after a stranger's regression", state(), "resolved unconfirmed")

		regression := s.Post(strings.Replace(text, "addr=0x18", "addr=0x40", 1), "version=v2.15.3&branch=refs/heads/main")
		s.equal("verdict", regression.Verdict, "regression")
		s.equal("after a regression", state(), "open regression")
		s.equal("its reason names the fault address", strings.Contains(regression.Reason, "0x40, and was 0x18"), true)
		s.equal("the view", s.list("view=regressions"), []int64{id})
		s.Admin("GET", "/projects/acme/shelf/feed.atom", "").Want(200, "Regression: nil pointer", "New: nil pointer")

		s.equal("the old fix, once resolved again", s.change("PATCH", id, "", `{"status":"resolved"}`).FixedIn, "[]")
		s.change("PATCH", id, "", `{"status":"ignored"}`)
		s.equal("ignored", s.Post(text, "version=v9.0.0").Verdict, "known")
	})
}

func TestSideBranchStaysNewUntilSeenElsewhere(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		text := sample.Text("page-index", "v1.0.0")
		for i, step := range []struct{ branch, verdict string }{{"mine", "new"}, {"mine", "new"}, {"main", "new"}, {"mine", "known"}} {
			s.equal(step.branch+string(rune('1'+i)), s.Post(text, "branch="+step.branch).Verdict, step.verdict)
		}
	})
}

func TestBadEditsAreExplained(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		id := s.crash("page-index", "v1.0.0").Cluster.ID
		for body, want := range map[string]string{
			`{"status":"done"}`:                                     "open, resolved or ignored",
			`{"fixed_in":["v1.0.0"]}`:                               "only a resolved cluster",
			`{"status":"resolved","fixed_in":["soon"]}`:             "cannot be ordered",
			`{"status":"resolved","fixed_in":["v1.0.1","v1.0.2"]}`:  "one release line",
			`{"status":"resolved","fixed_in":"v1.0.1"}`:             "fixed_in",
			`{"status":"resolved","fix_commit":"../../other/repo"}`: "not a commit",
			`["resolved"]`: "a JSON array: send an object",
			`{"status":"resolved","fixed_in":["v1.0.1+a, v2.0.0"]}`: "cannot be ordered",
			`{"state":"resolved"}`: "unknown field",
			``:                     "empty",
		} {
			s.Admin("PATCH", clusterPath(id), body).Want(400, want)
		}
		s.Admin("POST", clusterPath(id)+"/issues", `{"url":"https://example.com/a/b/issues/1"}`).Want(400, "not an issue's address")
		s.Admin("PUT", clusterPath(id), `{}`).Want(405)
		s.equal("status", s.cluster(id).Status, "open")
	})
}
