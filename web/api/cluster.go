package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) showCluster(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	c, scope, err := a.RouteCluster(r, auth.Read)
	if err != nil {
		return 0, nil, err
	}
	return a.fullCluster(r, http.StatusOK, scope, c)
}

func (a api) fullCluster(r *http.Request, status int, scope app.Scope, c *triage.Cluster) (int, any, error) {
	detail, err := a.Detail(r.Context(), scope, c)
	if err != nil {
		return 0, nil, err
	}
	p := a.present(r, scope.Project)
	out := wire.FullCluster{
		ListedCluster: p.listedCluster(c),
		Frames:        []parse.Frame{},
		Signatures:    each(detail.Signatures, func(g *store.Signature) string { return g.Value }),
		Similar:       each(detail.Similar, p.similar),
		Upstream:      each(detail.Upstream, func(e app.Elsewhere) wire.ListedCluster { return a.present(r, e.Project).listedCluster(e.Cluster) }),
		Notes:         list(detail.Notes),
		Labels:        each(detail.Labels.Keys, labelCounts),
		OtherLabels:   detail.Labels.OtherKeys,
		Sampled:       detail.Unkept.Count > 0,
	}
	past, err := a.History(r.Context(), scope, c)
	if err != nil {
		return 0, nil, err
	}
	out.History = History(past)
	if len(detail.Signatures) > 0 {
		out.Frames = list(detail.Signatures[0].Frames)
	} else if len(detail.Tallies) > 0 { // it holds only pinned crashes, whose signatures belong elsewhere
		g, err := a.Store.Signature(r.Context(), c.ProjectID, detail.Tallies[0].Signature)
		if err == nil {
			out.Frames = list(g.Frames)
		} else if !errors.Is(err, store.ErrNotFound) {
			return 0, nil, err
		}
	}
	if hang.Is(c.Kind) { // a signature's frames are those of the dump's first goroutine
		b, err := a.Brief(r.Context(), scope, c, out.URL)
		if err != nil {
			return 0, nil, err
		}
		if b.Hang != nil {
			out.Hang, out.Frames = b.Hang.Record(), list(b.Frames)
		}
	}
	return status, out, nil
}

func (a api) listClusterReports(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	c, scope, err := a.RouteCluster(r, auth.Read)
	if err != nil {
		return 0, nil, err
	}
	page, err := app.PageOf(r.URL.Query())
	if err != nil {
		return 0, nil, err
	}
	labels, err := scope.LabelFilter(r.URL.Query())
	if err != nil {
		return 0, nil, err
	}
	reports, next, err := a.Store.ClusterReports(r.Context(), c, labels, page)
	if err == nil {
		err = a.Store.AttachAnswers(r.Context(), reports)
	}
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, wire.List[wire.Report]{Items: each(reports, a.presentWithCode(r, scope).report), Next: wire.Nullable(next)}, nil
}

func (a api) showBrief(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	c, scope, err := a.RouteCluster(r, auth.Read)
	if err != nil {
		return 0, nil, err
	}
	b, err := a.Brief(r.Context(), scope, c, a.URL(r, fmt.Sprint("/clusters/", c.ID)))
	return http.StatusOK, wire.Brief{Markdown: b.Markdown()}, err
}
