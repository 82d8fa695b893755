package github_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func (s *story) allow(writing store.Writing) {
	s.t.Helper()
	if err := s.GitHub.Writer.SetWriting(s.t.Context(), s.project().ID, writing); err != nil {
		s.t.Fatal(err)
	}
}

func (s *story) writes() (n int) {
	for _, r := range s.hub.Requests() {
		if r.Method != http.MethodGet {
			n++
		}
	}
	return n
}

func TestOneCommentOnANewDuplicate(t *testing.T) {
	tell(t, func(s *story) {
		crash := func() *githubtest.Issue { return s.repo.Issue("Crash", form("nil-author", "v1.0.0")) }
		first := crash()
		crash()
		everything := store.Writing{Comment: true, Label: "duplicate", Reopen: true}
		s.allow(everything)
		s.sync()
		s.want("writes for a first import", s.writes(), 0)
		s.allow(store.Writing{})
		crash()
		s.sync()
		s.allow(everything)
		s.repo.Issue("Another bug", paste("page-index", "v1.0.0")).Comment(paste("nil-author", "v1.1.0"))
		s.sync()
		s.want("writes for a mention, or for what came while it was off", s.writes(), 0)

		latest := crash()
		s.sync()
		s.sync()
		s.want("comments", latest.View().Comments, []string{"This looks like the same crash as #1."})
		s.want("labels", latest.View().Labels, []string{"duplicate"})
		s.want("writes", s.writes(), 2)

		first.SetMilestone("v1.1.0")
		first.Fix()
		s.sync()
		comments := latest.View().Comments
		s.want("edited, not repeated", len(comments) == 1 && strings.Contains(comments[0], "fixed in `v1.1.0`"), true)
	})
}

func TestACommentWhoseAnswerWasLostIsNotRepeated(t *testing.T) {
	tell(t, func(s *story) {
		s.repo.Issue("Crash", paste("nil-author", "v1.0.0"))
		s.sync()
		s.allow(store.Writing{Comment: true})
		latest := s.repo.Issue("Crash", paste("nil-author", "v1.1.0"))
		var lost atomic.Bool
		s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost && !lost.Swap(true) {
				w.WriteHeader(http.StatusBadGateway) // and the fake goes on to store it
			}
			return false
		})
		s.sync()
		s.want("the answer was lost", lost.Load(), true)
		s.want("comments", len(latest.View().Comments), 1)
	})
}

func TestTheCapStopsAFlood(t *testing.T) {
	tell(t, func(s *story) {
		s.repo.Issue("Crash", paste("nil-author", "v1.0.0"))
		s.sync()
		s.allow(store.Writing{Comment: true})
		for range 5 {
			s.repo.Issue("Crash", paste("nil-author", "v1.0.0"))
		}
		s.sync()
		s.restart()
		s.sync()
		s.want("writes", s.writes(), 2)
		s.Admin(http.MethodGet, "/projects/acme/shelf/settings", "").Want(http.StatusOK, "cap of 2 writes")
	}, func(c *github.Config) { c.WritesPerHour = 2 })
}

func TestARegressionReopensItsIssueOnce(t *testing.T) {
	tell(t, func(s *story) {
		fixed := func(bug string) *githubtest.Issue {
			issue := s.repo.Issue("Crash", paste(bug, "v1.0.0"))
			issue.SetMilestone("v1.1.0")
			issue.Fix()
			return issue
		}
		issue, locked := fixed("nil-author"), fixed("page-index")
		locked.Lock()
		s.sync()
		s.allow(store.Writing{Reopen: true})
		s.Admin(http.MethodPatch, project, `{"public":true}`).Want(http.StatusOK)
		s.Do("", http.MethodPost, project+"/reports?version=v1.2.0", paste("nil-author", "v1.2.0")).Want(http.StatusCreated, "regression")
		s.repo.Issue("A stranger's", form("nil-author", "v1.2.0")).Close("not_planned")
		s.want("verdict", s.Post(paste("page-index", "v1.2.0"), "version=v1.2.0").Verdict, "regression")
		s.sync()
		s.want("writes for strangers and a locked issue", s.writes(), 0)

		s.Post(paste("nil-author", "v1.2.0"), "version=v1.2.0")
		s.eventually("the comment", func() bool { return len(issue.View().Comments) == 1 })
		s.want("state", issue.View().State, "open")
		issue.Close("not_planned")
		s.sync()
		s.want("state once a maintainer has closed it again", issue.View().State, "closed")
	})
}

func TestMaintainersPostAndFileFromThePages(t *testing.T) {
	tell(t, func(s *story) {
		s.repo.Issue("First <b>", form("nil-author", "v1.0.0"))
		second := s.repo.Issue("Second", form("nil-author", "v1.2.0"))
		s.project()
		s.Admin(http.MethodGet, pages+"/duplicates", "").Want(http.StatusOK, "Import the issues")
		s.Admin(http.MethodPost, pages+"/import", "").Want(http.StatusSeeOther)
		s.await("done")
		s.Admin(http.MethodGet, pages+"/import", "").Want(http.StatusOK, "2 issues")
		s.Admin(http.MethodGet, pages+"/duplicates", "").Want(http.StatusOK, "First &lt;b&gt;", "same crash as #1", "/compare?")
		s.Admin(http.MethodGet, pages+"/settings", "").Want(http.StatusOK, "same crash as #1")
		s.Admin(http.MethodPost, "/clusters/1/comment", "issue=2").Want(http.StatusConflict)
		id := s.Post(paste("page-index", "v1.0.0"), "version=v1.0.0").Cluster.ID
		s.want("the new cluster", id, 2)
		s.Admin(http.MethodGet, "/clusters/2", "").Want(http.StatusOK, s.hub.URL+"/acme/shelf/issues/new?")
		file := func() webtest.Response {
			return s.Admin(http.MethodPost, "/clusters/2/file", url.Values{"issue_title": {"Crash"}, "issue_body": {form("page-index", "v1.0.0")}}.Encode())
		}
		file().Want(http.StatusConflict, "turn it on")
		s.want("writes before opting in", s.writes(), 0)

		s.Admin(http.MethodPost, pages+"/github", "buttons=on").Want(http.StatusSeeOther)
		s.Admin(http.MethodPost, "/clusters/1/comment", "issue=1").Want(http.StatusBadRequest)
		for range 2 {
			s.Admin(http.MethodPost, "/clusters/1/comment", "issue=2").Want(http.StatusSeeOther)
		}
		s.want("comments", len(second.View().Comments), 1)
		s.Admin(http.MethodGet, "/clusters/2", "").Want(http.StatusOK, "### The crash")
		file().Want(http.StatusSeeOther)
		file().Want(http.StatusConflict, "already tracks")
		s.want("the filed issue has the dump", strings.Contains(s.repo.Get(3).View().Body, "index out of range"), true)
		s.sync()
		s.want("clusters", s.outline(), "2× #1 #2; 1× #3")

		second.Close("duplicate")
		s.sync()
		s.Admin(http.MethodGet, pages+"/duplicates", "").Want(http.StatusOK, "Nothing is left")
		s.Admin(http.MethodGet, pages+"/duplicates?show=all", "").Want(http.StatusOK, "Second")
	})
}
