package github_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func quote(text string) string {
	return "> " + strings.ReplaceAll(text, "\n", "\n> ") + "\n\nSame here."
}

func TestImportLinksBodiesAndOnlyMentionsComments(t *testing.T) {
	tell(t, func(s *story) {
		first := s.repo.Issue("Crash on an anonymous book", form("nil-author", "v1.0.0"))
		s.repo.IssueBy(githubtest.Author{}, "No body, and a deleted author", "")
		s.repo.Issue("Segfault", form("nil-author", "v1.1.0"))
		s.repo.Issue("Another bug", paste("page-index", "v1.0.0")).Comment(paste("nil-author", "v1.2.0"))
		s.repo.Pull("Fix it", paste("nil-author", "v1.0.0")).Comment(paste("nil-cover", "v1.0.0"))
		s.repo.Issue("It crashes", "The dump follows.").CommentBy(githubtest.Reporter, paste("page-index", "v1.1.0"))
		first.Comment(quote(paste("nil-author", "v1.0.0")))
		first.Comment(quote(strings.Join(strings.Split(paste("nil-author", "v1.0.0"), "\n")[:10], "\n")))
		first.Comment("")
		s.project()
		s.want("before an import", s.status().State, "none")

		status := s.sync()
		s.want("read", []int{status.Issues, status.Comments}, []int{6, 6})
		s.want("clusters", s.outline(), "3× #1 #3 (#4); 2× #4 #6")
		c := s.clusters()[0]
		s.want("versions", c.Versions, []string{"v1.0.0", "v1.1.0"})
		s.want("dated when written", time.Since(c.LastSeen) > 300*24*time.Hour, true)
		s.want("default branch", s.project().DefaultBranch, "trunk")
		news, err := s.Store.News(s.t.Context(), s.project().ID, 0, 10)
		s.want("news of a first import", []any{len(news), err}, []any{0, nil})
		s.Admin(http.MethodGet, project+"/duplicates", "").Want(http.StatusOK, "Segfault")

		s.sync()
		s.want("after a second import", s.outline(), "3× #1 #3 (#4); 2× #4 #6")
	})
}

func TestEditsAndDeletionsCountOnce(t *testing.T) {
	tell(t, func(s *story) {
		issue := s.repo.Issue("Crash", paste("nil-author", "v1.0.0"))
		moved, deleted := issue.Comment(paste("page-index", "v1.0.0")), issue.Comment(paste("nil-cover", "v1.0.0"))
		s.sync()
		s.want("at first", s.outline(), "1× #1; 1× (#1); 1× (#1)")

		issue.Edit("More words.\n\n" + paste("nil-author", "v1.0.0") + paste("page-index", "v1.0.0"))
		deleted.Delete()
		s.sync()
		s.want("with a dump moved up and another deleted", s.outline(), "1× #1; 1× #1")

		moved.Edit("See above.")
		issue.Edit(paste("nil-author", "v1.0.0"))
		s.sync()
		s.want("with a dump edited away", s.outline(), "1× #1")

		reports := webtest.JSON[wire.List[wire.Report]](s.Admin(http.MethodGet, fmt.Sprintf("/api/v1/clusters/%d/reports", s.cluster().ID), ""))
		s.Admin(http.MethodDelete, "/api/v1/reports/"+string(reports.Items[0].ID), "").Want(http.StatusNoContent)
		issue.Edit("Reworded. " + paste("nil-author", "v1.0.0"))
		s.sync()
		s.want("after a maintainer deleted the report", s.outline(), "")
	})
}

func TestFilesAreReadFromGitHubAlone(t *testing.T) {
	tell(t, func(s *story) {
		elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { s.t.Error("fetched from another host:", r.URL) }))
		defer elsewhere.Close()
		var packed, archive bytes.Buffer
		z := gzip.NewWriter(&packed)
		fmt.Fprint(z, sample.Text("nil-author", "v1.2.0"))
		z.Close()
		zipped := zip.NewWriter(&archive)
		file, _ := zipped.Create("logs/run.txt")
		fmt.Fprint(file, sample.Text("nil-author", "v2.0.0"))
		zipped.Close()
		s.repo.Issue("In a gist", "See "+s.hub.Gist(sample.Text("nil-author", "v1.0.0"))+".")
		s.repo.Issue("In a long gist", s.hub.Gist(strings.Repeat("all is well\n", 100_000)+sample.Text("nil-author", "v1.1.0")))
		s.repo.Issue("Attached", "[log]("+s.hub.Attach("run.log.gz", packed.Bytes())+")")
		s.repo.Issue("Zipped", "[log]("+s.hub.Attach("logs.zip", archive.Bytes())+")")
		s.repo.Issue("Unreadable", s.hub.Attach("private.log", nil))
		s.repo.Issue("Elsewhere", elsewhere.URL+"/user-attachments/files/1/a.log "+s.hub.Attach("away.log", []byte("x")))
		s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "away.log") {
				http.Redirect(w, r, elsewhere.URL, http.StatusFound)
				return true
			}
			return false
		})
		status := s.sync()
		s.want("clusters", s.outline(), "4× #1 #2 #3 #4")
		s.want("unreadable", len(status.Unreadable), 2)
		s.want("why", status.Unreadable[0].Reason, "it is not on one of the configured GitHub's hosts")
		s.hub.Requests()
		s.sync()
		s.want("gists fetched again", s.asked("/gists/"), 0)
	})
}

func TestLaterRunsFetchOnlyWhatChanged(t *testing.T) {
	tell(t, func(s *story) {
		for range 1100 { // past the depth at which offsets are refused
			s.repo.Issue("A wish", "").Comment("+1")
		}
		s.repo.Issue("Crash", paste("nil-author", "v1.0.0"))
		s.repo.Issue("The latest", "").Comment("+1")
		s.want("comments", s.sync().Comments, 1101)
		s.want("clusters", s.outline(), "1× #1101")
		s.sync()
		s.hub.Requests()
		s.sync()
		var statuses []int
		for _, r := range s.hub.Requests() {
			statuses = append(statuses, r.Status)
		}
		s.want("answers for the repository, both lists and the issue with a crash", statuses, []int{200, 304, 304, 304})
	})
}

func TestAnEditDuringTheWalkSkipsNoComment(t *testing.T) {
	tell(t, func(s *story) {
		issue := s.repo.Issue("Chatter", "")
		early := issue.Comment("first")
		for range 99 {
			issue.Comment("+1")
		}
		issue.Comment(paste("nil-author", "v1.0.0")) // first on the second page, until the edit
		var pages atomic.Int32
		s.hub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/issues/comments") && pages.Add(1) == 2 {
				early.Edit("edited")
			}
			return false
		})
		s.sync()
		s.want("clusters", s.outline(), "1× (#1)")
	})
}

func TestLimitsAndOutagesMakeTheImportWait(t *testing.T) {
	for name, refuse := range map[string]func(http.ResponseWriter){
		"primary": func(w http.ResponseWriter) {
			githubtest.PrimaryLimit(w, http.StatusForbidden, time.Now().Add(time.Second))
		},
		"primary as 429": func(w http.ResponseWriter) { githubtest.PrimaryLimit(w, http.StatusTooManyRequests, time.Now()) },
		"secondary":      func(w http.ResponseWriter) { githubtest.SecondaryLimit(w, http.StatusForbidden, 1) },
		"outage":         func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				s.repo.Issue("Crash", paste("nil-author", "v1.0.0")).Comment(paste("nil-author", "v1.1.0"))
				var limited atomic.Bool
				limited.Store(true)
				s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
					refused := strings.HasSuffix(r.URL.Path, "/comments") && limited.Load()
					if refused {
						refuse(w)
					}
					return refused
				})
				s.start()
				status := s.await("waiting")
				limited.Store(false)
				if status.Until == nil || time.Until(*status.Until) > 10*time.Second || strings.Contains(string(status.Detail), "rate limit") == (name == "outage") {
					s.t.Fatalf("waiting until %v for %q", status.Until, status.Detail)
				}
				s.await("done")
				s.want("clusters", s.outline(), "2× #1")
			})
		})
	}
}

func TestABadTokenSaysSo(t *testing.T) {
	tell(t, func(s *story) {
		s.start()
		s.want("blames the token", strings.Contains(string(s.await("failed").Detail), "refused the token"), true)
	}, func(c *github.Config) { c.Token = "revoked" })
}

func TestAMissingRepositorySaysSo(t *testing.T) {
	tell(t, func(s *story) {
		s.repo.SetPrivate(true)
		s.start()
		s.want("detail", s.await("failed").Detail, "GitHub has no repository acme/shelf, or it is private and needs a token")
	}, func(c *github.Config) { c.Token = "" })
}

func TestARestartLosesAndDoublesNothing(t *testing.T) {
	tell(t, func(s *story) {
		for n := range 250 {
			if n%5 > 0 {
				s.repo.Issue("A wish", "It should also lend records.")
				continue
			}
			s.repo.Issue("Crash", paste([]string{"nil-author", "page-index"}[n%2], "v1.0.0"))
		}
		reached, once := make(chan struct{}), sync.Once{}
		s.hub.Intercept(func(_ http.ResponseWriter, r *http.Request) (hung bool) {
			if strings.HasSuffix(r.URL.Path, "/issues") && r.FormValue("after") == "" {
				s.Clock.Advance(2 * time.Second) // an import saves once a second has passed
			}
			if r.FormValue("after") != "" {
				once.Do(func() { hung = true; close(reached) })
			}
			if hung {
				<-r.Context().Done()
			}
			return hung
		})
		s.start()
		<-reached
		webtest.Eventually(s.t, "the first page", func() bool { return s.status().Issues == 100 })
		s.hub.Requests()
		s.restart()
		s.await("done")
		counts := func() (counts []int64) {
			for _, c := range s.clusters() {
				counts = append(counts, c.Count)
			}
			return counts
		}
		s.want("counts", counts(), []int{25, 25})
		s.want("the first page was fetched again", slices.ContainsFunc(s.hub.Requests(), func(r githubtest.Request) bool {
			return strings.Contains(r.Path, "/issues?") && !strings.Contains(r.Path, "after=")
		}), false)

		// A kill between a batch's two commits leaves its reports without their finds and position.
		for _, statement := range []string{`DELETE FROM github_finds`, `UPDATE github_syncs SET progress = 'null'`} {
			if _, err := storetest.SQL(s.t, s.config.Database).Exec(statement); err != nil {
				s.t.Fatal(err)
			}
		}
		s.sync()
		s.want("counts after reading it all again", counts(), []int{25, 25})
	})
}

func TestAnAppReadsAPrivateRepository(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	tell(t, func(s *story) {
		s.repo.SetPrivate(true)
		s.repo.Issue("Crash", s.hub.Gist(sample.Text("nil-author", "v1.0.0")))
		s.start()
		s.want("with a key that GitHub does not know", strings.Contains(string(s.await("failed").Detail), "App's credentials"), true)
		s.hub.InstallApp(&key.PublicKey)
		s.sync()
		s.want("clusters", s.outline(), "1× #1")
	}, func(c *github.Config) {
		app, err := rest.NewApp(c.Site, 1, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
		if err != nil {
			t.Error(err)
		}
		c.Token, c.App = "", app
	})
}
