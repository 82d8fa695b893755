package rest

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync/atomic"
)

// Access is a GitHub and the credentials to call it with.
type Access struct {
	Site  Site
	Token string
	// App, if any, is used where it is installed, and Token elsewhere.
	App *App
	// Share, if set, bounds what Token reads.
	Share *Share

	requests atomic.Int64
}

// HasCredentials reports whether there is a token or an App.
func (a *Access) HasCredentials() bool { return a.Token != "" || a.App != nil }

// For returns a client for one repository. Make one afresh for each piece of work, since go-github's remembers a rate limit.
func (a *Access) For(ctx context.Context, repo string) (Client, error) {
	token, err := a.TokenFor(ctx, repo)
	return a.with(token), err
}

// TokenFor returns the token to use for one repository, or "" if there is none.
func (a *Access) TokenFor(ctx context.Context, repo string) (string, error) {
	if a.App == nil {
		return a.Token, nil
	}
	token, err := a.App.token(ctx, repo)
	return cmp.Or(token, a.Token), err
}

// WithoutApp returns a client that sends only the token, if there is one.
func (a *Access) WithoutApp() Client { return a.with(a.Token) }

func (a *Access) with(token string) Client {
	c := Client{api: a.Site.Client(token), Anonymous: token == "", FineGrained: strings.HasPrefix(token, "github_pat_"), requests: &a.requests}
	if token != "" {
		c.share = a.Share
	}
	return c
}

// Gist reads one. An App's token, such as a workflow's, is refused for every gist, but none is needed to read one.
func (a *Access) Gist(ctx context.Context, id string, into any) error {
	_, err := a.WithoutApp().Get(ctx, "gists/"+id, "", into)
	if a.Token != "" && HasStatus(err, http.StatusForbidden) {
		_, err = a.with("").Get(ctx, "gists/"+id, "", into)
	}
	return err
}

// Requests counts the reads that its clients have made.
func (a *Access) Requests() int64 { return a.requests.Load() }
