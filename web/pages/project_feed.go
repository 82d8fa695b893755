package pages

import (
	"fmt"
	"html"
	"net/http"

	"github.com/gorilla/feeds"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

const feedEntries = 50

func (p *Pages) serveFeed(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return err
	}
	news, err := p.app.Store.News(r.Context(), scope.ID, 0, feedEntries, triage.ActionCreated, triage.ActionRegressed)
	if err != nil {
		return err
	}
	feed := &feeds.Feed{
		Title:   scope.Name + ": new clusters and regressions",
		Link:    &feeds.Link{Href: p.app.URL(r, projectPath(scope.Project))},
		Author:  &feeds.Author{Name: "dejapanic"},
		Updated: scope.CreatedAt,
	}
	for _, e := range news {
		c, err := p.app.Store.Cluster(r.Context(), e.ClusterID)
		if err != nil {
			return err
		}
		label := "New: "
		if e.Action == triage.ActionRegressed {
			label = "Regression: "
		}
		if e.CreatedAt.After(feed.Updated) {
			feed.Updated = e.CreatedAt
		}
		address := p.app.URL(r, clusterPath(e.ClusterID))
		feed.Add(&feeds.Item{
			Id: fmt.Sprintf("%s#event-%d", address, e.ID), Link: &feeds.Link{Href: address}, Title: label + c.Title, Updated: e.CreatedAt,
			Description: "<pre>" + html.EscapeString(c.Message) + "</pre>", // readers take it as HTML
		})
	}
	w.Header().Set("Content-Type", "application/atom+xml; charset=utf-8")
	return feed.WriteAtom(w)
}
