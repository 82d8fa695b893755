package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

type clustersCommand struct {
	serverFlags
	Status       string   `predictor:"status" group:"Filters" help:"open, resolved or ignored."`
	Kind         string   `predictor:"kind" group:"Filters" help:"panic, fatal, signal, race, timeout, deadlock, dump, trace or failure."`
	View         string   `predictor:"view" group:"Filters" help:"new, spikes, regressions, growing, quiet, unlinked, closed-but-happening, probably-fixed or duplicates."`
	Issue        string   `group:"Filters" placeholder:"NUMBER" help:"Linked to this issue."`
	Function     string   `group:"Filters" help:"With this in a function's name."`
	File         string   `group:"Filters" help:"With this in a file's path."`
	Test         string   `group:"Filters" help:"With this in a failing test's name."`
	Version      string   `group:"Filters" help:"Seen in this version."`
	FirstVersion string   `group:"Filters" help:"New in this version."`
	Since        string   `group:"Filters" help:"Seen since a date, or in the last 12h or 7d."`
	Branch       string   `group:"Filters" help:"Seen on this branch."`
	Assignee     string   `group:"Filters" help:"Assigned to this name, or to me."`
	Label        []string `group:"Filters" sep:"none" placeholder:"KEY=VALUE" help:"Seen with this label. Repeat it to ask for several."`
	All          bool     `help:"List those of all projects that the token may read, as it does when no project is named or found."`
	Sort         string   `predictor:"sort" help:"last_seen (the default), first_seen or count."`
	Limit        uint     `default:"100" help:"How many to list; 0 for all."`
	Words        []string `arg:"" optional:"" name:"word" help:"Words to search for, an issue's number or a signature."`
}

func (*clustersCommand) Help() string {
	return `Examples:

    dejapanic clusters --status open --sort count
    dejapanic clusters --test TestCheckout --json
    dejapanic clusters --label environment=production --since 7d
    dejapanic clusters --all --view regressions
    dejapanic clusters nil pointer`
}

func (c *clustersCommand) Run() error {
	server, project, err := c.connect()
	if across := server != nil && (c.All || project == ""); across {
		project, err = "", nil
	}
	if err != nil {
		return err
	}
	request := client.Request{Project: project, Path: "/clusters", Query: url.Values{
		"status": {c.Status}, "kind": {c.Kind}, "view": {c.View}, "issue": {c.Issue}, "function": {c.Function}, "file": {c.File},
		"test": {c.Test}, "version": {c.Version}, "sort": {c.Sort}, "q": {strings.TrimSpace(strings.Join(c.Words, " "))},
		"first_version": {c.FirstVersion}, "since": {c.Since}, "branch": {c.Branch}, "assignee": {c.Assignee}, "label": c.Label,
	}}
	projectColumn := func(text string) string {
		if project != "" {
			return ""
		}
		return ci.Line(text) + "\t"
	}
	table, listed := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), 0
	more, err := client.Each(context.Background(), server, request, int(c.Limit), func(found wire.ListedCluster) error {
		if listed++; c.JSON {
			return printJSON(found)
		}
		if listed == 1 {
			fmt.Fprintln(table, "ID\t"+projectColumn("PROJECT")+"STATUS\tCOUNT\tLAST SEEN\tISSUES\tTITLE")
		}
		var issues []string
		for _, issue := range found.Issues[:min(len(found.Issues), 3)] {
			issues = append(issues, fmt.Sprint("#", issue.Number))
		}
		_, err := fmt.Fprintf(table, "%d\t%s%s\t%d\t%s\t%s\t%s\n", found.ID, projectColumn(found.Project), ci.Line(cmp.Or(string(found.Flag), found.Status)), found.Count,
			humanize.Time(found.LastSeen), strings.Join(issues, " "), ci.Line(found.Title))
		return err
	})
	if err := cmp.Or(err, table.Flush()); err != nil {
		return err
	}
	switch file := slices.IndexFunc(c.Words, isFile); {
	case more:
		say("there are more: use --limit 0 for all")
	case listed > 0:
	case file >= 0:
		say("no cluster has these words. To look up the crashes in that file, run: dejapanic match %s", c.Words[file])
	case c.Token == "":
		say("no cluster matches in a public project: dejapanic login signs in for private ones")
	default:
		say("no cluster matches: try fewer words or filters, or send a crash with dejapanic submit")
	}
	return nil
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}
