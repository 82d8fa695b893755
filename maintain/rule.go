package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// maxRules keeps trying them all a small part of what a post costs.
const maxRules = 200

// AddRule stores a rule, which catches crashes from now on, and sets its ID.
func (s *Service) AddRule(ctx context.Context, projectID int64, r *rule.Rule) error {
	if err := r.Check(); err != nil {
		return problem.Invalid("%v", err)
	}
	return s.change(ctx, projectID, func(ctx context.Context, tx *store.Tx) error {
		rules, err := tx.Rules(ctx, projectID)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(rules, func(other *rule.Rule) bool { return other.Conditions == r.Conditions }); at >= 0 {
			return problem.Invalid("rule %d has these conditions already, and would catch every such crash first", rules[at].ID)
		}
		if len(rules) >= maxRules {
			return problem.Invalid("a project can have at most %d rules", maxRules)
		}
		if r.ClusterID != 0 {
			c, err := otherCluster(ctx, tx, &triage.Cluster{ProjectID: projectID}, r.ClusterID)
			if err != nil {
				return err
			}
			if r.ClusterID = c.ID; r.Action == rule.Ignore {
				if err := editing(triage.Edit{Actor: r.Actor, Status: new(triage.StatusIgnored)})(ctx, tx, c); err != nil {
					return err
				}
			}
		}
		return tx.AddRule(ctx, r)
	})
}

// DeleteRule ends a rule. What it has caught stays where it is.
func (s *Service) DeleteRule(ctx context.Context, projectID, id int64) error {
	return s.change(ctx, projectID, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteRule(ctx, id) })
}

// RuleCluster returns the cluster that a rule's crashes go to. If it has none, it starts one, described as fresh is.
func RuleCluster(ctx context.Context, tx *store.Tx, ruleID int64, fresh *triage.Cluster) (*triage.Cluster, error) {
	r, err := tx.Rule(ctx, tx.Project.ID, ruleID)
	if errors.Is(err, store.ErrNotFound) { // it was deleted a moment ago
		r, err = &rule.Rule{}, nil
	}
	if err != nil {
		return nil, err
	}
	if r.ClusterID != 0 {
		return tx.Cluster(ctx, r.ClusterID)
	}
	if err := tx.AddCluster(ctx, fresh); err != nil {
		return nil, err
	}
	if r.Action == rule.Ignore {
		if err := editing(triage.Edit{Actor: ruleActor(r), Status: new(triage.StatusIgnored)})(ctx, tx, fresh); err != nil {
			return nil, err
		}
	}
	return fresh, tx.SetRuleCluster(ctx, ruleID, fresh.ID)
}

func ruleActor(r *rule.Rule) string { return fmt.Sprint("rule ", r.ID) }

// RuleCrash returns what rules may know of a crash. A stranger's labels are not among that.
func RuleCrash(c *store.Crash, frames []parse.Frame) rule.Crash {
	crash := rule.Crash{Kind: c.Kind, Message: c.Message, Test: c.Test, Frames: frames}
	if c.Trusted {
		crash.Labels = c.Labels
	}
	return crash
}
