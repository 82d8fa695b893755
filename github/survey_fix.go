package github

import (
	"context"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/source"
)

// fixOf searches the source for an open cluster's fix. What is found stays in the survey's store.
func (at *visit) fixOf(ctx context.Context, c *triage.Cluster) (*source.Fix, error) {
	if at.Source == nil || c == nil || c.ID == 0 || c.Status != triage.StatusOpen {
		return nil, nil
	}
	repo := maintain.Repository{Repo: at.Source, State: at.Source.State(), Dependencies: at.Dependencies}
	h, err := at.service.maintain.SearchHistory(ctx, repo, c)
	if h == nil {
		return nil, err
	}
	if h.Note != "" && !slices.Contains(at.sourceNotes, h.Note) {
		at.sourceNotes = append(at.sourceNotes, h.Note)
	}
	return h.Fix, nil
}

// fixFor returns a cluster's probable fix, if it would help a crash.
func (at *visit) fixFor(ctx context.Context, clusterID int64, crash triage.Crash) (*source.Fix, error) {
	if at.Source == nil || clusterID == 0 {
		return nil, nil
	}
	c, err := at.db.Cluster(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	fix, err := at.fixOf(ctx, c)
	if err != nil {
		return nil, err
	}
	return at.service.maintain.ProbableFix(ctx, at.project, c, fix, crash)
}

// addFixes looks for the fix of each crash that has an open issue, duplicate or not.
func (at *visit) addFixes(ctx context.Context, found *Findings) error {
	if at.Source == nil {
		return nil
	}
	ids, err := at.db.ClusterIDs(ctx, at.project.ID)
	if err != nil {
		return err
	}
	found.Fixes = map[int64]*source.Fix{}
	for _, id := range ids {
		c, err := at.db.Cluster(ctx, id)
		if err != nil {
			return err
		}
		issues := c.OwnIssues(at.project.Name)
		if !slices.ContainsFunc(issues, func(i *triage.Issue) bool { return i.State != "closed" }) {
			continue
		}
		found.Fixes[id], err = at.fixOf(ctx, c)
		if err != nil {
			return err
		}
		if found.Fixes[id] != nil && len(issues) == 1 {
			found.ProbablyFixed = append(found.ProbablyFixed, writing.Group{Cluster: c, Members: []writing.Member{{Issue: issues[0]}}})
		}
	}
	found.SourceNotes = at.sourceNotes
	return nil
}
