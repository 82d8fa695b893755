package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// reportFlags are shared by run, submit and match.
type reportFlags struct {
	serverFlags
	Version string `env:"DEJAPANIC_VERSION" placeholder:"VERSION" help:"The version that crashed. By default the CI job's tag, the log's own, or git describe."`
	Commit  string `env:"DEJAPANIC_COMMIT" placeholder:"HASH" help:"By default, the CI job's or git's."`
	Branch  string `env:"DEJAPANIC_BRANCH" placeholder:"NAME" help:"By default, the CI job's or git's."`
	URL     string `placeholder:"URL" help:"A link to the job. By default, the CI system's."`
	failuresFlag

	labels      label.Set      // of --label
	unexplained ci.Unexplained // of the logs that were read
}

func (f *reportFlags) newLogs() *ingest.Logs { return &ingest.Logs{Tests: true, Failures: f.Failures} }

// readingOf returns a log's crashes, and notes the failed tests that they leave unexplained.
func (f *reportFlags) readingOf(logs *ingest.Logs) (*ingest.Reading, error) {
	f.unexplained.Add(logs.Unexplained())
	return logs.Reading(nil)
}

// An outgoing report is a log's crashes, already redacted.
type outgoing struct {
	reading *ingest.Reading
	// saved says that an earlier attempt wrote it, with these labels and key.
	saved  bool
	job    ci.Job
	labels label.Set
	key    string
	// builtHere says that it came from the code in the working directory.
	builtHere bool
}

var gitJob = sync.OnceValue(ci.FromGit)

func (f *reportFlags) describe(o *outgoing) {
	var labels label.Builder
	labels.AddSet(f.labels)
	labels.AddSet(o.labels)
	o.labels = labels.Set()
	given := ci.Job{Project: f.Project, Version: f.Version, Commit: f.Commit, Branch: f.Branch, URL: f.URL}
	if o.job, o.key = given.Or(o.job), cmp.Or(o.key, rand.Text()); o.saved {
		return
	}
	o.job = o.job.Or(ci.FromEnvironment())
	git := gitJob()
	// A log that names its version may be of another build than the one checked out here.
	if slices.ContainsFunc(o.reading.Crashes, func(c parse.Crash) bool { return c.Version != "" }) || f.Version != "" {
		if git.Version = ""; !o.builtHere {
			git = ci.Job{Project: git.Project}
		}
	}
	o.job = o.job.Or(git)
	for _, field := range []*string{&o.job.Version, &o.job.Commit, &o.job.Branch, &o.job.URL} {
		*field = redact.String(*field)
	}
}

// send posts each report to a project's path. With save, one that cannot be
// sent goes to a file. It says what fails, and returns the worst failure.
func (f *reportFlags) send(path string, reports []outgoing, save bool) (answers []wire.Report, failure error) {
	var unavailable error
	for _, o := range reports {
		f.describe(&o)
		var answer wire.Report
		err := unavailable // one wait is enough
		if err == nil {
			err = f.post(path, o, &answer)
		}
		if err == nil {
			answers = append(answers, withWarnings(answer, o.reading.Warnings))
			continue
		}
		if sayWarnings("warning", o.reading.Warnings); errors.Is(err, client.ErrNotPublic) && ci.GetsNoSecrets() {
			say("warning: GitHub gives this job no secrets, and the server has no public project %s, so its crashes were not sent", o.job.Project)
			continue
		}
		prefix := ""
		if _, passing := errors.AsType[*client.UnavailableError](err); passing && save {
			unavailable, prefix = err, "warning: "
		} else {
			failure = err
		}
		if save && !o.saved {
			err = saveReport(o, err)
		}
		say("%s%v", prefix, err)
	}
	return answers, cmp.Or(failure, unavailable)
}

// withWarnings adds what was cut here, which a server of an older release does not find in the text.
func withWarnings(answer wire.Report, warnings []string) wire.Report {
	for _, warning := range warnings {
		if !slices.Contains(answer.Warnings, warning) {
			answer.Warnings = append(answer.Warnings, warning)
		}
	}
	return answer
}

func (f *reportFlags) post(path string, o outgoing, answer *wire.Report) error {
	server, err := f.client()
	if err = cmp.Or(err, checkProject(o.job.Project)); err != nil {
		return err
	}
	query := url.Values{"version": {o.job.Version}, "commit": {o.job.Commit}, "branch": {o.job.Branch}, "url": {o.job.URL}, "label": o.labels.Pairs()}
	if o.job.DefaultBranch != "" {
		query.Set("default_branch", o.job.DefaultBranch)
	}
	return server.Call(context.Background(),
		client.Request{Method: http.MethodPost, Project: o.job.Project, Path: path, Query: query, Log: o.reading.Text, Key: o.key}, answer)
}

// saveReport adds to an error where its report now is.
func saveReport(o outgoing, cause error) error {
	path, err := ci.Save(".", o.job, o.labels.Pairs(), o.key, o.reading.Text)
	if err != nil {
		path, err = ci.Save(os.TempDir(), o.job, o.labels.Pairs(), o.key, o.reading.Text)
	}
	if err != nil {
		return fmt.Errorf("%w; the report could not be saved either: %w", cause, err)
	}
	return fmt.Errorf("%w; the report is saved, so send it later with: dejapanic submit %s", cause, path)
}

// tell gives the verdicts to a person or a program, and to GitHub Actions.
func (f *reportFlags) tell(out io.Writer, answers []wire.Report) {
	for _, report := range answers {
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
		if c.Kind == string(parse.KindFailure) { // its later lines are values, which the log above has
			c.Message, _, _ = strings.Cut(c.Message, "\n")
		}
		field("failure", c.Kind+": "+c.Message)
		if c.Site != nil {
			field("site", c.Site.Name()+" at "+shortPlace(*c.Site))
		}
		field("code", c.Code)
		field("matches", c.Matches)
		field("test", phrase.Test(c.Package, c.Test))
		if c.PassedOnRetry {
			field("flaky", "it passed on retry")
		}
		field("input", c.FuzzInput)
		field("rerun", c.Rerun)
		if alike.Count > 1 {
			field("count", fmt.Sprintf("%d times in this log", alike.Count))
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
	field("report", string(report.URL))
	for _, warning := range report.Warnings {
		field("warning", warning)
	}
}
