// Package auth knows who is asking, and what they may do in a project.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Config sets up sign-in.
type Config struct {
	// AdminToken may be empty. The administrator then signs in by a one-time link.
	AdminToken string
	// Secure marks cookies as for HTTPS only.
	Secure bool
	GitHub GitHubConfig
	OIDC   OIDCConfig
}

// Service authenticates requests.
type Service struct {
	store  *store.DB
	config Config
	github *gitHubUsers // nil without GitHub sign-in
	oidc   *provider    // nil without OpenID Connect
}

// New returns a Service that keeps sessions and tokens in s.
func New(s *store.DB, config Config) *Service {
	return &Service{store: s, config: config, github: newGitHubUsers(config.GitHub, s.Clock()), oidc: newProvider(config.OIDC, s.Clock())}
}

// User is who sent a request. The zero User is a stranger.
type User struct {
	// Name is how history refers to them.
	Name  string
	Admin bool

	// Person is set for someone who is known by OpenID Connect.
	Person *store.Person

	roles       map[int64]string // that person's, by project
	submitsTo   int64            // the project of a submit token
	reads       int64            // that of a read-only token
	githubToken string
	// inBrowser says that the person signed in, so that their role counts and not their token's scopes.
	inBrowser bool
	// terminal is the key of the session that signed in this browser, if a terminal did.
	terminal string
}

// SignedIn reports whether the user is anyone but a stranger.
func (u User) SignedIn() bool { return u.Name != "" }

// Vouched reports whether this server gave the user their credential, which spares them rate limits.
func (u User) Vouched() bool { return u.Admin || u.submitsTo != 0 || u.reads != 0 || len(u.roles) > 0 }

var admin = User{Name: "administrator", Admin: true}

type userKey struct{}

// WithUser returns a context that carries the user.
func WithUser(ctx context.Context, u User) context.Context {
	return context.WithValue(ctx, userKey{}, u)
}

// UserOf returns the user that a context carries.
func UserOf(ctx context.Context) User {
	u, _ := ctx.Value(userKey{}).(User)
	return u
}

const tokenPrefix = "djp_"

var errBadToken = problem.New(http.StatusUnauthorized,
	"the token is wrong or was revoked: make one in the project's settings, or sign in with dejapanic login")

// bearer returns a request's token, if any. Other schemes are left to a proxy in front.
func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Identify reads a request's bearer token or, without one, its session cookie.
func (s *Service) Identify(r *http.Request) (User, error) {
	token := bearer(r)
	if token == "" { // as a fork's CI job sends it, which has no secrets
		return s.session(r)
	}
	switch {
	case s.IsAdminToken(token):
		return admin, nil
	case strings.HasPrefix(token, personTokenPrefix):
		return s.personOfToken(r.Context(), token)
	case strings.HasPrefix(token, terminalPrefix):
		return s.terminalUser(r.Context(), token)
	case strings.HasPrefix(token, tokenPrefix):
		found, err := s.projectToken(r.Context(), token)
		if err != nil {
			return User{}, err
		}
		if found.ReadOnly {
			return User{Name: "token " + found.Name, reads: found.ProjectID}, nil
		}
		return User{Name: "token " + found.Name, submitsTo: found.ProjectID}, nil
	case s.github != nil && gitHubToken.MatchString(token):
		return s.github.identify(r.Context(), token)
	}
	return User{}, errBadToken
}

func (s *Service) projectToken(ctx context.Context, token string) (*store.Token, error) {
	found, err := s.store.Token(ctx, hash(token))
	if errors.Is(err, store.ErrNotFound) {
		return nil, errBadToken
	}
	return found, err
}

// SubmitsTo returns the id of a submit token's project, and refuses any other credential.
func (s *Service) SubmitsTo(ctx context.Context, token string) (projectID int64, err error) {
	if s.IsAdminToken(token) {
		return 0, problem.New(http.StatusForbidden, "the administrator's token names no project: make a token in the project's settings")
	}
	if strings.HasPrefix(token, personTokenPrefix) || strings.HasPrefix(token, terminalPrefix) {
		return 0, problem.New(http.StatusForbidden, "a person's token names no project: make a token in the project's settings")
	}
	found, err := s.projectToken(ctx, token)
	if err != nil {
		return 0, err
	}
	if found.ReadOnly {
		return 0, problem.New(http.StatusForbidden, "this token can only read")
	}
	return found.ProjectID, nil
}

// IsAdminToken reports whether token is the administrator's.
func (s *Service) IsAdminToken(token string) bool {
	return s.config.AdminToken != "" && subtle.ConstantTimeCompare([]byte(hash(token)), []byte(hash(s.config.AdminToken))) == 1
}

// HasAdminToken reports whether the administrator can sign in with a token.
func (s *Service) HasAdminToken() bool { return s.config.AdminToken != "" }

// CreateToken makes a token that can only submit, or only read, and returns its value for the only time.
func (s *Service) CreateToken(ctx context.Context, projectID int64, name string, readOnly bool) (token *store.Token, value string, err error) {
	value = tokenPrefix + rand.Text()
	token, err = s.store.AddToken(ctx, projectID, name, hash(value), readOnly)
	return token, value, err
}

// hash needs no salt or stretching: what is stored under it is long and random.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
