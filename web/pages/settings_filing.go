package pages

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// A filingPreview is what filing by itself would have done lately.
type filingPreview struct {
	auto     store.AutoFiling
	clusters []*triage.Cluster
	// example is the first cluster's issue.
	example writing.Draft
}

// token ties the button that turns filing on to the choices that were previewed.
func (f *filingPreview) token() string { return digest(f.auto) }

func (p *Pages) saveAutoFiling(w http.ResponseWriter, r *http.Request) error {
	if r.PostForm.Has("off") {
		return p.changeSettings(w, r, auth.Maintain, "No issue is filed by itself.", func(scope *app.Scope) error {
			return p.app.GitHub.SetAutoFiling(r.Context(), scope.ID, nil)
		})
	}
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	preview, err := p.previewFiling(r, scope)
	if err != nil || r.PostFormValue("previewed") != preview.token() {
		return p.renderSettings(w, r, scope, settingsView{filing: preview}, err)
	}
	if err := p.app.GitHub.SetAutoFiling(r.Context(), scope.ID, &preview.auto); err != nil {
		return p.renderSettings(w, r, scope, settingsView{filing: preview}, err)
	}
	return done(w, r, projectPath(scope.Project)+"/settings", "Saved. Issues are filed for what happens from now on.")
}

func (p *Pages) previewFiling(r *http.Request, scope app.Scope) (*filingPreview, error) {
	count, countErr := strconv.ParseInt(cmp.Or(r.PostFormValue("file_count"), "0"), 10, 64)
	perDay, perDayErr := strconv.Atoi(r.PostFormValue("file_per_day"))
	if countErr != nil || perDayErr != nil {
		return nil, problem.Invalid("the count and the daily limit are whole numbers")
	}
	preview := &filingPreview{auto: store.AutoFiling{New: r.PostForm.Has("file_new"), Count: count, PerDay: perDay}}
	var err error
	if preview.clusters, err = p.app.GitHub.Writer.PreviewAuto(r.Context(), scope.Project, preview.auto); err != nil {
		return nil, err
	}
	if len(preview.clusters) > 0 {
		preview.example, _ = p.app.GitHub.Writer.DraftFor(r.Context(), scope.Project, preview.clusters[0]) // the list alone will do
	}
	return preview, nil
}

// filingShown returns the choices that the form starts with.
func filingShown(pg page, stored *store.AutoFiling, preview *filingPreview) store.AutoFiling {
	if preview != nil {
		return preview.auto
	}
	shown := *cmp.Or(stored, &store.AutoFiling{New: true, PerDay: 5})
	if pg.refusal != nil && pg.form.Has("file_per_day") {
		shown.New = pg.form.Has("file_new")
	}
	return shown
}
