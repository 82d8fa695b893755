package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/ci"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

type showCommand struct {
	serverFlags
	Markdown bool  `help:"Print one self-contained brief, for an issue or a coding agent."`
	ID       int64 `arg:"" help:"The cluster's number."`
}

func (*showCommand) Help() string {
	return `Examples:

    dejapanic show 3
    dejapanic show --markdown 3
    dejapanic show --json 3`
}

func (c *showCommand) Run() error {
	server, err := c.client()
	if err != nil {
		return err
	}
	if c.Markdown {
		var brief wire.Brief
		if err := server.Call(context.Background(), client.Request{Method: http.MethodGet, Path: fmt.Sprint("/clusters/", c.ID, "/brief")}, &brief); err != nil {
			return fmt.Errorf("cluster %d: %w", c.ID, err)
		}
		for line := range strings.Lines(brief.Markdown) {
			fmt.Println(ci.Line(strings.TrimSuffix(line, "\n")))
		}
		return nil
	}
	var found wire.FullCluster
	if err := server.Call(context.Background(), client.Request{Method: http.MethodGet, Path: fmt.Sprint("/clusters/", c.ID)}, &found); err != nil {
		return fmt.Errorf("cluster %d: %w", c.ID, err)
	}
	if c.JSON {
		return printJSON(found)
	}
	field := func(name string, words ...string) {
		if value := strings.TrimSpace(strings.Join(words, " ")); value != "" {
			fmt.Printf("  %s %s\n", asideStyle.Sprintf("%-9s", name), ci.Line(value))
		}
	}
	fmt.Printf("Cluster %d: %s\n", found.ID, failureStyle.Sprint(ci.Line(found.Title)))
	field("page", found.URL)
	field("status", found.Status, string(found.Flag))
	field("fix", append(found.FixedIn, string(found.FixCommit))...)
	if h := found.History; h != nil && h.PerhapsFixedBy != nil {
		fix := source.Fix{Commit: source.Commit(*h.PerhapsFixedBy), Release: string(h.FixedIn)}
		field("fix", fix.Summary(), string(h.FixReason))
	}
	field("count", fmt.Sprintf("%d, from %s to %s", found.Count, found.FirstSeen.Format(time.DateOnly), found.LastSeen.Format(time.DateOnly)))
	field("versions", found.Versions...)
	for _, key := range found.Labels {
		field("label", commonestValues(key)...)
	}
	field("failure", found.Kind+":", found.Message)
	if found.Hang != nil {
		field("hang", found.Hang.Summary)
		for _, line := range pileUpLines(found.Hang) {
			field("waiting", line)
		}
	}
	field("note", found.Notes...)
	for _, issue := range found.Issues {
		field("issue", issue.URL, string(issue.State), issue.Title)
	}
	siteAt := slices.IndexFunc(found.Frames, func(f parse.Frame) bool { return found.Site != nil && found.Site.Func == f.Func })
	if found.Site != nil && siteAt < 0 {
		field("site", found.Site.Name(), shortPlace(*found.Site))
	}
	for i, frame := range found.Frames {
		name := "frame"
		if i == siteAt {
			name = "site"
		}
		field(name, frame.Name(), shortPlace(frame))
	}
	for _, similar := range found.Similar {
		field("similar", similar.Cluster.URL, similar.Reason)
	}
	for _, other := range found.Upstream {
		field("elsewhere", other.URL, other.Project)
	}
	return nil
}

// commonestValues gives words such as "pod=api-0 (12)", and none for a key that is not counted by value.
func commonestValues(key wire.LabelCounts) (words []string) {
	const shown = 3
	for _, v := range key.Values[:min(len(key.Values), shown)] {
		words = append(words, fmt.Sprintf("%s=%s (%d)", key.Key, v.Value, v.Count))
	}
	if len(key.Values) > shown {
		words = append(words, "and others")
	}
	return words
}
