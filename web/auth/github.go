package auth

import (
	"context"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/problem"
)

// GitHubConfig is an OAuth App's or GitHub App's client. Without an id, nobody signs in with GitHub.
type GitHubConfig struct {
	Site                   rest.Site
	ClientID, ClientSecret string
	Scopes                 []string
}

const (
	// A right taken away on GitHub is gone here after this long.
	permissionLife = 5 * time.Minute
	gitHubWait     = 10 * time.Second
)

// Only what is plainly a GitHub token is passed on to GitHub.
var gitHubToken = regexp.MustCompile(`^(gh[pou]_|github_pat_)\w+$`)

var errGitHubDown = &problem.Error{
	Status: http.StatusServiceUnavailable, Detail: "GitHub could not be asked who you are and what you may do: try again shortly", RetryAfter: 30 * time.Second,
}

var (
	errGitHubRefuses = problem.New(http.StatusUnauthorized, "GitHub does not accept that token: make a new one, or sign in again")
	errTokenReads    = problem.New(http.StatusForbidden,
		"GitHub does not show that this token may write: sign in, or use a classic token with the scope repo or public_repo")
)

// gitHubUsers asks GitHub, with a user's own token, who they are and what they may do.
type gitHubUsers struct {
	site    rest.Site
	oauth   oauth2.Config
	clock   clock.Clock
	answers *clock.Cache[[2]string, answer] // by token hash and repository
}

type answer struct {
	login                string
	access               Access
	tokenWrites, revoked bool
}

func newGitHubUsers(config GitHubConfig, c clock.Clock) *gitHubUsers {
	if config.ClientID == "" {
		return nil
	}
	answers := clock.NewCache[[2]string, answer](c, 10_000, permissionLife)
	return &gitHubUsers{site: config.Site, clock: c, answers: answers, oauth: oauth2.Config{
		ClientID: config.ClientID, ClientSecret: config.ClientSecret, Scopes: config.Scopes,
		Endpoint: oauth2.Endpoint{
			AuthURL:   config.Site.Web.String() + "/login/oauth/authorize",
			TokenURL:  config.Site.Web.String() + "/login/oauth/access_token",
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
}

// ask remembers an answer, also a refusal, which it gives as the zero answer.
func (g *gitHubUsers) ask(ctx context.Context, token, about string, call func(context.Context, rest.Client) (answer, error)) (answer, error) {
	key := [2]string{hash(token), about}
	if a, ok := g.answers.Get(key); ok {
		return a, nil
	}
	asking, cancel := g.clock.WithTimeout(ctx, gitHubWait)
	defer cancel()
	a, err := call(asking, (&rest.Access{Site: g.site, Token: token}).WithoutApp())
	switch {
	case rest.HasStatus(err, http.StatusUnauthorized):
		a = answer{revoked: true}
	case rest.Absent(err):
		a = answer{}
	case err != nil:
		if ctx.Err() == nil {
			slog.Warn("GitHub could not be asked about a user", "repository", about, "error", err)
		}
		return answer{}, errGitHubDown
	}
	g.answers.Add(key, a)
	return a, nil
}

func (g *gitHubUsers) identify(ctx context.Context, token string) (User, error) {
	a, err := g.ask(ctx, token, "", func(ctx context.Context, client rest.Client) (answer, error) {
		var user struct{ Login string }
		_, err := client.Get(ctx, "user", "", &user)
		return answer{login: user.Login}, err
	})
	if err == nil && a.login == "" {
		err = errGitHubRefuses
	}
	if err != nil {
		return User{}, err
	}
	return User{Name: "@" + a.login, githubToken: token}, nil
}

// access returns what a user may do. With an error, which says why that is no more, it may still be something.
func (g *gitHubUsers) access(ctx context.Context, u User, project string) (Access, error) {
	a, err := g.ask(ctx, u.githubToken, project, func(ctx context.Context, client rest.Client) (answer, error) {
		var repo struct {
			Private     bool
			Permissions struct{ Push bool }
		}
		got, err := client.Get(ctx, "repos/"+project, "", &repo)
		switch {
		case repo.Permissions.Push:
			return answer{access: maintainer, tokenWrites: writes(u.githubToken, got.Scopes, repo.Private)}, err
		case repo.Private: // everyone can read a public repository, so that opens nothing
			return answer{access: visitor}, err
		}
		return answer{}, err
	})
	switch {
	case a.revoked:
		return 0, errGitHubRefuses
	case a.access == maintainer && !a.tokenWrites && !u.inBrowser:
		return visitor, errTokenReads
	}
	return a.access, err
}

// writes reports whether a token is known to be able to write to a repository. GitHub's "permissions"
// are the account's, even for a token that can only read, and only scopes tell more.
func writes(token string, scopes []string, private bool) bool {
	if !strings.HasPrefix(token, "ghp_") && !strings.HasPrefix(token, "gho_") {
		return false
	}
	if scopes == nil { // a proxy has dropped them, but no scope shows a private repository without granting writes
		return private
	}
	return slices.Contains(scopes, "repo") || slices.Contains(scopes, "public_repo")
}

// HasGitHub reports whether people can sign in with GitHub.
func (s *Service) HasGitHub() bool { return s.github != nil }

// BeginGitHub returns where to send a browser to sign in. FinishGitHub returns next.
func (s *Service) BeginGitHub(w http.ResponseWriter, callbackURL, next string) (string, error) {
	if s.github == nil {
		return "", problem.NotFound
	}
	a := s.begin(w, next)
	return s.github.oauth.AuthCodeURL(a.state, oauth2.S256ChallengeOption(a.verifier), oauth2.SetAuthURLParam("redirect_uri", callbackURL)), nil
}

// FinishGitHub starts a session for the browser that GitHub has sent back.
func (s *Service) FinishGitHub(w http.ResponseWriter, r *http.Request, callbackURL string) (next string, err error) {
	if s.github == nil {
		return "", problem.NotFound
	}
	begun, err := s.resume(w, r)
	if err != nil {
		return "", err
	}
	ctx, cancel := s.store.Clock().WithTimeout(r.Context(), gitHubWait)
	defer cancel()
	token, err := s.github.oauth.Exchange(ctx, r.FormValue("code"),
		oauth2.VerifierOption(begun.verifier), oauth2.SetAuthURLParam("redirect_uri", callbackURL))
	if err != nil {
		return "", problem.New(http.StatusBadRequest, "GitHub did not confirm the sign-in: start again")
	}
	user, err := s.github.identify(ctx, token.AccessToken)
	if err != nil {
		return "", err
	}
	life := sessionLife
	if !token.Expiry.IsZero() { // a GitHub App's user tokens last eight hours
		life = min(life, time.Until(token.Expiry)) //nolint:forbidigo // oauth2 dates it by the real time
	}
	return begun.next, s.startSession(ctx, w, user, life)
}
