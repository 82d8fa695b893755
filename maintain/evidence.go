package maintain

import (
	"context"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
)

// historyWait bounds what one change spends on a repository's history.
const historyWait = 5 * time.Second

// gather asks, before any lock is taken, which of a cluster's latest builds have the fix of another, fixed.
func (s *Service) gather(ctx context.Context, clusterID int64, since time.Time, fixed *triage.Cluster) (*ingest.Gatherer, error) {
	c, err := s.db.Cluster(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	p, err := s.db.ProjectByID(ctx, c.ProjectID)
	if err != nil {
		return nil, err
	}
	g := ingest.NewGatherer(p, s.ancestry)
	if s.ancestry == nil || !fixed.NamesFix() {
		return g, nil
	}
	crashes, err := s.db.LatestCrashes(ctx, c.ID, since)
	if err != nil {
		return nil, err
	}
	asking, cancel := s.db.Clock().WithTimeout(ctx, historyWait)
	defer cancel()
	for _, crash := range slices.Backward(crashes) {
		if err := g.AskHistory(ctx, asking, s.db, fixed, crash.Crash); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// withEvidence readies some stored crashes to be judged against a cluster's fix. Without a gatherer, history has no say.
func withEvidence(ctx context.Context, tx *store.Tx, g *ingest.Gatherer, fixed *triage.Cluster, stored []store.Alike) (crashes []triage.Crash, err error) {
	if g == nil {
		g = ingest.NewGatherer(tx.Project, nil)
	}
	crashes = make([]triage.Crash, len(stored))
	for i := range stored {
		if crashes[i], err = g.Attach(ctx, tx.Queries, fixed, stored[i].Crash); err != nil {
			return nil, err
		}
		if crashes[i], err = g.AttachStack(ctx, tx.Queries, fixed, stored[i].Signature, crashes[i]); err != nil {
			return nil, err
		}
	}
	return crashes, nil
}

// fromElsewhere forgets the verdicts that crashes got in another cluster, or on another fix.
func fromElsewhere(crashes []store.Alike) []store.Alike {
	crashes = slices.Clone(crashes)
	for i := range crashes {
		crashes[i].Verdict = ""
	}
	return crashes
}

// JudgeFix says whether, as things stand, a crash's build has a cluster's fix. It costs GitHub no request.
func (s *Service) JudgeFix(ctx context.Context, p *store.Project, c *triage.Cluster, crash triage.Crash) (triage.Ruling, error) {
	g := ingest.NewGatherer(p, s.ancestry)
	asking, cancel := s.db.Clock().WithTimeout(ctx, historyWait)
	defer cancel()
	untrusted := crash
	untrusted.Trusted = false
	if err := g.AskHistory(ctx, asking, s.db, c, untrusted); err != nil {
		return triage.Ruling{}, err
	}
	crash, err := g.Attach(ctx, s.db.Queries, c, crash)
	return triage.JudgeFix(c, crash), err
}
