package app

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// History returns what was last found in a cluster's repository. It is nil if the source is off, or the user may not see it.
func (a *App) History(ctx context.Context, scope Scope, c *triage.Cluster) (*source.History, error) {
	if !a.MayReadCode(scope) {
		return nil, nil
	}
	h, err := a.Source.History(ctx, c)
	if h != nil && c.Status == triage.StatusResolved {
		h.Fix, h.Candidates = nil, nil
	}
	return h, err
}

// ProbableFix returns the fix that was found for a crash's cluster, if it would help that crash's build.
// Searching says that there is no result yet.
func (a *App) ProbableFix(ctx context.Context, scope Scope, c *triage.Cluster, crash *store.Crash) (fix *source.Fix, searching bool, err error) {
	if c == nil || c.ID == 0 || c.Status != triage.StatusOpen {
		return nil, false, nil
	}
	h, err := a.Source.History(ctx, c)
	if h == nil {
		return nil, false, err
	}
	fix, err = a.Maintain.ProbableFix(ctx, scope.Project, c, h.Fix, crash.ForTriage())
	return a.fixFor(scope, fix), h.Note == mirror.Searching, err
}

// ReportFixes returns the probable fixes of a report's crashes, by their positions. It runs for
// every post, so for most it costs one look-up, and a mere repeat sets off no search.
func (a *App) ReportFixes(ctx context.Context, scope Scope, report *store.Report) (map[int]*source.Fix, error) {
	var ids []int64
	for _, crash := range report.Crashes {
		ids = append(ids, clusterIDOf(crash))
	}
	histories, err := a.Source.Histories(ctx, scope.ID, ids...)
	if err != nil {
		return nil, err
	}
	type question struct {
		cluster int64
		version string
	}
	fixes, answered := map[int]*source.Fix{}, map[question]*source.Fix{}
	for i, crash := range report.Crashes {
		q := question{ids[i], crash.Version}
		if _, ok := answered[q]; !ok && q.cluster != 0 {
			answered[q], err = a.keptFix(ctx, scope, q.cluster, histories[q.cluster], crash)
			if err != nil {
				return nil, err
			}
		}
		fixes[i] = answered[q]
	}
	return fixes, nil
}

func (a *App) keptFix(ctx context.Context, scope Scope, clusterID int64, h *store.History, crash *store.Crash) (*source.Fix, error) {
	if h == nil {
		a.Source.Search(scope.ID, clusterID)
	}
	if h == nil || h.Fix == nil {
		return nil, nil
	}
	c, err := a.Store.Cluster(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	fix, err := a.Maintain.ProbableFix(ctx, scope.Project, c, h.Fix, crash.ForTriage())
	return a.fixFor(scope, fix), err
}

// clusterIDOf also serves a crash that was only matched, and so is in no cluster.
func clusterIDOf(crash *store.Crash) int64 {
	if crash.ClusterID == 0 && crash.Answer.Cluster != nil {
		return crash.Answer.Cluster.ID
	}
	return crash.ClusterID
}

// ClusterFixes returns the probable fixes of those of some clusters that are open. scopes has their projects, by id.
func (a *App) ClusterFixes(ctx context.Context, scopes map[int64]Scope, clusters []*triage.Cluster) (map[int64]*source.Fix, error) {
	projects := map[int64]int64{}
	for _, c := range clusters {
		if c.Status == triage.StatusOpen {
			projects[c.ID] = c.ProjectID
		}
	}
	histories, err := a.Source.HistoriesAcross(ctx, projects)
	fixes := map[int64]*source.Fix{}
	for id, h := range histories {
		fixes[id] = a.fixFor(scopes[projects[id]], h.Fix)
	}
	return fixes, err
}

// fixFor leaves those who may not read the code only the release, and nothing of a fix that has none yet.
func (a *App) fixFor(scope Scope, fix *source.Fix) *source.Fix {
	switch {
	case fix == nil || a.MayReadCode(scope):
		return fix
	case fix.Release == "":
		return nil
	}
	return &source.Fix{Release: fix.Release, PerComponent: fix.PerComponent}
}

// unknownFixes warns of the versions in a cluster's fix that are no tag, and that no trusted report has named.
func (a *App) unknownFixes(ctx context.Context, scope Scope, c *triage.Cluster) (notes []string, err error) {
	for _, name := range c.FixedIn {
		_, plain := version.Split(name)
		reported, err := a.Store.BuildsNamed(ctx, c.ProjectID, plain)
		if err != nil {
			return nil, err
		}
		if len(reported) > 0 {
			continue
		}
		// A source that cannot be read has no say, and its own note tells why.
		a.ReadSource(ctx, scope, func(ctx context.Context, repo *source.Repo) error {
			found, meant, latest, err := repo.Tag(ctx, name)
			lacks := "The fix is said to be in " + name + ", but the repository has no such tag."
			switch {
			case found || err != nil:
			case meant != "":
				notes = append(notes, lacks+" Did you mean "+meant+"?")
			case latest != "":
				notes = append(notes, lacks+" Its latest is "+latest+". That is fine if "+name+" is yet to come.")
			case version.Ordered(name):
				notes = append(notes, lacks+" That is fine if it is yet to come.")
			}
			return err
		})
	}
	return notes, nil
}
