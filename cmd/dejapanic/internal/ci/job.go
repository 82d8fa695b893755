// Package ci learns what a job is building, and reports verdicts to its CI system.
package ci

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Job is where a report comes from. What is not known is empty.
type Job struct {
	Project, Version, Commit, Branch, URL string
	DefaultBranch                         string
}

// Or fills in what j lacks from other.
func (j Job) Or(other Job) Job {
	return Job{
		cmp.Or(j.Project, other.Project), cmp.Or(j.Version, other.Version), cmp.Or(j.Commit, other.Commit),
		cmp.Or(j.Branch, other.Branch), cmp.Or(j.URL, other.URL), cmp.Or(j.DefaultBranch, other.DefaultBranch),
	}
}

// InCI reports whether this is a job of any CI system. Nearly all set CI.
func InCI() bool {
	return InGitHubActions() || slices.ContainsFunc([]string{"CI", "GITLAB_CI", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION"}, func(name string) bool {
		return !slices.Contains([]string{"", "false", "0"}, os.Getenv(name))
	})
}

// FromEnvironment reads GitHub Actions' or GitLab CI's variables.
func FromEnvironment() Job {
	switch env := os.Getenv; {
	case InGitHubActions():
		event := readEvent()
		j := Job{Project: env("GITHUB_REPOSITORY"), Commit: env("GITHUB_SHA"), DefaultBranch: event.Repository.DefaultBranch}
		ref := cmp.Or(env("GITHUB_REF_NAME"), strings.TrimPrefix(strings.TrimPrefix(env("GITHUB_REF"), "refs/heads/"), "refs/tags/"))
		run := env("GITHUB_RUN_ID")
		switch earlier := event.WorkflowRun; {
		case earlier != nil: // the variables are the default branch's, but the logs are that run's
			j.Commit, run = earlier.HeadSHA, strconv.FormatInt(earlier.ID, 10)
			j.Version, j.Branch = earlier.ref(event)
		case event.Issue != nil && event.Issue.PullRequest != nil: // they are here too, so git tells the commit
			j.Commit, j.Branch = "", fmt.Sprint("pull/", event.Issue.Number)
		case env("GITHUB_REF_TYPE") == "tag" || strings.HasPrefix(env("GITHUB_REF"), "refs/tags/"):
			j.Version = ref
		default:
			j.Branch = cmp.Or(proposed(env("GITHUB_HEAD_REF"), env("GITHUB_BASE_REF"), j.DefaultBranch), ref)
		}
		if run != "" {
			j.URL = cmp.Or(env("GITHUB_SERVER_URL"), "https://github.com") + "/" + j.Project + "/actions/runs/" + run
		}
		return j
	case env("GITLAB_CI") == "true":
		j := Job{Project: ownerAndRepo(env("CI_PROJECT_PATH")), Version: env("CI_COMMIT_TAG"), Commit: env("CI_COMMIT_SHA"), URL: env("CI_JOB_URL")}
		j.DefaultBranch = env("CI_DEFAULT_BRANCH")
		if j.Version == "" {
			j.Branch = cmp.Or(proposed(env("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"), env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), j.DefaultBranch),
				env("CI_COMMIT_BRANCH"), env("CI_COMMIT_REF_NAME"))
		}
		return j
	}
	return Job{}
}

// proposed names a pull request's branch. A fork's "main" must not pass for the project's.
func proposed(head, base, usual string) string {
	if head != "" && slices.Contains([]string{base, usual, "main", "master", "trunk"}, head) {
		return "fork/" + head
	}
	return head
}

// FromGit asks the repository around the working directory, if there is one.
func FromGit() Job {
	return Job{
		Project: ownerAndRepo(cmp.Or(git("remote", "get-url", "upstream"), git("remote", "get-url", "origin"))),
		Version: git("describe", "--tags", "--dirty"),
		Commit:  git("rev-parse", "--verify", "HEAD"),
		Branch:  git("symbolic-ref", "--short", "HEAD"),
	}
}

// git returns "" if the command fails.
func git(args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, "git", args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// ownerAndRepo takes the end of a remote's address or of a GitLab path.
func ownerAndRepo(remote string) string {
	parts := strings.FieldsFunc(strings.TrimSuffix(strings.TrimRight(remote, "/"), ".git"), func(r rune) bool { return r == '/' || r == ':' })
	if len(parts) < 2 || strings.Contains(parts[len(parts)-2], "@") {
		return ""
	}
	return strings.Join(parts[len(parts)-2:], "/")
}
