package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// tell gives the verdicts to a person or a program, and to GitHub Actions.
func (f *reportFlags) tell(out io.Writer, answers []wire.Report) {
	for _, report := range answers {
		sayNotice(report.Notice)
		if !f.JSON {
			printVerdicts(out, report)
		} else if err := printJSON(report); err != nil {
			say("warning: %v", err)
		}
	}
	if f.JSON {
		out = os.Stderr // the runner reads commands there too
	}
	f.unexplained.Print(out)
	if ci.InGitHubActions() {
		if err := ci.TellGitHub(out, answers, f.unexplained); err != nil {
			say("warning: %v", err)
		}
	}
}

// printVerdicts starts each line with words of its own, so that a log's text never starts one.
func printVerdicts(out io.Writer, report wire.Report) {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(out, "  %s %s\n", asideStyle.Sprintf("%-8s", name), ci.Line(value))
		}
	}
	for _, alike := range ci.Distinct(report) {
		c := alike.First
		style := siteStyle
		if c.Verdict == "new" || c.Verdict == "regression" {
			style = failureStyle
		}
		fmt.Fprintln(out, "dejapanic:", style.Sprint(ci.Line(c.Summary)))
		field("verdict", c.Verdict)
		field("file", c.LogFile)
		if c.Kind == string(parse.KindFailure) { // its later lines are values, which the log above has
			c.Message, _, _ = strings.Cut(c.Message, "\n")
		}
		field("failure", c.Kind+": "+c.Message)
		if c.Site != nil {
			field("site", c.Site.Name()+" at "+shortPlace(*c.Site))
		}
		if c.Hang != nil {
			field("hang", c.Hang.Summary)
		}
		field("code", c.Code)
		field("matches", c.Matches)
		if fix := c.ProbableFix; fix != nil {
			field("fix", strings.TrimSpace(fix.Summary+" "+string(fix.Reason)))
		}
		field("test", phrase.Test(c.Package, c.Test))
		if c.PassedOnRetry {
			field("flaky", "it passed on retry")
		}
		field("input", c.FuzzInput)
		field("rerun", c.Rerun)
		if alike.Count > 1 {
			field("count", ci.Times(report, alike.Count)+" in this log")
		}
		if c.Cluster != nil {
			field("cluster", c.Cluster.URL)
			for _, issue := range c.Cluster.Issues {
				field("issue", issue.URL)
			}
		}
		if len(c.Similar) > 0 && (c.Verdict == "new" || c.Verdict == "incomplete") {
			field("similar", c.Similar[0].Cluster.URL+" "+c.Similar[0].Cluster.Title)
		}
	}
	if report.URL != "" {
		field("project", report.Project+map[bool]string{true: " (public)", false: " (private)"}[report.Public])
	}
	field("report", string(report.URL))
	for _, warning := range report.Warnings {
		field("warning", warning)
	}
}
