package maintain

import (
	"context"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// Ancestry reports whether the build at a commit or tag includes a fixing commit.
// For a build that only strangers have named, it must cost nobody a request.
type Ancestry func(ctx context.Context, p *store.Project, fix, build string, trusted bool) (has, known bool)

const (
	// maxBuildsAsked and ancestryWait bound what one change spends on a repository's history.
	maxBuildsAsked = 10
	ancestryWait   = 5 * time.Second
)

// buildsWithFix holds what history has told of some builds: whether each has one cluster's fix.
type buildsWithFix map[string]bool

// askAncestry asks, before any lock is taken, which of a cluster's latest builds have the fix of another, fixed.
func (s *Service) askAncestry(ctx context.Context, clusterID int64, since time.Time, fixed *triage.Cluster) (buildsWithFix, error) {
	if s.ancestry == nil || fixed.FixCommit == "" {
		return nil, nil
	}
	c, err := s.db.Cluster(ctx, clusterID)
	if err != nil {
		return nil, err
	}
	p, err := s.db.ProjectByID(ctx, c.ProjectID)
	if err != nil {
		return nil, err
	}
	builds, err := s.db.Builds(ctx, c.ID, since)
	if err != nil {
		return nil, err
	}
	asking, cancel := s.db.Clock().WithTimeout(ctx, ancestryWait)
	defer cancel()
	told, asked := buildsWithFix{}, map[string]bool{"": true}
	for i := len(builds) - 1; i >= 0 && len(asked) <= maxBuildsAsked; i-- {
		b := builds[i]
		name := triage.Sighting{Version: b.Version, Commit: b.Commit}.BuildToAsk(fixed)
		if asked[name] {
			continue
		}
		has, known := s.ancestry(asking, p, fixed.FixCommit, name, b.Trusted)
		if known {
			told[name] = has
		}
		if known || b.Trusted { // a stranger's question was not put
			asked[name] = true
		}
	}
	return told, nil
}

// sightings turns builds into what triage judges against the fix of a cluster, fixed.
func (told buildsWithFix) sightings(builds []store.Build, fixed *triage.Cluster) []triage.Sighting {
	sightings := make([]triage.Sighting, len(builds))
	for i, b := range builds {
		s := triage.Sighting{Version: b.Version, Commit: b.Commit, Trusted: b.Trusted, At: b.Last}
		if has, known := told[s.BuildToAsk(fixed)]; known {
			s.HasFix = map[string]bool{fixed.FixCommit: has}
		}
		sightings[i] = s
	}
	return sightings
}
