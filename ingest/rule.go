package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// applyRules gives the crashes that a maintainer's rule catches that rule's signature, and takes out those that it drops.
func (in *Ingester) applyRules(ctx context.Context, p *store.Project, r *pendingReport) error {
	rules, err := in.db.RuleSet(ctx, p)
	if err != nil || len(rules) == 0 {
		return err
	}
	for _, c := range r.crashes {
		switch caught, _ := rules.Catch(c.ForRules()); {
		case caught == nil:
		case caught.Action == rule.Drop:
			c.rule, r.dropped = caught, append(r.dropped, c)
			r.warn(fmt.Sprintf("Rule %d drops the crashes in which %s. They are counted, and not stored.", caught.ID, caught.Public()))
		case !c.Fingerprint.Incomplete:
			c.rule, c.Row.Signature = caught, caught.Sign(c.Row.Signature)
		}
	}
	r.crashes = slices.DeleteFunc(r.crashes, func(c *pendingCrash) bool { return slices.Contains(r.dropped, c) })
	return nil
}

// allDropped is the answer to a report of which rules have left nothing. It has no id.
func (r *pendingReport) allDropped() *store.Report {
	report := r.report
	for i, c := range r.dropped {
		crash := c.Row
		crash.ID.Index, crash.Verdict = i, triage.VerdictDropped
		crash.Answer.Reason = fmt.Sprintf("Rule %d drops it: %s.", c.rule.ID, c.rule.Public())
		report.Crashes = append(report.Crashes, &crash)
	}
	return &report
}

// locateByRule is cluster.Locate for a crash that a rule has caught. The cluster is 0 if the rule has none yet.
func (p *placer) locateByRule(ctx context.Context, c *pendingCrash) (placement cluster.Placement, err error) {
	placement.Score, placement.Reason = 1, c.rule.Reason()
	if g := p.signatures[c.Row.Signature]; g != nil {
		placement.Cluster, placement.Known = g.ClusterID, true
		return placement, nil
	}
	current, err := p.queries.Rule(ctx, p.project.ID, c.rule.ID)
	if errors.Is(err, store.ErrNotFound) || err == nil && current.ClusterID == 0 {
		return placement, nil
	}
	if err != nil {
		return placement, err
	}
	home, err := p.queries.Cluster(ctx, current.ClusterID)
	if err == nil {
		placement.Cluster = home.ID
	}
	return placement, err
}

// startRuleCluster gives a rule that has no cluster one, named for its first crash.
func (b *batch) startRuleCluster(ctx context.Context, pending *pendingCrash) (int64, error) {
	fresh := &triage.Cluster{}
	pending.Describe(b.project, fresh)
	c, err := RuleCluster(ctx, b.tx, pending.rule.ID, fresh)
	if err != nil {
		return 0, err
	}
	b.clusters[c.ID] = c
	return c.ID, nil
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
		events, err := triage.OnEdit(fresh, triage.Edit{Actor: r.Name(), Status: new(triage.StatusIgnored), At: tx.Now()})
		if err != nil {
			return nil, err
		}
		if err := tx.SaveChange(ctx, fresh, events); err != nil {
			return nil, err
		}
	}
	return fresh, tx.SetRuleCluster(ctx, ruleID, fresh.ID)
}
