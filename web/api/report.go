package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/upload"
)

func (a api) submitReport(w http.ResponseWriter, r *http.Request) (int, any, error) {
	ctx := r.Context()
	scope, err := a.Project(ctx, app.ProjectName(r), auth.Submit)
	create := errors.Is(err, store.ErrNotFound) && auth.UserOf(ctx).Admin
	if err != nil && !create {
		return 0, nil, err
	}
	if !create && r.URL.Query().Get("inferred") == "true" {
		if err := a.CheckGuess(ctx, scope); err != nil {
			return 0, nil, err
		}
	}
	submission, body, err := a.readSubmission(w, r, create || scope.Access.Has(auth.Trust))
	if err != nil {
		return a.unread(r, submission, err)
	}
	defer body.Close()
	if create {
		if scope.Project, err = a.createNamed(w, r); err != nil {
			return 0, nil, err
		}
	}
	if submission.Trusted {
		if scope.Project, err = a.learnDefaultBranch(ctx, scope.Project, r.URL.Query().Get("default_branch")); err != nil {
			return 0, nil, err
		}
	}
	report, err := a.Ingest.Submit(ctx, scope.Project, submission)
	if err != nil {
		return 0, nil, err
	}
	status, answer := http.StatusOK, wire.Report{}
	if report.ID == "" { // rules have dropped all of it, or a storm has only counted it
		answer = a.present(r, scope.Project).answer(report)
	} else {
		w.Header().Set("Location", a.URL(r, "/api/v1/reports/"+report.ID))
		status, answer = http.StatusCreated, a.withFixes(r, scope, report, a.presentWithCode(r, scope).answer(report))
	}
	if submission.Trusted {
		answer.Repeats = submission.Repeats
	}
	return status, answer, nil
}

// learnDefaultBranch takes a CI system's word, where nothing else has told and the usual names would be wrong.
func (a api) learnDefaultBranch(ctx context.Context, p *store.Project, branch string) (*store.Project, error) {
	if p.DefaultBranch != "" || p.SideBranch(branch) == "" {
		return p, nil
	}
	return a.Store.EditProject(ctx, p.ID, func(p *store.Project) { p.DefaultBranch = cmp.Or(p.DefaultBranch, branch) })
}

func (a api) matchReport(w http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Submit)
	if err != nil && !scope.Access.Has(auth.Read|auth.Inspect) { // a token that only reads may match too
		return 0, nil, err
	}
	submission, body, err := a.readSubmission(w, r, scope.Access.Has(auth.Trust))
	if err != nil {
		return a.unread(r, submission, err)
	}
	defer body.Close()
	report, err := a.Ingest.Match(r.Context(), scope.Project, submission)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, a.withFixes(r, scope, report, a.presentWithCode(r, scope).answer(report)), nil
}

// readSubmission returns the upload still open, since its crashes are in memory until they are stored.
func (a api) readSubmission(w http.ResponseWriter, r *http.Request, trusted bool) (s ingest.Submission, body *upload.Upload, err error) {
	if !trusted {
		if err := a.Rates.Pastes.Allow(w, r); err != nil {
			return s, nil, err
		}
	}
	query := r.URL.Query()
	s = ingest.Submission{
		Version: query.Get("version"), Commit: query.Get("commit"), Branch: query.Get("branch"), URL: query.Get("url"),
		Fits: query["fits"], Key: r.Header.Get("Idempotency-Key"), Trusted: trusted, Sender: app.Address(r),
	}
	if err := readLiveOptions(query, &s); err != nil {
		return s, nil, err
	}
	if err := s.Validate(); err != nil {
		return s, nil, err
	}
	if body, err = a.Uploads.Open(w, r, trusted); err != nil {
		return s, nil, err
	}
	if s.Reading, err = body.ReadBody(); err != nil {
		body.Close()
	}
	return s, body, err
}

func readLiveOptions(query url.Values, s *ingest.Submission) (err error) {
	if s.Labels, err = label.Parse(query["label"]); err != nil {
		return problem.Invalid("%v", err)
	}
	if text := query.Get("live"); text != "" {
		if s.Live, err = strconv.ParseBool(text); err != nil {
			return problem.Invalid("live must be true or false")
		}
	}
	if text := query.Get("repeats"); text != "" {
		s.Repeats, err = strconv.Atoi(text)
		if err != nil || s.Repeats < 0 || s.Repeats > ingest.MaxRepeats || !s.Live {
			return problem.Invalid("repeats must be from 0 to %d, and needs live=true", ingest.MaxRepeats)
		}
	}
	if text := query.Get("at"); text != "" {
		// A plus sign that was not escaped has become a space.
		if s.DefaultAt, err = time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1)); err != nil {
			return problem.Invalid("at must be an RFC 3339 time, like 2026-03-01T12:00:00Z")
		}
	}
	return nil
}

// unread answers a submission that could not be read. Most of a running service's log has no crash, and that is no error.
func (a api) unread(r *http.Request, s ingest.Submission, err error) (int, any, error) {
	none, is := errors.AsType[*ingest.NoCrashError](err)
	if !is || !s.Live {
		return 0, nil, err
	}
	empty := &store.Report{CreatedAt: a.Store.Now(), Warnings: []string{"Nothing was stored: " + none.Error() + "."}}
	return http.StatusOK, a.present(r, &store.Project{Name: app.ProjectName(r)}).answer(empty), nil
}

func (a api) showReport(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	report, scope, err := a.Report(r.Context(), chi.URLParam(r, "id"), auth.Read)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, a.withFixes(r, scope, report, a.presentWithCode(r, scope).report(report)), nil
}

func (a api) deleteReport(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	report, _, err := a.Report(r.Context(), chi.URLParam(r, "id"), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusNoContent, nil, a.Maintain.DeleteReports(r.Context(), report.ProjectID, []string{report.ID})
}

func (a api) deleteStrangersReports(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return 0, nil, err
	}
	since, err := a.Since(r.URL.Query().Get("since"))
	if err != nil {
		return 0, nil, err
	}
	deleted, err := a.Maintain.DeleteStrangersReports(r.Context(), scope.ID, since)
	return http.StatusOK, wire.Deleted{Reports: deleted}, err
}
