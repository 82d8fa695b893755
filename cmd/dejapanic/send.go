package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// reportFlags are shared by run, submit and match.
type reportFlags struct {
	serverFlags
	Version string `env:"DEJAPANIC_VERSION" placeholder:"VERSION" help:"The version that crashed. By default the CI job's tag, the log's own or, for run and in CI, git describe."`
	Commit  string `env:"DEJAPANIC_COMMIT" placeholder:"HASH" help:"By default the CI job's or, for run, git's."`
	Branch  string `env:"DEJAPANIC_BRANCH" placeholder:"NAME" help:"By default the CI job's or, for run, git's."`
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

// send posts each report to a project's path. With save, one that does not
// reach the server goes to a file. It says what fails, and returns the worst failure.
func (f *reportFlags) send(path string, reports []outgoing, save bool) (answers []wire.Report, failure error) {
	var unavailable error
	for _, o := range reports {
		f.addJob(&o)
		var answer wire.Report
		err := unavailable // one wait is enough
		if err == nil {
			err = f.post(path, o, &answer)
		}
		if err == nil {
			answers = append(answers, o.named(withWarnings(answer, o.reading.Warnings())))
			continue
		}
		if sayWarnings("warning", o.reading.Warnings()); errors.Is(err, client.ErrNotPublic) && ci.GetsNoSecrets() {
			say("warning: GitHub gives this job no secrets, and the server has no public project %s, so its crashes were not sent", o.job.Project)
			continue
		}
		if _, passing := errors.AsType[*client.UnavailableError](err); passing && save {
			unavailable = err
			if !o.saved {
				err = saveReport(o, err)
			}
			say("warning: %v", err)
			continue
		}
		if failure == nil || failure.Error() != err.Error() { // a wrong token is wrong for every file
			say("%v", err)
		}
		failure = err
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
	query := url.Values{"version": {o.job.Version}, "commit": {o.job.Commit}, "branch": {o.job.Branch}, "url": {o.job.URL}, "label": o.labels.Pairs(), "fits": o.fits}
	if o.inferred {
		query.Set("inferred", "true")
	}
	if o.job.DefaultBranch != "" {
		query.Set("default_branch", o.job.DefaultBranch)
	}
	return server.Call(context.Background(),
		client.Request{Method: http.MethodPost, Project: o.job.Project, Path: path, Query: query, Log: o.reading.Text(), Key: o.key, Notice: &answer.Notice}, answer)
}

// saveReport adds to an error where its report now is.
func saveReport(o outgoing, cause error) error {
	if o.inferred { // a guess must not come back as a name
		o.job.Project = ""
	}
	path, err := ci.Save(".", o.job, o.labels.Pairs(), o.key, o.reading.Text())
	if err != nil {
		path, err = ci.Save(os.TempDir(), o.job, o.labels.Pairs(), o.key, o.reading.Text())
	}
	if err != nil {
		return fmt.Errorf("%w; the report could not be saved either: %w", cause, err)
	}
	return fmt.Errorf("%w; the report is saved, so send it later with: dejapanic submit %s", cause, path)
}
