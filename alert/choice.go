package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// An Event is a kind of news that a project can choose.
type Event struct {
	// Name is what the API and the webhook call it, and Noun what the text counts.
	Name, Noun string
	// About says when it happens.
	About string
	// repeat is the action that repeats it for some labels, if any.
	action, repeat triage.Action
}

// Events lists them, the gravest first.
var Events = []Event{
	{"regression", "regression", "A resolved crash is back in a build that has the fix", triage.ActionRegressed, triage.ActionReturned},
	{spike, "spike", "A cluster has 20 crashes in an hour, and ten times its usual", triage.ActionSpiked, ""},
	{"new", "new cluster", "A crash starts a cluster, or first reaches the default branch", triage.ActionCreated, triage.ActionArrived},
	{"recurrence", "recurrence", "A resolved crash is back, perhaps in a build with the fix", triage.ActionFlagged, triage.ActionRecurred},
	{"unignored", "ended ignore", "An ignore reaches its date, count or version", triage.ActionUnignored, ""},
}

const spike = "spike"

// Usual is what a webhook is told of until its project chooses.
var Usual = []string{"new", "regression"}

const maxBranches = 20

// Set points a project's alerts at an address, or with an empty one turns them off. Events, branches or labels that are nil stay as they are.
func Set(ctx context.Context, s *store.DB, projectID int64, address string, events, branches []string, labels *label.Set) error {
	address = strings.TrimSpace(address)
	u, err := url.Parse(address)
	if address != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || !utf8.ValidString(address)) {
		return problem.Invalid("the webhook's address must start with https:// or http://")
	}
	hook, err := s.Alert(ctx, projectID)
	if errors.Is(err, store.ErrNotFound) {
		hook, err = &store.Alert{Secret: rand.Text(), Choice: &store.AlertChoice{Events: Usual}}, nil
	}
	if err != nil {
		return err
	}
	hook.URL = address
	if events != nil {
		hook.Choice.Events = events
	}
	if branches != nil {
		hook.Choice.Branches = branches
	}
	if labels != nil {
		hook.Choice.Labels = *labels
	}
	for _, name := range hook.Choice.Events {
		if !slices.ContainsFunc(Events, func(e Event) bool { return e.Name == name }) {
			return problem.Invalid("%.40q is no event: choose among new, regression, recurrence, spike and unignored", name)
		}
	}
	for _, pattern := range hook.Choice.Branches {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" || len(pattern) > 250 || len(hook.Choice.Branches) > maxBranches {
			return problem.Invalid("give up to %d branches, by name or like release/*", maxBranches)
		}
	}
	return s.SetAlert(ctx, projectID, *hook)
}

// onBranch reports whether a webhook is told of what happens on a side branch or, for "", on the default one.
func onBranch(hook *store.Alert, p *store.Project, sideBranch string) bool {
	return len(hook.Choice.Branches) == 0 || slices.ContainsFunc(hook.Choice.Branches, func(pattern string) bool {
		matches, _ := path.Match(pattern, cmp.Or(sideBranch, p.DefaultBranch, "main")) // Set has checked it
		return matches || sideBranch == "" && p.SideBranch(pattern) == ""
	})
}

// chosen sorts the news that a webhook is told of by its event.
func chosen(ctx context.Context, s *store.DB, hook *store.Alert, p *store.Project, news []*triage.Event) (map[string][]*triage.Event, error) {
	byName, told := map[string][]*triage.Event{}, map[int64]bool{}
	for _, e := range news {
		at := slices.IndexFunc(Events, func(kind Event) bool { return kind.action == e.Action || kind.repeat == e.Action })
		if at < 0 || !slices.Contains(hook.Choice.Events, Events[at].Name) || e.Action != triage.ActionSpiked && !onBranch(hook, p, e.SideBranch) {
			continue
		}
		wanted, err := hasLabels(ctx, s, hook, e)
		if err != nil {
			return nil, err
		}
		if wanted {
			byName[Events[at].Name] = append(byName[Events[at].Name], e)
			told[e.ClusterID] = told[e.ClusterID] || e.Action != triage.ActionArrived && e.Action != triage.ActionSpiked
		}
	}
	// A regression that is also a cluster's first crash there is one piece of news.
	byName["new"] = slices.DeleteFunc(byName["new"], func(e *triage.Event) bool { return e.Action == triage.ActionArrived && told[e.ClusterID] })
	if len(byName["new"]) == 0 {
		delete(byName, "new")
	}
	return byName, nil
}

// hasLabels reports whether an event is about crashes with a webhook's labels. An ignore ends for all of a cluster's.
func hasLabels(ctx context.Context, s *store.DB, hook *store.Alert, e *triage.Event) (bool, error) {
	has := e.Labels.Has(hook.Choice.Labels)
	if !has && e.Action == triage.ActionUnignored {
		return s.SeenWith(ctx, e.ClusterID, hook.Choice.Labels)
	}
	return has, nil
}
