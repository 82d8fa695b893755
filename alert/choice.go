package alert

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/version"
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

// Usual is what a destination is told of until someone chooses.
var Usual = []string{"new", "regression"}

// onBranch reports whether a destination is told of what happens on a side branch or, for "", on the default one.
func onBranch(d *store.Destination, p *store.Project, sideBranch string) bool {
	return len(d.Choice.Branches) == 0 || slices.ContainsFunc(d.Choice.Branches, func(pattern string) bool {
		matches, _ := path.Match(pattern, cmp.Or(sideBranch, p.DefaultBranch, "main")) // Save has checked it
		return matches || sideBranch == "" && p.SideBranch(pattern) == ""
	})
}

// chosen sorts the news that a destination is told of by its event.
func (s *Service) chosen(ctx context.Context, d *store.Destination, p *store.Project, news []*triage.Event) (map[string][]*triage.Event, error) {
	byName, told := map[string][]*triage.Event{}, map[int64]bool{}
	for _, e := range news {
		at := slices.IndexFunc(Events, func(kind Event) bool { return kind.action == e.Action || kind.repeat == e.Action })
		if at < 0 || !slices.Contains(d.Choice.Events, Events[at].Name) || e.Action != triage.ActionSpiked && !onBranch(d, p, e.SideBranch) {
			continue
		}
		wanted, err := s.hasLabels(ctx, d, e)
		if wanted && err == nil {
			wanted, err = s.hasOwner(ctx, d, e)
		}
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

// hasLabels reports whether an event is about crashes with a destination's labels and components.
func (s *Service) hasLabels(ctx context.Context, d *store.Destination, e *triage.Event) (bool, error) {
	labels := e.Labels
	if service := serviceOf(e); service != "" && labels.Get(label.Service) == "" {
		labels += label.Line(label.Service, service)
	}
	for _, audience := range d.Choice.Audiences() {
		// A spike without an audience was counted among all of a cluster's crashes.
		if forSome := e.Audience != "" || e.Action == triage.ActionSpiked && e.Labels == ""; forSome && e.Audience != audience {
			continue
		}
		if labels.Has(audience) {
			return true, nil
		}
		if e.Action == triage.ActionUnignored { // an ignore ends for all of a cluster's crashes
			if seen, err := s.DB.SeenWith(ctx, audience, e.ClusterID); len(seen) > 0 || err != nil {
				return len(seen) > 0, err
			}
		}
	}
	return false, nil
}

// serviceOf returns the component of the crash that caused an event, if that is known.
func serviceOf(e *triage.Event) string {
	if e.Action == triage.ActionSpiked || e.Action == triage.ActionUnignored { // whose detail is no version
		return e.Labels.Get(label.Service)
	}
	component, _ := version.Split(e.Detail)
	return cmp.Or(component, e.Component)
}

// A message waits this long for the owners that it names, and longer for those that decide whether it is sent.
const nameOwnersWait, chooseOwnersWait = 15 * time.Second, 5 * time.Minute

var errOwnersPending = errors.New("the owners are not known yet")

// hasOwner reports whether an event's cluster belongs to one of a destination's owners.
// If the repository never says whose it is, the news is sent rather than lost.
func (s *Service) hasOwner(ctx context.Context, d *store.Destination, e *triage.Event) (bool, error) {
	if len(d.Choice.Owners) == 0 {
		return true, nil
	}
	c, err := s.DB.Cluster(ctx, e.ClusterID)
	if err != nil {
		return false, err
	}
	owners, pending, err := s.Owners(ctx, c)
	if pending && s.DB.Now().Sub(e.CreatedAt) < chooseOwnersWait {
		return false, errOwnersPending
	}
	return pending || slices.ContainsFunc(owners, func(owner string) bool {
		return slices.ContainsFunc(d.Choice.Owners, func(wanted string) bool {
			return strings.EqualFold(strings.TrimPrefix(owner, "@"), strings.TrimPrefix(wanted, "@"))
		})
	}), err
}
