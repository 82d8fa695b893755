package main

import (
	"bufio"
	"context"
	"errors"
	"os"

	"github.com/dejapanic/dejapanic/github"
)

type dupesCommand struct {
	Repo    string `arg:"" name:"owner/repo" help:"The repository, by name or address."`
	JSON    bool   `help:"Print a line of JSON for each group, or for the issue."`
	Issue   *int   `placeholder:"N" help:"Judge only this issue."`
	Comment bool   `help:"With --issue, comment on it if it is a duplicate, is already fixed or has a cut dump."`
	surveyFlags
}

func (*dupesCommand) Help() string {
	return `Reads every issue and comment, and prints the issues that are one crash, oldest first. Only --comment writes to GitHub.

Examples:

    GITHUB_TOKEN=$(gh auth token) dejapanic dupes acme/shelf
    dejapanic dupes acme/shelf --json | jq -c .issues
    GITHUB_TOKEN=$(gh auth token) dejapanic dupes acme/shelf --issue 2 --comment
    dejapanic dupes acme/shelf --github-url https://github.example.com`
}

func (c *dupesCommand) Run() error {
	if c.Issue != nil {
		return c.judgeIssue(*c.Issue)
	}
	if c.Comment {
		return errors.New("--comment needs --issue, with the number of the issue to comment on")
	}
	var found *github.Findings
	err := c.survey(c.Repo, func(ctx context.Context, s *github.Survey, repo string) (err error) {
		found, err = s.Run(ctx, repo)
		return err
	})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	if !c.JSON {
		writeDupes(out, found)
	} else if err := writeDupesJSON(out, found); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	writeDupesSummary(os.Stderr, found)
	c.suggestSource("groups by the statement at fault, and names the issues that are probably fixed")
	return nil
}
