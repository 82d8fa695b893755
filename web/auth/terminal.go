package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// A terminal's session is a browser's, but for its secret coming as a bearer token.
const (
	terminalPrefix = "djs_"
	terminalLife   = 365 * 24 * time.Hour
)

// ErrSignedOut says that a browser has no session to pass on to a terminal.
var ErrSignedOut = problem.New(http.StatusUnauthorized, "sign in first")

func (s *Service) terminalKey(token string) string {
	return hash("terminal " + token + " " + s.config.AdminToken)
}

func (s *Service) terminalUser(ctx context.Context, token string) (User, error) {
	u, err := s.sessionUser(ctx, s.terminalKey(token), token)
	if err == nil && !u.SignedIn() {
		return u, problem.New(http.StatusUnauthorized, "this sign-in has ended: run dejapanic login again")
	}
	return u, err
}

func (s *Service) startTerminal(ctx context.Context, u User, until time.Time) (token string, err error) {
	token = terminalPrefix + rand.Text()
	return token, s.store.AddSession(ctx, s.terminalKey(token), newSession(u, token, until))
}

// TerminalOfBrowser returns a token that acts as whoever is signed in by the request's cookie.
// No token can get one, so none outlives its own revocation.
func (s *Service) TerminalOfBrowser(r *http.Request) (token string, err error) {
	u, err := s.session(r)
	if err != nil || !u.SignedIn() {
		return "", cmp.Or(err, error(ErrSignedOut))
	}
	if u.terminal != "" {
		return "", errFromTerminal
	}
	until := s.store.Now().Add(terminalLife)
	if u.githubToken != "" { // the browser's session ends when that token may
		browser, err := s.store.Session(r.Context(), s.sessionKey(s.cookie(r, sessionCookie)))
		if err != nil {
			return "", err
		}
		until = browser.ExpiresAt
	}
	return s.startTerminal(r.Context(), u, until)
}

// TerminalOfCode uses up a code from NewSignInCode, and returns a token that acts as the administrator.
func (s *Service) TerminalOfCode(ctx context.Context, code string) (token string, err error) {
	if err := s.useCode(ctx, code); err != nil {
		return "", err
	}
	return s.startTerminal(ctx, admin, s.store.Now().Add(terminalLife))
}

// EndTerminal ends the session of the request's token. A token of any other kind has none, and stays valid.
func (s *Service) EndTerminal(r *http.Request) error {
	if err := s.store.EndSession(r.Context(), s.terminalKey(bearer(r))); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}
