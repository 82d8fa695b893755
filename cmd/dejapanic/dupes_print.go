package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/internal/phrase"
)

func writeDupesJSON(out io.Writer, groups []writing.Group) error {
	type line struct {
		Title         string   `json:"title"`
		Issues        []int    `json:"issues"`
		FixedIn       []string `json:"fixed_in,omitempty"`
		AlreadyFixed  []int    `json:"already_fixed,omitempty"`
		Regressed     []int    `json:"regressed,omitempty"`
		ReportedAgain []int    `json:"reported_again,omitempty"`
	}
	encoder := json.NewEncoder(out)
	for _, g := range groups {
		next := line{Title: g.Title, FixedIn: g.FixedIn}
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
	for _, g := range slices.Concat(found.Groups, found.Recurring) {
		printLine(out, "%s", g.Title)
		for _, m := range g.Members {
			printLine(out, "  #%-6d %-6s  %s  %s", m.Number, m.State, m.CreatedAt.Format(time.DateOnly), strings.TrimSpace(m.Version+"  "+m.Title))
			for _, line := range []string{m.Reason, g.Note(m)} {
				if line != "" {
					printLine(out, "          %s", line)
				}
			}
		}
		printLine(out, "")
	}
}

func writeDupesSummary(out io.Writer, found *github.Findings) {
	for _, f := range found.Unread {
		printLine(out, "Could not read %s in #%d: %s", f.File, f.Number, f.Failure)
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
