package pages

import (
	"net/http"
	"net/url"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

type projectView struct {
	clusters []*triage.Cluster
	days     map[int64][]store.Day
	next     string
	// total counts all that the filters choose, up to maxCounted and one more.
	total int
	fixes map[int64]*source.Fix
}

// maxCounted keeps a long list's page as quick as a short one's.
const maxCounted = 1000

// readyViews are the ready-made lists, with what each means.
var readyViews = []struct{ name, label, about string }{
	{"", "All", ""},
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
	query, err := p.app.ClusterQueryOf(scope, r.URL.Query())
	if err != nil {
		return err
	}
	query.Page = listPage(r)
	var view projectView
	if view.clusters, view.next, err = p.app.Store.Clusters(r.Context(), scope.Project, query); err != nil {
		return err
	}
	if view.total = len(view.clusters); view.next != "" || query.Cursor != "" {
		if view.total, err = p.app.Store.CountClusters(r.Context(), scope.Project, query, maxCounted+1); err != nil {
			return err
		}
	}
	if view.days, err = p.app.Store.Days(r.Context(), view.clusters, p.app.Store.Now().AddDate(0, 0, -trendDays)); err != nil {
		return err
	}
	if view.fixes, err = p.app.ClusterFixes(r.Context(), scope, view.clusters); err != nil {
		return err
	}
	pg := p.page(r, scope.Name, scope).refusing(r, refusal)
	pg.tab, pg.url = "Clusters", &url.URL{Path: projectPath(scope.Project), RawQuery: r.URL.RawQuery}
	return render(w, r, pg, projectPage(pg, view))
}
