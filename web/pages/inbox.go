package pages

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

const inboxPath = "/inbox"

// An inboxSection is the start of one list that asks for attention.
type inboxSection struct {
	title, filters string
	listView
}

// inboxSections has the gravest first. A cluster shows only in the first that has it.
var inboxSections = []inboxSection{
	{title: "Came back", filters: "view=regressions"},
	{title: "Spikes", filters: "sort=count&view=spikes"},
	{title: "Mine", filters: "assignee=" + app.Me + "&status=open"},
	{title: "New", filters: "sort=first_seen&view=new"},
	{title: "Probably fixed", filters: "view=" + probablyFixed},
}

const sectionSize = "10"

type inboxView struct {
	scopes []app.Scope
	// Without filters it has sections, and with them one list.
	sections []inboxSection
	list     listView
}

func (v inboxView) maintainsAny() bool {
	return slices.ContainsFunc(v.scopes, func(s app.Scope) bool { return s.Access.Has(auth.Maintain) })
}

func (p *Pages) showInbox(w http.ResponseWriter, r *http.Request) error {
	return p.renderInbox(w, r, nil)
}

func (p *Pages) renderInbox(w http.ResponseWriter, r *http.Request, refusal error) (err error) {
	var view inboxView
	if view.scopes, err = p.app.Projects(r.Context()); err != nil {
		return err
	}
	if r.URL.RawQuery == "" {
		view.sections, err = p.fillSections(r, view.scopes)
	} else {
		view.list, err = p.filteredList(r, view.scopes)
	}
	if err != nil {
		return err
	}
	pg := p.page(r, "Inbox", app.Scope{}).refusing(r, cmp.Or(refusal, view.list.refusal))
	pg.url = &url.URL{Path: inboxPath, RawQuery: r.URL.RawQuery}
	return render(w, r, pg, inboxPage(pg, view))
}

func (p *Pages) fillSections(r *http.Request, scopes []app.Scope) (sections []inboxSection, err error) {
	var reading errgroup.Group
	all := slices.Clone(inboxSections)
	for i := range all {
		filters, _ := url.ParseQuery(all[i].filters) // they are constants
		if filters.Has("assignee") && !auth.UserOf(r.Context()).SignedIn() {
			continue
		}
		filters.Set("limit", sectionSize)
		reading.Go(func() (err error) {
			all[i].listView, err = guard.Value(func() (listView, error) { return p.listView(r, scopes, filters) })
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	shown := map[int64]bool{}
	for _, section := range all {
		if section.List == nil {
			continue
		}
		section.Clusters = slices.DeleteFunc(section.Clusters, func(c *triage.Cluster) bool { return shown[c.ID] })
		for _, c := range section.Clusters {
			shown[c.ID] = true
		}
		if len(section.Clusters) > 0 || section.Next != "" {
			sections = append(sections, section)
		}
	}
	return sections, nil
}

func (p *Pages) triageInbox(w http.ResponseWriter, r *http.Request) error {
	scopes, err := p.app.Projects(r.Context())
	if err != nil {
		return err
	}
	return p.triageChosen(w, r, scopes, inboxPath, func(refusal error) error { return p.renderInbox(w, r, refusal) })
}
