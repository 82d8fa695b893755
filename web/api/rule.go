package api

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func wireRule(r *rule.Rule) wire.Rule {
	out := wire.Rule{
		ID: r.ID, Action: string(r.Action), Caught: r.Caught, Author: r.Actor, CreatedAt: r.CreatedAt,
		Conditions: wire.Conditions{Kind: string(r.Kind), Message: r.Message, Function: r.Function, File: r.File, Test: r.Test, Labels: r.Labels.Map()},
	}
	if r.ClusterID != 0 {
		out.Cluster = &r.ClusterID
	}
	return out
}

func (a api) listRules(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return 0, nil, err
	}
	rules, err := a.Rules(r.Context(), scope)
	if err != nil {
		return 0, nil, err
	}
	return paged(r, each(rules, wireRule), func(listed wire.Rule) string { return fmt.Sprintf("%019d", listed.ID) })
}

func (a api) addRule(w http.ResponseWriter, r *http.Request) (int, any, error) {
	var body struct {
		wire.Conditions
		Action  rule.Action `json:"action"`
		Cluster int64       `json:"cluster"`
		Apply   bool        `json:"apply"`
		Plan    string      `json:"plan"`
		Preview bool        `json:"preview"`
	}
	ctx := r.Context()
	scope, err := a.maintained(r)
	if err != nil {
		return 0, nil, err
	}
	if err := decode(w, r, &body); err != nil {
		return 0, nil, err
	}
	labels, err := label.ConditionOf(body.Labels)
	if err != nil {
		return 0, nil, problem.Invalid("%v", err)
	}
	asked := &rule.Rule{
		Action: cmp.Or(body.Action, rule.Group), ClusterID: body.Cluster, Actor: auth.UserOf(ctx).Name,
		Conditions: rule.Conditions{Kind: parse.Kind(body.Kind), Message: body.Message, Function: body.Function, File: body.File, Test: body.Test, Labels: labels},
	}
	if body.Preview {
		plan, err := a.Maintain.PreviewRule(ctx, scope.Project, asked)
		if err != nil {
			return 0, nil, err
		}
		catches := each(plan.Catches, func(c maintain.Catch) wire.Catch {
			return wire.Catch{Cluster: a.present(r, scope.Project).cluster(c.Cluster), Crashes: c.Count}
		})
		return http.StatusOK, wire.Preview{Clusters: catches, Complete: plan.Complete, Notes: list(plan.Notes(asked)), Plan: plan.Token}, nil
	}
	if err := a.Maintain.CheckRule(ctx, scope.Project, asked); err != nil {
		return 0, nil, err
	}
	p, err := a.stored(w, r, scope)
	if err != nil {
		return 0, nil, err
	}
	added, err := a.Maintain.AddRule(ctx, p, asked, maintain.Application{Apply: body.Apply, Plan: body.Plan})
	if err != nil {
		return 0, nil, err
	}
	return http.StatusCreated, wireRule(added), nil
}

func (a api) deleteRule(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	id, err := app.ID(r, "id")
	if err != nil {
		return 0, nil, err
	}
	return http.StatusNoContent, nil, a.Maintain.DeleteRule(r.Context(), scope.ID, id)
}
