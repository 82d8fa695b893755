package auth

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/http"
	"time"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

const (
	sessionCookie = "dejapanic_session"
	sessionLife   = 30 * 24 * time.Hour
	linkLife      = 24 * time.Hour
)

// sessionKey depends on the administrator's token, so that changing it signs everyone out.
func (s *Service) sessionKey(cookie string) string {
	return hash("session " + cookie + " " + s.config.AdminToken)
}

func (s *Service) linkKey(code string) string {
	return hash("link " + code + " " + s.config.AdminToken)
}

func (s *Service) session(r *http.Request) (User, error) {
	cookie := s.cookie(r, sessionCookie)
	if cookie == "" {
		return User{}, nil
	}
	return s.sessionUser(r.Context(), s.sessionKey(cookie), cookie)
}

// sessionUser returns a stranger if the session has ended.
func (s *Service) sessionUser(ctx context.Context, key, secret string) (User, error) {
	session, err := s.store.Session(ctx, key)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return User{}, nil
	case err != nil:
		return User{}, err
	case session.Admin:
		return s.adminOf(ctx, session, secret)
	case session.PersonID != 0:
		u, err := s.person(ctx, session.PersonID)
		if errors.Is(err, errLapsed) {
			return User{}, nil
		}
		return u, err
	}
	token, err := sealer(secret).Open(nil, nil, session.Sealed, nil)
	return User{Name: session.Login, githubToken: string(token), inBrowser: true}, err
}

func newSession(u User, secret string, until time.Time) *store.Session {
	private := u.githubToken
	if u.Admin {
		private = u.terminal
	}
	session := &store.Session{Login: u.Name, Admin: u.Admin, ExpiresAt: until, Sealed: sealer(secret).Seal(nil, nil, []byte(private), nil)}
	if u.Person != nil {
		session.PersonID = u.Person.ID
	}
	return session
}

func (s *Service) startSession(ctx context.Context, w http.ResponseWriter, u User, life time.Duration) error {
	cookie := rand.Text()
	err := s.store.AddSession(ctx, s.sessionKey(cookie), newSession(u, cookie, s.store.Now().Add(life)))
	if err == nil {
		s.setCookie(w, sessionCookie, cookie, life)
	}
	return err
}

// sealer encrypts with the cookie, so that a copy of the database holds no GitHub token.
func sealer(cookie string) cipher.AEAD {
	key := sha256.Sum256([]byte("seal " + cookie))
	block, _ := aes.NewCipher(key[:]) // neither fails for a 32-byte key
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// cookieName adds, under HTTPS, the prefix that keeps sibling subdomains from setting it.
func (s *Service) cookieName(name string) string {
	if s.config.Secure {
		return "__Host-" + name
	}
	return name
}

func (s *Service) cookie(r *http.Request, name string) string {
	if c, err := r.Cookie(s.cookieName(name)); err == nil {
		return c.Value
	}
	return ""
}

func (s *Service) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: s.config.Secure, SameSite: http.SameSiteLaxMode,
	})
}

// NewSignInCode returns a code that signs in the administrator once.
func (s *Service) NewSignInCode(ctx context.Context) (string, error) {
	code := rand.Text()
	return code, s.store.AddSession(ctx, s.linkKey(code), &store.Session{ExpiresAt: s.store.Now().Add(linkLife)})
}

func (s *Service) useCode(ctx context.Context, code string) error {
	err := s.store.EndSession(ctx, s.linkKey(code))
	if errors.Is(err, store.ErrNotFound) {
		return problem.New(http.StatusForbidden, "this sign-in link has been used, or is over a day old: if the command line is signed in, dejapanic login --browser prints another, and so does each start of the server")
	}
	return err
}

// SignInWithCode uses up a code from NewBrowserCode or NewSignInCode.
func (s *Service) SignInWithCode(ctx context.Context, w http.ResponseWriter, code string) error {
	u, err := s.useBrowserCode(ctx, code)
	if err == nil && !u.Admin {
		u, err = admin, s.useCode(ctx, code)
	}
	if err != nil {
		return err
	}
	return s.startSession(ctx, w, u, sessionLife)
}

// SignInWithToken starts a session for whoever knows the administrator's token.
func (s *Service) SignInWithToken(ctx context.Context, w http.ResponseWriter, token string) error {
	if !s.IsAdminToken(token) {
		return problem.New(http.StatusForbidden, "that is not the administrator's token")
	}
	return s.startSession(ctx, w, admin, sessionLife)
}

// SignOut ends the request's session.
func (s *Service) SignOut(w http.ResponseWriter, r *http.Request) error {
	s.setCookie(w, sessionCookie, "", -time.Second)
	if err := s.store.EndSession(r.Context(), s.sessionKey(s.cookie(r, sessionCookie))); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}
