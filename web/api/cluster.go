package api

import (
	"errors"
	"net/http"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

func (a api) listClusters(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	p, clusters, next, err := a.findClusters(r, r.URL.Query().Get("view"))
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, wire.List[wire.ListedCluster]{Items: each(clusters, p.listedCluster), Next: next}, nil
}

func (a api) listDuplicates(_ http.ResponseWriter, r *http.Request) (int, any, error) {
	p, clusters, next, err := a.findClusters(r, "duplicates")
	if err != nil {
		return 0, nil, err
	}
	return http.StatusOK, wire.List[wire.Duplicates]{Next: next, Items: each(clusters, func(c *triage.Cluster) wire.Duplicates {
		return wire.Duplicates{Cluster: p.listedCluster(c), Issues: each(c.OwnIssues(p.project.Name), issue)}
	})}, nil
}

func (a api) findClusters(r *http.Request, view string) (presenter, []*triage.Cluster, wire.Nullable, error) {
	scope, err := a.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return presenter{}, nil, "", err
	}
	query, err := a.ClusterQueryOf(scope, r.URL.Query())
	if err != nil {
		return presenter{}, nil, "", err
	}
	query.View = view
	clusters, next, err := a.Store.Clusters(r.Context(), scope.Project, query)
	if err != nil {
		return presenter{}, nil, "", err
	}
	p := a.present(r, scope.Project)
	p.fixes, err = a.ClusterFixes(r.Context(), scope, clusters)
	return p, clusters, wire.Nullable(next), err
}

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
