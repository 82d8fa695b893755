package api

import (
	"net/http"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) showSource(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	status, err := a.Source.Status(r.Context(), scope.ID)
	if err != nil {
		return 0, nil, err
	}
	status = app.StatusFor(scope, status)
	return http.StatusOK, wire.Source{
		Enabled: status.Enabled, Chosen: status.Chosen, URL: wire.Nullable(status.URL), Public: status.Public,
		State: string(status.State), Detail: wire.Nullable(status.Detail), FetchedAt: orNull(status.FetchedAt),
	}, nil
}

// setSource, like the administrator's first report, creates a missing project.
func (a api) setSource(w http.ResponseWriter, r *http.Request) (int, any, error) {
	ctx := r.Context()
	scope, err := a.maintained(r)
	if err != nil {
		return 0, nil, err
	}
	var body struct {
		Enabled *bool   `json:"enabled"`
		URL     *string `json:"url"`
		Public  *bool   `json:"public"`
	}
	if err := decode(w, r, &body); err != nil {
		return 0, nil, err
	}
	if body.Enabled == nil {
		return 0, nil, problem.New(http.StatusBadRequest, `say whether to read the source: send {"enabled":true} or {"enabled":false}`)
	}
	if body.URL != nil || body.Public != nil {
		if _, err := a.Auth.Require(ctx, scope.Project, auth.Administer); err != nil {
			return 0, nil, err
		}
	}
	change := mirror.Change{Enabled: *body.Enabled, URL: body.URL, Public: body.Public}
	if err := change.Check(); err != nil {
		return 0, nil, err
	}
	p, err := a.stored(w, r, scope)
	if err != nil {
		return 0, nil, err
	}
	if err := a.Source.Set(ctx, p.ID, change); err != nil {
		return 0, nil, err
	}
	return a.showSource(w, r)
}

// History returns what a repository says about a bug as the API words it, or nil for nil.
func History(h *source.History) *wire.History {
	if h == nil {
		return nil
	}
	out := &wire.History{Suspects: each(h.Suspects, commit), FixCandidates: each(h.Candidates, candidate), Owners: list(h.Owners), Note: wire.Nullable(h.Note)}
	if h.LastChange != nil {
		out.LastChange = new(commit(*h.LastChange))
	}
	if h.Fix != nil {
		out.PerhapsFixedBy, out.FixedIn, out.FixReason = new(commit(h.Fix.Commit)), wire.Nullable(h.Fix.Release), wire.Nullable(h.Fix.Reason)
	}
	if d := h.Dependency; d != nil {
		out.Dependency = &wire.Dependency{
			Module: d.Module, Version: wire.Nullable(d.Version), Code: wire.Nullable(d.Code), FixedIn: wire.Nullable(d.FixedIn), Reason: wire.Nullable(d.Reason),
		}
	}
	return out
}

// withFixes adds its crashes' probable fixes to an answer. The report may be stored already, so a failure only leaves them out.
func (a api) withFixes(r *http.Request, scope app.Scope, report *store.Report, answer wire.Report) wire.Report {
	fixes, err := a.ReportFixes(r.Context(), scope, report)
	if err != nil {
		answer.Warnings = append(answer.Warnings, "Whether a commit has fixed it could not be looked up.")
	}
	for i, fix := range fixes {
		answer.Crashes[i].ProbableFix = ProbableFix(fix)
	}
	return answer
}

// ProbableFix returns a fix as the API words it, or nil for nil.
func ProbableFix(fix *source.Fix) *wire.ProbableFix {
	if fix == nil {
		return nil
	}
	out := &wire.ProbableFix{Summary: fix.Summary(), Release: wire.Nullable(fix.Release), Reason: wire.Nullable(fix.Reason)}
	if fix.Hash != "" {
		out.Commit = new(commit(fix.Commit))
	}
	return out
}

func candidate(f source.Fix) wire.Candidate {
	return wire.Candidate{Commit: commit(f.Commit), Release: wire.Nullable(f.Release), Reason: f.Reason}
}

func commit(c source.Commit) wire.Commit {
	return wire.Commit{Hash: c.Hash, Author: c.Author, Subject: c.Subject, Date: c.Date}
}
