package pages

import (
	"net/http"
	"strconv"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/syncer"
	"github.com/dejapanic/dejapanic/github/writing"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

const (
	shownGroups  = 15
	shownMembers = 12
)

type duplicatesView struct {
	groups []writing.Group
	// all says that groups with nothing left to do are shown too.
	all     bool
	next    string
	status  syncer.Status
	canPost bool
}

func (p *Pages) showDuplicates(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return err
	}
	ctx, view := r.Context(), duplicatesView{all: r.URL.Query().Get("show") == "all"}
	offset, _ := strconv.ParseUint(r.URL.Query().Get("cursor"), 10, 24) // anything else is the first page
	if view.groups, err = p.app.GitHub.Writer.Groups(ctx, scope.Project, !view.all, int(offset), shownGroups+1); err != nil {
		return err
	}
	if len(view.groups) > shownGroups {
		view.groups, view.next = view.groups[:shownGroups], strconv.FormatUint(offset+shownGroups, 10)
	}
	if view.status, err = p.app.GitHub.Syncer.Status(ctx, scope.Project); err != nil {
		return err
	}
	if view.canPost, err = p.canWrite(r, scope); err != nil {
		return err
	}
	pg := p.page(r, "Duplicates in "+scope.Name, scope)
	pg.tab = "Duplicates"
	return render(w, r, pg, duplicatesPage(pg, view))
}

func (p *Pages) postDuplicateComment(w http.ResponseWriter, r *http.Request) error {
	c, scope, err := p.app.RouteCluster(r, auth.Maintain)
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(r.PostFormValue("issue")) // 0 is no issue's
	if err := p.app.GitHub.PostDuplicate(r.Context(), scope.Project, c, number); err != nil {
		return p.renderCluster(w, r, scope, c, err)
	}
	return done(w, r, back(r, projectPath(scope.Project)+"/duplicates")+"#"+groupID(c), "The comment is on issue %d.", number)
}

func groupID(c *triage.Cluster) string { return "group-" + strconv.FormatInt(c.ID, 10) }

// fold keeps a long group's original and its open issues in view, before the rest.
func fold(g writing.Group) (shown, folded []writing.Member) {
	spare := shownMembers
	for _, m := range g.Members {
		if m.State != "closed" || m.ID == g.Original.ID {
			spare--
		}
	}
	for _, m := range g.Members {
		settled := m.State == "closed" && m.ID != g.Original.ID
		if settled {
			spare--
		}
		if settled && spare < 0 || len(shown) == shownMembers {
			folded = append(folded, m)
		} else {
			shown = append(shown, m)
		}
	}
	return shown, folded
}

// awaits reports whether a member is an open duplicate.
func awaits(g writing.Group, m writing.Member) bool {
	return m.State != "closed" && m.Number > g.Original.Number
}
