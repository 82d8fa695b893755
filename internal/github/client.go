package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	gh "github.com/google/go-github/v60/github"
	"github.com/segmentio/encoding/json"
)

// A client calls the API with the credentials that one repository needs.
type client struct {
	api       *gh.Client
	anonymous bool
	// requests, unless nil, counts the reads.
	requests *atomic.Int64
}

// Error is a request that GitHub refused or did not answer, in words for a maintainer.
type Error struct {
	// Status is 0 when there was no answer.
	Status int
	// Until is when a rate limit ends.
	Until  time.Time
	reason string
}

func (e *Error) Error() string { return e.reason }

// passing reports whether the same request may work later.
func (e *Error) passing() bool { return e.Status == 0 || e.Status >= 500 || !e.Until.IsZero() }

func hasStatus(err error, statuses ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && !e.passing() && slices.Contains(statuses, e.Status)
}

// absent reports whether GitHub lacks what was asked for, or will not show it to these credentials.
func absent(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && !e.passing() && e.Status != http.StatusUnauthorized
}

// An answer is what a response says besides its body.
type answer struct {
	next, etag string
	unchanged  bool
	date       time.Time
}

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)

// get reads a path or a Link's address. With an etag that still holds, it leaves into alone.
func (c client) get(ctx context.Context, address, etag string, into any) (answer, error) {
	request, err := c.api.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return answer{}, err
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	if c.requests != nil {
		c.requests.Add(1)
	}
	body := bodies.Get().(*bytes.Buffer)
	defer bodies.Put(body)
	body.Reset()
	response, err := c.api.Do(ctx, request, body)
	if err == nil {
		// encoding/json would take longer over a list than all the rest of an import does.
		err = json.Unmarshal(body.Bytes(), into)
	}
	if response != nil && response.StatusCode == http.StatusNotModified {
		return answer{etag: etag, unchanged: true}, nil
	}
	if err != nil {
		return answer{}, c.explain(ctx, response, err)
	}
	a := answer{etag: response.Header.Get("ETag")}
	if m := nextLink.FindStringSubmatch(response.Header.Get("Link")); m != nil {
		a.next = m[1]
	}
	if a.date, err = http.ParseTime(response.Header.Get("Date")); err != nil {
		a.date = time.Now()
	}
	return a, nil
}

// getAll reads a list of at most maxPages pages.
func getAll[T any](ctx context.Context, c client, path string, maxPages int) (all []T, err error) {
	next := path + "?per_page=" + strconv.Itoa(pageSize)
	for ; next != "" && maxPages > 0; maxPages-- {
		var page []T
		a, err := c.get(ctx, next, "", &page)
		if err != nil {
			return nil, err
		}
		all, next = append(all, page...), a.next
	}
	return all, nil
}

func (c client) send(ctx context.Context, method, path string, body, into any) error {
	request, err := c.api.NewRequest(method, path, body)
	if err != nil {
		return err
	}
	if response, err := c.api.Do(ctx, request, into); err != nil {
		return c.explain(ctx, response, err)
	}
	return nil
}

func (c client) explain(ctx context.Context, response *gh.Response, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if response == nil || response.StatusCode < http.StatusMultipleChoices {
		return &Error{reason: fmt.Sprintf("GitHub could not be reached, or its answer was cut short: %.200s", err)}
	}
	e := &Error{Status: response.StatusCode, Until: limitEnd(response, err)}
	switch refusal, _ := errors.AsType[*gh.ErrorResponse](err); {
	case !e.Until.IsZero() && c.anonymous:
		e.reason = "GitHub's rate limit is reached, which is low without a token"
	case !e.Until.IsZero():
		e.reason = "GitHub's rate limit is reached"
	case e.Status == http.StatusUnauthorized && c.anonymous:
		e.reason = "GitHub answered 401: it needs a token"
	case e.Status == http.StatusUnauthorized:
		e.reason = "GitHub refused the token (401, bad credentials): it is mistyped, expired or revoked"
	case refusal != nil && refusal.Message != "":
		e.reason = fmt.Sprintf("GitHub answered %d: %.200s", e.Status, refusal.Message)
	default:
		e.reason = fmt.Sprintf("GitHub answered %d", e.Status)
	}
	return e
}

// limitEnd returns when a rate limit ends, or zero if the response is about something else.
func limitEnd(response *gh.Response, err error) time.Time {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return time.Time{}
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Now().Add(time.Duration(max(seconds, 1)) * time.Second)
	}
	_, primary := errors.AsType[*gh.RateLimitError](err)
	if reset := response.Rate.Reset.Time; !reset.IsZero() && (primary || response.Header.Get("X-RateLimit-Remaining") == "0") {
		// A second more, for clocks that differ.
		return time.Now().Add(max(time.Until(reset), 0) + time.Second)
	}
	_, secondary := errors.AsType[*gh.AbuseRateLimitError](err)
	if primary || secondary || response.StatusCode == http.StatusTooManyRequests || strings.Contains(strings.ToLower(err.Error()), "rate limit") {
		return time.Now().Add(time.Minute)
	}
	return time.Time{}
}
