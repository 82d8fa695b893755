// Package webtest runs a real server for tests, and talks to it as a client would.
package webtest

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

const (
	// AdminToken is the administrator's on every test server.
	AdminToken = "the-administrators-test-token"
	// Project is the API's path for the sample program's project.
	Project = "/api/v1/projects/" + sample.Project
)

// Server is a running server.
type Server struct {
	*web.Server
	URL string
	// Clock is the server's, and nil in a benchmark.
	Clock *clocktest.Clock
	// Stop shuts it down before the test ends.
	Stop func()
	t    testing.TB
}

// Start serves config.Database until the test ends. Unless config names a
// GitHub, that is a local one which is always down.
func Start(t testing.TB, config web.Config) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	config.AdminToken, config.ListenURL = AdminToken, "http://"+listener.Addr().String()
	if config.GitHub.Site.API == nil {
		config.GitHub.Site, config.Source.OnlyChosen = downGitHub(t), true
	}
	if _, isTest := t.(*testing.T); isTest { // a benchmark measures the server as it is released
		config.JobPace = 100 * time.Millisecond
		if config.Clock == nil {
			config.Clock = clocktest.Running()
		}
	}
	clock, _ := config.Clock.(*clocktest.Clock)
	s, err := web.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener) }()
	stop := sync.OnceFunc(func() {
		client.CloseIdleConnections() // one that never sent a request holds up a shutdown
		cancel()
		if err := <-served; err != nil {
			t.Error("serve:", err)
		}
		s.Close()
	})
	t.Cleanup(stop)
	return &Server{Server: s, URL: config.ListenURL, Clock: clock, Stop: stop, t: t}
}

func downGitHub(t testing.TB) rest.Site {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	t.Cleanup(down.Close)
	site, err := rest.ParseSite(down.URL)
	if err != nil {
		t.Fatal(err)
	}
	return site
}

var client = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
	Timeout:       2 * time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   string
	t      testing.TB
}

// Do sends a request with a bearer token, if any. Headers are names and values in turn.
func (s *Server) Do(token, method, path, body string, headers ...string) Response {
	s.t.Helper()
	request, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl does
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	answer := Response{response.StatusCode, response.Header, string(text), s.t}
	s.checkDescribed(request, answer)
	return answer
}

// Admin sends a request as the administrator.
func (s *Server) Admin(method, path, body string, headers ...string) Response {
	s.t.Helper()
	return s.Do(AdminToken, method, path, body, headers...)
}

// Want fails the test unless the answer has a status, and holds each of the texts.
func (r Response) Want(status int, texts ...string) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("status %d, want %d: %.2000s", r.Status, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			r.t.Fatalf("the answer lacks %q: %.4000s", text, r.Body)
		}
	}
	return r
}

// JSON reads a successful answer.
func JSON[T any](r Response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), &value); err != nil || r.Status >= 300 {
		r.t.Fatalf("status %d, %v: %.2000s", r.Status, err, r.Body)
	}
	return value
}

// Post submits a log to the sample project as the administrator, and returns its first crash.
func (s *Server) Post(log, query string) wire.Crash {
	s.t.Helper()
	return JSON[wire.Report](s.Admin(http.MethodPost, Project+"/reports?"+query, log).Want(http.StatusCreated)).Crashes[0]
}

// Eventually waits for something that a job does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	// The pauses grow, so that asking does not starve the job on a busy machine.
	for start := time.Now(); !done(); time.Sleep(min(20*time.Millisecond+time.Since(start)/10, time.Second)) {
		if time.Since(start) > 3*time.Minute {
			t.Fatal("waited three minutes in vain for", what)
		}
	}
}
