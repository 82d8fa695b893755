package maintain

import (
	"cmp"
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

// Application says what a new rule does to the crashes that are stored.
type Application struct {
	// Apply lets it catch them.
	Apply bool
	// Plan, if set, is the token of its preview. The rule then does just what that showed, or is refused with [ErrPlanChanged].
	Plan string
}

// AddRule stores a rule, which catches crashes from now on, and returns it as it is stored.
func (s *Service) AddRule(ctx context.Context, p *store.Project, r *rule.Rule, how Application) (*rule.Rule, error) {
	if err := s.CheckRule(ctx, p, r); err != nil {
		return nil, err
	}
	plan := &Plan{}
	if how.Apply || how.Plan != "" || r.Action == rule.Ignore && r.ClusterID != 0 {
		var err error
		if plan, err = s.planAgain(ctx, p, r, how.Plan); err != nil {
			return nil, err
		}
		r.ClusterID = cmp.Or(plan.Cluster, &triage.Cluster{}).ID
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.change(ctx, p.ID, func(ctx context.Context, tx *store.Tx) error { return storeRule(ctx, tx, r) }); err != nil {
		return nil, err
	}
	if how.Apply {
		if err := s.carryOut(ctx, p.ID, r, plan); err != nil {
			return nil, err
		}
	}
	return s.db.Rule(ctx, p.ID, r.ID)
}

func storeRule(ctx context.Context, tx *store.Tx, r *rule.Rule) error {
	rules, err := tx.Rules(ctx, tx.Project.ID)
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
		c, err := tx.Cluster(ctx, r.ClusterID)
		if err != nil {
			return err
		}
		r.ClusterID = c.ID
		if r.Action == rule.Ignore {
			if err := editing(triage.Edit{Actor: r.Actor, Status: new(triage.StatusIgnored)})(ctx, tx, c); err != nil {
				return err
			}
		}
	}
	return tx.AddRule(ctx, r)
}

// DeleteRule ends a rule. What it has caught stays where it is.
func (s *Service) DeleteRule(ctx context.Context, projectID, id int64) error {
	return s.change(ctx, projectID, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteRule(ctx, id) })
}
