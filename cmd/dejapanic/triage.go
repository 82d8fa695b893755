package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// triageFlags are shared by the commands that change one cluster. They take a maintainer's or the administrator's token.
type triageFlags struct {
	serverFlags
	ID int64 `arg:"" name:"cluster" help:"The cluster's number."`
}

// change sends one request about the cluster, and prints the cluster that it answers with.
func (f *triageFlags) change(request client.Request) error {
	server, err := f.client()
	if err != nil {
		return err
	}
	var c wire.FullCluster
	request.Path = fmt.Sprint("/clusters/", f.ID, request.Path)
	if err := server.Call(context.Background(), request, &c); err != nil {
		return err
	}
	if f.JSON {
		return printJSON(c)
	}
	for _, note := range c.Notes {
		say("%s", note)
	}
	stands := c.Status
	if len(c.FixedIn) > 0 && c.Flag == "" {
		stands += " in " + strings.Join(c.FixedIn, ", ")
	}
	printLine(os.Stdout, "Cluster %d is %s, with %s and %s: %s", c.ID, stands, phrase.Count(c.Count, "crash"), phrase.Count(len(c.Issues), "issue"), c.Title)
	return nil
}

func (f *triageFlags) edit(fields map[string]any) error {
	return f.change(client.Request{Method: http.MethodPatch, JSON: fields})
}

type resolveCommand struct {
	triageFlags
	FixedIn   []string `placeholder:"VERSION" help:"The first version with the fix, for each release line; or one build, such as 77d01ee."`
	FixCommit string   `placeholder:"COMMIT" help:"The fixing commit."`
	NextBuild bool     `help:"Every build that is first seen from now on has the fix."`
}

func (*resolveCommand) Help() string {
	return `Examples:

    dejapanic resolve 1 --fixed-in v2.17.0
    dejapanic resolve 2 --next-build`
}

func (c *resolveCommand) Run() error {
	return c.edit(map[string]any{
		"status": "resolved", "fixed_in": append([]string{}, c.FixedIn...), "fix_commit": c.FixCommit, "fixed_in_next_build": c.NextBuild,
	})
}

type ignoreCommand struct {
	triageFlags
	Until        string `placeholder:"DATE" help:"Until a date, or for a span such as 7d."`
	UntilCount   int64  `placeholder:"N" help:"Until so many more crashes."`
	UntilVersion string `placeholder:"VERSION" help:"Until it is seen in a newer version than this."`
}

func (*ignoreCommand) Help() string {
	return `With several ends, the first that comes opens the cluster again.

Examples:

    dejapanic ignore 3 --until 30d --until-count 100`
}

func (c *ignoreCommand) Run() error {
	return c.edit(map[string]any{"status": "ignored", "ignore_until": wire.IgnoreUntil{Date: c.Until, Count: c.UntilCount, Version: c.UntilVersion}})
}

type reopenCommand struct{ triageFlags }

func (*reopenCommand) Help() string {
	return `Examples:

    dejapanic reopen 3`
}

func (c *reopenCommand) Run() error { return c.edit(map[string]any{"status": "open"}) }

type linkCommand struct {
	triageFlags
	Issue string `arg:"" help:"Its number, its address, or a name like acme/shop#12."`
	Undo  bool   `help:"Unlink it instead."`
}

func (*linkCommand) Help() string {
	return `Examples:

    dejapanic link 1 12
    dejapanic link 1 12 --undo`
}

func (c *linkCommand) Run() error {
	if c.Undo {
		return c.change(client.Request{Method: http.MethodDelete, Path: "/issues", Query: url.Values{"url": {c.Issue}}})
	}
	return c.change(client.Request{Method: http.MethodPost, Path: "/issues", JSON: map[string]string{"url": c.Issue}})
}

type fileCommand struct{ triageFlags }

func (*fileCommand) Help() string {
	return `The project's settings must let maintainers file issues.

Examples:

    dejapanic file 1`
}

func (c *fileCommand) Run() error {
	return c.change(client.Request{Method: http.MethodPost, Path: "/file"})
}

type mergeCommand struct {
	triageFlags
	Into int64 `arg:"" optional:"" help:"The cluster that stays."`
	Undo bool  `help:"Take the first cluster's merge back."`
}

func (*mergeCommand) Help() string {
	return `Examples:

    dejapanic merge 2 1
    dejapanic merge 2 --undo`
}

func (c *mergeCommand) Run() error {
	switch {
	case c.Undo:
		return c.change(client.Request{Method: http.MethodPost, Path: "/unmerge"})
	case c.Into == 0:
		return errors.New("name the cluster to merge into, as in: dejapanic merge 2 1")
	}
	return c.change(client.Request{Method: http.MethodPost, Path: "/merge", JSON: map[string]int64{"into": c.Into}})
}
