package github_test

import (
	"html"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// turnFilingOn previews some choices, and then presses the button.
func (s *story) turnFilingOn(choices string, previewed ...string) {
	s.t.Helper()
	page := s.Admin(http.MethodPost, pages+"/filing", choices).Want(http.StatusOK, previewed...).Body
	token := html.UnescapeString(regexp.MustCompile(`name="previewed" value="([^"]+)"`).FindStringSubmatch(page)[1])
	s.Admin(http.MethodPost, pages+"/filing", choices+"0&previewed="+token).Want(http.StatusOK, "Turn filing on")
	s.Admin(http.MethodPost, pages+"/filing", choices+"&previewed="+token).Want(http.StatusSeeOther)
}

func (s *story) issues() (n int) {
	for s.repo.Get(n+1) != nil {
		n++
	}
	return n
}

func TestFilingByItself(t *testing.T) {
	tell(t, func(s *story) {
		s.publish()
		s.Post(paste("no-copies", "v1.0.0"), "")
		s.Clock.Advance(time.Minute)
		s.turnFilingOn("file_new=on&file_count=3&file_per_day=2", "these would be due", "The crash")
		s.Post(paste("map-race", "v1.0.0"), "branch=try")
		s.Do("", http.MethodPost, webtest.Project+"/reports", paste("data-race", "v1.0.0")).Want(http.StatusCreated)
		s.sync()
		s.want("issues for an old crash, a branch's and a stranger's", s.issues(), 0)

		s.Post(paste("nil-author", "v1.0.0"), "")
		s.Post(paste("no-copies", "v1.0.0"), "")
		s.Post(paste("no-copies", "v1.0.0"), "")
		s.Post(paste("page-index", "v1.0.0"), "")
		s.sync()
		s.want("issues on the first day", s.issues(), 2)
		s.want("the settings name the limit", s.shows("/settings", "limit of 2 issues a day"), true)

		s.Admin(http.MethodDelete, "/api/v1/clusters/1/issues?url=1", "").Want(http.StatusOK)
		s.Clock.Advance(25 * time.Hour)
		s.Post(paste("no-copies", "v1.0.0"), "")
		s.sync()
		s.sync()
		s.want("issues on the second day", s.issues(), 3)
	})
}

func TestAPrivateCrashIsNotFiledInPublic(t *testing.T) {
	tell(t, func(s *story) {
		s.Admin(http.MethodPatch, webtest.Project, `{}`).Want(http.StatusOK)
		s.sync()
		s.Admin(http.MethodPatch, webtest.Project, `{"public":false}`).Want(http.StatusOK)
		s.turnFilingOn("file_new=on&file_per_day=2")
		s.Post(paste("nil-author", "v1.0.0"), "")
		s.sync()
		s.want("issues", s.issues(), 0)
		s.want("the settings say why", s.shows("/settings", "its repository is public"), true)
	})
}

func TestAnIssueWhoseAnswerWasLostIsNotFiledTwice(t *testing.T) {
	tell(t, func(s *story) {
		s.publish()
		s.turnFilingOn("file_new=on&file_per_day=2")
		s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost { // the connection drops, and the fake goes on to store it
				if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
					_ = conn.Close()
				}
			}
			return false
		})
		s.Post(paste("nil-author", "v1.0.0"), "")
		s.start()
		s.eventually("the issue", func() bool { return s.issues() > 0 })
		s.restart()
		s.Clock.Advance(10 * time.Minute)
		s.sync()
		s.want("clusters and issues", []any{s.outline(), s.issues()}, []any{"1× #1", 1})
	})
}

func TestTheAPIFilesAnIssue(t *testing.T) {
	tell(t, func(s *story) {
		s.Post(paste("page-index", "v1.0.0"), "")
		s.Admin(http.MethodPost, "/api/v1/clusters/1/file", "").Want(http.StatusConflict, "turn it on")
		s.allow(store.Writing{Buttons: true})
		s.Admin(http.MethodPost, "/api/v1/clusters/1/file", "").Want(http.StatusCreated, `"number":1`)
		s.Admin(http.MethodPost, "/api/v1/clusters/1/file", "").Want(http.StatusConflict, "already tracks")
	})
}
