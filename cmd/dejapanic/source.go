package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/mattn/go-isatty"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
)

// sourceFlag is shared by the commands that can read a project's repository.
type sourceFlag struct {
	Source   string `xor:"source" placeholder:"DIR" predictor:"folder" help:"The project's git repository, bare or not. By default, the current one if it is the crash's own."`
	NoSource bool   `xor:"source" help:"Read no repository."`

	repo *source.Repo // the one that was named, if any
	// checkout is the repository that the command runs in, once current has looked for it.
	checkout    *source.Repo
	checkoutErr error
	looked      bool
	// used and missed say that a crash had its source, and that one with a site had none.
	used, missed bool
	status       statusLine
	hangs        hangReader
}

func (f *sourceFlag) openSource(ctx context.Context) (err error) {
	f.repo, err = f.open(ctx, f.Source)
	return err
}

func (f *sourceFlag) open(ctx context.Context, dir string) (*source.Repo, error) {
	if dir == "" || f.NoSource {
		return nil, nil
	}
	repo, err := source.Open(ctx, dir)
	if err != nil && dir == f.Source {
		return nil, fmt.Errorf("%w: give --source the top folder of a git clone, or leave it out", err)
	}
	if err != nil {
		return nil, err
	}
	repo.Progress = f.status.show
	return repo, nil
}

// current returns the checkout that the command runs in, or nil. Nobody asked for it, so an error only means that it is not used.
func (f *sourceFlag) current(ctx context.Context) *source.Repo {
	if !f.looked {
		f.looked = true
		f.checkout, f.checkoutErr = f.open(ctx, source.Checkout("."))
	}
	return f.checkout
}

// repoFor returns the repository that was named, or else the current one if a crash is its own, or else nil.
func (f *sourceFlag) repoFor(ctx context.Context, c *parse.Crash) *source.Repo {
	if f.repo != nil {
		return f.repo
	}
	if repo := f.current(ctx); repo != nil {
		if own, _ := repo.Owns(ctx, c); own {
			f.used = true
			return repo
		}
	}
	f.missed = f.missed || c.Site(nil) >= 0
	return nil
}

func (f *sourceFlag) whyOff() string {
	switch {
	case f.checkoutErr != nil:
		return unreadable(f.checkoutErr)
	case f.checkout == nil:
		return "This folder is in no git repository."
	}
	return "The crash fits no commit of the repository that this folder is in."
}

// suggestSource says what the source would have added, if no crash had it.
func (f *sourceFlag) suggestSource(gain string) {
	if f.missed && !f.used && !f.NoSource {
		say("in the project's checkout, or with --source DIR, this also %s", gain)
	}
}

func unreadable(err error) string { return "The source could not be read: " + err.Error() + "." }

// A statusLine tells a terminal what is being done, until it is cleared.
type statusLine struct{ shown bool }

func (s *statusLine) show(doing string) {
	if isatty.IsTerminal(os.Stderr.Fd()) {
		fmt.Fprint(os.Stderr, "\r\x1b[K", ci.Line(doing), "…")
		s.shown = true
	}
}

func (s *statusLine) clear() {
	if s.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	s.shown = false
}

// sourceFacts is what the repository says about a crash. Without one it is empty.
type sourceFacts struct {
	releases    []string
	match, note string
	statements  []statement.Statement
	// hang is set for a dump, with or without the source. hangOptions is what it was explained with.
	hang        *hang.Hang
	hangOptions hang.Options
	// code is the site's line, and nils names its function's nil arguments.
	code string
	nils []string
}

// lookUp says on standard error what did not fit or went wrong. The command then goes on without source.
func (f *sourceFlag) lookUp(ctx context.Context, file string, c *parse.Crash, fingerprint *cluster.Fingerprint, opts cluster.Options) sourceFacts {
	var facts sourceFacts
	var err error
	if repo := f.repoFor(ctx, c); repo != nil {
		facts, err = f.findFacts(ctx, repo, c, fingerprint, opts)
	}
	f.status.clear()
	if err != nil {
		facts = sourceFacts{note: unreadable(err)}
	}
	if facts.note != "" {
		say("%s: %s", file, facts.note)
	}
	if facts.hang == nil {
		f.explainHang(&facts, c, opts.Modules, nil)
	}
	return facts
}

func (f *sourceFlag) findFacts(ctx context.Context, repo *source.Repo, c *parse.Crash, fingerprint *cluster.Fingerprint, opts cluster.Options) (sourceFacts, error) {
	found, err := repo.Find(ctx, c, fingerprint, opts)
	if err != nil {
		return sourceFacts{}, err
	}
	return f.factsOf(ctx, repo, found, c, opts.Modules)
}

func (f *sourceFlag) explainHang(facts *sourceFacts, c *parse.Crash, modules []string, code *hang.Code) {
	facts.hangOptions = f.hangs.next(c, modules, code)
	facts.hang = hang.Explain(c, facts.hangOptions)
}

// siteOf returns a crash's site, or nil. That of a hang is where it is stuck.
func (s sourceFacts) siteOf(c *parse.Crash, modules []string) *parse.Frame {
	if s.hang != nil && len(c.Goroutines) > 0 {
		return s.hang.Site
	}
	if i := c.Site(modules); i >= 0 {
		return &c.Frames[i]
	}
	return nil
}

func (f *sourceFlag) factsOf(ctx context.Context, repo *source.Repo, found *source.Finding, c *parse.Crash, modules []string) (sourceFacts, error) {
	facts := sourceFacts{releases: append([]string{}, found.Releases()...), match: found.Match(), note: found.Note, statements: found.Statements}
	if err := nameFrames(ctx, repo, found, c); err != nil {
		return facts, err
	}
	f.explainHang(&facts, c, found.Modules, found.Hang)
	site := facts.siteOf(c, modules)
	if site == nil {
		return facts, nil
	}
	code, err := repo.Code(ctx, found, *site)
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
	if s.hang != nil {
		hints = append(hints, s.hang.Summary)
	}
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
