package app

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/brief"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// Brief is all that the user may know of a cluster, for an issue or a coding agent. address is that of its page.
func (a *App) Brief(ctx context.Context, scope Scope, c *triage.Cluster, address string) (b brief.Brief, err error) {
	b = brief.Brief{Title: c.Title, Kind: c.Kind, Message: c.Message, Site: c.Site, Standing: standingOf(scope, c), Links: []string{address}}
	for _, issue := range c.Issues[:min(len(c.Issues), 10)] {
		b.Links = append(b.Links, issue.URL)
	}
	if b.History, err = a.History(ctx, scope, c); err != nil {
		return b, err
	}
	sample, err := kept.SampleOf(ctx, a.Store, c)
	if errors.Is(err, store.ErrNotFound) {
		b.Notes = []string{"No text of its crashes is kept."}
		return b, nil
	}
	if err != nil {
		return b, err
	}
	f, options := cluster.NewFingerprint(sample.Crash), scope.Grouping(sample.Frames)
	f.Version, f.Commit = sample.Row.Version, sample.Row.Commit
	b.Hang = f.Explain(sample.Crash, hang.Options{Modules: options.Modules})
	note := a.ReadSource(ctx, scope, func(ctx context.Context, repo *source.Repo) error {
		seen, err := repo.Examine(ctx, sample.Crash, f, options, hang.Options{})
		if err == nil && len(seen.Frames) > 0 {
			b.Code, b.Hang, b.Notes = brief.ListingOf(seen.Code), seen.Hang, []string{seen.Found.Note}
		}
		return err
	})
	if note != "" {
		b.Notes = []string{note}
	}
	b.Version, b.Frames, b.Previous = sample.Row.Version, b.Hang.Leading(sample.Crash).Frames, sample.Previous
	return b, nil
}

func standingOf(scope Scope, c *triage.Cluster) []string {
	sentences := []string{fmt.Sprintf("Cluster %d of %s is %s. It has had %s, from %s to %s.",
		c.ID, scope.Name, c.Status, phrase.Count(c.Count, "crash"), c.FirstSeen.Format(time.DateOnly), c.LastSeen.Format(time.DateOnly))}
	add := func(format string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			sentences = append(sentences, fmt.Sprintf(format, brief.Quote(text)))
		}
	}
	add("It is flagged as %s.", string(c.Flag))
	add("The highest versions that have it are %s.", c.Versions[max(0, len(c.Versions)-10):]...)
	add("It was resolved as fixed in %s.", c.FixedIn...)
	add("Its fixing commit was given as %s.", c.FixCommit)
	add("It is assigned to %s.", c.Assignee)
	for _, issue := range c.Issues[:min(len(c.Issues), 10)] {
		add("It is tracked in %s.", strings.TrimSuffix(issue.Name(scope.Name)+", "+issue.State, ", "))
	}
	return sentences
}
