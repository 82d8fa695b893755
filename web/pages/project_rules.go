package pages

import (
	"cmp"
	"errors"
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
	// draft is the rule in the form, and plan what it would do, once that has been asked.
	draft rule.Rule
	plan  *maintain.Plan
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

// ruleQuery is what ruleOf reads.
func ruleQuery(r rule.Rule) url.Values {
	return url.Values{
		"kind": {string(r.Kind)}, "message": {r.Message}, "function": {r.Function}, "file": {r.File}, "test": {r.Test},
		"labels": {string(r.Labels)}, "action": {string(r.Action)}, "cluster": {numberOrEmpty(r.ClusterID)},
	}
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
	view.draft, err = ruleOf(r.URL.Query())
	if err == nil && len(r.URL.Query()) > 0 && scope.Access.Has(auth.Maintain) {
		view.plan, err = p.app.Maintain.PreviewRule(r.Context(), scope.Project, &view.draft)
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
	if r.PostForm.Has("preview") {
		return redirect(w, r, projectPath(scope.Project)+"/rules?"+ruleQuery(draft).Encode()+"#preview")
	}
	view := rulesView{draft: draft}
	draft.Actor = auth.UserOf(r.Context()).Name
	added, err := p.app.Maintain.AddRule(r.Context(), scope.Project, &draft, maintain.Application{Apply: r.PostForm.Has("apply"), Plan: r.PostFormValue("plan")})
	if errors.Is(err, maintain.ErrPlanChanged) {
		var failure error
		view.plan, failure = p.app.Maintain.PreviewRule(r.Context(), scope.Project, &view.draft)
		err = cmp.Or(failure, err)
	}
	if err != nil {
		return p.renderRules(w, r, scope, view, err)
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
