package api

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// A change is a maintainer's edit of a cluster. It returns the cluster to answer with.
type change func(ctx context.Context, c *triage.Cluster, actor string) (*triage.Cluster, error)

// triage reads the request's JSON into body, unless that is nil, and makes the change.
func (a api) triage(w http.ResponseWriter, r *http.Request, status int, body any, do change) (int, any, error) {
	c, scope, err := a.RouteCluster(r, auth.Maintain)
	if err == nil && body != nil {
		err = decode(w, r, body)
	}
	if err == nil {
		c, err = do(r.Context(), c, auth.UserOf(r.Context()).Name)
	}
	if err != nil {
		return 0, nil, err
	}
	return a.fullCluster(r, status, scope, c)
}

func (a api) editCluster(w http.ResponseWriter, r *http.Request) (int, any, error) {
	var body struct {
		Status      *triage.Status    `json:"status"`
		FixedIn     *[]string         `json:"fixed_in"`
		FixCommit   *string           `json:"fix_commit"`
		Title       *string           `json:"title"`
		NextBuild   *bool             `json:"fixed_in_next_build"`
		IgnoreUntil *wire.IgnoreUntil `json:"ignore_until"`
		Assignee    *string           `json:"assignee"`
	}
	return a.triage(w, r, http.StatusOK, &body, func(ctx context.Context, c *triage.Cluster, actor string) (*triage.Cluster, error) {
		edit := triage.Edit{
			Actor: actor, Status: body.Status, FixedIn: body.FixedIn, FixCommit: body.FixCommit, NextBuild: body.NextBuild,
			Title: body.Title, Assignee: body.Assignee,
		}
		if until := body.IgnoreUntil; until != nil {
			date, err := a.Until(until.Date)
			if err != nil {
				return nil, err
			}
			edit.IgnoreUntil = &triage.IgnoreUntil{Time: date, Count: until.Count, Version: until.Version}
		}
		return a.Maintain.Edit(ctx, c.ID, edit)
	})
}

func (a api) linkIssue(w http.ResponseWriter, r *http.Request) (int, any, error) {
	var body struct {
		URL string `json:"url"`
	}
	var doubt string
	status, answer, err := a.triage(w, r, http.StatusCreated, &body, func(ctx context.Context, c *triage.Cluster, actor string) (_ *triage.Cluster, err error) {
		if doubt, err = a.GitHub.Link(ctx, c, body.URL, actor); err != nil {
			return nil, err
		}
		return a.Store.Cluster(ctx, c.ID)
	})
	if linked, ok := answer.(wire.FullCluster); ok && doubt != "" {
		linked.Notes = append(linked.Notes, doubt+" It is linked all the same.")
		answer = linked
	}
	return status, answer, err
}

func (a api) unlinkIssue(w http.ResponseWriter, r *http.Request) (int, any, error) {
	return a.triage(w, r, http.StatusOK, nil, func(ctx context.Context, c *triage.Cluster, actor string) (*triage.Cluster, error) {
		p, err := a.Store.ProjectByID(ctx, c.ProjectID)
		if err != nil {
			return nil, err
		}
		named, err := a.GitHub.Issue(p, r.URL.Query().Get("url"))
		if err != nil {
			return nil, err
		}
		for _, i := range slices.Concat(c.Issues, c.Mentions) {
			if i.Number == named.Number && strings.EqualFold(i.Repo, named.Repo) {
				if err := a.Maintain.Unlink(ctx, c.ID, i.ID, actor); err != nil {
					return nil, err
				}
			}
		}
		return a.Store.Cluster(ctx, c.ID)
	})
}

func (a api) mergeCluster(w http.ResponseWriter, r *http.Request) (int, any, error) {
	var body struct {
		Into int64 `json:"into"`
	}
	return a.triage(w, r, http.StatusOK, &body, func(ctx context.Context, c *triage.Cluster, actor string) (*triage.Cluster, error) {
		if body.Into == 0 {
			return nil, problem.New(http.StatusBadRequest, `name the cluster to merge into: {"into":ID}`)
		}
		return a.Maintain.Merge(ctx, []int64{c.ID}, body.Into, actor)
	})
}

func (a api) unmergeCluster(w http.ResponseWriter, r *http.Request) (int, any, error) {
	return a.triage(w, r, http.StatusOK, nil, func(ctx context.Context, _ *triage.Cluster, actor string) (*triage.Cluster, error) {
		id, err := app.ID(r, "id") // the merged cluster's, not its successor's
		if err != nil {
			return nil, err
		}
		return a.Maintain.Unmerge(ctx, id, actor)
	})
}

func (a api) splitCluster(w http.ResponseWriter, r *http.Request) (int, any, error) {
	var body struct {
		Signatures []string `json:"signatures"`
		Crashes    []string `json:"crashes"`
	}
	return a.triage(w, r, http.StatusCreated, &body, func(ctx context.Context, c *triage.Cluster, actor string) (*triage.Cluster, error) {
		part, err := app.SelectionOf(body.Signatures, body.Crashes)
		if err != nil {
			return nil, err
		}
		return a.Maintain.Split(ctx, c.ID, part, actor)
	})
}
