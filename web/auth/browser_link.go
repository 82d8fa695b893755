package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// The administrator's terminal can sign in a browser. That session ends with the
// terminal's and signs in no other terminal, so nothing outlives a token's revocation.

var errFromTerminal = problem.New(http.StatusForbidden,
	"a command line signed this browser in, so it cannot sign in another: use the link that the server prints when it starts")

func (s *Service) browserLinkKey(code string) string {
	return hash("browser link " + code + " " + s.config.AdminToken)
}

// NewBrowserCode returns a code for SignInWithCode, if the request has a token that acts as the administrator.
func (s *Service) NewBrowserCode(r *http.Request) (string, error) {
	u, token := UserOf(r.Context()), bearer(r)
	if !u.Admin || token == "" {
		return "", problem.New(http.StatusForbidden, "only the administrator's command line can sign in a browser: anyone else signs in on the server's page /signin")
	}
	if strings.HasPrefix(token, terminalPrefix) {
		u.terminal = s.terminalKey(token)
	}
	code := rand.Text()
	return code, s.store.AddSession(r.Context(), s.browserLinkKey(code), newSession(u, code, s.store.Now().Add(linkLife)))
}

// useBrowserCode uses up a code from NewBrowserCode. For any other it returns a stranger.
func (s *Service) useBrowserCode(ctx context.Context, code string) (User, error) {
	u, err := s.sessionUser(ctx, s.browserLinkKey(code), code)
	if err != nil || !u.Admin {
		return User{}, err
	}
	err = s.store.EndSession(ctx, s.browserLinkKey(code))
	if errors.Is(err, store.ErrNotFound) { // another request was first
		return User{}, nil
	}
	return u, err
}

// adminOf returns a stranger if the session came from a terminal that has signed out since.
func (s *Service) adminOf(ctx context.Context, session *store.Session, secret string) (User, error) {
	if len(session.Sealed) == 0 {
		return admin, nil
	}
	terminal, err := sealer(secret).Open(nil, nil, session.Sealed, nil)
	if err == nil && len(terminal) > 0 {
		_, err = s.store.Session(ctx, string(terminal))
	}
	if errors.Is(err, store.ErrNotFound) {
		return User{}, nil
	}
	if err != nil {
		return User{}, err
	}
	u := admin
	u.terminal = string(terminal)
	return u, nil
}
