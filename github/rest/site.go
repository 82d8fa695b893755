// Package rest calls GitHub's REST API: as whom, on which hosts, page by page, and with errors in plain words.
package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
)

const (
	// GitHub itself gives up on a request after 10 seconds.
	requestTimeout = 20 * time.Second
	maxRedirects   = 5
)

// Site is github.com or an Enterprise server.
type Site struct {
	Web, API *url.URL
}

// ParseSite takes the address of a GitHub's pages or of its API.
func ParseSite(address string) (Site, error) {
	web, err := url.Parse(address)
	if err != nil || web.Host == "" || web.Scheme != "https" && web.Scheme != "http" {
		return Site{}, fmt.Errorf("%q is not a GitHub's address: write it like https://github.example.com", address)
	}
	web = &url.URL{Scheme: web.Scheme, Host: strings.TrimPrefix(strings.ToLower(web.Host), "api.")}
	if web.Host == "github.com" || strings.HasSuffix(web.Host, ".ghe.com") {
		return Site{web, &url.URL{Scheme: web.Scheme, Host: "api." + web.Host, Path: "/"}}, nil
	}
	return Site{web, &url.URL{Scheme: web.Scheme, Host: web.Host, Path: "/api/v3/"}}, nil
}

// Client returns an API client that sends token, if any, and calls no other host.
func (s Site) Client(token string) *gh.Client {
	client := gh.NewClient(&http.Client{Transport: apiOnly{s.API, token}, Timeout: requestTimeout, CheckRedirect: keepMethod})
	client.BaseURL = s.API
	return client
}

// keepMethod refuses the redirect that would turn a write into a read, and so lose it unnoticed.
func keepMethod(next *http.Request, via []*http.Request) error {
	if next.Method != via[0].Method || len(via) > maxRedirects || next.URL.Host != via[0].URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

type apiOnly struct {
	api   *url.URL
	token string
}

func (t apiOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != t.api.Scheme || r.URL.Host != t.api.Host {
		return nil, fmt.Errorf("%s is not GitHub's API host", r.URL.Host)
	}
	if t.token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+t.token)
	}
	return http.DefaultTransport.RoundTrip(r)
}

var issuePath = regexp.MustCompile(`^/(\w[\w.-]{0,99}/[\w.-]{1,100})/(issues|pull)/([1-9]\d{0,8})(?:/|$)`)

// ParseIssueURL reads the address of an issue or pull request.
func (s Site) ParseIssueURL(address string) (*triage.Issue, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err == nil && (u.Scheme == "https" || u.Scheme == "http") {
		host := strings.TrimPrefix(strings.ToLower(u.Host), "www.")
		if m := issuePath.FindStringSubmatch(u.Path); m != nil && (host == s.Web.Host || host == "github.com") && !strings.HasSuffix(m[1], "/..") {
			base := "https://github.com"
			if host == s.Web.Host {
				base = s.Web.String()
			}
			number, _ := strconv.Atoi(m[3])
			return &triage.Issue{URL: base + "/" + strings.Join(m[1:], "/"), Repo: m[1], Number: number, Pull: m[2] == "pull"}, nil
		}
	}
	return nil, problem.Invalid("that is not an issue's address: write it like %s/owner/repo/issues/12", s.Web)
}
