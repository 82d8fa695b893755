package github_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func (s *story) standing() string {
	s.t.Helper()
	c := s.cluster()
	return strings.Join(strings.Fields(fmt.Sprint(c.Status, " ", c.Flag, " ", strings.Join(c.FixedIn, ","))), " ")
}

func (s *story) link(clusterID int64, issue *githubtest.Issue) {
	s.t.Helper()
	s.Admin(http.MethodPost, fmt.Sprintf("/api/v1/clusters/%d/issues", clusterID), fmt.Sprintf(`{"url":%q}`, issue.View().URL)).Want(http.StatusCreated)
}

func (s *story) eventually(what string, done func() bool) {
	s.t.Helper()
	webtest.Eventually(s.t, what, done)
}

func TestOnlyACommitOrAMergeResolves(t *testing.T) {
	tell(t, func(s *story) {
		open := func(bug string) *githubtest.Issue { return s.repo.Issue(bug, paste(bug, "v1.0.0")) }
		byCommit, byPull, byHand, stale, mentioned, fromFork := open("nil-author"), open("page-index"), open("fine-by-zero"),
			open("import-nil-map"), open("missing-theme"), open("reminder-closed")
		s.repo.Release("v1.0.0", s.repo.Commit())
		old := s.repo.Commit()
		byCommit.SetMilestone("Shelf 1.1.0")
		commit := byCommit.Fix()
		merge := s.repo.Pull("Check the page", fmt.Sprintf("Fixes #%d", byPull.Number)).Merge(byPull)
		byHand.SetMilestone("v1.1.0")
		byHand.Close("completed")
		stale.Close("not_planned")
		s.repo.Pull("Tidy up", fmt.Sprintf("See #%d", mentioned.Number)).Merge(mentioned)
		mentioned.Close("completed")
		fromFork.FixFrom(s.hub.Repo("stranger/shelf"))
		outline := func() (all []string) {
			for _, c := range s.clusters() {
				all = append(all, fmt.Sprint(c.Status, c.FixedIn, c.FixCommit))
			}
			return all
		}
		s.sync()
		s.want("clusters", outline(), []string{"resolved[v1.1.0]" + commit, "resolved[]" + merge, "open[]", "open[]", "open[]", "open[]"})

		s.repo.Release("v1.0.1", old)
		s.repo.Release("v1.2.0", s.repo.Commit())
		s.sync()
		s.want("once it is released", outline()[1], "resolved[v1.2.0]"+merge)

		byCommit.Reopen()
		s.sync()
		s.want("once it is reopened", outline()[0], "open[]")
	})
}

func TestAncestryJudgesABuildThatNamesOnlyACommit(t *testing.T) {
	tell(t, func(s *story) {
		issue, log := s.repo.Issue("Crash", paste("nil-author", "v1.0.0")), paste("nil-author", "v1.1.0")
		before, _, after, slow := s.repo.Commit(), issue.Fix(), s.repo.Commit(), s.repo.Commit()
		s.sync()
		s.hub.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, slow) {
				s.Clock.Expire()
				<-r.Context().Done()
			}
			return false
		})
		s.hub.Requests()
		s.want("before the fix", s.Post(log, "commit="+before).Verdict, "fixed")
		s.want("again", s.Post(log, "commit="+before).Verdict, "fixed")
		s.want("comparisons", s.asked("/compare/"), 1)
		s.want("an unknown commit", s.Post(log, "commit=0123456789").Verdict, "recurred")
		s.want("while GitHub hangs", s.Post(log, "commit="+slow).Verdict, "recurred")
		s.want("after the fix", s.Post(log, "commit="+after).Verdict, "regression")

		issue.Comment("It is back.")
		s.sync()
		s.want("after another run", s.standing(), "open regression")
		issue.Reopen()
		issue.Fix()
		s.sync()
		s.want("after a second fix", s.cluster().Status, "resolved")
		s.Admin(http.MethodPatch, fmt.Sprint("/api/v1/clusters/", s.cluster().ID), `{"status":"open"}`).Want(http.StatusOK)
		s.sync()
		s.want("after a maintainer reopened it", s.standing(), "open")
	})
}

func TestOnlyTheRepositorysOwnPeopleReopenACluster(t *testing.T) {
	for name, runBetween := range map[string]bool{"in history": false, "as it happens": true} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				first := s.repo.Issue("Crash", form("nil-author", "v1.0.0"))
				first.SetMilestone("v1.1.0")
				first.Fix()
				if runBetween {
					s.sync()
				}
				s.repo.Issue("Again", form("nil-author", "v1.2.0"))
				s.sync()
				s.want("from a stranger", s.standing(), "resolved unconfirmed v1.1.0")
				s.repo.IssueBy(githubtest.Maintainer, "Confirmed", form("nil-author", "v1.1.0"))
				s.sync()
				s.want("from a member", s.standing(), "open regression v1.1.0")
			})
		})
	}
}

func TestAStrangerResolvesNothingByEditingAFixedIssue(t *testing.T) {
	tell(t, func(s *story) {
		edited, commented := s.repo.Issue("A typo", ""), s.repo.Issue("Another typo", "")
		edited.Fix()
		commented.Fix()
		s.repo.Issue("Crash", paste("nil-author", "v1.0.0"))
		s.sync()
		edited.Edit(paste("nil-author", "v1.0.0"))
		commented.CommentBy(githubtest.Reporter, paste("nil-author", "v1.0.0"))
		s.sync()
		s.want("the cluster", s.outline()+" "+s.standing(), "3× #3 (#1) (#2) open")
	})
}

func TestAGitHubWithoutOptionalEndpoints(t *testing.T) {
	tell(t, func(s *story) {
		s.repo.Issue("Crash", paste("nil-author", "v1.0.0")).Fix()
		s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			lacks := !strings.HasSuffix(r.URL.Path, "/shelf") && !strings.HasSuffix(r.URL.Path, "/issues") && !strings.HasSuffix(r.URL.Path, "/issues/comments")
			if lacks {
				http.NotFound(w, r)
			}
			return lacks
		})
		s.sync()
		s.sync()
		s.want("clusters", s.outline()+" "+s.standing(), "1× #1 open")
	})
}

func TestRenamesTransfersAndDeletions(t *testing.T) {
	tell(t, func(s *story) {
		var issues []*githubtest.Issue
		for range 4 {
			issues = append(issues, s.repo.Issue("Crash", paste("nil-author", "v1.0.0")))
		}
		s.sync()
		s.Admin(http.MethodPatch, project, `{"public":true}`).Want(http.StatusOK)
		secret := s.hub.Repo("acme/secret")
		secret.SetPrivate(true)
		issues[1].Transfer(s.hub.Repo("acme/other"))
		issues[2].Delete()
		issues[3].Transfer(secret)
		s.sync()
		s.want("clusters", s.outline(), "4× #1 acme/other#1")

		s.repo.Rename("acme/library")
		s.repo.Issue("Crash", paste("nil-author", "v1.1.0"))
		s.sync()
		s.want("after a rename", s.outline(), "5× acme/library#1 acme/library#5 acme/other#1")
		s.Admin(http.MethodGet, "/api/v1/projects/acme/library/duplicates", "").Want(http.StatusOK, issues[0].View().URL)
	})
}

func TestAPrivateRepositoryStaysPrivate(t *testing.T) {
	tell(t, func(s *story) {
		issue := s.repo.Issue("Our secret plan", paste("nil-author", "v1.0.0"))
		s.sync()
		s.Admin(http.MethodPatch, project, `{"public":true}`).Want(http.StatusOK)
		const other = "/api/v1/projects/acme/open"
		s.Admin(http.MethodPost, other+"/reports", paste("page-index", "v1.0.0")).Want(http.StatusCreated)
		s.Admin(http.MethodPatch, other, `{"public":true}`).Want(http.StatusOK)
		s.link(2, issue)
		s.Do("", http.MethodGet, other+"/clusters", "").Want(http.StatusOK, "secret plan")

		s.repo.SetPrivate(true)
		s.sync()
		s.Do("", http.MethodGet, project+"/clusters", "").Want(http.StatusNotFound)
		s.Admin(http.MethodPatch, project, `{"public":true}`).Want(http.StatusBadRequest, "private on GitHub")
		s.want("the title shows", strings.Contains(s.Do("", http.MethodGet, other+"/clusters", "").Want(http.StatusOK).Body, "secret"), false)
	})
}

func TestPollingFollowsLinksWithoutAnImport(t *testing.T) {
	tell(t, func(s *story) {
		upstream, own := s.hub.Repo("vendor/lib").Issue("Upstream bug", ""), s.repo.Issue("Ours", paste("page-index", "v1.0.0"))
		id := s.Post(sample.Text("nil-author", "v1.0.0"), "").Cluster.ID
		var down atomic.Bool
		down.Store(true)
		s.hub.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			if down.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return true
			}
			return false
		})
		s.link(id, upstream)
		s.want("state while GitHub is down", s.cluster().Issues[0].State, "")
		down.Store(false)
		upstream.SetMilestone("v9.0.0")
		upstream.Fix()
		s.eventually("the upstream issue", func() bool { return s.cluster().Issues[0].State == "closed" })
		s.want("after an upstream fix", s.standing(), "open")

		s.link(id, own)
		pull := s.repo.Pull("A fix", "")
		s.link(id, pull)
		commit := pull.Merge()
		s.eventually("the merge", func() bool { return string(s.cluster().FixCommit) == commit })
		s.want("count, since no issue was read", s.cluster().Count, 1)
	}, func(c *github.Config) { c.Poll = 200 * time.Millisecond })
}

func (s *story) deliver(secret, event, body string) webtest.Response {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return s.Do("", http.MethodPost, github.WebhookPath, body, "X-GitHub-Event", event, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
}

func TestWebhookOnlyPromptsALook(t *testing.T) {
	tell(t, func(s *story) {
		s.sync()
		issue := s.repo.Issue("Crash", paste("nil-author", "v1.0.0"))
		opened := `{"action":"opened","repository":{"full_name":"Acme/Shelf"},"issue":{"number":1,"state":"open"}}`
		s.deliver("wrong", "issues", opened).Want(http.StatusForbidden)
		s.Do("", http.MethodPost, github.WebhookPath, opened).Want(http.StatusForbidden)
		s.deliver("secret", "ping", `{}`).Want(http.StatusAccepted)
		s.deliver("secret", "issues", `[`).Want(http.StatusBadRequest)
		s.deliver("secret", "issues", opened).Want(http.StatusAccepted)
		s.eventually("the new issue", func() bool { return s.outline() == "1× #1" })

		issue.Fix()
		s.deliver("secret", "issues", "payload="+url.QueryEscape(opened)).Want(http.StatusAccepted) // late, repeated, and as a form
		s.eventually("the fix", func() bool { return s.standing() == "resolved" })
		issue.Delete()
		s.deliver("secret", "issues", opened).Want(http.StatusAccepted)
		s.eventually("the deletion", func() bool { return s.outline() == "1×" })
	}, func(c *github.Config) { c.WebhookSecret = "secret" })
}

func TestWebhookIsOffWithoutASecret(t *testing.T) {
	tell(t, func(s *story) { s.deliver("", "ping", `{}`).Want(http.StatusForbidden, "--github-webhook-secret") })
}
