package pages

import (
	"net/http"
	"strings"
	"unicode"

	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

const (
	gitHubCallback = "/signin/github/callback"
	oidcCallback   = "/signin/oidc/callback"
)

// localPath keeps a sign-in from ending on another site. Browsers read a
// backslash as a slash, and skip tabs and newlines.
func localPath(next string) string {
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") ||
		strings.ContainsFunc(next, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return "/"
	}
	return next
}

func (p *Pages) showSignIn(w http.ResponseWriter, r *http.Request) error {
	return p.renderSignIn(w, r, nil)
}

func (p *Pages) renderSignIn(w http.ResponseWriter, r *http.Request, refusal error) error {
	pg := p.page(r, "Sign in", app.Scope{}).refusing(r, refusal)
	return render(w, r, pg, signInPage(p.app.Auth, localPath(r.FormValue("next"))))
}

func (p *Pages) signInWithToken(w http.ResponseWriter, r *http.Request) error {
	err := p.app.Rates.Pastes.Allow(w, r) // the stricter limit, against guessing
	if err == nil {
		err = p.app.Auth.SignInWithToken(r.Context(), w, strings.TrimSpace(r.PostFormValue("token")))
	}
	if err != nil {
		return p.renderSignIn(w, r, err)
	}
	return p.welcome(w, r, r.FormValue("next"))
}

func (p *Pages) signInWithLink(w http.ResponseWriter, r *http.Request) error {
	if r.Method == http.MethodHead { // a link preview must not use it up
		return nil
	}
	if err := p.app.Auth.SignInWithCode(r.Context(), w, r.FormValue("code")); err != nil && !auth.UserOf(r.Context()).Admin {
		return p.renderSignIn(w, r, err)
	}
	if p.app.Demo {
		return redirect(w, r, "/projects")
	}
	return p.welcome(w, r, "/")
}

func (p *Pages) beginGitHubSignIn(w http.ResponseWriter, r *http.Request) error {
	address, err := p.app.Auth.BeginGitHub(w, p.app.URL(r, gitHubCallback), localPath(r.FormValue("next")))
	if err != nil {
		return err
	}
	return redirect(w, r, address)
}

func (p *Pages) finishGitHubSignIn(w http.ResponseWriter, r *http.Request) error {
	next, err := p.app.Auth.FinishGitHub(w, r, p.app.URL(r, gitHubCallback))
	if err != nil {
		return p.renderSignIn(w, r, err)
	}
	return p.welcome(w, r, next)
}

func (p *Pages) beginOIDCSignIn(w http.ResponseWriter, r *http.Request) error {
	address, err := p.app.Auth.BeginOIDC(w, r, p.app.URL(r, oidcCallback), localPath(r.FormValue("next")))
	if err != nil {
		return p.renderSignIn(w, r, err)
	}
	return redirect(w, r, address)
}

func (p *Pages) finishOIDCSignIn(w http.ResponseWriter, r *http.Request) error {
	next, err := p.app.Auth.FinishOIDC(w, r, p.app.URL(r, oidcCallback))
	if err != nil {
		return p.renderSignIn(w, r, err)
	}
	return p.welcome(w, r, next)
}

// welcome leads back to the page that asked for a sign-in, or else to the inbox. A server with no project yet starts with a paste.
func (p *Pages) welcome(w http.ResponseWriter, r *http.Request, next string) error {
	next = localPath(next)
	projects, err := p.app.Store.Projects(r.Context())
	if err != nil {
		return err
	}
	if next == "/" && len(projects) > 0 {
		next = inboxPath
	}
	return redirect(w, r, next)
}

func (p *Pages) signOut(w http.ResponseWriter, r *http.Request) error {
	if err := p.app.Auth.SignOut(w, r); err != nil {
		return err
	}
	return done(w, r, "/", "You are signed out.")
}
