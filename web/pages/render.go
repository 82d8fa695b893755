package pages

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/refusal"
)

// A page is what every page has around its content.
type page struct {
	title string
	user  auth.User
	scope app.Scope // its Project is nil outside one
	tab   string
	url   *url.URL
	// server is the server's own address.
	server  string
	demo    bool
	version string
	now     time.Time
	// refusal is what was wrong with the form that was sent, whose values are in form.
	refusal *problem.Error
	form    url.Values
	// sentTo is the path that the form was sent to.
	sentTo string
	// id is new each time that a page is made, and from is where its forms lead back to.
	id, from string
	// done says what the form before it did.
	done string
}

func (p *Pages) page(r *http.Request, title string, scope app.Scope) page {
	pg := page{
		id: newPageID(), from: r.URL.RequestURI(),
		title: title, user: auth.UserOf(r.Context()), scope: scope, url: r.URL, server: p.app.URL(r, ""),
		demo: p.app.Demo, version: p.app.Version, now: p.app.Store.Now(), form: r.PostForm,
	}
	if r.Method == http.MethodPost { // it answers a form, and stands in for that form's page
		pg.from, pg.sentTo = back(r, ""), r.URL.Path
	}
	return pg
}

// errNotSeen is problem.NotFound, for someone who has signed in already.
var errNotSeen = problem.New(http.StatusNotFound, "there is no such thing here that you may see: check the address")

// refusing returns the page with err above it.
func (pg page) refusing(r *http.Request, err error) page {
	if err != nil {
		pg.refusal = refusal.Of(r, err)
	}
	if pg.refusal == problem.NotFound && pg.user.SignedIn() {
		pg.refusal = errNotSeen
	}
	if errors.Is(err, errStale) { // what the form held is out of date
		pg.form, pg.sentTo = url.Values{}, ""
	}
	return pg
}

// in returns the page as it is for a part that belongs to one project.
func (pg page) in(scope app.Scope) page {
	pg.scope = scope
	return pg
}

func (pg page) can(need auth.Access) bool { return pg.scope.Access.Has(need) }

// value is what a field was sent with, or else what is stored.
func (pg page) value(field, stored string) string {
	if pg.refusal != nil && pg.form.Has(field) {
		return pg.form.Get(field)
	}
	return stored
}

// lines is value for a textarea, whose first newline a browser drops.
func (pg page) lines(field, stored string) string { return "\n" + pg.value(field, stored) }

// refused reports whether the page refuses a form whose action ends so.
func (pg page) refused(action string) bool {
	return pg.refusal != nil && strings.HasSuffix(pg.sentTo, action)
}

// ticked is value for a checkbox, which is not sent at all unless it is ticked.
func (pg page) ticked(action, field string, stored bool) bool {
	if pg.refused(action) {
		return pg.form.Has(field)
	}
	return stored
}

// picked reports whether a refused form had one of a list's checkboxes ticked.
func (pg page) picked(field, value string) bool {
	return pg.refusal != nil && slices.Contains(pg.form[field], value)
}

// standsInFor is the address of the page that this one shows again, with a form as it was sent. It is empty for any other.
func (pg page) standsInFor() string {
	switch {
	case pg.sentTo == "/":
		return "/"
	case pg.refusal != nil && pg.form != nil:
		return pg.from
	}
	return ""
}

// with is this page's address with some parameters changed, from the start of its list.
func (pg page) with(pairs ...string) string {
	query := pg.url.Query()
	query.Del("cursor")
	query.Del("earlier")
	for i := 0; i < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return (&url.URL{Path: pg.url.Path, RawQuery: query.Encode()}).String()
}

// maxEarlier is how many pages of a list its address can lead back through.
const maxEarlier = 10

// nextOf is the address of a list's next page, which remembers the way back.
func (pg page) nextOf(cursor string) string {
	earlier := strings.Fields(pg.url.Query().Get("earlier") + " " + pg.url.Query().Get("cursor"))
	return pg.with("cursor", cursor, "earlier", strings.Join(earlier[max(0, len(earlier)-maxEarlier):], " "))
}

// previous is the address of the page before this one, or of the first.
func (pg page) previous() string {
	earlier := strings.Fields(pg.url.Query().Get("earlier"))
	if len(earlier) == 0 {
		return pg.with()
	}
	return pg.with("cursor", earlier[len(earlier)-1], "earlier", strings.Join(earlier[:len(earlier)-1], " "))
}

func render(w http.ResponseWriter, r *http.Request, pg page, content templ.Component) error {
	pg.done = takeDone(w, r)
	if pg.user.SignedIn() {
		w.Header().Set("Cache-Control", "no-store") // else Back would show it after they have signed out
	}
	var html bytes.Buffer
	if err := layout(pg, content).Render(withPageTime(r.Context(), pg.now), &html); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if pg.refusal != nil {
		refusal.SetHeaders(w, pg.refusal)
		w.WriteHeader(pg.refusal.Status)
	}
	_, _ = html.WriteTo(w) // a failed write means that the browser has gone
	return nil
}

func redirect(w http.ResponseWriter, r *http.Request, path string) error {
	http.Redirect(w, r, path, http.StatusSeeOther)
	return nil
}

// Refuse answers with a page that explains err.
func (p *Pages) Refuse(w http.ResponseWriter, r *http.Request, err error) {
	pg := p.page(r, "", app.Scope{}).refusing(r, err)
	pg.title = cmp.Or(http.StatusText(pg.refusal.Status), "Error")
	if render(w, r, pg, errorPage(pg)) != nil {
		http.Error(w, pg.refusal.Detail, pg.refusal.Status)
	}
}
