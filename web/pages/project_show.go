package pages

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// A listView is a page of clusters.
type listView struct {
	*app.List
	days map[int64][]store.Day
	// total counts all that the filters choose, up to maxCounted and one more.
	total int
	// refusal is what is wrong with the filters, which then choose nothing.
	refusal error
}

// maxCounted keeps a long list's page as quick as a short one's.
const maxCounted = 1000

type readyView struct{ name, label, about string }

// readyViews are the ready-made lists, with what each means.
var readyViews = []readyView{
	{"", "All", ""},
	{"new", "New", "Open, and first seen on the default branch in the last week."},
	{"spikes", "Spikes", "Seen at least 20 times since yesterday, at ten times the rate of the week before."},
	{"regressions", "Regressions", "Clusters that came back after they were resolved, until someone sets their status."},
	{"growing", "Growing", "Seen at least three times in the last week, and over twice as often as the week before."},
	{"quiet", "Gone quiet", "Open, and not seen for 30 days."},
	{"unlinked", "Without an issue", "Open, with no issue linked."},
	{probablyFixed, "Probably fixed", "Open, and the repository has a commit that looks like the fix."},
	{"closed-but-happening", "Closed but still happening", "Every linked issue is closed, and the crash has been seen since."},
}

func (p *Pages) showProject(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return err
	}
	return p.renderProject(w, r, scope, nil)
}

func (p *Pages) renderProject(w http.ResponseWriter, r *http.Request, scope app.Scope, refusal error) error {
	view, err := p.filteredList(r, []app.Scope{scope})
	if err != nil {
		return err
	}
	pg := p.page(r, scope.Name, scope).refusing(r, cmp.Or(refusal, view.refusal))
	pg.tab, pg.url = "Clusters", &url.URL{Path: projectPath(scope.Project), RawQuery: r.URL.RawQuery}
	return render(w, r, pg, projectPage(pg, view))
}

// filteredList is the list that the page's address asks for. A page always has the usual size.
func (p *Pages) filteredList(r *http.Request, scopes []app.Scope) (listView, error) {
	filters := r.URL.Query()
	filters.Del("limit")
	filters.Set("partial", "true")
	view, err := p.listView(r, scopes, filters)
	if bad, ok := errors.AsType[*problem.Error](err); ok && bad.Status < http.StatusInternalServerError {
		return listView{List: &app.List{}, refusal: err}, nil
	}
	if err == nil {
		view.total, err = p.app.Total(r.Context(), view.List, maxCounted+1)
	}
	return view, err
}

func (p *Pages) listView(r *http.Request, scopes []app.Scope, filters url.Values) (view listView, err error) {
	if view.List, err = p.app.ListClusters(r.Context(), scopes, filters); err != nil {
		return view, err
	}
	view.days, err = p.app.Store.Days(r.Context(), view.Clusters, p.app.Store.Now().AddDate(0, 0, -trendDays))
	return view, err
}
