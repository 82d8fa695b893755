package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/refusal"
)

// A side of a comparison is a cluster, or a crash with the cluster that it has, if any.
type side struct {
	id, label, path string
	scope           app.Scope
	cluster         *triage.Cluster
	crash           *store.Crash // for a cluster, its sample
	whole           bool
	fingerprint     *cluster.Fingerprint
	frames          []parse.Frame
	evidence        *evidence // nil once the text has been dropped
}

// clusterID is 0 for a crash that is in none.
func (s side) clusterID() int64 { return cmp.Or(s.cluster, &triage.Cluster{}).ID }

func (p *Pages) findSide(ctx context.Context, id string, need auth.Access) (s side, err error) {
	s.id = strings.TrimSpace(id)
	var crashID triage.CrashID
	if number, notNumber := clusterNumber(s.id); notNumber == nil {
		s.whole = true
		crashID, err = p.sampleOf(ctx, number, need)
		if err == nil {
			s.cluster, err = p.app.Store.Cluster(ctx, number)
		}
	} else if crashID, err = store.ParseCrashID(s.id); err != nil {
		err = problem.New(http.StatusBadRequest, "name two clusters by their numbers, or crashes by their ids, as in /compare?a=1&b=2")
	}
	if err != nil {
		return s, err
	}
	report, scope, err := p.app.Report(ctx, crashID.Report, need)
	if err != nil {
		return s, err
	}
	if crashID.Index < 0 || crashID.Index >= len(report.Crashes) {
		return s, problem.NotFound
	}
	s.scope, s.crash = scope, report.Crashes[crashID.Index]
	if number, _ := clusterNumber(s.id); s.whole {
		s.label, s.path = fmt.Sprintf("Cluster %d", number), clusterPath(s.cluster.ID)
	} else {
		s.label, s.path = strings.TrimSpace("Crash of "+report.CreatedAt.Format("2006-01-02")+" "+s.crash.Version), reportPath(crashID, "")
		if s.crash.ClusterID != 0 {
			if s.cluster, err = p.app.Store.Cluster(ctx, s.crash.ClusterID); err != nil {
				return s, err
			}
		}
	}
	return s, p.fingerprintSide(ctx, &s, report)
}

func (p *Pages) sampleOf(ctx context.Context, clusterID int64, need auth.Access) (triage.CrashID, error) {
	c, _, err := p.app.Cluster(ctx, clusterID, need)
	if err != nil {
		return triage.CrashID{}, err
	}
	first, err := p.firstSignature(ctx, c, clusterID)
	if err != nil {
		return triage.CrashID{}, err
	}
	if len(first) > 0 {
		return first[0].Sample, nil
	}
	pinned, _, err := p.app.Store.ClusterReports(ctx, c, "", store.Page{Limit: 1})
	if len(pinned) == 0 {
		return triage.CrashID{}, errors.Join(err, store.ErrNotFound)
	}
	return pinned[0].Crashes[0].ID, nil
}

// firstSignature returns the best of a cluster's, if it has any. For a cluster that was merged into c, that is one which it brought.
func (p *Pages) firstSignature(ctx context.Context, c *triage.Cluster, askedID int64) ([]*store.Signature, error) {
	merges, err := p.app.Store.Merges(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	const most = 1000
	heads, err := p.app.Store.SignatureHeads(ctx, c.ID, most)
	broughtBy := func(g *store.Signature) int64 {
		for _, e := range merges {
			if slices.Contains(e.Undo.Signatures, g.Value) {
				return e.OtherID
			}
		}
		return c.ID
	}
	if at := slices.IndexFunc(heads, func(g *store.Signature) bool { return broughtBy(g) == askedID }); at >= 0 {
		return heads[at:], err
	}
	return heads, err
}

// fingerprintSide reads the crash's own text, for its own lines, or else takes its signature's.
func (p *Pages) fingerprintSide(ctx context.Context, s *side, report *store.Report) error {
	e, err := p.reread(ctx, s.scope.Project, report, s.crash.ID.Index)
	if err != nil {
		return err
	}
	if e != nil {
		s.evidence, s.fingerprint, s.frames = e, e.fingerprint, e.Frames
	}
	g, err := p.app.Store.Signature(ctx, s.scope.ID, s.crash.Signature)
	switch {
	case errors.Is(err, store.ErrNotFound) && e == nil:
		return errTextDropped
	case errors.Is(err, store.ErrNotFound): // it is incomplete
		return nil
	case err != nil:
		return err
	case e == nil:
		s.fingerprint, s.frames = g.Fingerprint, g.Frames
	default: // a stored statement holds no code, so anyone may be told what it decides
		s.fingerprint.Statements = g.Fingerprint.Statements
	}
	return nil
}

func (p *Pages) findSides(r *http.Request, need auth.Access) (a, b side, err error) {
	if a, err = p.findSide(r.Context(), r.FormValue("a"), need); err == nil {
		b, err = p.findSide(r.Context(), r.FormValue("b"), need)
	}
	return a, b, err
}

func together(a, b side) bool {
	return a.cluster != nil && b.cluster != nil && a.cluster.ID == b.cluster.ID
}

// showComparison tells how a has drifted from b, so b stands first.
func (p *Pages) showComparison(w http.ResponseWriter, r *http.Request) error {
	a, err := p.findSide(r.Context(), r.FormValue("a"), auth.Read)
	if err != nil {
		return err
	}
	b, err := p.findSide(r.Context(), r.FormValue("b"), auth.Read)
	if err != nil && a.whole {
		return p.refuseComparison(w, r, a, err)
	}
	if err != nil {
		return err
	}
	p.addSource(r.Context(), a.scope, a.evidence)
	p.addSource(r.Context(), b.scope, b.evidence)
	pg := p.page(r, "Compare", a.scope)
	pg.tab = "Clusters"
	return render(w, r, pg, comparePage(pg, a, b, cluster.Compare(b.fingerprint, a.fingerprint, a.scope.Grouping(a.frames))))
}

// refuseComparison shows a cluster's page again, with its Compare form as it was typed.
func (p *Pages) refuseComparison(w http.ResponseWriter, r *http.Request, a side, cause error) error {
	typed := r.FormValue("b")
	number, err := clusterNumber(typed)
	if err == nil && refusal.Of(r, cause) == problem.NotFound {
		cause = problem.New(http.StatusNotFound, "there is no cluster %d that you may see: check its number", number)
	}
	c, _, err := p.app.Cluster(r.Context(), a.cluster.ID, auth.Read) // its successor, if it was merged
	if err != nil {
		return err
	}
	r = r.Clone(r.Context())
	r.URL, r.PostForm = &url.URL{Path: clusterPath(c.ID)}, url.Values{"b": {typed}}
	return p.renderCluster(w, r, a.scope, c, cause)
}

// decideComparison moves a: to b for "same", and away from it for "different".
func (p *Pages) decideComparison(w http.ResponseWriter, r *http.Request) error {
	a, b, err := p.findSides(r, auth.Maintain)
	if err != nil {
		return err
	}
	if err := unchanged(r, a.clusterID(), b.clusterID()); err != nil {
		return err
	}
	if b.cluster == nil || a.whole && !b.whole && together(a, b) {
		a, b = b, a
	}
	if b.cluster == nil || a.scope.ID != b.scope.ID {
		return problem.New(http.StatusBadRequest, "both must be in one project, and one of them in a cluster")
	}
	decide := p.tellApart
	if r.PostFormValue("decision") == "same" {
		decide = p.join
	}
	did, err := decide(r.Context(), a, b, auth.UserOf(r.Context()).Name)
	if err != nil {
		return err
	}
	return done(w, r, clusterPath(did.next.ID), "%s", did.said)
}

func (p *Pages) join(ctx context.Context, a, b side, actor string) (did outcome, err error) {
	switch did.next = b.cluster; {
	case a.cluster == nil:
		did.said, err = "The crash is now in this cluster.", p.app.Maintain.PinCrash(ctx, a.crash.ID, b.cluster.ID, actor)
	case together(a, b):
		did.said = "They were in one cluster already."
	default:
		did.said = fmt.Sprintf("Cluster %d is merged into this one. %s", a.cluster.ID, canUndo)
		did.next, err = p.app.Maintain.Merge(ctx, []int64{a.cluster.ID}, b.cluster.ID, actor)
	}
	return did, err
}

func (p *Pages) tellApart(ctx context.Context, a, b side, actor string) (did outcome, err error) {
	switch {
	case a.cluster == nil:
		return outcome{"The crash stays out of this cluster.", b.cluster}, nil
	case !together(a, b):
		return outcome{fmt.Sprintf("It is kept apart from cluster %d.", b.cluster.ID), a.cluster}, p.app.Maintain.Distinguish(ctx, a.cluster.ID, b.cluster.ID, actor)
	}
	// If a merge brought them together, "different" takes that back, with all that it moved.
	broughtA, errA := p.app.Maintain.MergeThatBrought(ctx, a.cluster.ID, a.crash.Signature)
	broughtB, errB := p.app.Maintain.MergeThatBrought(ctx, a.cluster.ID, b.crash.Signature)
	if err := cmp.Or(errA, errB); err != nil {
		return did, err
	}
	if broughtA != broughtB && !a.crash.Pinned {
		if did.next, err = p.app.Maintain.Unmerge(ctx, cmp.Or(broughtA, broughtB), actor); err != nil {
			return did, err
		}
		did.said = fmt.Sprintf("Its merge into cluster %d is undone, and they are kept apart.", a.cluster.ID)
		return did, p.app.Maintain.Distinguish(ctx, did.next.ID, a.cluster.ID, actor)
	}
	part := store.Selection{Signatures: []string{a.crash.Signature}}
	if a.crash.Pinned || a.crash.Signature == b.crash.Signature {
		part = store.Selection{Crashes: []triage.CrashID{a.crash.ID}}
	}
	if a.whole && b.whole && a.crash.ID == b.crash.ID {
		return did, problem.New(http.StatusConflict, "both are cluster %d: split it from its own page", a.cluster.ID)
	}
	did.said = fmt.Sprintf("This is split off from cluster %d.", a.cluster.ID)
	did.next, err = p.app.Maintain.Split(ctx, a.cluster.ID, part, actor)
	return did, err
}
