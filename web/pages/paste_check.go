package pages

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/copies"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
	"github.com/dejapanic/dejapanic/web/app"
)

// maxProjectsTried bounds the work for a paste that names no project here.
// Beyond them, a failure inside a shared module is still found through its index.
const maxProjectsTried = 25

// maxCrashesShown is how many distinct crashes of such a paste are shown.
const maxCrashesShown = 10

// A readingView is a paste whose project is not here.
type readingView struct {
	crashes    []copies.Counted[*evidence]
	more       int // crashes that are not shown
	warnings   []string
	incomplete bool // every crash is
}

// showMatch shows one crash of a paste that was judged, and not stored.
func (p *Pages) showMatch(w http.ResponseWriter, r *http.Request, scope app.Scope, s ingest.Submission, report *store.Report, index int, form pasteForm) error {
	// A stranger's report may have lost some of the reading's crashes.
	read := kept.Pair(report.Crashes, s.Reading.Crashes())[index]
	found := result{report: report, crash: report.Crashes[index], kept: &form}
	if read >= 0 {
		found.evidence = p.examine(scope.Project, report, found.crash, &s.Reading.Crashes()[read])
	}
	return p.showResult(w, r, scope, found)
}

// showReading answers a paste whose project is not here, and stores nothing.
func (p *Pages) showReading(w http.ResponseWriter, r *http.Request, s ingest.Submission, form pasteForm) error {
	if form.isExample() {
		return p.showExample(w, r, s.Reading, form)
	}
	distinct := copies.Count(s.Reading.Crashes(), func(c parse.Crash) string { return cluster.NewFingerprint(&c).Signature() })
	slices.SortStableFunc(distinct, func(a, b copies.Counted[parse.Crash]) int { return cmp.Compare(traceLast(a.First), traceLast(b.First)) })
	view := readingView{warnings: s.Reading.Warnings(), more: len(s.Reading.Crashes()), incomplete: allIncomplete(s.Reading)}
	for _, alike := range distinct[:min(len(distinct), maxCrashesShown)] {
		e := p.examine(nil, &store.Report{}, &store.Crash{ID: triage.CrashID{Index: alike.Index}, Version: cmp.Or(s.Version, alike.First.Version)}, &alike.First)
		view.crashes = append(view.crashes, copies.Counted[*evidence]{First: e, Count: alike.Count})
		view.more -= alike.Count
	}
	matches, err := p.app.Upstream(r.Context(), 0, view.crashes[0].First.fingerprint)
	if err != nil {
		return err
	}
	first := s.Reading.Only(max(0, slices.IndexFunc(s.Reading.Crashes(), func(c parse.Crash) bool { return traceLast(c) == 0 })))
	for _, scope := range form.projects[:min(len(form.projects), maxProjectsTried)] {
		report, err := p.app.Ingest.Match(r.Context(), scope.Project, ingest.Submission{Reading: first})
		if err != nil {
			return err
		}
		c := report.Crashes[0].Answer.Cluster
		if c != nil && !slices.ContainsFunc(matches, func(e app.Elsewhere) bool { return e.Cluster.ID == c.ID }) {
			matches = append(matches, app.Elsewhere{Project: scope.Project, Cluster: c})
		}
	}
	pg := p.page(r, "Reading", app.Scope{})
	return render(w, r, pg, readingPage(pg, view, matches, form))
}

func traceLast(c parse.Crash) int {
	if c.Kind == parse.KindTrace {
		return 1
	}
	return 0
}
