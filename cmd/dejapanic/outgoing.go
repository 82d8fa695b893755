package main

import (
	"cmp"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// An outgoing report is a log's crashes, already redacted.
type outgoing struct {
	reading *ingest.Reading
	// file is its log's path, if there may be others.
	file string
	// saved says that an earlier attempt wrote it, with these labels and key.
	saved  bool
	job    ci.Job
	labels label.Set
	key    string
	// fits lists the releases that its lines fit, by a repository on this machine.
	fits []string
	// inferred says that only git's remotes name its project.
	inferred bool
	// builtHere says that it came from the code in the working directory.
	builtHere bool
}

var gitJob = sync.OnceValue(ci.FromGit)

func (f *reportFlags) addJob(o *outgoing) {
	var labels label.Builder
	labels.AddSet(f.labels)
	labels.AddSet(o.labels)
	o.labels = labels.Set()
	given := ci.Job{Project: f.Project, Version: f.Version, Commit: f.Commit, Branch: f.Branch, URL: f.URL}
	o.job, o.key = given.Or(o.job), cmp.Or(o.key, rand.Text())
	if o.saved {
		o.inferred = o.job.Project == ""
		o.job.Project = cmp.Or(o.job.Project, gitJob().Project)
		return
	}
	job, git := ci.FromEnvironment(), gitJob()
	statesVersion := f.Version != "" || slices.ContainsFunc(o.reading.Crashes(), func(c parse.Crash) bool { return c.Version != "" })
	// The checkout is the build that crashed only if the command ran here, or if this is CI and nothing says otherwise.
	switch {
	case o.builtHere && statesVersion:
		git.Version = ""
	case !o.builtHere && (statesVersion || !ci.InCI()):
		git = ci.Job{Project: git.Project}
	}
	if ci.AnswersIssue() && !o.builtHere { // the log is somebody's paste
		job.Commit, job.Branch, git = "", "", ci.Job{Project: git.Project}
	}
	o.inferred = o.job.Or(job).Project == ""
	o.job = o.job.Or(job).Or(git)
	redact.Strings(&o.job.Version, &o.job.Commit, &o.job.Branch, &o.job.URL)
}

// named gives an answer's crashes their file, whose name the server has not been told.
func (o outgoing) named(answer wire.Report) wire.Report {
	for i := range answer.Crashes {
		answer.Crashes[i].LogFile = o.file
	}
	return answer
}
