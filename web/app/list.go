package app

import (
	"context"
	"net/url"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/auth"
)

// Me is the assignee that stands for whoever asks.
const Me = "me"

// List is a page of the clusters of one project, or of several.
type List struct {
	store.Found
	// Scopes has the project of each cluster, by its id.
	Scopes map[int64]Scope
	// Fixes has the probable fix of each cluster that has one.
	Fixes map[int64]*source.Fix

	projects []*store.Project
	query    store.ClusterQuery
}

// ListClusters lists the clusters that some filters choose, in projects that the user may read.
func (a *App) ListClusters(ctx context.Context, scopes []Scope, filters url.Values) (*List, error) {
	l, err := a.newList(ctx, scopes, filters)
	if err != nil {
		return nil, err
	}
	if l.Found, err = a.Store.ClustersAcross(ctx, l.projects, l.query); err != nil {
		return nil, err
	}
	l.Fixes, err = a.ClusterFixes(ctx, l.Scopes, l.Clusters)
	return l, err
}

func (a *App) newList(ctx context.Context, scopes []Scope, filters url.Values) (*List, error) {
	query, err := a.clusterQueryOf(filters)
	if err != nil {
		return nil, err
	}
	if user := auth.UserOf(ctx); query.Assignee == Me && user.SignedIn() {
		query.Assignee = user.Name
	} else if query.Assignee == Me {
		return nil, problem.Invalid("sign in, or send a token, to list what is assigned to you")
	}
	l := &List{Scopes: map[int64]Scope{}, query: query}
	var refusal error
	for _, scope := range scopes {
		// A project whose labels the user may not see is left out, or the list would confirm a guess.
		labels, err := scope.LabelFilter(filters)
		if err != nil {
			refusal = err
			continue
		}
		l.query.Labels, l.Scopes[scope.ID], l.projects = labels, scope, append(l.projects, scope.Project)
		if a.MayReadCode(scope) {
			l.query.UnreleasedFixesIn = append(l.query.UnreleasedFixesIn, scope.Project)
		}
	}
	if len(l.projects) == 0 && refusal != nil {
		return nil, refusal
	}
	return l, nil
}

// Total counts all the pages of a list, but no further than limit.
func (a *App) Total(ctx context.Context, l *List, limit int) (int, error) {
	if l.Next == "" && l.query.Cursor == "" {
		return len(l.Clusters), nil
	}
	return a.Store.CountClusters(ctx, l.projects, l.query, limit)
}

// ByProject sorts clusters by their project's id, and keeps their order.
func ByProject(clusters []*triage.Cluster) map[int64][]*triage.Cluster {
	sorted := map[int64][]*triage.Cluster{}
	for _, c := range clusters {
		sorted[c.ProjectID] = append(sorted[c.ProjectID], c)
	}
	return sorted
}

// Shortfall says which words of the search the list's clusters lack, if any.
func (l *List) Shortfall() string {
	if len(l.Missing) == 0 {
		return ""
	}
	return "No cluster matches all of that. These are the closest, without: " + strings.Join(l.Missing, ", ")
}
