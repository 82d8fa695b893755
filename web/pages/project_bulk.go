package pages

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// maxChosen is a few pages of the list.
const maxChosen = 200

func (p *Pages) triageMany(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	chosen, err := p.chosenClusters(r, scope)
	if err != nil {
		return p.renderProject(w, r, scope, err)
	}
	action, said := r.PostFormValue("action"), ""
	switch {
	case action == "fixes":
		said, err = p.resolveWithFixes(r, scope, chosen)
	case action != "merge":
		said, err = p.setStatuses(r, scope, chosen, triage.Status(action))
	case len(chosen) == 1:
		err = problem.New(http.StatusBadRequest, "select clusters first: at least two to merge")
	case !r.PostForm.Has("into"):
		slices.SortStableFunc(chosen, func(a, b *triage.Cluster) int { return cmp.Compare(b.Count, a.Count) })
		pg := p.page(r, "Merge clusters", scope)
		pg.tab = "Clusters"
		return render(w, r, pg, mergePage(pg, chosen))
	default:
		said, err = p.mergeMany(r, chosen)
	}
	if err != nil {
		return p.renderProject(w, r, scope, err)
	}
	return done(w, r, (&url.URL{Path: projectPath(scope.Project), RawQuery: r.URL.RawQuery}).String(), "%s", said)
}

// chosenClusters lists the selected clusters, oldest first. Each value is an id and, from a page, what its row showed.
func (p *Pages) chosenClusters(r *http.Request, scope app.Scope) (chosen []*triage.Cluster, err error) {
	saw := map[int64]string{}
	for _, value := range r.PostForm["cluster"] {
		number, shown, _ := strings.Cut(value, " ")
		id, _ := strconv.ParseInt(number, 10, 64) // 0 is no cluster's
		saw[id] = shown
	}
	if len(saw) == 0 || len(saw) > maxChosen {
		return nil, problem.New(http.StatusBadRequest, "select clusters first: at least two to merge, and at most %d", maxChosen)
	}
	ids := slices.Sorted(maps.Keys(saw))
	found, err := p.app.Store.ClustersByID(r.Context(), ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		switch c := found[id]; {
		case c != nil && c.ProjectID != scope.ID:
			return nil, problem.NotFound
		case c == nil, saw[id] != "" && saw[id] != digest(c.Standing()):
			return nil, errStale
		}
		chosen = append(chosen, found[id])
	}
	return chosen, nil
}

// choiceOf is the value of a cluster's checkbox.
func choiceOf(c *triage.Cluster) string { return fmt.Sprint(c.ID, " ", digest(c.Standing())) }

func idsOf(clusters []*triage.Cluster) (ids []int64) {
	for _, c := range clusters {
		ids = append(ids, c.ID)
	}
	return ids
}

func (p *Pages) setStatuses(r *http.Request, scope app.Scope, chosen []*triage.Cluster, status triage.Status) (said string, err error) {
	edit, err := p.statusEdit(r, status)
	if err != nil {
		return "", err
	}
	if status == triage.StatusResolved && len(*edit.FixedIn) == 0 && !*edit.NextBuild { // those that are resolved keep their fix
		edit.FixedIn, edit.NextBuild = nil, nil
	}
	edit.FixCommit = nil
	return fmt.Sprintf("%s now %s.", phrase.Count(len(chosen), "cluster"), status), p.app.Maintain.EditAll(r.Context(), scope.ID, idsOf(chosen), edit)
}

func (p *Pages) mergeMany(r *http.Request, chosen []*triage.Cluster) (said string, err error) {
	into, err := clusterNumber(r.PostFormValue("into"))
	if err != nil {
		return "", err
	}
	others := slices.DeleteFunc(idsOf(chosen), func(id int64) bool { return id == into })
	_, err = p.app.Maintain.Merge(r.Context(), others, into, auth.UserOf(r.Context()).Name)
	return fmt.Sprintf("%s merged into cluster %d. Its page can undo that.", phrase.Count(len(others), "cluster"), into), err
}
