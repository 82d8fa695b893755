package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/version"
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
		if c.repo == nil {
			return c.send("/match", reports, false)
		}
		for _, o := range reports {
			answer, err := c.matchWithSource(o)
			answers, failure = append(answers, answer...), cmp.Or(failure, err)
		}
		return answers, failure
	})
}

// matchWithSource sends no code. If a log states no build, it states the highest
// release that fits, and adds what it has found to the answer.
func (c *matchCommand) matchWithSource(o outgoing) ([]wire.Report, error) {
	seen := make([]sourceFacts, len(o.reading.Crashes()))
	for i := range seen {
		crash := &o.reading.Crashes()[i]
		f := cluster.NewFingerprint(crash)
		f.Version, f.Commit = cmp.Or(c.Version, f.Version), c.Commit
		seen[i] = c.lookUp(context.Background(), "the log", crash, f, cluster.Options{})
	}
	flags, releases := c.reportFlags, seen[0].releases
	inferred := len(releases) > 0 && c.Version+c.Commit+o.reading.Crashes()[0].Version == ""
	if inferred {
		flags.Version = releases[len(releases)-1]
	}
	answers, err := flags.send("/match", []outgoing{o}, false)
	for _, answer := range answers {
		// The server may leave out a stranger's later crashes.
		for i := range answer.Crashes[:min(len(answer.Crashes), len(seen))] {
			crash := &answer.Crashes[i]
			if crash.Code = cmp.Or(seen[i].code, crash.Code); inferred {
				admitInferred(crash, seen[0])
			}
		}
	}
	return answers, err
}

// admitInferred corrects a verdict that took the highest of some releases for the one that crashed.
func admitInferred(crash *wire.Crash, seen sourceFacts) {
	crash.Summary = strings.Replace(crash.Summary, "You run "+crash.Version, "Your lines match "+seen.match, 1)
	crash.Matches = seen.match
	if crash.Verdict != string(triage.VerdictRegression) || len(seen.releases) == 1 {
		return
	}
	if has, _ := version.HasFix(seen.releases[0], crash.Cluster.FixedIn); !has {
		crash.Verdict = string(triage.VerdictRecurred)
		crash.Summary = "Recurred: it was fixed, and your lines match " + seen.match + ", not all of which have the fix."
	}
}
