package maintain

import (
	"context"
	"errors"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// maxRules keeps trying them all a small part of what a post costs.
const maxRules = 200

// CheckRule says what is wrong with a rule or its cluster, if anything.
func (s *Service) CheckRule(ctx context.Context, p *store.Project, r *rule.Rule) error {
	if err := r.Check(); err != nil {
		return problem.Invalid("%v", err)
	}
	if r.ClusterID == 0 {
		return nil
	}
	c, err := s.db.ClusterRow(ctx, r.ClusterID)
	if errors.Is(err, store.ErrNotFound) || err == nil && c.ProjectID != p.ID {
		return problem.Invalid("%s has no cluster %d", p.Name, r.ClusterID)
	}
	return err
}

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
