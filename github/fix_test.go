package github_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/githubtest"
)

func (s *story) crash() *githubtest.Issue { return s.repo.Issue("Crash", form("nil-author", "v1.0.0")) }

func TestABuildWithABackportRegresses(t *testing.T) {
	for name, version := range map[string]string{"by its version": "v1.2.6", "by its commit alone": ""} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				issue, base := s.crash(), s.repo.Commit()
				s.repo.Release("v1.3.0", issue.Fix())
				before := s.repo.CommitOn(base)
				backport := s.repo.CommitOn(before)
				s.repo.Release("v1.2.5", backport)
				s.sync()
				c := s.cluster()
				s.Admin(http.MethodPatch, fmt.Sprint("/api/v1/clusters/", c.ID), fmt.Sprintf(`{"status":"resolved","fixed_in":["v1.2.5","v1.3.0"],"fix_commit":%q}`, c.FixCommit)).Want(http.StatusOK)
				log := paste("nil-author", "v1.1.0")
				s.want("before the backport", s.Post(log, "commit="+before).Verdict, "fixed")
				s.want("after it", s.Post(log, "version="+version+"&commit="+s.repo.CommitOn(backport)).Verdict, "regression")
			})
		})
	}
}

// Each story closes an issue, and returns the commit that fixed it, if any.
var closes = []struct {
	name     string
	story    func(*story, *githubtest.Issue) string
	standing string
}{
	{"a backport that says Fixes", func(s *story, i *githubtest.Issue) string {
		base := s.repo.Commit()
		commit := s.repo.Pull("Fix", "Fixes #1").Merge(i)
		s.repo.Pull("Backport", "Fixes #1").MergeInto("release-1.2", base, i)
		return commit
	}, "resolved"},
	{"only a side branch says Fixes", func(s *story, i *githubtest.Issue) string {
		s.repo.Pull("Try", "Fixes #1").MergeInto("experiment", s.repo.Commit(), i)
		i.Close("completed")
		return ""
	}, "open"},
	{"linked in the sidebar", func(s *story, i *githubtest.Issue) string {
		return s.repo.Pull("Fix", "It checks for nil.").MergeLinked(i)
	}, "resolved"},
	{"before a rename", func(s *story, i *githubtest.Issue) string {
		defer s.repo.Rename("acme/library")
		return i.Fix()
	}, "resolved"},
	{"a chart is released first", func(s *story, i *githubtest.Issue) string {
		commit := i.Fix()
		s.repo.Release("helm-chart-4.11.3", commit)
		s.repo.Release("shelf-4.11.3", commit)
		s.repo.Release("controller-v1.12.0", commit)
		return commit
	}, "resolved v1.12.0"},
	{"only a chart is released", func(s *story, i *githubtest.Issue) string {
		s.repo.Release("v1.0.0", s.repo.Commit())
		commit := i.Fix()
		s.repo.Release("shelf-0.4.0", commit)
		return commit
	}, "resolved"},
	{"closed by hand, releases later", func(s *story, i *githubtest.Issue) string {
		s.repo.Release("v1.0.0", s.repo.Commit())
		commit := s.repo.Pull("Fix", "Resolves #1").Merge(i)
		s.repo.Release("v1.1.0", commit)
		s.repo.Release("v1.2.0", s.repo.Commit())
		s.repo.Commit()
		i.Close("completed")
		s.repo.Release("v1.3.0", s.repo.Commit())
		return commit
	}, "resolved v1.1.0"},
	{"eight patch releases come first", func(s *story, i *githubtest.Issue) string {
		old, commit := s.repo.Commit(), i.Fix()
		for n := range 8 {
			s.repo.Release(fmt.Sprint("v1.0.", n+1), s.repo.CommitOn(old))
		}
		s.repo.Release("v1.1.0", commit)
		return commit
	}, "resolved v1.1.0"},
	{"plain tags without a v", func(s *story, i *githubtest.Issue) string {
		s.repo.Tag("1.9.0", s.repo.Commit())
		commit := i.Fix()
		s.repo.Tag("1.10.0-rc.1", commit)
		s.repo.Tag("1.10.0", commit)
		s.repo.Tag("1.11.0", s.repo.Commit())
		return commit
	}, "resolved v1.10.0"},
	{"the diff is huge", func(s *story, i *githubtest.Issue) string {
		s.repo.MakeDiffsHuge()
		commit := i.Fix()
		s.repo.Release("v1.1.0", s.repo.Commit())
		return commit
	}, "resolved v1.1.0"},
}

func TestWhatFixedAnIssueAndInWhichVersion(t *testing.T) {
	for _, c := range closes {
		t.Run(c.name, func(t *testing.T) {
			tell(t, func(s *story) {
				commit := c.story(s, s.crash())
				s.sync()
				s.want("the cluster", s.standing(), c.standing)
				s.want("its fix", s.cluster().FixCommit, commit)
			})
		})
	}
}

func TestAVersionFindsItsTagWithoutAV(t *testing.T) {
	tell(t, func(s *story) {
		issue := s.crash()
		s.repo.Release("1.0.5", s.repo.Commit())
		issue.Fix()
		s.sync()
		s.want("verdict", s.Post(paste("nil-author", "v1.0.0"), "version=1.0.5").Verdict, "fixed")
	})
}

func TestAFineGrainedTokenLearnsOfAMerge(t *testing.T) {
	const token = "github_pat_server"
	tell(t, func(s *story) {
		s.hub.Grant(token, githubtest.Account{Login: "ann", Role: "write"})
		issue := s.crash()
		commit := s.repo.Pull("Fix", "Fixes #1").Merge(issue)
		s.sync()
		s.want("its fix", s.cluster().FixCommit, commit)
	}, func(c *github.Config) { c.Token = token })
}

func TestAPrivateMemberIsNoStranger(t *testing.T) {
	tell(t, func(s *story) {
		s.repo.AddPrivateMember("shy")
		s.repo.Release("v1.1.0", s.crash().Fix())
		s.sync()
		s.repo.Issue("Again", form("nil-author", "v1.2.0"))
		s.sync()
		s.want("from a stranger", s.standing(), "resolved unconfirmed v1.1.0")
		s.repo.IssueBy(githubtest.Author{Login: "shy", Association: "NONE"}, "Confirmed", form("nil-author", "v1.1.0"))
		s.sync()
		s.want("from the member", s.standing(), "open regression v1.1.0")
	})
}
