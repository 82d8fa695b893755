// Package client calls a dejapanic server. Each of its errors is one line that
// names the cause and the cure.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/klauspost/compress/gzip"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

const (
	maxTries       = 5
	maxAnswerBytes = 64 << 20
)

// ErrNotPublic is the answer to a request without a token about a project that is private or missing.
var ErrNotPublic = errors.New("the server has no public project")

// UnavailableError is a failure that may pass: the server is down, slow or busy.
type UnavailableError struct {
	cause string
	// Status is the server's, if it answered, and Wait how long it asks to be left alone.
	Status int
	Wait   time.Duration
}

func (e *UnavailableError) Error() string { return e.cause }

// InvalidError says that the fault is the request's own, so that sending it again cannot help.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

// Client is one server and a token for it.
type Client struct {
	server *url.URL
	token  string
	// patience bounds a call, with all its retries.
	patience time.Duration
}

// ErrNoServer says that no flag, variable or sign-in names a server.
var ErrNoServer = errors.New("no server is named: run dejapanic login URL, or set --server or DEJAPANIC_SERVER. " +
	"dejapanic serve starts one, and dejapanic FILE needs none")

// ParseAddress gives one form to the ways of writing a server's address.
func ParseAddress(server string) (*url.URL, error) {
	if server == "" {
		return nil, ErrNoServer
	}
	u, err := url.Parse(strings.TrimSuffix(strings.TrimRight(withScheme(strings.TrimSpace(server)), "/"), "/api/v1"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the server's address is not a URL: write it like https://crashes.example.com or http://127.0.0.1:8080")
	}
	return u, nil
}

// withScheme supplies http for this machine, and https for any other. A lone word is more likely a slip than a host, and gets none.
func withScheme(server string) string {
	u, err := url.Parse("//" + server)
	if err != nil || strings.Contains(server, "://") {
		return server
	}
	switch host := strings.ToLower(u.Hostname()); {
	case host == "localhost" || net.ParseIP(host).IsLoopback():
		return "http://" + server
	case strings.Contains(host, ".") || host != "" && u.Port() != "":
		return "https://" + server
	}
	return server
}

// New checks the server's address. It makes no request.
func New(server, token string, patience time.Duration) (*Client, error) {
	u, err := ParseAddress(server)
	if err != nil {
		return nil, err
	}
	token = strings.TrimSpace(token)
	if strings.ContainsAny(token, "\r\n") {
		return nil, errors.New("the token has several lines: set --token or DEJAPANIC_TOKEN to the token alone")
	}
	return &Client{server: u, token: token, patience: patience}, nil
}

// Request is a call to the API.
type Request struct {
	Method string
	// Project, if any, comes before Path.
	Project, Path string
	Query         url.Values
	// The body is JSON, or else Log.
	JSON any
	Log  string
	// Key makes a post safe to send again.
	Key string
	// Notice, if not nil, gets what the server says beside a good answer.
	Notice *string
}

// Call sends a request, and reads its answer into answer unless that is nil.
func (c *Client) Call(ctx context.Context, r Request, answer any) error {
	body, header, err := r.encode()
	if err != nil {
		return err
	}
	tries := uint(1)
	if r.Method == http.MethodGet || r.Key != "" {
		tries = maxTries
	}
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	var last error
	_, _ = backoff.Retry(ctx, func() (none struct{}, _ error) { // last keeps the cause, which a wait's own error would hide
		last = c.attempt(ctx, r, body, header, answer)
		unavailable, passing := errors.AsType[*UnavailableError](last)
		if !passing {
			return none, nil
		}
		if unavailable.Wait > 0 {
			return none, &backoff.RetryAfterError{Duration: unavailable.Wait}
		}
		return none, last
	}, backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(c.patience))
	return last
}

// Try is Call with one attempt, for a caller that has its own way to wait.
func (c *Client) Try(ctx context.Context, r Request, answer any) error {
	body, header, err := r.encode()
	if err != nil {
		return err
	}
	return c.attempt(ctx, r, body, header, answer)
}

// Address returns the server's address, without any password.
func (c *Client) Address() string { return c.server.Redacted() }

// A new compressor takes far more memory than a crash does.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// worthPacking is the length of log below which compression saves less than it costs.
const worthPacking = 8 << 10

func (r Request) encode() (body []byte, header http.Header, err error) {
	header = http.Header{"User-Agent": {"dejapanic"}}
	if r.Key != "" {
		header.Set("Idempotency-Key", r.Key)
	}
	switch {
	case r.JSON != nil:
		header.Set("Content-Type", "application/json")
		body, err = json.Marshal(r.JSON)
	case r.Log != "" && len(r.Log) < worthPacking:
		header.Set("Content-Type", "text/plain; charset=utf-8")
		body = []byte(r.Log)
	case r.Log != "":
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("Content-Encoding", "gzip")
		var packed bytes.Buffer
		z := compressors.Get().(*gzip.Writer)
		defer compressors.Put(z)
		z.Reset(&packed)
		_, err = io.WriteString(z, r.Log)
		err = errors.Join(err, z.Close())
		body = packed.Bytes()
	}
	return body, header, err
}

// MaxCalls is how many calls at once keep their connections for the next.
const MaxCalls = 16

var direct = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = MaxCalls
	// A redirect would turn a post into a GET.
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}()

func (c *Client) attempt(ctx context.Context, r Request, body []byte, header http.Header, answer any) error {
	// Half the time, so that a lost request leaves room for another.
	ctx, cancel := context.WithTimeout(ctx, c.patience/2)
	defer cancel()
	address := *c.server
	address.Path += "/api/v1"
	if r.Project != "" {
		address.Path += "/projects/" + r.Project
	}
	address.Path, address.RawQuery = address.Path+r.Path, r.Query.Encode()
	request, err := http.NewRequestWithContext(ctx, r.Method, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header.Clone()
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := direct.Do(request)
	if err != nil {
		return c.unreachable(errors.Unwrap(err))
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	switch {
	case err != nil:
		return c.unreachable(err)
	case response.StatusCode >= 300:
		return c.refusal(r, response, text)
	case answer != nil && (!strings.Contains(response.Header.Get("Content-Type"), "json") || json.Unmarshal(text, answer) != nil):
		return c.notDejapanic(response)
	}
	if r.Notice != nil {
		*r.Notice = response.Header.Get(wire.NoticeHeader)
	}
	return nil
}

func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at).Truncate(time.Second) + time.Second
	}
	seconds, _ := strconv.Atoi(header)
	return time.Duration(min(seconds, 1<<20)) * time.Second
}

func (c *Client) unreachable(err error) error {
	if errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%s does not speak HTTPS: if that is meant, write its address with http://", c.Address())
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &UnavailableError{cause: fmt.Sprintf("the server at %s did not answer in time: check that it is up, or raise --timeout", c.server.Redacted())}
	}
	return &UnavailableError{cause: fmt.Sprintf("cannot reach the server at %s (%v): check the address and port, and that dejapanic serve is running there", c.server.Redacted(), err)}
}

func (c *Client) notDejapanic(response *http.Response) error {
	return fmt.Errorf("%s is not a dejapanic server (it answered %d, but not as the API does): check the port, and name the address of its front page",
		c.server.Redacted(), response.StatusCode)
}

func (c *Client) refusal(r Request, response *http.Response, text []byte) error {
	var p wire.Problem
	ours := json.Unmarshal(text, &p) == nil && p.Detail != ""
	switch status := response.StatusCode; {
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		if !ours {
			p.Detail = "try again later"
		}
		return &UnavailableError{
			cause:  fmt.Sprintf("the server at %s answered %d: %s", c.server.Redacted(), status, p.Detail),
			Status: status, Wait: retryAfter(response.Header.Get("Retry-After")),
		}
	case status < 400:
		target, _, _ := strings.Cut(response.Header.Get("Location"), "/api/v1")
		return fmt.Errorf("%s redirects to %.200s: set --server to the server's own address", c.server.Redacted(), target)
	case !ours && status == http.StatusRequestEntityTooLarge:
		return InvalidError(fmt.Sprintf("a proxy in front of %s takes no request this large: raise its limit", c.server.Redacted()))
	case !ours:
		return c.notDejapanic(response)
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return InvalidError(p.Detail)
	case status == http.StatusUnauthorized && c.token == "":
		return fmt.Errorf("this needs a maintainer: run dejapanic login %s, or set --token or DEJAPANIC_TOKEN", c.Address())
	case status == http.StatusNotFound && r.Project != "" && c.token == "":
		return fmt.Errorf("%w %s: check --project. For a private or a new one, run dejapanic login %s, or set --token or DEJAPANIC_TOKEN",
			ErrNotPublic, r.Project, c.Address())
	case status == http.StatusNotFound && r.Project != "" && r.Method != http.MethodDelete:
		return fmt.Errorf("the server has no project %s that this token may use: check --project, and that --token is that project's. The administrator's first submit creates one", r.Project)
	case p.Detail == problem.NotFound.Detail && strings.HasPrefix(r.Path, "/clusters/") && r.Method != http.MethodDelete:
		if c.token != "" {
			return errors.New("there is no such cluster that this token may see: dejapanic clusters lists those that it may")
		}
		return errors.New("there is no such cluster, or it is private: dejapanic clusters lists those that you may see, and dejapanic login signs in")
	}
	return errors.New(p.Detail)
}
