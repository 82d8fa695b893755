package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// An outcome is what a change did, and the cluster to show next if that is another.
type outcome struct {
	said string
	next *triage.Cluster
}

// A change is a maintainer's edit of a cluster.
type change func(r *http.Request, c *triage.Cluster, actor string) (outcome, error)

func (p *Pages) triage(do change) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		c, scope, err := p.app.RouteCluster(r, auth.Maintain)
		if err != nil {
			return err
		}
		var did outcome
		if id, _ := app.ID(r, "id"); id != c.ID && r.PostForm.Has("page") && !strings.HasSuffix(r.URL.Path, "/unmerge") {
			err = errStale // its page was of a cluster that has been merged into this one
		} else {
			did, err = do(r, c, auth.UserOf(r.Context()).Name)
		}
		switch {
		case err != nil:
			return p.renderCluster(w, r, scope, c, err)
		case did.next != nil:
			return done(w, r, clusterPath(did.next.ID), "%s", did.said)
		}
		return done(w, r, back(r, clusterPath(c.ID)), "%s", did.said)
	}
}

// statusEdit reads the fields that go with a status.
func (p *Pages) statusEdit(r *http.Request, status triage.Status) (edit triage.Edit, err error) {
	edit = triage.Edit{Actor: auth.UserOf(r.Context()).Name, Status: &status}
	switch {
	case r.PostForm.Has("dismiss"):
	case status == triage.StatusResolved:
		edit.FixedIn, edit.FixCommit = new(items(r.PostFormValue("fixed_in"))), new(strings.TrimSpace(r.PostFormValue("fix_commit")))
		edit.NextBuild = new(r.PostForm.Has("next_build"))
	case status == triage.StatusIgnored:
		edit.IgnoreUntil = &triage.IgnoreUntil{Version: strings.TrimSpace(r.PostFormValue("until_version"))}
		if count := strings.TrimSpace(r.PostFormValue("until_count")); count != "" {
			if edit.IgnoreUntil.Count, err = strconv.ParseInt(count, 10, 64); err != nil {
				return edit, problem.New(http.StatusBadRequest, "give the number of further crashes that ends the ignore")
			}
		}
		edit.IgnoreUntil.Time, err = p.app.Until(strings.TrimSpace(r.PostFormValue("until_date")))
	}
	return edit, err
}

// stands says where a cluster stands, as in "resolved: fixed in v1.2.0".
func stands(c *triage.Cluster) string {
	if fix := c.FixWords(); c.Status == triage.StatusResolved && fix != "resolved" {
		return "resolved: " + fix
	}
	return strings.TrimSpace(string(c.Status) + " " + c.UntilWords())
}

func (p *Pages) setStatus(r *http.Request, c *triage.Cluster, _ string) (outcome, error) {
	edit, err := p.statusEdit(r, triage.Status(r.PostFormValue("status")))
	if err = cmp.Or(unchanged(r, c.Standing()), err); err != nil {
		return outcome{}, err
	}
	if c, err = p.app.Maintain.Edit(r.Context(), c.ID, edit); err != nil {
		return outcome{}, err
	}
	if r.PostForm.Has("dismiss") {
		return outcome{said: "The flag is dismissed."}, nil
	}
	return outcome{said: fmt.Sprintf("Cluster %d is %s.", c.ID, stands(c))}, nil
}

func (p *Pages) rename(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	if err := unchanged(r, c.Title); err != nil {
		return outcome{}, err
	}
	_, err := p.app.Maintain.Edit(r.Context(), c.ID, triage.Edit{Actor: actor, Title: new(r.PostFormValue("title"))})
	return outcome{said: "It is renamed."}, err
}

func (p *Pages) assign(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	if err := unchanged(r, c.Assignee); err != nil {
		return outcome{}, err
	}
	c, err := p.app.Maintain.Edit(r.Context(), c.ID, triage.Edit{Actor: actor, Assignee: new(r.PostFormValue("assignee"))})
	if err != nil {
		return outcome{}, err
	}
	return outcome{said: "It is assigned to " + cmp.Or(c.Assignee, "nobody") + "."}, nil
}

func (p *Pages) comment(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	_, err := p.app.Maintain.Comment(r.Context(), c.ID, r.PostFormValue("text"), actor)
	return outcome{said: "Your comment is in the history."}, err
}

func (p *Pages) deleteComment(r *http.Request, c *triage.Cluster, _ string) (outcome, error) {
	id, err := app.ID(r, "comment")
	if err != nil {
		return outcome{}, err
	}
	return outcome{said: "The comment is deleted."}, p.app.Maintain.DeleteComment(r.Context(), c.ID, id)
}

func (p *Pages) link(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	doubt, err := p.app.GitHub.Link(r.Context(), c, r.PostFormValue("url"), actor)
	return outcome{said: strings.TrimSpace("The issue is linked. " + doubt)}, err
}

func (p *Pages) unlink(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	id, err := strconv.ParseInt(r.PostFormValue("issue"), 10, 64)
	if err != nil {
		return outcome{}, problem.New(http.StatusBadRequest, "say which issue to unlink")
	}
	return outcome{said: "The issue is unlinked."}, p.app.Maintain.Unlink(r.Context(), c.ID, id, actor)
}

func (p *Pages) merge(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	intoID, err := clusterNumber(r.PostFormValue("cluster"))
	if err != nil {
		return outcome{}, err
	}
	into, err := p.app.Maintain.Merge(r.Context(), []int64{c.ID}, intoID, actor)
	return outcome{fmt.Sprintf("Cluster %d is merged into this one. %s", c.ID, canUndo), into}, err
}

const canUndo = "“Merged in” can undo that."

// unmerge takes back the merge of the cluster in the address or, with "all", every merge into it.
func (p *Pages) unmerge(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	if r.PostForm.Has("all") {
		merges, err := p.app.Maintain.Merges(r.Context(), c)
		for _, e := range slices.Backward(merges) {
			if _, err := p.app.Maintain.Unmerge(r.Context(), e.OtherID, actor); err != nil {
				return outcome{}, err
			}
		}
		return outcome{said: phrase.Count(len(merges), "merge") + " undone."}, err
	}
	id, err := app.ID(r, "id") // the merged cluster's, not its successor's
	if err != nil {
		return outcome{}, err
	}
	revived, err := p.app.Maintain.Unmerge(r.Context(), id, actor)
	return outcome{fmt.Sprintf("The merge into cluster %d is undone.", c.ID), revived}, err
}

func (p *Pages) split(r *http.Request, c *triage.Cluster, actor string) (outcome, error) {
	part, err := app.SelectionOf(r.PostForm["signature"], r.PostForm["crash"])
	if err != nil {
		return outcome{}, err
	}
	fresh, err := p.app.Maintain.Split(r.Context(), c.ID, part, actor)
	return outcome{fmt.Sprintf("This is split off from cluster %d. Merging it back undoes that.", c.ID), fresh}, err
}
