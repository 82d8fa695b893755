package pages

import (
	"net/http"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// probablyFixed is the list of the open clusters for which a fix was found.
const probablyFixed = "probably-fixed"

// resolveWithFixes resolves each of some clusters with its own probable fix.
func (p *Pages) resolveWithFixes(r *http.Request, scopes map[int64]app.Scope, chosen []*triage.Cluster) (said string, err error) {
	fixes, err := p.app.ClusterFixes(r.Context(), scopes, chosen)
	if err != nil {
		return "", err
	}
	for _, c := range chosen {
		if fixes[c.ID] == nil {
			return "", problem.Conflict("no fix is known for cluster %d any longer, so nothing was resolved", c.ID)
		}
	}
	for _, c := range chosen {
		fix, releases := fixes[c.ID], fixes[c.ID].Releases()
		edit := triage.Edit{Actor: auth.UserOf(r.Context()).Name, Status: new(triage.StatusResolved), FixedIn: &releases, FixCommit: &fix.Hash}
		if err := p.app.Maintain.EditAll(r.Context(), c.ProjectID, []int64{c.ID}, edit); err != nil {
			return "", err
		}
	}
	return phrase.Count(len(chosen), "cluster") + " now resolved, each with its fix.", nil
}
