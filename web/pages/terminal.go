package pages

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

const terminalPath = "/signin/terminal"

func signInFirst(w http.ResponseWriter, r *http.Request) error {
	return redirect(w, r, "/signin?next="+url.QueryEscape(terminalPath))
}

func (p *Pages) showTerminal(w http.ResponseWriter, r *http.Request) error {
	if !auth.UserOf(r.Context()).SignedIn() {
		return signInFirst(w, r)
	}
	return p.renderTerminal(w, r, "")
}

func (p *Pages) signInTerminal(w http.ResponseWriter, r *http.Request) error {
	token, err := p.app.Auth.TerminalOfBrowser(r)
	if errors.Is(err, auth.ErrSignedOut) {
		return signInFirst(w, r)
	}
	if err != nil {
		return err
	}
	return p.renderTerminal(w, r, token)
}

func (p *Pages) renderTerminal(w http.ResponseWriter, r *http.Request, token string) error {
	pg := p.page(r, "Sign in the command line", app.Scope{})
	return render(w, r, pg, terminalPage(pg, auth.UserOf(r.Context()).Name, token))
}
