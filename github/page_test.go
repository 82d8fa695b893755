package github_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func (s *story) file() webtest.Response {
	return s.Admin(http.MethodPost, "/clusters/1/file", url.Values{"issue_title": {"Crash"}, "issue_body": {form("page-index", "v1.0.0")}}.Encode())
}

func (s *story) readyToFile() {
	s.Post(paste("page-index", "v1.0.0"), "version=v1.0.0")
	s.allow(store.Writing{Buttons: true})
}

func (s *story) shows(path, text string) bool {
	return strings.Contains(s.Admin(http.MethodGet, pages+path, "").Want(http.StatusOK).Body, text)
}

func TestTwoFilingsAtOnceMakeOneIssue(t *testing.T) {
	tell(t, func(s *story) {
		s.readyToFile()
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() { s.file() })
		}
		both.Wait()
		s.want("one issue", s.repo.Get(1) != nil && s.repo.Get(2) == nil, true)
	})
}

func TestAFilingWhoseAnswerWasLost(t *testing.T) {
	for name, next := range map[string]func(*story){
		"then an import": func(s *story) { s.sync() },
		"then a retry":   func(s *story) { s.file() },
		"then nothing":   func(s *story) { s.eventually("the link", func() bool { return s.outline() != "1×" }) },
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				s.readyToFile()
				s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
					if r.Method == http.MethodPost { // the connection drops, and the fake goes on to store it
						if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
							_ = conn.Close()
						}
					}
					return false
				})
				answer := s.file().Want(http.StatusBadGateway)
				s.eventually("the issue", func() bool { return s.repo.Get(1) != nil })
				s.hub.Intercept(nil)
				next(s)
				s.sync()
				s.want("clusters", s.outline(), "1× #1")
				s.want("a raw error shows", strings.Contains(answer.Body, "EOF"), false)
			})
		})
	}
}

func TestThePreviewHasOnlyWhatWaits(t *testing.T) {
	tell(t, func(s *story) {
		s.crash()
		s.crash()
		s.sync()
		s.allow(store.Writing{Comment: true})
		s.want("the preview has an imported issue", s.shows("/settings", "gets this comment"), false)
		latest := s.crash()
		s.fail("POST ", http.StatusForbidden)
		s.sync()
		s.want("the preview has the one that waits", s.shows("/settings", "gets this comment"), true)
		s.hub.Intercept(nil)
		s.allow(store.Writing{Comment: true, Label: "duplicate", Reopen: true})
		s.sync()
		s.want("comments and labels", fmt.Sprint(len(latest.View().Comments), latest.View().Labels), "1 []")
	})
}

func TestTurningOnReopenDropsNoComment(t *testing.T) {
	tell(t, func(s *story) {
		s.crash()
		s.sync()
		s.allow(store.Writing{Comment: true})
		s.crash()
		latest := s.crash()
		s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost {
				w.Header().Set("Retry-After", "600")
				w.WriteHeader(http.StatusTooManyRequests)
			}
			return r.Method == http.MethodPost
		})
		s.start()
		s.await("waiting")
		s.hub.Intercept(nil)
		s.allow(store.Writing{Comment: true, Reopen: true})
		s.sync()
		s.want("comments", len(latest.View().Comments), 1)
	})
}

func TestACommentThatFailedStaysUnposted(t *testing.T) {
	tell(t, func(s *story) {
		s.crash()
		second := s.crash()
		s.sync()
		s.allow(store.Writing{Comment: true, Buttons: true})
		s.fail("POST ", http.StatusInternalServerError)
		s.Admin(http.MethodPost, "/clusters/1/comment", "issue=2").Want(http.StatusBadGateway)
		s.hub.Intercept(nil)
		s.sync()
		s.want("comments", second.View().Comments, []string{})
	})
}

func TestPostingToADeletedIssue(t *testing.T) {
	tell(t, func(s *story) {
		s.crash()
		second := s.crash()
		s.sync()
		s.allow(store.Writing{Buttons: true})
		second.Delete()
		s.Admin(http.MethodPost, "/clusters/1/comment", "issue=2").Want(http.StatusBadGateway, "deleted")
		s.want("the badge shows", s.shows("/duplicates", ">commented<"), false)
		s.eventually("the link to go", func() bool { return s.outline() == "2× #1" })
	})
}

func TestAProjectMadeAgainDoesNotCommentAgain(t *testing.T) {
	tell(t, func(s *story) {
		s.crash()
		second := s.crash()
		for range 2 {
			s.sync()
			s.allow(store.Writing{Buttons: true})
			s.Admin(http.MethodPost, fmt.Sprint("/clusters/", s.cluster().ID, "/comment"), "issue=2").Want(http.StatusSeeOther)
			s.Admin(http.MethodDelete, project, "").Want(http.StatusNoContent)
		}
		s.want("comments", len(second.View().Comments), 1)
	})
}

func TestARegressionReopensItsIssueBesideAnOpenDuplicate(t *testing.T) {
	tell(t, func(s *story) {
		older, fixed := s.crash(), s.crash()
		s.crash()
		older.Close("not_planned")
		s.repo.Release("v1.1.0", fixed.Fix())
		s.sync()
		s.allow(store.Writing{Reopen: true})
		s.Post(paste("nil-author", "v1.2.0"), "version=v1.2.0")
		s.sync()
		s.sync()
		s.want("states", older.View().State+" "+fixed.View().State, "closed open")
	})
}

func TestAnImportedProjectIsRenamedOnlyAfterItsRepository(t *testing.T) {
	tell(t, func(s *story) {
		s.crash()
		s.crash()
		s.sync()
		s.Admin(http.MethodPost, pages+"/settings", "name=acme/library&visibility=public").Want(http.StatusConflict, "on GitHub first")
		s.Admin(http.MethodPatch, project, `{"name":"acme/library"}`).Want(http.StatusConflict, "on GitHub first")
		s.repo.Rename("acme/library")
		s.Admin(http.MethodPatch, project, `{"name":"acme/library"}`).Want(http.StatusOK)
		s.want("clusters", s.outline(), "2× acme/library#1 acme/library#2")
	})
}

func TestDuplicatesHidesNothing(t *testing.T) {
	tell(t, func(s *story) {
		for range 14 {
			s.crash()
		}
		s.sync()
		s.want("the last issue shows", s.shows("/duplicates", "/issues/14"), true)
		s.fail("/repos/", http.StatusUnauthorized)
		s.start()
		s.await("failed")
		s.want("the failure shows", s.shows("/duplicates", "refused the token"), true)
	})
}
