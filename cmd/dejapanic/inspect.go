package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/internal/copies"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/brief"
	"github.com/dejapanic/dejapanic/source/modules"
	"github.com/dejapanic/dejapanic/web/api"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

type inspectCommand struct {
	JSON     bool     `xor:"format" help:"Print a line of JSON for each file."`
	Markdown bool     `xor:"format" help:"Print a brief for an issue or a coding agent, with secrets taken out."`
	Modules  []string `name:"module" placeholder:"PREFIX" help:"A prefix of the project's own import paths. By default the repository tells."`
	GoProxy  string   `name:"goproxy" env:"DEJAPANIC_GOPROXY" placeholder:"URL" help:"A module proxy, https or file, for dependencies that are in neither vendor/ nor the module cache."`
	sourceFlag
	baselineFlag
	failuresFlag
	Files []string `arg:"" optional:"" name:"file" help:"A log or paste, or a folder, zip or tar of them, gzipped or not. With none, or with -, standard input is read."`

	dependencies *modules.Reader
}

func (*inspectCommand) Help() string {
	return `In the crash's own checkout it shows the code, the builds that fit, and the commit that probably fixed it.
The word "inspect" may be left out. The status is 0 if a crash was found, 1 if none was, and 2 on an error.

Examples:

    dejapanic crash.txt
    dejapanic inspect --source ~/src/shelf crash.txt
    dejapanic inspect --markdown crash.txt
    dejapanic inspect --baseline healthy.txt hang.txt
    dejapanic inspect --goproxy https://proxy.golang.org crash.txt`
}

func (c *inspectCommand) Run() error {
	if err := c.prepare(); err != nil {
		return err
	}
	return reportFiles(c.Files, c.parse, c.write)
}

func (c *inspectCommand) prepare() error {
	c.dependencies = modules.FromEnvironment()
	if err := c.dependencies.UseProxy(c.GoProxy); err != nil {
		return err
	}
	if err := c.openSource(context.Background()); err != nil {
		return err
	}
	return c.hangs.openBaseline(c.Baseline)
}

func (c *inspectCommand) write(w io.Writer, name string, report *parse.Report) error {
	if c.JSON {
		return c.writeJSON(w, name, report)
	}
	return c.writeBriefs(w, name, report)
}

// An inspection is all that can be told of one crash.
type inspection struct {
	crash       *parse.Crash
	fingerprint *cluster.Fingerprint
	options     cluster.Options
	facts       sourceFacts
	// code and history are nil without the source.
	code    *source.Code
	history *source.History
}

func (c *inspectCommand) inspect(ctx context.Context, crash *parse.Crash) inspection {
	defer c.status.clear()
	in := inspection{crash: crash, fingerprint: cluster.NewFingerprint(crash), options: cluster.Options{Modules: c.Modules}}
	if repo := c.repoFor(ctx, crash); repo != nil {
		if err := c.addSource(ctx, &in, repo); err != nil {
			in.facts.note = strings.TrimSpace(in.facts.note + " " + unreadable(err))
		}
	}
	if in.facts.hang == nil {
		c.explainHang(&in.facts, crash, in.options.Modules, nil)
	}
	return in
}

func (c *inspectCommand) addSource(ctx context.Context, in *inspection, repo *source.Repo) error {
	// The fingerprint is a copy: a hang is explained for good once the history has narrowed its builds.
	seen, err := repo.Examine(ctx, in.crash, new(*in.fingerprint), in.options, hang.Options{})
	if err != nil {
		return err
	}
	in.options.Modules, in.code = seen.Found.Modules, seen.Code
	history, historyErr := repo.History(ctx, source.Bug{First: seen.Located, Newest: seen.Located, Dependencies: c.dependencies})
	in.history = &history
	found := seen.Found
	if len(seen.Frames) > 0 && in.code == nil {
		found = history.Narrow(found)
		if in.code, err = repo.Code(ctx, found, seen.Frames[0]); err != nil {
			return err
		}
	}
	in.facts, err = c.factsOf(ctx, repo, found, in.crash, in.options.Modules)
	in.facts.releases, in.facts.match = append([]string{}, seen.Found.Releases()...), seen.Found.Match()
	return cmp.Or(err, historyErr)
}

type inspectedCrash struct {
	parsedCrash
	History *wire.History `json:"history"`
}

func (c *inspectCommand) writeJSON(w io.Writer, name string, report *parse.Report) error {
	file := newParsedFile[inspectedCrash](name, report)
	for i := range report.Crashes {
		in := c.inspect(context.Background(), &report.Crashes[i])
		file.Crashes = append(file.Crashes, inspectedCrash{
			parsedCrash: newParsedCrash(in.crash, in.fingerprint, in.options.Modules, in.facts),
			History:     api.History(in.history),
		})
	}
	return file.write(w)
}

func (c *inspectCommand) writeBriefs(w io.Writer, name string, report *parse.Report) error {
	sayNoCrash(w, name, report)
	onlyLog := slices.Equal(inputNames(c.Files), []string{name})
	distinct := copies.Count(report.Crashes, copyKey)
	for _, alike := range distinct {
		b := c.briefOf(c.inspect(context.Background(), &alike.First))
		if c.Markdown {
			fmt.Fprintln(w, redact.String(b.Markdown()))
			continue
		}
		if len(report.Crashes) > 1 || !onlyLog {
			asideStyle.Fprintf(w, "%s: crash %d of %d%s\n", displayName(name), alike.Index+1, len(report.Crashes), andMoreLikeIt(alike.Count))
		}
		writeBrief(w, b)
	}
	sayWarnings(name, report.Warnings)
	return nil
}

func (c *inspectCommand) briefOf(in inspection) brief.Brief {
	in.fingerprint.Explain(in.crash, in.facts.hangOptions)
	b := brief.Brief{
		Title: in.fingerprint.Title(in.options), Kind: in.crash.Kind, Message: in.crash.Message,
		Version: in.crash.VersionOf(in.options.Modules), Match: in.facts.match, Site: in.fingerprint.Site(in.options),
		Hang: in.facts.hang, Frames: in.facts.hang.Leading(in.crash).Frames, Previous: in.crash.Previous,
		Code: brief.ListingOf(in.code), History: in.history, Notes: []string{in.facts.note},
	}
	if h := b.Hang; h != nil {
		b.Site = h.Site
		if h.Verdict == hang.Healthy { // there is nothing to find a fix for
			b.Frames, b.Code, b.History = nil, nil, nil
		}
	}
	diagnosis := cluster.Diagnose(in.crash, in.options)
	if in.history != nil && in.history.Dependency != nil {
		diagnosis.Upstream = nil // the history says more
	}
	b.Cause = diagnosisHints(diagnosis)
	if in.crash.Truncated {
		b.Notes = append(b.Notes, "The stack is cut short.")
	}
	if in.history == nil && in.facts.note == "" && !c.NoSource {
		b.Notes = append(b.Notes, c.whyOff()+" Run this in the project's checkout, or with --source DIR, for the code, the builds that fit and the fix.")
	}
	return b
}

func writeBrief(w io.Writer, b brief.Brief) {
	for i, line := range b.Text() {
		switch line = ci.Line(line); {
		case i == 0 && b.Hang != nil:
			line = failureStyle.Sprint(strings.ToUpper(line[:1]) + line[1:])
		case i == 0:
			line = failureStyle.Sprint("Crash: " + line)
		case strings.HasPrefix(line, "    >"):
			line = siteStyle.Sprint(line)
		case line != "" && line[0] != ' ':
			line = ownStyle.Sprint(line)
		}
		fmt.Fprintln(w, line)
	}
	fmt.Fprintln(w)
}
