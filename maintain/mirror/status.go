package mirror

import (
	"context"
	"time"

	"github.com/dejapanic/dejapanic/source"
)

// State says how a mirror stands.
type State string

// The states.
const (
	Off      State = "off"
	Fetching State = "fetching" // also while the stored crashes are first placed with it
	Ready    State = "ready"
	Failed   State = "failed" // an earlier copy, if there is one, is still used
)

// Status is a project's setting, and how its mirror stands on this replica.
type Status struct {
	Enabled bool
	// Chosen says that a maintainer has turned it on or off. Otherwise it is on if the server can read the repository.
	Chosen bool
	// URL is the address that the administrator set, without credentials.
	URL    string
	Public bool
	State  State
	// Detail says why it has failed or, if nobody chose, why it is off.
	Detail    string
	FetchedAt time.Time
}

// Status describes a project's source.
func (s *Service) Status(ctx context.Context, projectID int64) (Status, error) {
	setting, err := s.db.Source(ctx, projectID)
	if err != nil {
		return Status{}, err
	}
	status := Status{Enabled: setting.Enabled, Chosen: setting.Chosen, Public: setting.Public, State: Off}
	if remote, err := source.ParseRemote(setting.URL); err == nil {
		status.URL = remote.String()
	}
	if !setting.Chosen && s.of(projectID) == nil {
		status.Enabled = false
		if m := s.started(projectID); m != nil && m.current.Load().failure != nil {
			status.Detail = m.current.Load().failure.Error()
		}
	}
	if !status.Enabled {
		return status, nil
	}
	status.State = Fetching
	if m := s.of(projectID); m != nil && m.follows(setting) {
		now := m.current.Load()
		status.State, status.Public, status.FetchedAt = now.state(), now.public, now.fetchedAt
		if now.failure != nil {
			status.Detail = now.failure.Error()
		}
	}
	return status, nil
}
