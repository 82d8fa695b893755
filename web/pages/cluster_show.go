package pages

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

const (
	shownReports    = 10
	shownSignatures = app.WholeSignatures
	shownEvents     = 20
	shownIssues     = 30
)

type clusterView struct {
	*triage.Cluster
	app.Detail
	// evidence is its most telling recent crash; nil if no text is left.
	evidence *evidence
	reports  []*store.Report
	events   []*triage.Event
	// moreEvents says that the history has older lines.
	moreEvents bool
	merges     []*triage.Event
	timeline   timeline
	versions   []versionBar
	history    *source.History
	repoURL    string
	filing     *filing
}

func (p *Pages) showCluster(w http.ResponseWriter, r *http.Request) error {
	c, scope, err := p.app.RouteCluster(r, auth.Read)
	if err != nil {
		return err
	}
	if r.URL.Path != clusterPath(c.ID) { // it was merged, which can be undone
		return redirect(w, r, clusterPath(c.ID))
	}
	return p.renderCluster(w, r, scope, c, nil)
}

func (p *Pages) renderCluster(w http.ResponseWriter, r *http.Request, scope app.Scope, c *triage.Cluster, refusal error) (err error) {
	ctx, view := r.Context(), clusterView{Cluster: c}
	if view.Detail, err = p.app.Detail(ctx, scope, c); err != nil {
		return err
	}
	if view.reports, _, err = p.app.Store.ClusterReports(ctx, c, "", store.Page{Limit: shownReports}); err != nil {
		return err
	}
	var older string
	if view.events, older, err = p.app.Store.Events(ctx, c.ID, "", store.Page{Limit: shownEvents}); err != nil {
		return err
	}
	view.moreEvents = older != ""
	if view.merges, err = p.app.Maintain.Merges(ctx, c); err != nil {
		return err
	}
	offersOnly(view.events, view.merges)
	if err := p.addCharts(ctx, &view, r.URL.Query().Get("chart") == "hours"); err != nil {
		return err
	}
	if view.evidence, err = p.bestEvidence(ctx, scope.Project, c, view.reports, view.Signatures); err != nil {
		return err
	}
	p.addSource(ctx, scope, view.evidence)
	view.repoURL = p.app.GitHub.Site.Web.JoinPath(scope.Name).String()
	if view.history, err = p.app.History(ctx, scope, c); err != nil {
		return err
	}
	if c.Status == triage.StatusOpen || c.Flag != "" {
		if view.filing, err = p.filing(r, scope, c, view.evidence); err != nil {
			return err
		}
	}
	pg := p.page(r, c.Title, scope).refusing(r, refusal)
	pg.tab = "Clusters"
	return render(w, r, pg, clusterPage(pg, view))
}

// bestEvidence prefers a recent crash that is whole and has other goroutines,
// then a signature's sample, whose text is always kept. A stranger's is shown
// only for a cluster that no trusted report has.
func (p *Pages) bestEvidence(ctx context.Context, project *store.Project, c *triage.Cluster, recent []*store.Report, signatures []*store.Signature) (*evidence, error) {
	var candidates []triage.CrashID
	best := -1
	for _, report := range recent {
		crash := report.Crashes[0]
		worth := min(crash.Goroutines, 2)
		if !crash.Truncated {
			worth += 2
		}
		if worth > best && (crash.Trusted || c.TrustedCount == 0) {
			best, candidates = worth, []triage.CrashID{crash.ID}
		}
	}
	if len(signatures) > 0 && (signatures[0].SampleRank == store.SampleTrusted || c.TrustedCount == 0) {
		candidates = append(candidates, signatures[0].Sample)
	}
	for _, id := range candidates {
		report, err := p.app.Store.Report(ctx, id.Report)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if e, err := p.reread(ctx, project, report, id.Index); e != nil || err != nil {
			return e, err
		}
	}
	return nil, nil
}

func (v clusterView) signatureCount(g *store.Signature) (n int64) {
	for _, t := range v.Tallies {
		if t.Signature == g.Value {
			n += t.Count
		}
	}
	return n
}

func (p *Pages) addCharts(ctx context.Context, view *clusterView, hourly bool) error {
	counts, err := p.app.Store.VersionCounts(ctx, view.ID, append([]string{view.FirstVersion}, view.Versions...))
	if err != nil {
		return err
	}
	view.versions = versionBars(view.Cluster, counts)
	now := p.app.Store.Now()
	if hourly {
		hours, err := p.app.Store.Hours(ctx, view.ID, now.Add(-chartHours*time.Hour))
		view.timeline = newTimeline(now, view.Cluster, hours, time.Hour, chartHours)
		return err
	}
	days, err := p.app.Store.Days(ctx, []*triage.Cluster{view.Cluster}, time.Time{})
	view.timeline = newTimeline(now, view.Cluster, days[view.ID], day, max(int(now.Sub(view.FirstSeen)/day)+2, trendDays))
	return err
}

func (p *Pages) showHistory(w http.ResponseWriter, r *http.Request) error {
	c, scope, err := p.app.RouteCluster(r, auth.Read)
	if err != nil {
		return err
	}
	events, next, err := p.app.Store.Events(r.Context(), c.ID, "", listPage(r))
	if err != nil {
		return err
	}
	pg := p.page(r, "History of "+c.Title, scope)
	pg.tab = "Clusters"
	merges, err := p.app.Maintain.Merges(r.Context(), c)
	if err != nil {
		return err
	}
	offersOnly(events, merges)
	return render(w, r, pg, historyPage(pg, c, events, next))
}

// offersOnly leaves a history's Undo buttons only on the merges that can be taken back.
func offersOnly(events, undoable []*triage.Event) {
	for _, e := range events {
		if !slices.ContainsFunc(undoable, func(merge *triage.Event) bool { return merge.ID == e.ID }) {
			e.Undo = nil
		}
	}
}
