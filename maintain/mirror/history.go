package mirror

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// searchesPerRound bounds what one fetch sets off, since every push puts all of a project's clusters out of date.
	searchesPerRound = 100
	// maxAsked bounds the clusters that wait their turn. Any more are found by the next round.
	maxAsked = 256
)

// Histories returns what was last found for some of a project's clusters, and never waits for a search.
func (s *Service) Histories(ctx context.Context, projectID int64, clusterIDs ...int64) (map[int64]*store.History, error) {
	projects := map[int64]int64{}
	for _, id := range clusterIDs {
		projects[id] = projectID
	}
	return s.HistoriesAcross(ctx, projects)
}

// HistoriesAcross is [Service.Histories] for the clusters of several projects. It takes each cluster's project, by their ids.
func (s *Service) HistoriesAcross(ctx context.Context, projects map[int64]int64) (map[int64]*store.History, error) {
	identities := map[int64]string{}
	for clusterID, projectID := range projects {
		if m := s.of(projectID); m != nil {
			identities[clusterID] = m.identity()
		}
	}
	found, err := s.db.Histories(ctx, slices.Collect(maps.Keys(identities))...)
	// What another repository said may not be for this one's readers.
	maps.DeleteFunc(found, func(id int64, h *store.History) bool { return !strings.HasPrefix(h.SourceState, identities[id]) })
	return found, err
}

// History is Histories for one cluster, which it puts next in line if it is out of date.
// Until there is a result, it gives only a note. It gives nil if the source is off.
func (s *Service) History(ctx context.Context, c *triage.Cluster) (*source.History, error) {
	m := s.of(c.ProjectID)
	if m == nil {
		return nil, nil
	}
	found, err := s.Histories(ctx, c.ProjectID, c.ID)
	if err != nil {
		return nil, err
	}
	h, now := found[c.ID], m.current.Load()
	if now.repo != nil && (h == nil || h.CrashCount != c.Count || h.SourceState != m.stateOf(now.repo)) {
		s.Search(c.ProjectID, c.ID)
	}
	switch {
	case h != nil:
		return &h.History, nil
	case now.repo == nil && now.state() == Failed:
		return &source.History{Note: "Shown without the source: " + errNotFetched.Error() + "."}, nil
	}
	return &source.History{Note: Searching}, nil
}

// Search puts a cluster next in line for the job, and returns at once.
func (s *Service) Search(projectID, clusterID int64) {
	if m := s.of(projectID); m != nil && m.current.Load().repo != nil {
		select {
		case m.asked <- clusterID:
		default:
		}
	}
}

// Searching is the note of a history that has no result yet.
const Searching = "The repository is being searched for a fix. Look again in a moment."

func (m *mirror) identity() string {
	return fmt.Sprintf("%.8x ", sha256.Sum256([]byte(m.remote.String())))
}

func (m *mirror) stateOf(repo *source.Repo) string { return m.identity() + repo.State() }

// keepSearching is the job that looks for fixes: first for the clusters that people ask about, and after each fetch for others.
func (s *Service) keepSearching(ctx context.Context, m *mirror) {
	var due []int64
	for ctx.Err() == nil {
		var id int64
		if len(due) > 0 && len(m.asked) == 0 {
			id, due = due[0], due[1:]
		} else {
			select {
			case id = <-m.asked:
			case <-m.refreshed:
				due = s.due(ctx, m)
				continue
			case <-ctx.Done():
				return
			}
		}
		err := guard.Err(func() error { return s.search(ctx, m, id) })
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrNotFound) {
			slog.Warn("could not search a project's history", "project", m.setting.Project, "cluster", id, "error", err)
			m.wake() // history may have been rewritten, and the old objects dropped
		}
	}
}

func (s *Service) due(ctx context.Context, m *mirror) []int64 {
	ids, err := s.db.HistoriesDue(ctx, m.setting.ProjectID, m.stateOf(m.current.Load().repo), searchesPerRound)
	if err != nil && ctx.Err() == nil {
		slog.Warn("could not list the clusters to search for", "project", m.setting.Project, "error", err)
	}
	return ids
}

func (s *Service) search(ctx context.Context, m *mirror, clusterID int64) error {
	release, err := acquire(ctx, s.searching)
	if err != nil {
		return err
	}
	defer release()
	c, err := s.db.Cluster(ctx, clusterID)
	if err != nil {
		return err
	}
	repo := m.current.Load().repo
	_, err = s.maintain.SearchHistory(ctx, maintain.Repository{Repo: repo, State: m.stateOf(repo), Dependencies: s.config.Dependencies}, c)
	return err
}
