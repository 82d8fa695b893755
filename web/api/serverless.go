package api

import (
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
)

// WithoutServer gives the API's JSON for a report that was matched against a repository's issues.
// Its clusters have no pages, so each has the address of an issue that holds its crash.
func WithoutServer(p *store.Project, r *store.Report) wire.Report {
	out := presenter{project: p, code: true, reader: app.Scope{Project: p}}.answer(r)
	for i, crash := range r.Crashes {
		if c := crash.Answer.Cluster; c != nil {
			out.Crashes[i].Cluster.URL = issueURL(c)
		}
		for j, similar := range crash.Answer.Similar {
			out.Crashes[i].Similar[j].Cluster.URL = issueURL(similar.Cluster)
		}
	}
	return out
}

func issueURL(c *triage.Cluster) string {
	switch {
	case len(c.Issues) > 0:
		return c.Issues[0].URL
	case len(c.Mentions) > 0:
		return c.Mentions[0].URL
	}
	return ""
}
