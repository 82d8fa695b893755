package pages

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/upload"
)

func (p *Pages) showPaste(w http.ResponseWriter, r *http.Request) (err error) {
	form := pasteForm{project: r.URL.Query().Get("project")}
	if r.URL.Query().Has("example") {
		form = pasteForm{text: exampleText(), project: sample.Project}
	}
	if form.projects, err = p.app.Projects(r.Context()); err != nil {
		return err
	}
	pg := p.page(r, "Paste a crash", app.Scope{})
	return render(w, r, pg, pastePage(pg, form))
}

func (p *Pages) submitPaste(w http.ResponseWriter, r *http.Request) error {
	var form pasteForm
	body, err := p.app.Uploads.OpenForm(w, r, auth.UserOf(r.Context()).Vouched())
	if err == nil {
		defer body.Close()
		err = p.answerPaste(w, r, body, &form)
	}
	if err == nil {
		return nil
	}
	if none, ok := errors.AsType[*ingest.NoCrashError](err); ok {
		form.otherLanguage = none.Language != ""
	}
	pg := p.page(r, "Paste a crash", app.Scope{}).refusing(r, err)
	return render(w, r, pg, pastePage(pg, form))
}

// newKey names one showing of the form.
func newKey() string { return rand.Text() }

// answerPaste fills in form as it goes, so that a refusal loses nothing.
func (p *Pages) answerPaste(w http.ResponseWriter, r *http.Request, body *upload.Upload, form *pasteForm) error {
	ctx := r.Context()
	reading, refusal := form.receive(r, body, sync.OnceValue(func() error {
		if auth.UserOf(ctx).Vouched() {
			return nil
		}
		return p.app.Rates.Pastes.Allow(w, r)
	}))
	var err error
	form.projects, err = p.app.Projects(ctx)
	if refusal != nil || err != nil {
		return cmp.Or(refusal, err)
	}
	if form.wasSignedIn && !auth.UserOf(ctx).SignedIn() { // or it would be stored as a stranger's
		return errSignedOut
	}
	s := ingest.Submission{Reading: reading, Version: form.version, Key: form.key, Sender: app.Address(r)}
	if err := s.Validate(); err != nil {
		return err
	}
	guess, learnt := guessProject(reading, form.projects)
	if form.project == form.mistyped { // the field was left as it was, so the button decides
		form.project = cmp.Or(form.use, form.project)
	}
	// The guess stays out of the form, whose next paste may be another project's.
	form.guessed = guess
	name := cmp.Or(form.project, guess)
	scope, err := p.app.Project(ctx, name, auth.Submit|auth.Read)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, problem.NotFound) {
		form.askProject = name == ""
		if form.onlyCheck || !auth.UserOf(ctx).Admin || form.askProject && allIncomplete(reading) {
			return p.showReading(w, r, s, *form)
		}
		scope, err = p.createPastesProject(r, form, name, guess)
	}
	if err != nil {
		return err
	}
	if form.project == "" && !form.onlyCheck && scope.Public {
		err := p.app.CheckGuess(ctx, scope)
		if learnt { // one crash that went to the wrong project must not draw others after it
			err = app.PublicGuess(scope.Name)
		}
		if err != nil {
			form.likelyProject = scope
			return err
		}
	}
	s.Trusted = scope.Access.Has(auth.Trust)
	return p.storePaste(w, r, scope, s, *form)
}

func allIncomplete(reading *ingest.Reading) bool {
	return !slices.ContainsFunc(reading.Crashes(), func(c parse.Crash) bool { return !c.Incomplete() })
}

// createPastesProject creates the project that the administrator's paste names, unless that looks like a mistake.
func (p *Pages) createPastesProject(r *http.Request, form *pasteForm, name, guess string) (app.Scope, error) {
	if form.askProject {
		return app.Scope{}, problem.New(http.StatusBadRequest, "which project is this from? The crash does not say: name it as owner/repo")
	}
	if likely := app.LikelyProject(name, guess, form.projects); likely.Project != nil && form.create != name {
		form.likelyProject = likely
		return app.Scope{}, problem.Conflict("there is no project %.200s yet. Did you mean %s? Nothing was stored", name, withVisibility(likely.Project))
	}
	if _, err := p.app.Store.EnsureProject(r.Context(), name); err != nil {
		return app.Scope{}, err
	}
	return p.app.Project(r.Context(), name, auth.Submit)
}

// storePaste stores a paste, unless it is only to be checked, or its version would change the answer and is not given.
func (p *Pages) storePaste(w http.ResponseWriter, r *http.Request, scope app.Scope, s ingest.Submission, form pasteForm) error {
	mayNeedVersion := s.Version == "" && !form.withoutVersion && slices.ContainsFunc(s.Reading.Crashes(), func(c parse.Crash) bool { return c.Version == "" })
	if form.onlyCheck || mayNeedVersion {
		report, err := p.app.Ingest.Match(r.Context(), scope.Project, s)
		if err != nil {
			return err
		}
		shown := slices.IndexFunc(report.Crashes, needsVersion)
		form.askVersion = shown >= 0
		if !form.askVersion {
			shown = foremost(report.Crashes)
		}
		if form.askVersion || form.onlyCheck {
			return p.showMatch(w, r, scope, s, report, shown, form)
		}
	}
	report, err := p.app.Ingest.Submit(r.Context(), scope.Project, s)
	if err != nil {
		return err
	}
	if report.ID == "" { // rules have dropped all of it
		return done(w, r, "/", "Nothing was stored. %s", report.Crashes[0].Answer.Reason)
	}
	return redirect(w, r, reportPath(report.Crashes[foremost(report.Crashes)].ID, ""))
}

// needsVersion reports whether only a version can tell if a crash is from before its fix.
func needsVersion(c *store.Crash) bool {
	return c.Verdict == triage.VerdictRecurred && c.Version == "" && len(c.Answer.Cluster.FixedIn) > 0
}

// foremost returns the index of the crash to show first: logged errors may stand above the one that matters.
func foremost(crashes []*store.Crash) int {
	return max(0, slices.IndexFunc(crashes, func(c *store.Crash) bool { return c.Kind != parse.KindTrace }))
}
