package pages

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/copies"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// A result is the answer about one crash of a report, with its evidence.
type result struct {
	report *store.Report
	crash  *store.Crash
	// evidence is nil once the text has been dropped.
	evidence *evidence
	// cluster is the crash's today, if it has one.
	cluster *triage.Cluster
	// lacksFix says that the cluster is resolved today, and that the crash's build lacks the fix.
	lacksFix bool
	// fix is what the repository suggests while the cluster is open. searching says that it has yet to answer.
	fix       *source.Fix
	searching bool
	repoURL   string
	// drift aligns it with the cluster's first signature, if that is another.
	drift    []cluster.Row
	upstream []app.Elsewhere
	// kept is the paste, when it was not stored.
	kept   *pasteForm
	filing *filing
}

// routeCrash finds the crash that a report's address names.
func (p *Pages) routeCrash(r *http.Request) (result, app.Scope, error) {
	report, scope, err := p.app.Report(r.Context(), chi.URLParam(r, "id"), auth.Read)
	if err != nil {
		return result{}, scope, err
	}
	index, _ := strconv.Atoi(r.URL.Query().Get("crash"))
	if index < 0 || index >= len(report.Crashes) {
		return result{}, scope, problem.NotFound
	}
	found := result{report: report, crash: report.Crashes[index]}
	found.evidence, err = p.reread(r.Context(), scope.Project, report, index)
	return found, scope, err
}

func (p *Pages) showReport(w http.ResponseWriter, r *http.Request) error {
	found, scope, err := p.routeCrash(r)
	if err != nil {
		return err
	}
	return p.showResult(w, r, scope, found)
}

func (p *Pages) showResult(w http.ResponseWriter, r *http.Request, scope app.Scope, found result) (err error) {
	p.addSource(r.Context(), scope, found.evidence)
	if p.app.MayReadCode(scope) {
		found.quoteCode()
	}
	if err := p.explain(r.Context(), scope.Project, &found); err != nil {
		return err
	}
	found.repoURL = p.app.GitHub.Site.Web.JoinPath(scope.Name).String()
	found.fix, found.searching, err = p.app.ProbableFix(r.Context(), scope, cmp.Or(found.cluster, found.crash.Answer.Cluster), found.crash)
	if err != nil {
		return err
	}
	if !found.lacksFix && !found.asksVersion() {
		if found.filing, err = p.filing(r, scope, found.cluster, found.evidence); err != nil {
			return err
		}
	}
	pg := p.page(r, "Report", scope)
	pg.tab = "Reports"
	return render(w, r, pg, resultPage(pg, found))
}

func (p *Pages) explain(ctx context.Context, project *store.Project, found *result) (err error) {
	if found.crash.ClusterID != 0 {
		if found.cluster, err = p.app.Store.Cluster(ctx, found.crash.ClusterID); err != nil {
			return err
		}
	}
	if found.cluster != nil && found.cluster.Status == triage.StatusResolved {
		ruling, err := p.app.Maintain.JudgeFix(ctx, project, found.cluster, found.crash.ForTriage())
		if err != nil {
			return err
		}
		found.lacksFix = ruling.State == triage.LacksFix
	}
	e := found.evidence
	if e == nil {
		return nil
	}
	if found.upstream, err = p.app.Upstream(ctx, found.report.ProjectID, e.fingerprint); err != nil || found.cluster == nil {
		return err
	}
	first, err := p.app.Store.Signatures(ctx, found.cluster.ID, 1)
	if len(first) > 0 && first[0].Value != found.crash.Signature {
		found.drift = cluster.Compare(first[0].Fingerprint, e.fingerprint, e.options).Rows
	}
	return err
}

// quoteCode puts the crash's code in the reasons about it.
func (found result) quoteCode() {
	answer := &found.crash.Answer
	answer.Reason = app.Quote(answer.Reason, found.crash)
	for i := range answer.Similar {
		answer.Similar[i].Reason = app.Quote(answer.Similar[i].Reason, found.crash)
	}
}

func (found result) asksVersion() bool { return found.kept != nil && found.kept.askVersion }

// distinct returns the report's crashes, with the copies of one counted together.
func (found result) distinct() []copies.Counted[*store.Crash] {
	return copies.Count(found.report.Crashes, copyKey)
}

// countInLog words how many of something a log has, given how many its report has, and that report's warnings.
func countInLog(count int, noun string, warnings []string) string {
	if parse.LeftOutCrashes(warnings) {
		return "at least " + phrase.Count(count, noun)
	}
	return phrase.Count(count, noun)
}

// filesWith names the files that hold a crash or its copies.
func (found result) filesWith(scope app.Scope, c *store.Crash) string {
	const maxNamed = 5
	var names []string
	for _, other := range found.report.Crashes {
		if name := scope.LogFileOf(other); name != "" && copyKey(other) == copyKey(c) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > maxNamed {
		return strings.Join(names[:maxNamed], ", ") + " and " + phrase.Count(len(names)-maxNamed, "other file")
	}
	return strings.Join(names, ", ")
}

// copyKey has the cluster too, since a maintainer may have split one copy off.
func copyKey(c *store.Crash) [4]string {
	return [...]string{c.Signature, c.Version, c.Test, strconv.FormatInt(c.ClusterID, 10)}
}

// similar leaves out the cluster that the crash has joined since.
func (found result) similar() []store.Similar {
	return slices.DeleteFunc(slices.Clone(found.crash.Answer.Similar), func(s store.Similar) bool { return s.Cluster.ID == found.crash.ClusterID })
}

// subject is the crash's id, if it was stored.
func (found result) subject() string {
	if found.kept != nil {
		return ""
	}
	return found.crash.ID.String()
}

var errTextDropped = problem.New(http.StatusGone, "this report's text was dropped for its age: its cluster has a sample")

func (p *Pages) downloadDump(w http.ResponseWriter, r *http.Request) error {
	found, _, err := p.routeCrash(r)
	if err != nil {
		return err
	}
	var dump string
	err = p.withText(r.Context(), found.report, func(text []byte) (err error) {
		dump, err = kept.Dump(found.report, text, found.crash.ID.Index)
		return err
	})
	if err != nil {
		return err
	}
	if dump == "" {
		return errTextDropped
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="crash-`+found.crash.ID.String()+`.txt"`)
	_, _ = w.Write([]byte(dump)) // a failed write means that the browser has gone
	return nil
}

func (p *Pages) deleteReport(w http.ResponseWriter, r *http.Request) error {
	report, scope, err := p.app.Report(r.Context(), chi.URLParam(r, "id"), auth.Maintain)
	if err != nil {
		return err
	}
	if err := p.app.Maintain.DeleteReports(r.Context(), report.ProjectID, []string{report.ID}); err != nil {
		return err
	}
	return done(w, r, projectPath(scope.Project)+"/reports", "The report is deleted.")
}
