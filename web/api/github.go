package api

import (
	"net/http"
	"time"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// startImport, like the administrator's first report, creates a missing project.
func (a api) startImport(w http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.maintained(r)
	if err != nil {
		return 0, nil, err
	}
	p, err := a.stored(w, r, scope)
	if err != nil {
		return 0, nil, err
	}
	if err := a.GitHub.Import(r.Context(), p.ID); err != nil {
		return 0, nil, err
	}
	_, status, err := a.showImport(w, r)
	return http.StatusAccepted, status, err
}

func (a api) showImport(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	status, err := a.GitHub.Syncer.Status(r.Context(), scope.Project)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, wire.Import{
		State: status.State, Phase: wire.Nullable(status.Phase), Detail: wire.Nullable(status.Detail), Until: orNull(status.Until),
		Issues: status.Issues, Comments: status.Comments, StartedAt: orNull(status.StartedAt), FinishedAt: orNull(status.FinishedAt),
		Unreadable: each(status.Unread, func(f *store.Find) wire.Unreadable {
			return wire.Unreadable{URL: f.File, Issue: f.Number, Reason: f.Failure}
		}),
	}, nil
}

func orNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Truncate(time.Millisecond))
}

func (a api) fileIssue(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	ctx := r.Context()
	c, scope, err := a.RouteCluster(r, auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	draft, err := a.GitHub.Writer.DraftFor(ctx, scope.Project, c)
	if err != nil {
		return 0, nil, err
	}
	if err := a.GitHub.File(ctx, scope.Project, c, draft, auth.UserOf(ctx).Name); err != nil {
		return 0, nil, err
	}
	if c, err = a.Store.Cluster(ctx, c.ID); err != nil {
		return 0, nil, err
	}
	return a.fullCluster(r, http.StatusCreated, scope, c)
}
