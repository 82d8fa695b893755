package ci

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"strings"

	"github.com/dejapanic/dejapanic/internal/version"
)

// An event is what started a GitHub workflow.
type event struct {
	Repository  repository   `json:"repository"`
	WorkflowRun *workflowRun `json:"workflow_run"`
	Issue       *struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	PullRequest *struct {
		Head struct {
			Repo repository `json:"repo"`
		} `json:"head"`
	} `json:"pull_request"`
}

type repository struct {
	Name          string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
}

type workflowRun struct {
	ID             int64      `json:"id"`
	Event          string     `json:"event"`
	HeadBranch     string     `json:"head_branch"`
	HeadSHA        string     `json:"head_sha"`
	HeadRepository repository `json:"head_repository"`
}

// readEvent gives an empty event where there is none to read.
func readEvent() (e event) {
	if text, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH")); err == nil {
		_ = json.Unmarshal(text, &e)
	}
	return e
}

// fullVersion matches the end of a release's tag. A branch is rather called v1.2 or release-1.2.x.
var fullVersion = regexp.MustCompile(`(^|[/@-])v\d+\.\d+\.\d+|^\d+\.\d+\.\d+`)

// ref returns the tag or the branch that the run was for. GitHub gives either as head_branch.
func (r *workflowRun) ref(e event) (tag, branch string) {
	name := r.HeadBranch
	switch {
	case strings.HasPrefix(r.Event, "pull_request") || r.HeadRepository.Name != e.Repository.Name:
		return "", proposed(cmp.Or(name, "main"), "", e.Repository.DefaultBranch)
	case name == e.Repository.DefaultBranch || git("rev-parse", "--verify", "--quiet", "refs/remotes/origin/"+name) != "":
		return "", name
	case r.Event == "release" || git("rev-parse", "--verify", "--quiet", "refs/tags/"+name) != "":
		return name, ""
	case version.Ordered(name) && fullVersion.MatchString(name) && !strings.HasPrefix(name, "release"): // a checkout has no tags by default
		return name, ""
	}
	return "", name
}

// AnswersIssue reports whether an issue, and not a pull request, started this job.
func AnswersIssue() bool {
	issue := readEvent().Issue
	return InGitHubActions() && issue != nil && issue.PullRequest == nil
}

// GetsNoSecrets reports whether GitHub withholds the repository's secrets from this job: it is a fork's or Dependabot's.
func GetsNoSecrets() bool {
	e := readEvent()
	fromFork := e.PullRequest != nil && e.PullRequest.Head.Repo.Name != e.Repository.Name
	return InGitHubActions() && (fromFork || os.Getenv("GITHUB_ACTOR") == "dependabot[bot]")
}
