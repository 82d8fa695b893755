package auth

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/problem"
)

// OIDCConfig is a client of an OpenID Connect provider. Without an issuer, nobody signs in that way.
type OIDCConfig struct{ Issuer, ClientID, ClientSecret string }

// A provider is found out about when it is first needed, so that one which is down does not stop the server's start.
type provider struct {
	config OIDCConfig
	clock  clock.Clock
	http   *http.Client
	found  atomic.Pointer[endpoints]
	checks singleflight.Group
}

type endpoints struct {
	*oidc.Provider
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
}

func newProvider(config OIDCConfig, c clock.Clock) *provider {
	if config.Issuer == "" {
		return nil
	}
	return &provider{config: config, clock: c, http: &http.Client{Timeout: 10 * time.Second}}
}

func (p *provider) discover(ctx context.Context) (*endpoints, error) {
	if found := p.found.Load(); found != nil {
		return found, nil
	}
	discovered, err := oidc.NewProvider(oidc.ClientContext(ctx, p.http), p.config.Issuer)
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
		return nil, problem.New(http.StatusBadGateway, "--oidc-issuer must be %.200q, exactly as the provider names itself", mismatch.Discovered)
	}
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	if err == nil {
		err = discovered.Claims(&offered)
	}
	if err != nil {
		slog.Warn("could not read the configuration of the provider that --oidc-issuer names", "error", err)
		return nil, problem.New(http.StatusBadGateway, "the provider that --oidc-issuer names is down, or that is not its address: the server's log has its answer")
	}
	scopes := []string{oidc.ScopeOpenID, "profile", "email"}
	for _, scope := range []string{"groups", oidc.ScopeOfflineAccess} { // some providers refuse a scope that they do not know
		if slices.Contains(offered.Scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	found := &endpoints{
		Provider: discovered,
		oauth:    oauth2.Config{ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: discovered.Endpoint(), Scopes: scopes},
		verifier: discovered.Verifier(&oidc.Config{ClientID: p.config.ClientID, Now: p.clock.Now}),
	}
	p.found.Store(found)
	return found, nil
}

// Issuer returns the provider's address, or "" if nobody signs in with OpenID Connect.
func (s *Service) Issuer() string { return s.config.OIDC.Issuer }

// CheckOIDC says what is wrong with the provider's address, if anything.
func (s *Service) CheckOIDC(ctx context.Context) (err error) {
	if s.oidc != nil {
		_, err = s.oidc.discover(ctx)
	}
	return err
}

// BeginOIDC returns where to send a browser to sign in. FinishOIDC returns next.
func (s *Service) BeginOIDC(w http.ResponseWriter, r *http.Request, callbackURL, next string) (string, error) {
	if s.oidc == nil {
		return "", problem.NotFound
	}
	found, err := s.oidc.discover(r.Context())
	if err != nil {
		return "", err
	}
	a := s.begin(w, next)
	// Google gives a refresh token for access_type, and not for a scope.
	return found.oauth.AuthCodeURL(a.state, oidc.Nonce(a.nonce), oauth2.S256ChallengeOption(a.verifier), oauth2.AccessTypeOffline,
		oauth2.SetAuthURLParam("redirect_uri", callbackURL)), nil
}

// FinishOIDC starts a session for the browser that the provider has sent back.
func (s *Service) FinishOIDC(w http.ResponseWriter, r *http.Request, callbackURL string) (next string, err error) {
	if s.oidc == nil {
		return "", problem.NotFound
	}
	begun, err := s.resume(w, r)
	if err != nil {
		return "", err
	}
	if refusal := r.FormValue("error"); refusal != "" {
		return "", problem.Invalid("the provider did not sign you in: it says %.200q", cmp.Or(r.FormValue("error_description"), refusal))
	}
	ctx := oidc.ClientContext(r.Context(), s.oidc.http)
	found, err := s.oidc.discover(ctx)
	if err != nil {
		return "", err
	}
	token, err := found.oauth.Exchange(ctx, r.FormValue("code"), oauth2.VerifierOption(begun.verifier), oauth2.SetAuthURLParam("redirect_uri", callbackURL))
	if isWrongClient(err) {
		return "", problem.New(http.StatusBadGateway, "the provider does not accept this server's --oidc-client-id and --oidc-client-secret")
	}
	var id *oidc.IDToken
	if err == nil {
		raw, _ := token.Extra("id_token").(string) // none fails the check
		id, err = found.verifier.Verify(ctx, raw)
	}
	if err == nil && (id.Nonce != begun.nonce || id.Subject == "") {
		err = errors.New("its ID token is not for this sign-in")
	}
	if err != nil {
		slog.Warn("refused a sign-in with OpenID Connect", "error", err)
		return "", problem.Invalid("the provider did not confirm the sign-in: start again")
	}
	person, err := s.savePerson(ctx, found, id.Subject, token, id)
	if err != nil {
		return "", err
	}
	return begun.next, s.startSession(ctx, w, User{Name: person.Name, Person: person}, sessionLife)
}

func isWrongClient(err error) bool {
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (refused.ErrorCode == "invalid_client" || refused.ErrorCode == "unauthorized_client" || refused.ErrorCode == "" && refused.Response.StatusCode == http.StatusUnauthorized)
}
