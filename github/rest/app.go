package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v60/github"
	"github.com/hashicorp/golang-lru/v2/expirable"
)

// installationLife is how soon the server notices that its App was installed or removed.
const installationLife = 10 * time.Minute

// App is the credentials of a GitHub App.
type App struct {
	site Site
	id   int64
	key  []byte
	// tokens holds each repository's, or "" where the App is not installed. They last an hour.
	tokens *expirable.LRU[string, string]
}

// NewApp takes an App's id and its private key, in PEM.
func NewApp(site Site, id int64, key []byte) (*App, error) {
	a := &App{site: site, id: id, key: key, tokens: expirable.NewLRU[string, string](1000, nil, installationLife)}
	_, err := a.client()
	return a, err
}

// client calls GitHub as the App itself.
func (a *App) client() (Client, error) {
	signed, err := ghinstallation.NewAppsTransport(apiOnly{api: a.site.API}, a.id, a.key)
	if err != nil {
		return Client{}, fmt.Errorf("the App's key is not the .pem file that GitHub gave: %w", err)
	}
	api := gh.NewClient(&http.Client{Transport: signed, Timeout: requestTimeout})
	api.BaseURL = a.site.API
	return Client{api: api}, nil
}

func (a *App) token(ctx context.Context, repo string) (string, error) {
	repo = strings.ToLower(repo)
	if token, ok := a.tokens.Get(repo); ok {
		return token, nil
	}
	c, err := a.client()
	if err != nil {
		return "", err
	}
	var installation gh.Installation
	var granted gh.InstallationToken
	if _, err = c.Get(ctx, "repos/"+repo+"/installation", "", &installation); err == nil {
		err = c.Send(ctx, http.MethodPost, fmt.Sprintf("app/installations/%d/access_tokens", installation.GetID()), nil, &granted)
	}
	if e, ok := errors.AsType[*Error](err); ok && e.Status == http.StatusUnauthorized {
		e.Reason = "GitHub refused the App's credentials (401): check its id, its key and this machine's clock"
	}
	if err != nil && !HasStatus(err, http.StatusNotFound) {
		return "", err
	}
	a.tokens.Add(repo, granted.GetToken())
	return granted.GetToken(), nil
}
