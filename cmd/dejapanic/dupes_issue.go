package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/web/api"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

func (c *dupesCommand) judgeIssue(number int) error {
	if number < 1 {
		return errors.New("--issue takes an issue's number, such as 12")
	}
	if c.Comment && strings.TrimSpace(c.GitHubToken) == "" {
		return errors.New("--comment needs a token that may write issues: set GITHUB_TOKEN")
	}
	var j *github.Judgement
	failure := c.survey(c.Repo, func(ctx context.Context, s *github.Survey, repo string) (err error) {
		j, err = s.Judge(ctx, repo, number, c.Comment)
		return err
	})
	if j == nil {
		return failure
	}
	// The answer stands even if GitHub refused the comment.
	return errors.Join(failure, c.printJudgement(number, j))
}

func (c *dupesCommand) printJudgement(number int, j *github.Judgement) error {
	var warnings []string
	for _, f := range j.Unread {
		warnings = append(warnings, fmt.Sprintf("Could not read %s: %s", f.File, f.Failure))
	}
	if j.Partial != "" && c.Comment && j.Comment == "" {
		warnings = append(warnings, j.Partial+" No comment was written.")
	} else if j.Partial != "" {
		warnings = append(warnings, j.Partial)
	}
	line := struct {
		Issue       int                   `json:"issue"`
		Verdict     string                `json:"verdict"`
		Summary     string                `json:"summary"`
		DuplicateOf int                   `json:"duplicate_of,omitempty"`
		Version     string                `json:"version,omitempty"`
		FixedIn     []string              `json:"fixed_in,omitempty"`
		ProbableFix *wire.ProbableFix     `json:"probable_fix,omitempty"`
		Comment     github.CommentOutcome `json:"comment,omitempty"`
		Partial     bool                  `json:"partial,omitempty"`
	}{Issue: number, Verdict: string(j.Verdict), Summary: j.Summary(), Version: j.Version, FixedIn: j.FixedIn, Comment: j.Comment, Partial: j.Partial != ""}
	line.ProbableFix = api.ProbableFix(j.ProbableFix)
	originalURL := ""
	if j.Original != nil {
		line.DuplicateOf, originalURL = j.Original.Number, j.Original.URL
	}
	if line.Partial {
		line.Summary = "From the part that was read: " + line.Summary
	}
	var failure error
	if ci.InGitHubActions() {
		failure = ci.TellGitHubOfIssue(os.Stderr, line.Verdict, originalURL, warnings)
	} else {
		for _, warning := range warnings {
			say("warning: %s", warning)
		}
	}
	if c.JSON {
		return errors.Join(failure, printJSON(line))
	}
	printLine(os.Stdout, "Issue %d: %s", number, line.Summary)
	if j.Comment != "" {
		printLine(os.Stdout, "The comment was %s.", j.Comment)
	}
	return failure
}
