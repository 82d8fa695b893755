package github_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/github/syncer"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

func TestOneFailureDoesNotStopTheRest(t *testing.T) {
	for failing, want := range map[string]string{"/compare/": "resolved[] resolved[]", "/issues/1/timeline": "open[] resolved[v1.1.0]"} {
		t.Run(strings.ReplaceAll(failing, "/", ""), func(t *testing.T) {
			tell(t, func(s *story) {
				s.crash().Fix()
				s.repo.Release("v1.1.0", s.repo.Issue("Another", paste("page-index", "v1.0.0")).Fix())
				outline := func() string {
					c := s.clusters()
					return fmt.Sprint(c[0].Status, c[0].FixedIn, " ", c[1].Status, c[1].FixedIn)
				}
				s.fail(failing, http.StatusInternalServerError)
				s.sync()
				s.want("clusters", outline(), want)
				s.Admin(http.MethodGet, pages+"/import", "").Want(http.StatusOK, "Issue 1", "answered 500")
				s.hub.Intercept(nil)
				s.sync()
				s.want("once GitHub answers", outline(), "resolved[v1.1.0] resolved[v1.1.0]")
			})
		})
	}
}

func TestASurveyHasItsGroupsAfterAFailedComparison(t *testing.T) {
	tell(t, func(s *story) {
		s.repo.Release("v1.1.0", s.crash().Fix())
		s.crash()
		s.fail("/compare/", http.StatusInternalServerError)
		kept, err := store.Open(s.t.Context(), storetest.New(s.t, "sqlite"))
		if err != nil {
			s.t.Fatal(err)
		}
		defer kept.Close()
		survey := github.Survey{Config: s.hub.Config(), Store: kept, Progress: func(syncer.Status) {}}
		found, err := survey.Run(s.t.Context(), sample.Project)
		if err != nil {
			s.t.Fatal(err)
		}
		s.want("groups, and what is put off", fmt.Sprint(len(found.Groups), len(found.PutOff)), "1 1")
	})
}

func TestTheAnonymousLimitDoesNotStallAnApp(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	tell(t, func(s *story) {
		s.hub.InstallApp(&key.PublicKey)
		own, upstream := s.crash(), s.hub.Repo("vendor/lib").Issue("Upstream bug", "")
		s.sync()
		s.link(s.cluster().ID, upstream)
		s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			anonymous := r.Header.Get("Authorization") == ""
			if anonymous {
				githubtest.PrimaryLimit(w, http.StatusForbidden, time.Now().Add(time.Hour))
			}
			return anonymous
		})
		s.repo.Issue("In a gist", s.hub.Gist(sample.Text("page-index", "v1.0.0")))
		upstream.Close("completed")
		own.Fix()
		s.start()
		s.want("state", s.await("done", "waiting").State, "done")
		c := s.clusters()[0]
		s.want("the cluster and its upstream issue", fmt.Sprint(c.Status, " ", c.Issues[1].State), "resolved closed")
	}, func(c *github.Config) {
		app, err := rest.NewApp(c.Site, 1, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
		if err != nil {
			t.Error(err)
		}
		c.Token, c.App = "", app
	})
}

func TestAWorkflowsTokenStillGetsAGist(t *testing.T) {
	const token = "ghs_15368_header.payload.signature"
	tell(t, func(s *story) {
		s.hub.Grant(token, githubtest.Account{})
		s.repo.Issue("In a gist", s.hub.Gist(sample.Text("page-index", "v1.0.0")))
		s.sync()
		s.want("clusters", s.outline(), "1× #1")
	}, func(c *github.Config) { c.Token = token })
}

func TestAListThatIsTooSlowAtAHundredAPage(t *testing.T) {
	tell(t, func(s *story) {
		issue := s.repo.Issue("Crash", "")
		issue.CommentAtOnce(strings.Fields(strings.Repeat("+1 ", 160))...)
		issue.Comment(paste("nil-author", "v1.0.0"))
		s.fail("per_page=100", http.StatusBadGateway)
		s.want("comments", s.sync().Comments, 161)
		s.want("clusters", s.outline(), "1× (#1)")
	})
}

func TestARefusedLabelBlocksNoComment(t *testing.T) {
	tell(t, func(s *story) {
		s.crash()
		s.sync()
		s.allow(store.Writing{Comment: true, Label: "duplicate"})
		s.repo.RefuseLabels()
		issues := []*githubtest.Issue{s.crash(), s.crash()}
		s.sync()
		s.sync()
		issues = append(issues, s.crash())
		s.sync()
		for _, issue := range issues {
			s.want("comments", len(issue.View().Comments), 1)
		}
		s.Admin(http.MethodGet, pages+"/settings", "").Want(http.StatusOK, "answered 403")
	}, func(c *github.Config) { c.WritesPerHour = 4 })
}
