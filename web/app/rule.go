package app

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
)

// previewedClusters keeps a preview as quick in a large project as in a small one.
const previewedClusters = 500

// PreviewRule lists what a rule would catch among the latest crashes, and says whether it has looked at all.
func (a *App) PreviewRule(ctx context.Context, p *store.Project, r *rule.Rule) (catches []maintain.Catch, complete bool, err error) {
	return a.Maintain.PreviewRule(ctx, p, r, previewedClusters)
}

// AddRule stores a rule and, with apply, lets it catch what is stored.
func (a *App) AddRule(ctx context.Context, p *store.Project, r *rule.Rule, apply bool) (*rule.Rule, error) {
	if err := a.Maintain.AddRule(ctx, p.ID, r); err != nil {
		return nil, err
	}
	if apply {
		if _, err := a.Maintain.ApplyRule(ctx, p, r); err != nil {
			return nil, err
		}
	}
	return a.Store.Rule(ctx, p.ID, r.ID)
}
