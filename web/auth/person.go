package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

const (
	// While the provider cannot be asked, what it last said holds for this long.
	outageGrace = 15 * time.Minute
	// Only one request at a time asks, since a refresh token may work only once.
	askingTime        = 20 * time.Second
	personTokenPrefix = "dju_"
)

var (
	errLapsed       = problem.New(http.StatusUnauthorized, "your sign-in has ended at the provider: sign in again in a browser, and this token works again")
	errProviderDown = &problem.Error{
		Status: http.StatusServiceUnavailable, Detail: "the sign-in provider could not be asked what you may do: try again shortly", RetryAfter: askingTime,
	}
)

// CreatePersonToken makes a token that acts as a person does, and returns its value for the only time.
func (s *Service) CreatePersonToken(ctx context.Context, personID int64, name string) (string, error) {
	value := personTokenPrefix + rand.Text()
	return value, s.store.AddPersonToken(ctx, personID, name, hash(value))
}

func (s *Service) personOfToken(ctx context.Context, token string) (User, error) {
	id, err := s.store.PersonOfToken(ctx, hash(token))
	if errors.Is(err, store.ErrNotFound) {
		return User{}, problem.New(http.StatusUnauthorized, "the token is wrong or was revoked: sign in, and make one at /account")
	}
	if err != nil {
		return User{}, err
	}
	return s.person(ctx, id)
}

// person returns a person with the roles that they have now. Every few minutes it asks the provider about them again.
func (s *Service) person(ctx context.Context, id int64) (User, error) {
	p, err := s.store.Person(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && p.Issuer != s.Issuer() {
		return User{}, errLapsed
	}
	if err == nil && s.store.Now().Sub(p.CheckedAt) > permissionLife {
		var fresh any
		fresh, err, _ = s.oidc.checks.Do(fmt.Sprint(id), func() (any, error) {
			return guard.Value(func() (*store.Person, error) { return s.checkAgain(context.WithoutCancel(ctx), p) })
		})
		p = fresh.(*store.Person)
	}
	if err != nil {
		return User{}, err
	}
	roles, err := s.store.Roles(ctx, p)
	return User{Name: p.Name, Person: p, roles: roles}, err
}

func (s *Service) checkAgain(ctx context.Context, p *store.Person) (*store.Person, error) {
	claimed, err := s.store.ClaimPersonCheck(ctx, p.ID, s.store.Now().Add(-askingTime))
	if err != nil {
		return nil, err
	}
	if claimed {
		fresh, err := s.askProvider(oidc.ClientContext(ctx, s.oidc.http), p)
		if errors.Is(err, errLapsed) {
			return nil, cmp.Or(s.store.ForgetPersonCheck(ctx, p.ID), err)
		}
		if err == nil {
			return fresh, nil
		}
		slog.Warn("the sign-in provider could not be asked about a person", "error", err)
	} else if p, err = s.store.Person(ctx, p.ID); errors.Is(err, store.ErrNotFound) { // another request may just have asked
		return nil, errLapsed
	} else if err != nil {
		return nil, err
	}
	if s.store.Now().Sub(p.CheckedAt) > outageGrace {
		return nil, errProviderDown
	}
	return p, nil
}

// askProvider uses a person's refresh token or, if they got none, their access token for as long as that lasts.
func (s *Service) askProvider(ctx context.Context, p *store.Person) (*store.Person, error) {
	found, err := s.oidc.discover(ctx)
	if err != nil {
		return nil, err
	}
	token := new(oauth2.Token)
	text, err := sealer(s.oidc.config.ClientSecret).Open(nil, nil, p.Sealed, nil)
	if err != nil || json.Unmarshal(text, token) != nil { // the secret has changed
		return nil, errLapsed
	}
	if token.RefreshToken == "" {
		return s.savePerson(ctx, found, p.Subject, token, nil)
	}
	token, err = found.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: token.RefreshToken}).Token()
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && isRefusal(refused.Response.StatusCode) && !isWrongClient(err) {
		return nil, errLapsed
	}
	if err != nil {
		return nil, err
	}
	var id *oidc.IDToken
	if raw, ok := token.Extra("id_token").(string); ok {
		if id, err = found.verifier.Verify(ctx, raw); err != nil {
			return nil, err
		}
		if id.Subject != p.Subject {
			return nil, errLapsed
		}
	}
	return s.savePerson(ctx, found, p.Subject, token, id)
}

func isRefusal(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden
}

// claims are what is read of an ID token, or of the provider's userinfo.
type claims struct {
	Email string `json:"email"`
	// Verified is a string at some providers, and so is a single group.
	Verified any    `json:"email_verified"`
	Groups   any    `json:"groups"`
	Username string `json:"preferred_username"`
	Name     string `json:"name"`
}

// savePerson reads the ID token, if there is one, and asks for userinfo if that leaves something out.
func (s *Service) savePerson(ctx context.Context, found *endpoints, subject string, token *oauth2.Token, id *oidc.IDToken) (*store.Person, error) {
	var c claims
	if id != nil {
		if err := id.Claims(&c); err != nil {
			return nil, err
		}
	}
	if id == nil || c.Email == "" || c.Groups == nil {
		more, err := userInfo(ctx, found, subject, token)
		if err != nil && id == nil {
			return nil, err
		}
		if c.Email == "" {
			c.Email, c.Verified = more.Email, more.Verified
		}
		if c.Groups == nil {
			c.Groups = more.Groups
		}
		c.Username, c.Name = cmp.Or(c.Username, more.Username), cmp.Or(c.Name, more.Name)
	}
	text, err := json.Marshal(oauth2.Token{AccessToken: token.AccessToken, RefreshToken: token.RefreshToken})
	if err != nil {
		return nil, err
	}
	p := &store.Person{Issuer: s.Issuer(), Subject: subject, Name: c.handle(), Groups: c.groups(), Sealed: sealer(s.oidc.config.ClientSecret).Seal(nil, nil, text, nil)}
	if fmt.Sprint(c.Verified) == "true" {
		p.Email = strings.ToLower(c.Email)
	}
	return p, s.store.SavePerson(ctx, p)
}

// The library's error for a refused userinfo request starts with the status.
var refusedStatus = regexp.MustCompile(`^40[013] `)

func userInfo(ctx context.Context, found *endpoints, subject string, token *oauth2.Token) (c claims, err error) {
	if found.UserInfoEndpoint() == "" {
		return c, errLapsed
	}
	info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil && refusedStatus.MatchString(err.Error()) || err == nil && info.Subject != subject {
		return c, errLapsed
	}
	if err == nil {
		err = info.Claims(&c)
	}
	return c, err
}

func (c claims) groups() (names []string) {
	list, ok := c.Groups.([]any)
	if !ok {
		list = []any{c.Groups}
	}
	for _, item := range list {
		if name, ok := item.(string); ok && !strings.ContainsRune(name, 0) {
			names = append(names, name)
		}
	}
	return names
}

var notInHandle = regexp.MustCompile(`[^\pL\pN._-]+`)

// handle is a name for histories, which a public project shows. So it is never an e-mail
// address, and it cannot pass for the administrator, a token or a GitHub account.
func (c claims) handle() string {
	name, _, _ := strings.Cut(cmp.Or(c.Username, c.Email, c.Name), "@")
	name = strings.Trim(notInHandle.ReplaceAllString(name, "."), ".")
	if name == "" || strings.EqualFold(name, admin.Name) {
		return "person"
	}
	return name
}
