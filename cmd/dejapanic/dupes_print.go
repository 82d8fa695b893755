package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/web/api"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

func writeDupesJSON(out io.Writer, found *github.Findings) error {
	type line struct {
		Title         string            `json:"title"`
		Issues        []int             `json:"issues"`
		FixedIn       []string          `json:"fixed_in,omitempty"`
		AlreadyFixed  []int             `json:"already_fixed,omitempty"`
		Regressed     []int             `json:"regressed,omitempty"`
		ReportedAgain []int             `json:"reported_again,omitempty"`
		ProbableFix   *wire.ProbableFix `json:"probable_fix,omitempty"`
	}
	encoder := json.NewEncoder(out)
	for _, g := range found.Groups {
		next := line{Title: g.Title, FixedIn: g.FixedIn, ProbableFix: api.ProbableFix(found.Fixes[g.ID])}
		for _, m := range g.Members {
			next.Issues = append(next.Issues, m.Number)
			switch {
			case m.Fixed:
				next.AlreadyFixed = append(next.AlreadyFixed, m.Number)
			case m.Regressed:
				next.Regressed = append(next.Regressed, m.Number)
			case m.ReportedAgain:
				next.ReportedAgain = append(next.ReportedAgain, m.Number)
			}
		}
		if err := encoder.Encode(next); err != nil {
			return err
		}
	}
	return nil
}

func writeDupes(out io.Writer, found *github.Findings) {
	for _, g := range slices.Concat(found.Groups, found.Recurring, found.ProbablyFixed) {
		printLine(out, "%s", g.Title)
		for _, m := range g.Members {
			printLine(out, "  #%-6d %-6s  %s  %s", m.Number, m.State, m.CreatedAt.Format(time.DateOnly), strings.TrimSpace(m.Version+"  "+m.Title))
			for _, line := range []string{m.Reason, g.Note(m)} {
				if line != "" {
					printLine(out, "          %s", line)
				}
			}
		}
		if fix := found.Fixes[g.ID]; fix != nil {
			printLine(out, "  %s %q. %s", fix.Summary(), fix.Subject, fix.Reason)
		}
		printLine(out, "")
	}
}

func writeDupesSummary(out io.Writer, found *github.Findings) {
	for _, f := range found.Unread {
		printLine(out, "Could not read %s in #%d: %s", f.File, f.Number, f.Failure)
	}
	for _, note := range found.SourceNotes {
		printLine(out, "%s", note)
	}
	for _, what := range found.PutOff {
		printLine(out, "Left for the next run: %s", what)
	}
	if found.Unexamined > 0 {
		fmt.Fprintf(out, "To spare requests, this run did not look for the fix of %s. Run it again to go on.\n", phrase.Count(found.Unexamined, "closed issue"))
	}
	fmt.Fprintf(out, "Found %s of duplicates in %s and %s.\n",
		phrase.Count(len(found.Groups), "group"), phrase.Count(found.Issues, "issue"), phrase.Count(found.Comments, "comment"))
}
