package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/github/syncer"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/source/modules"
	"github.com/dejapanic/dejapanic/store"
)

// surveyFlags are shared by the commands that read a repository's issues with no server.
type surveyFlags struct {
	GitHubURL   string `name:"github-url" env:"DEJAPANIC_GITHUB_URL" default:"https://github.com" help:"Your Enterprise server, if any."`
	GitHubToken string `name:"github-token" env:"DEJAPANIC_GITHUB_TOKEN,GITHUB_TOKEN,GH_TOKEN" placeholder:"TOKEN" help:"Without one, GitHub allows 60 requests an hour: about 5,000 issues and comments."`
	CacheDir    string `env:"DEJAPANIC_CACHE_DIR" placeholder:"DIR" predictor:"folder" help:"Where to keep what was read. By default, in your cache directory."`
	NoCache     bool   `help:"Read everything afresh, and keep nothing."`
	sourceFlag
}

// survey opens a repository's cache for as long as use takes.
func (c *surveyFlags) survey(name string, use func(ctx context.Context, s *github.Survey, repo string) error) error {
	site, err := rest.ParseSite(c.GitHubURL)
	if err != nil {
		return err
	}
	repo, err := repoName(name, site)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if c.repo == nil {
		if err := c.openSource(ctx); err != nil {
			return err
		}
	}
	if c.repo == nil {
		if current := c.current(ctx); current != nil && current.IsCloneOf(ctx, site.Web.Host, repo) {
			c.repo = current
		}
	}
	c.missed = c.repo == nil
	file, discard, err := c.cacheFile(site, repo)
	if err != nil {
		return err
	}
	defer discard()
	db, err := store.Open(ctx, file)
	if err != nil {
		return fmt.Errorf("%w: delete the cache %s, or use --no-cache", err, file)
	}
	defer db.Close()
	progress := surveyProgress{terminal: isatty.IsTerminal(os.Stderr.Fd())}
	survey := github.Survey{
		Config: github.Config{Site: site, Token: strings.TrimSpace(c.GitHubToken), SharedToken: ci.InGitHubActions()}, Store: db,
		Source: c.repo, Dependencies: modules.FromEnvironment(), Progress: progress.show,
	}
	err = use(ctx, &survey, repo)
	progress.clear()
	c.status.clear()
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

var repoPath = regexp.MustCompile(`^/?(\w[\w.-]*/[\w.-]*\w[\w.-]*)(?:/|/issues/?)?$`)

func repoName(text string, site rest.Site) (string, error) {
	name := strings.TrimPrefix(text, site.Web.Host)
	if u, err := url.Parse(text); err == nil && u.Host != "" {
		if name = u.Path; !strings.EqualFold(strings.TrimPrefix(u.Host, "www."), site.Web.Host) {
			return "", fmt.Errorf("%q is not on %s: name its GitHub with --github-url", text, site.Web.Host)
		}
	}
	m := repoPath.FindStringSubmatch(strings.TrimSuffix(name, ".git"))
	if m == nil {
		return "", fmt.Errorf("%q is not a repository: write it as owner/repo", text)
	}
	return m[1], nil
}

// cacheFile names a database for one repository. Only its owner can read it, since the repository may be private.
func (c *surveyFlags) cacheFile(site rest.Site, repo string) (file string, discard func(), err error) {
	dir := c.CacheDir
	if base, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(base, "dejapanic")
	}
	if c.NoCache || dir == "" {
		dir, err = os.MkdirTemp("", "dejapanic-dupes-")
		return filepath.Join(dir, "dupes.db"), func() { os.RemoveAll(dir) }, err
	}
	file = filepath.Join(dir, strings.ReplaceAll(site.Web.Host, ":", "_"), fmt.Sprintf("%s.%d.db", strings.ToLower(repo), cluster.Scheme))
	if c.repo != nil { // what the source decided must not show in a run without it
		file += "-source"
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", nil, fmt.Errorf("%w: choose another place with --cache-dir, or use --no-cache", err)
	}
	return file, func() {}, nil
}

// surveyProgress rewrites one line of a terminal. To a log it prints a line now and then.
type surveyProgress struct {
	terminal bool
	last     string
	shownAt  time.Time
}

func (p *surveyProgress) show(s syncer.Status) {
	line := fmt.Sprintf("Reading %s: %s and %s so far", cmp.Or(s.Phase, "done"), phrase.Count(s.Issues, "issue"), phrase.Count(s.Comments, "comment"))
	waiting := s.State == syncer.StateWaiting
	if waiting {
		line = ci.Line(s.Detail) + "; waiting until " + s.Until.Local().Format(time.TimeOnly)
	}
	switch {
	case s.State == syncer.StateDone || line == p.last:
		return
	case p.terminal && !waiting:
		fmt.Fprint(os.Stderr, "\r\x1b[K", line)
	case waiting || time.Since(p.shownAt) > 10*time.Second:
		p.clear()
		fmt.Fprintln(os.Stderr, line)
		p.shownAt = time.Now()
	}
	p.last = line
}

func (p *surveyProgress) clear() {
	if p.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
