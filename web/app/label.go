package app

import (
	"context"
	"net/http"
	"net/url"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/auth"
)

// SeesLabels reports whether the user may see all of a project's labels and log records, which name its machines.
func (s Scope) SeesLabels() bool { return !s.Public || s.Access.Has(auth.Inspect) }

// LabelsOf returns those of some labels that the user may see. A stranger's are as public as the rest of their paste.
func (s Scope) LabelsOf(trusted bool, labels label.Set) label.Set {
	if s.SeesLabels() || !trusted {
		return labels
	}
	return labels.Public()
}

// LabelFilter reads the labels that a list is asked for. It refuses those that
// the user may not see, since the list would confirm a guess.
func (s Scope) LabelFilter(query url.Values) (label.Set, error) {
	labels, err := label.ParseFilter(query["label"])
	if err != nil {
		return "", problem.Invalid("%v", err)
	}
	if s.LabelsOf(true, labels) != labels {
		return "", problem.New(http.StatusForbidden, "only the project's team can filter by other labels than environment, service and region: sign in, or send a token")
	}
	return labels, nil
}

// Rules lists a project's rules, with the labels that the user may see.
func (a *App) Rules(ctx context.Context, scope Scope) ([]*rule.Rule, error) {
	rules, err := a.Store.Rules(ctx, scope.ID)
	if !scope.SeesLabels() {
		for _, r := range rules {
			r.Conditions = r.Public()
		}
	}
	return rules, err
}

// Breakdown counts a cluster's crashes by the labels that the user may see.
func (a *App) Breakdown(ctx context.Context, scope Scope, c *triage.Cluster) (label.Breakdown, error) {
	b, err := a.Store.LabelCounts(ctx, c.ID)
	if !scope.SeesLabels() {
		b = b.Public()
	}
	return b, err
}

// LogFileOf returns the name of the file that a crash was found in, if the user may see it. It may name a machine, as labels do.
func (s Scope) LogFileOf(c *store.Crash) string {
	if s.SeesLabels() || !c.Trusted {
		return c.LogFile
	}
	return ""
}
