package main

import (
	"context"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
)

// sourceFlag is shared by the commands that can read a project's repository.
type sourceFlag struct {
	Source string `placeholder:"DIR" help:"The project's git repository, bare or not. It tells the releases that fit a crash, and the statement at fault."`

	repo *source.Repo // nil without the flag
}

func (f *sourceFlag) openSource(ctx context.Context) (err error) {
	if f.Source != "" {
		f.repo, err = source.Open(ctx, f.Source)
	}
	return err
}

// sourceFacts is what the repository says about a crash. Without one it is empty.
type sourceFacts struct {
	releases    []string
	match, note string
	statements  []statement.Statement
	// code is the site's line, and nils names its function's nil arguments.
	code string
	nils []string
}

// lookUp says on standard error what did not fit or went wrong. The command then goes on without source.
func (f *sourceFlag) lookUp(ctx context.Context, file string, c *parse.Crash, fingerprint *cluster.Fingerprint, opts cluster.Options) sourceFacts {
	if f.repo == nil {
		return sourceFacts{}
	}
	facts, err := findFacts(ctx, f.repo, c, fingerprint, opts)
	if err != nil {
		facts = sourceFacts{note: "The source could not be read: " + err.Error() + "."}
	}
	if facts.note != "" {
		say("%s: %s", file, facts.note)
	}
	return facts
}

func findFacts(ctx context.Context, repo *source.Repo, c *parse.Crash, f *cluster.Fingerprint, opts cluster.Options) (sourceFacts, error) {
	found, err := repo.Find(ctx, c, f, opts)
	if err != nil {
		return sourceFacts{}, err
	}
	facts := sourceFacts{releases: append([]string{}, found.Releases()...), match: found.Match(), note: found.Note, statements: found.Statements}
	if err := nameFrames(ctx, repo, found, c); err != nil {
		return facts, err
	}
	site := c.Site(opts.Modules)
	if site < 0 {
		return facts, nil
	}
	code, err := repo.Code(ctx, found, c.Frames[site])
	if code != nil {
		facts.code, facts.nils = code.Text, code.Nil
	}
	return facts, err
}

// nameFrames gives the frames that showed only a file and a line their functions from the source.
func nameFrames(ctx context.Context, repo *source.Repo, found *source.Finding, c *parse.Crash) error {
	for i, frame := range c.Frames {
		if module, _ := frame.Module(); !frame.Unnamed() || frame.Standard() || module != "" && !frame.Own(repo.Modules()) {
			continue
		}
		code, err := repo.Code(ctx, found, frame)
		if err != nil {
			return err
		}
		if code != nil {
			c.Frames[i].Func = code.Func
		}
	}
	return nil
}

func (s sourceFacts) hints() (hints []string) {
	if s.code != "" {
		hints = append(hints, "Code: "+s.code)
	}
	if len(s.nils) > 0 {
		hints = append(hints, "Nil: "+strings.Join(s.nils, ", "))
	}
	if s.match != "" {
		hints = append(hints, "The lines match "+s.match+".")
	}
	return hints
}
