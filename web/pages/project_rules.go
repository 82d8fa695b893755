package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

type rulesView struct {
	rules []*rule.Rule
	// draft is the rule in the form, and previewed says that catches is what it would catch.
	draft               rule.Rule
	previewed, complete bool
	catches             []maintain.Catch
}

// ruleOf reads the form's rule, which an address can hold too.
func ruleOf(form url.Values) (r rule.Rule, err error) {
	r.Action = cmp.Or(rule.Action(form.Get("action")), rule.Group)
	r.Conditions = rule.Conditions{
		Kind: parse.Kind(form.Get("kind")), Message: form.Get("message"), Function: form.Get("function"), File: form.Get("file"), Test: form.Get("test"),
	}
	if text := strings.TrimSpace(form.Get("cluster")); text != "" && r.Action != rule.Drop {
		if r.ClusterID, err = clusterNumber(text); err != nil {
			return r, err
		}
	}
	r.Labels, err = labelsIn(form.Get("labels"))
	return r, err
}

// rulePath is the address of a new rule that starts from a cluster.
func rulePath(p *store.Project, c *triage.Cluster) string {
	form := url.Values{"kind": {string(c.Kind)}, "cluster": {fmt.Sprint(c.ID)}}
	if c.Site != nil {
		form.Set("function", c.Site.Name())
	}
	// Up to its first value, which other crashes will not share.
	message, _, _ := strings.Cut(c.Message, "\n")
	if end := strings.IndexAny(message, "0123456789[\"'"); end >= 0 {
		message = message[:end]
	}
	form.Set("message", strings.TrimSuffix(shorten(strings.TrimSpace(message), 100), "…"))
	return projectPath(p) + "/rules?" + form.Encode() + "#new"
}

func (p *Pages) showRules(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Read)
	if err != nil {
		return err
	}
	var view rulesView
	if view.draft, err = ruleOf(r.URL.Query()); err == nil && len(r.URL.Query()) > 0 && scope.Access.Has(auth.Maintain) {
		view.catches, view.complete, err = p.app.PreviewRule(r.Context(), scope.Project, &view.draft)
		view.previewed = err == nil
	}
	return p.renderRules(w, r, scope, view, err)
}

func (p *Pages) renderRules(w http.ResponseWriter, r *http.Request, scope app.Scope, view rulesView, refusal error) (err error) {
	if view.rules, err = p.app.Rules(r.Context(), scope); err != nil {
		return err
	}
	pg := p.page(r, "Rules of "+scope.Name, scope).refusing(r, refusal)
	pg.tab = "Rules"
	return render(w, r, pg, rulesPage(pg, view))
}

func (p *Pages) addRule(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	draft, err := ruleOf(r.PostForm)
	if err != nil {
		return p.renderRules(w, r, scope, rulesView{draft: draft}, err)
	}
	draft.Actor = auth.UserOf(r.Context()).Name
	added, err := p.app.AddRule(r.Context(), scope.Project, &draft, r.PostForm.Has("apply"))
	if err != nil {
		return p.renderRules(w, r, scope, rulesView{draft: draft}, err)
	}
	return done(w, r, projectPath(scope.Project)+"/rules", "Rule %d is added, and has caught %s so far.", added.ID, phrase.Count(added.Caught, "crash"))
}

func (p *Pages) deleteRule(w http.ResponseWriter, r *http.Request) error {
	scope, err := p.app.Project(r.Context(), app.ProjectName(r), auth.Maintain)
	if err != nil {
		return err
	}
	id, err := app.ID(r, "id")
	if err == nil {
		err = p.app.Maintain.DeleteRule(r.Context(), scope.ID, id)
	}
	if err != nil {
		return p.renderRules(w, r, scope, rulesView{}, err)
	}
	return done(w, r, projectPath(scope.Project)+"/rules", "Rule %d is deleted. What it caught stays where it is.", id)
}
