package pages

import (
	"cmp"
	"net/http"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/syncer"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// gitHubView is the settings page's section on GitHub.
type gitHubView struct {
	status  syncer.Status
	writing store.Writing
	// waiting are the writes that are due, and example is a comment that is not.
	waiting []writing.Planned
	example string
	// webhook is its address, or empty if it is off.
	webhook       string
	credentials   bool
	writesPerHour int
}

const usualLabel = "duplicate"

func importPath(p *store.Project) string { return projectPath(p) + "/import" }

func (p *Pages) gitHubView(r *http.Request, project *store.Project) (view gitHubView, err error) {
	ctx, hub := r.Context(), p.app.GitHub
	view.credentials, view.writesPerHour = hub.Access.HasCredentials(), hub.Writer.PerHour
	if hub.HasWebhook() {
		view.webhook = p.app.URL(r, github.WebhookPath)
	}
	if view.status, err = hub.Syncer.Status(ctx, project); err != nil {
		return view, err
	}
	if view.writing, err = p.app.Store.Tracker(project.ID).Writing(ctx); err != nil {
		return view, err
	}
	if view.waiting, err = hub.Writer.Waiting(ctx, project); err != nil {
		return view, err
	}
	view.example, err = hub.Writer.Example(ctx, project)
	return view, err
}

func (p *Pages) startImport(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	if err := p.app.GitHub.Import(r.Context(), scope.ID); err != nil {
		return err
	}
	return redirect(w, r, importPath(scope.Project))
}

// showImport is a page of its own, since reloading the settings would empty their forms.
func (p *Pages) showImport(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	status, err := p.app.GitHub.Syncer.Status(r.Context(), scope.Project)
	if err != nil {
		return err
	}
	if status.Busy() {
		w.Header().Set("Refresh", "2")
	}
	pg := p.page(r, "Import of "+scope.Name, scope)
	pg.tab = "Settings"
	return render(w, r, pg, importPage(pg, status))
}

func (p *Pages) saveWriting(w http.ResponseWriter, r *http.Request) error {
	return p.changeSettings(w, r, auth.Maintain, "It applies to what happens from now on.", func(scope *app.Scope) error {
		stored, err := p.app.Store.Tracker(scope.ID).Writing(r.Context())
		if err = cmp.Or(err, unchanged(r, writingChoices(stored)...)); err != nil {
			return err
		}
		writing := store.Writing{Comment: r.PostForm.Has("comment"), Reopen: r.PostForm.Has("reopen"), Buttons: r.PostForm.Has("buttons")}
		if r.PostForm.Has("label") {
			writing.Label = cmp.Or(r.PostFormValue("label_name"), usualLabel)
		}
		return p.app.GitHub.Writer.SetWriting(r.Context(), scope.ID, writing)
	})
}

func writingChoices(w store.Writing) []any { return []any{w.Comment, w.Label, w.Reopen, w.Buttons} }

// canWrite reports whether the user may have the server write to GitHub.
func (p *Pages) canWrite(r *http.Request, scope app.Scope) (bool, error) {
	if !scope.Access.Has(auth.Maintain) {
		return false, nil
	}
	return p.app.GitHub.Writer.Buttons(r.Context(), scope.Project)
}

// A filing is an issue that could be filed about a crash.
type filing struct {
	writing.Draft
	// action is the form that files it with the server's credentials, if the user may.
	action string
}

// filing returns nil unless there is a whole crash that no open issue tracks. c may be nil.
func (p *Pages) filing(r *http.Request, scope app.Scope, c *triage.Cluster, e *evidence) (*filing, error) {
	if e == nil || scope.Project == nil || e.Incomplete() || c != nil && writing.OpenIssue(scope.Project, c) != nil {
		return nil, nil
	}
	crash := *e.Crash
	crash.Version = cmp.Or(e.build.Version, crash.Version)
	f := &filing{Draft: p.app.GitHub.Writer.Draft(scope.Project, c, e.fingerprint.Title(e.options), &crash, e.hang)}
	can, err := p.canWrite(r, scope)
	if can && c != nil {
		f.action = clusterPath(c.ID) + "/file"
	}
	return f, err
}

// fileIssue files the text that the maintainer saw, and may have edited.
func (p *Pages) fileIssue(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	project, err := p.app.Store.ProjectByID(r.Context(), c.ProjectID)
	if err != nil {
		return outcome{}, err
	}
	return outcome{said: "The issue is filed and linked."}, p.app.GitHub.File(r.Context(), project, c, writing.Draft{Title: r.PostFormValue("issue_title"), Body: r.PostFormValue("issue_body")}, actor)
}
