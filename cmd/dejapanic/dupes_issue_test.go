package main

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/internal/sample"
)

// A serverless is a project that has only a tracker, and a folder to run commands in.
type serverless struct {
	t    *testing.T
	hub  *githubtest.GitHub
	repo *githubtest.Repo
	dir  string
}

func newServerless(t *testing.T) serverless {
	t.Parallel()
	check(t, build())
	hub := githubtest.New(t)
	return serverless{t, hub, hub.Repo(sample.Project), t.TempDir()}
}

func statusOf(t *testing.T, cmd *exec.Cmd) (output string, status int) {
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func wantIn(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func (s serverless) run(wantStatus int, args string, wants ...string) {
	s.t.Helper()
	cmd := exec.Command(filepath.Join(binFolder, "dejapanic"), strings.Fields(args)...)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GITHUB_TOKEN=" + githubtest.Token, "DEJAPANIC_GITHUB_URL=" + s.hub.URL, "DEJAPANIC_CACHE_DIR=" + s.dir}
	out, status := statusOf(s.t, cmd)
	if status != wantStatus {
		s.t.Errorf("%s exited with %d:\n%s", args, status, out)
	}
	wantIn(s.t, out, wants...)
}

func (s serverless) write(name, text string) {
	check(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

// wantComment checks that an issue has so many comments, and how the last one reads.
func wantComment(t *testing.T, issue *githubtest.Issue, count int, want string) {
	t.Helper()
	if comments := issue.View().Comments; len(comments) != count || count > 0 && !strings.Contains(comments[count-1], want) {
		t.Errorf("issue %d has %q, want %d ending in %q", issue.Number, comments, count, want)
	}
}

func TestIssueGetsOneCommentThatFollowsTheAnswer(t *testing.T) {
	s := newServerless(t)
	first := s.repo.Issue("No author", crashIssue("nil-author", "v1.0.0"))
	second := s.repo.Issue("Segfault", crashIssue("nil-author", "v1.0.0"))
	second.Comment(issuetext.Marker + "\nA copy of the marker.")
	const judge = "dupes acme/shelf --issue 2 --comment"

	s.run(0, "dupes acme/shelf --issue 1 --comment", "No older issue")
	wantComment(t, first, 0, "")
	s.run(0, "dupes acme/shelf --issue 2 --json", `"verdict":"known"`, `"duplicate_of":1`)
	wantComment(t, second, 1, "A copy")
	s.run(0, judge, "posted")
	s.run(0, judge, "unchanged")
	s.run(0, judge+" --no-cache", "unchanged")
	wantComment(t, second, 2, "same crash as #1.")

	s.repo.Release("v1.1.0", first.Fix())
	s.run(0, judge, "edited")
	wantComment(t, second, 2, "#1, which was fixed in v1.1.0; you run v1.0.0.")
	second.Edit(crashIssue("nil-author", "v1.2.0"))
	s.run(0, judge)
	wantComment(t, second, 2, "you run v1.2.0, which has that fix")
	second.Edit(crashIssue("page-index", "v1.0.0"))
	s.run(0, judge+" --no-cache")
	wantComment(t, second, 2, "no longer applies")
}

func TestIssueWithACutDumpIsAskedForTheRest(t *testing.T) {
	s := newServerless(t)
	s.repo.Issue("No author", crashIssue("nil-author", "v1.0.0"))
	cut := s.repo.Issue("Cut", "```\npanic: runtime error: index out of range [3] with length 3\n\ngoroutine 1 [running]:\n```")
	s.run(0, "dupes acme/shelf --issue 2 --comment")
	wantComment(t, cut, 1, "is cut before")
	cut.CommentBy(githubtest.Reporter, crashIssue("nil-author", "v1.0.0"))
	s.run(0, "dupes acme/shelf --issue 2 --comment", "edited")
	wantIn(t, cut.View().Comments[0], "same crash as #1")
}

func TestIssueThatCannotBeTold(t *testing.T) {
	s := newServerless(t)
	s.repo.Issue("No author", crashIssue("nil-author", "v1.0.0"))
	locked := s.repo.Issue("Locked", crashIssue("nil-author", "v1.0.0"))
	locked.Lock()
	s.repo.Pull("Mend it", "")
	s.repo.Issue("Again", crashIssue("nil-author", "v1.0.0"))
	s.run(0, "dupes acme/shelf --issue 2 --comment", "same crash as #1")
	wantComment(t, locked, 0, "")
	s.run(2, "dupes acme/shelf --issue 3", "pull request")
	s.run(2, "dupes acme/shelf --issue 9", "no issue 9")
	s.run(2, "dupes acme/shelf --issue 0", "an issue's number")
	s.run(2, "dupes acme/shelf --comment", "needs --issue")
	s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			githubtest.Refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		}
		return r.Method == http.MethodPost
	})
	s.run(2, "dupes acme/shelf --issue 4 --comment", "same crash as #1", "issues: write")
}

func TestIssueIsToldDespiteAFailedSearchForTheFix(t *testing.T) {
	s := newServerless(t)
	s.repo.Release("v1.1.0", s.repo.Issue("No author", crashIssue("nil-author", "v1.0.0")).Fix())
	told := s.repo.Issue("Segfault", crashIssue("nil-author", "v1.0.0"))
	untold := s.repo.Issue("Again", crashIssue("nil-author", "v1.0.0"))
	s.run(0, "dupes acme/shelf --issue 2 --comment --no-cache")
	s.hub.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		fails := strings.Contains(r.URL.Path, "/compare/")
		if fails {
			githubtest.Refuse(w, http.StatusInternalServerError, "Server Error")
		}
		return fails
	})
	s.run(0, "dupes acme/shelf --issue 2 --comment", "The answer is partial")
	wantComment(t, told, 1, "fixed in v1.1.0")
	s.run(0, "dupes acme/shelf --issue 3 --comment", "The answer is partial")
	wantComment(t, untold, 1, "same crash as #1")
}

func TestIssueToldWithAPersonsToken(t *testing.T) {
	s := newServerless(t)
	s.hub.Grant("ghp_maintainer", githubtest.Account{Login: githubtest.Maintainer.Login, Role: "write", Scopes: "repo"})
	s.repo.Issue("No author", crashIssue("nil-author", "v1.0.0"))
	issue := s.repo.Issue("Segfault", crashIssue("nil-author", "v1.0.0"))
	issue.CommentBy(githubtest.Maintainer, issuetext.Marker+"\nAn earlier answer.")
	s.run(0, "dupes acme/shelf --issue 2 --comment --github-token ghp_maintainer", "edited")
	wantComment(t, issue, 1, "same crash as #1")
}

func TestIssueInALargeTracker(t *testing.T) {
	s := newServerless(t)
	s.repo.Release("v1.0.0", s.repo.Commit())
	fixed := s.repo.Issue("No author", crashIssue("nil-author", "v1.0.0"))
	s.repo.Issue("Paging", crashIssue("page-index", "v1.0.0"))
	s.repo.Pull("Mend it", "Fixes #1").Merge(fixed)
	for minor := 1; minor <= 20; minor++ {
		s.repo.Release(fmt.Sprintf("v1.%d.0", minor), s.repo.Commit())
	}
	for range 9_996 {
		s.repo.Issue("A wish", "")
	}
	last := s.repo.Issue("Paging again", crashIssue("page-index", "v1.0.0"))
	var left atomic.Int64
	left.Store(60)
	s.hub.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		spent := left.Add(-1) < 0
		if spent {
			githubtest.PrimaryLimit(w, http.StatusForbidden, time.Now().Add(time.Hour))
		}
		return spent
	})
	s.run(0, "dupes acme/shelf --issue 10000 --comment --json", `"partial":true`, `"duplicate_of":2`, "The answer is partial", "No comment was written")
	s.write("crash.log", sample.Text("page-index", "v1.0.0"))
	s.run(0, "match --github acme/shelf crash.log", "Known: issue 2", "The answer is partial")
	left.Store(60) // too few to start over
	s.run(0, "dupes acme/shelf --issue 10000 --comment", "posted")
	wantComment(t, last, 1, "#2")

	left.Store(1000)
	for _, next := range []struct{ number, bug, want string }{{"10001", "page-index", "#2."}, {"10002", "nil-author", "fixed in v1.1.0; you run v1.0.0"}} {
		issue := s.repo.Issue("It crashes", crashIssue(next.bug, "v1.0.0"))
		s.hub.Requests()
		s.run(0, "dupes acme/shelf --comment --issue "+next.number)
		wantComment(t, issue, 1, next.want)
		requests := s.hub.Requests()
		if t.Logf("issue %s took %d requests", next.number, len(requests)); len(requests) > 10 {
			t.Errorf("more than ten: %v", requests)
		}
	}
}

func TestMatchAgainstIssues(t *testing.T) {
	s := newServerless(t)
	s.repo.Release("v1.1.0", s.repo.Issue("No author", crashIssue("nil-author", "v1.0.0")).Fix())
	open := s.repo.Issue("Paging", crashIssue("page-index", "v1.0.0"))
	for name, text := range map[string]string{
		"old": sample.Text("nil-author", "v1.0.0"), "back": sample.Text("nil-author", "v1.2.0"),
		"known": sample.Text("page-index", "v1.1.0"), "new": sample.Text("fine-by-zero", "v1.0.0"),
	} {
		s.write(name, text)
	}
	s.run(0, "match --github acme/shelf old", "Known: issue 1, fixed in v1.1.0. You run v1.0.0")
	s.run(1, "match --github acme/shelf --fail-on regression back", "Regression: issue 1")
	s.run(0, "match --github acme/shelf --json known", `"verdict":"known"`, open.View().URL)
	for range 2 { // nothing is kept
		s.run(1, "match --github acme/shelf --fail-on new new", "New:")
	}
	s.run(2, "match --github acme/absent new", "no repository")
	for _, r := range s.hub.Requests() {
		if r.Method != http.MethodGet {
			t.Errorf("it wrote: %v", r)
		}
	}

	check(t, sample.WriteRepository(t.Context(), filepath.Join(s.dir, "src"), sample.Revisions()))
	s.run(0, "match --github acme/shelf --source src known", "Known: issue 2", "  code ")
}

func TestIssueIsNoDuplicateOfOneThatHasGone(t *testing.T) {
	s := newServerless(t)
	crash := crashIssue("nil-author", "v1.0.0")
	gone := []*githubtest.Issue{s.repo.Issue("No author", crash), s.repo.Issue("Segfault", crash)}
	s.repo.Issue("Again", crash)
	s.run(0, "dupes acme/shelf")
	for _, issue := range gone {
		issue.Delete()
	}
	s.repo.Issue("And again", crash)

	caches, err := filepath.Glob(filepath.Join(s.dir, "*", "acme", "*.db"))
	check(t, err)
	cache, err := sql.Open("sqlite", caches[0])
	check(t, err)
	_, err = cache.Exec(`UPDATE github_checks SET checked_at = checked_at - $1`, time.Hour.Milliseconds())
	check(t, errors.Join(err, cache.Close()))
	s.run(0, "dupes acme/shelf --issue 4", "same crash as #3")
}
