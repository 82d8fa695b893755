package main

import (
	"context"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/web/api"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// issuesFlags let a command take its verdicts from a repository's issues.
type issuesFlags struct {
	GitHub string `name:"github" placeholder:"OWNER/REPO" predictor:"project" help:"Take the verdicts from this repository's issues, with no server."`
	surveyFlags
}

// matchIssues sends nothing of the logs anywhere. It says what fails, as send does.
func (f *issuesFlags) matchIssues(flags *reportFlags, reports []outgoing) (answers []wire.Report, err error) {
	if len(reports) == 0 {
		return nil, nil
	}
	logs := make([]ingest.Submission, len(reports))
	for i, o := range reports {
		flags.addJob(&o)
		logs[i] = ingest.Submission{Reading: o.reading, Version: o.job.Version, Commit: o.job.Commit, Branch: o.job.Branch, URL: o.job.URL}
	}
	err = f.survey(f.GitHub, func(ctx context.Context, s *github.Survey, repo string) error {
		project, matched, err := s.Match(ctx, repo, logs)
		for i, report := range matched {
			answers = append(answers, reports[i].named(api.WithoutServer(project, report)))
		}
		return err
	})
	if err != nil {
		say("%v", err)
	}
	return answers, err
}
