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
	return p.triageChosen(w, r, []app.Scope{scope}, projectPath(scope.Project), func(refusal error) error { return p.renderProject(w, r, scope, refusal) })
}

// triageChosen carries out a list's form. The list is at a path, and has the clusters of some projects.
func (p *Pages) triageChosen(w http.ResponseWriter, r *http.Request, scopes []app.Scope, path string, refuse func(error) error) error {
	maintained := map[int64]app.Scope{}
	for _, scope := range scopes {
		if scope.Access.Has(auth.Maintain) {
			maintained[scope.ID] = scope
		}
	}
	chosen, err := p.chosenClusters(r, maintained)
	if err != nil {
		return refuse(err)
	}
	action, said := r.PostFormValue("action"), ""
	switch {
	case action == "fixes":
		said, err = p.resolveWithFixes(r, maintained, chosen)
	case action != "merge":
		said, err = p.setStatuses(r, chosen, triage.Status(action))
	case len(chosen) == 1:
		err = problem.Invalid("select clusters first: at least two to merge")
	case len(app.ByProject(chosen)) > 1:
		err = problem.Invalid("only the clusters of one project can be merged")
	case !r.PostForm.Has("into"):
		slices.SortStableFunc(chosen, func(a, b *triage.Cluster) int { return cmp.Compare(b.Count, a.Count) })
		pg := p.page(r, "Merge clusters", maintained[chosen[0].ProjectID])
		pg.tab = "Clusters"
		return render(w, r, pg, mergePage(pg, chosen))
	default:
		said, err = p.mergeMany(r, chosen)
	}
	if err != nil {
		return refuse(err)
	}
	return done(w, r, (&url.URL{Path: path, RawQuery: r.URL.RawQuery}).String(), "%s", said)
}

// chosenClusters lists the selected clusters, oldest first. Each value is an id and, from a page, what its row showed.
func (p *Pages) chosenClusters(r *http.Request, maintained map[int64]app.Scope) (chosen []*triage.Cluster, err error) {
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
		case c != nil && maintained[c.ProjectID].Project == nil:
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

func (p *Pages) setStatuses(r *http.Request, chosen []*triage.Cluster, status triage.Status) (said string, err error) {
	edit, err := p.statusEdit(r, status)
	if err != nil {
		return "", err
	}
	if status == triage.StatusResolved && len(*edit.FixedIn) == 0 && !*edit.NextBuild { // those that are resolved keep their fix
		edit.FixedIn, edit.NextBuild = nil, nil
	}
	edit.FixCommit = nil
	for projectID, clusters := range app.ByProject(chosen) {
		if err := p.app.Maintain.EditAll(r.Context(), projectID, idsOf(clusters), edit); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%s now %s.", phrase.Count(len(chosen), "cluster"), status), nil
}

func (p *Pages) mergeMany(r *http.Request, chosen []*triage.Cluster) (said string, err error) {
	into, err := clusterNumber(r.PostFormValue("into"))
	if err != nil {
		return "", err
	}
	if !slices.Contains(idsOf(chosen), into) {
		return "", problem.Invalid("choose one of the selected clusters to stay")
	}
	others := slices.DeleteFunc(idsOf(chosen), func(id int64) bool { return id == into })
	_, err = p.app.Maintain.Merge(r.Context(), others, into, auth.UserOf(r.Context()).Name)
	return fmt.Sprintf("%s merged into cluster %d. Its page can undo that.", phrase.Count(len(others), "cluster"), into), err
}
