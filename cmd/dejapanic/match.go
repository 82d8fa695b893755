package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

type matchCommand struct {
	logFlags
	issuesFlags
}

func (*matchCommand) Help() string {
	return `It gives the verdicts that submit would, and stores nothing. A public project needs no token.
With --github, the verdicts come from a repository's issues, and no server is needed.

Examples:

    dejapanic match --server https://crashes.example.com --project acme/shelf crash.txt
    dejapanic match --source ~/src/shelf crash.txt
    dejapanic match --github acme/shelf crash.txt`
}

func (c *matchCommand) Run() error {
	if err := c.openSource(context.Background()); err != nil {
		return err
	}
	return c.sendLogs(false, func(reports []outgoing) (answers []wire.Report, failure error) {
		if c.GitHub != "" {
			return c.matchIssues(&c.reportFlags, reports)
		}
		if !slices.ContainsFunc(reports, c.hasSource) {
			return c.send("/match", reports, false)
		}
		for _, o := range reports {
			answer, err := c.matchWithSource(o)
			answers, failure = append(answers, answer...), cmp.Or(failure, err)
		}
		return answers, failure
	})
}

func (c *matchCommand) hasSource(o outgoing) bool {
	return slices.ContainsFunc(o.reading.Crashes(), func(crash parse.Crash) bool { return c.repoFor(context.Background(), &crash) != nil })
}

// matchWithSource sends no code. If a log states no build, it tells
// the server which releases fit. It adds the code to the answer.
func (c *matchCommand) matchWithSource(o outgoing) ([]wire.Report, error) {
	seen := make([]sourceFacts, len(o.reading.Crashes()))
	for i := range seen {
		crash := &o.reading.Crashes()[i]
		f := cluster.NewFingerprint(crash)
		f.Version, f.Commit = cmp.Or(c.Version, f.Version), c.Commit
		seen[i] = c.lookUp(context.Background(), "the log", crash, f, cluster.Options{})
	}
	o.fits = seen[0].releases
	answers, err := c.send("/match", []outgoing{o}, false)
	for _, answer := range answers {
		// The server may leave out a stranger's later crashes.
		for i := range answer.Crashes[:min(len(answer.Crashes), len(seen))] {
			crash := &answer.Crashes[i]
			crash.Code = cmp.Or(seen[i].code, crash.Code)
			if seen[i].hangOptions.Code != nil {
				crash.Hang = seen[i].hang.Record()
			}
		}
	}
	return answers, err
}
