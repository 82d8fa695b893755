package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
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

// Client calls the API with the credentials that one repository needs.
type Client struct {
	api       *gh.Client
	Anonymous bool
	// FineGrained says that its token is a fine-grained personal one.
	FineGrained bool
	// requests, unless nil, counts the reads.
	requests *atomic.Int64
	share    *Share
}

// Error is a request that GitHub refused or did not answer, in words for a maintainer.
type Error struct {
	// Status is 0 when there was no answer.
	Status int
	// RetryAfter is how long a rate limit lasts, and 0 for any other error.
	RetryAfter time.Duration
	// Anonymous says that the request carried no credentials.
	Anonymous bool
	Reason    string
}

func (e *Error) Error() string { return e.Reason }

// Transient reports whether the same request may work later.
func (e *Error) Transient() bool { return e.Status == 0 || e.Status >= 500 || e.RetryAfter > 0 }

// HasStatus reports whether GitHub refused a request for good, with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && !e.Transient() && slices.Contains(statuses, e.Status)
}

// Absent reports whether GitHub lacks what was asked for, or will not show it to these credentials.
func Absent(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && !e.Transient() && e.Status != http.StatusUnauthorized
}

// Answer is what a response says besides its body.
type Answer struct {
	// Next is the address of the next page, if any.
	Next, ETag string
	// Unchanged says that the ETag which was sent still holds.
	Unchanged bool
	Date      time.Time
	// Scopes are the token's, or nil if they are not stated: only classic and OAuth Apps' tokens have them.
	Scopes []string
}

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)

// Get reads a path or a Link's address. With an etag that still holds, it leaves into alone.
func (c Client) Get(ctx context.Context, address, etag string, into any) (Answer, error) {
	request, err := c.api.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return Answer{}, err
	}
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	if err := c.share.take(); err != nil {
		return Answer{}, err
	}
	if c.requests != nil {
		c.requests.Add(1)
	}
	body := bodies.Get().(*bytes.Buffer)
	defer bodies.Put(body)
	body.Reset()
	response, err := c.api.Do(ctx, request, body)
	c.share.note(response)
	if err == nil {
		// encoding/json would take longer over a list than all the rest of an import does.
		err = json.Unmarshal(body.Bytes(), into)
	}
	if response != nil && response.StatusCode == http.StatusNotModified {
		return Answer{ETag: etag, Unchanged: true}, nil
	}
	if err != nil {
		return Answer{}, c.explain(ctx, response, err)
	}
	a := Answer{ETag: response.Header.Get("ETag")}
	if stated := response.Header.Values("X-OAuth-Scopes"); len(stated) > 0 {
		a.Scopes = strings.Split(strings.ReplaceAll(stated[0], " ", ""), ",")
	}
	if m := nextLink.FindStringSubmatch(response.Header.Get("Link")); m != nil {
		a.Next = m[1]
	}
	if a.Date, err = http.ParseTime(response.Header.Get("Date")); err != nil {
		a.Date = time.Now() //nolint:forbidigo // it stands in for GitHub's time
	}
	return a, nil
}

// getPage asks for half as much if GitHub times out on a full page. The pages that follow keep that size.
func (c Client) getPage(ctx context.Context, address, etag string, into any) (Answer, error) {
	a, err := c.Get(ctx, address, etag, into)
	e, refused := errors.AsType[*Error](err)
	if !refused || e.Status != http.StatusBadGateway && e.Status != http.StatusGatewayTimeout || parameter(address, "per_page") != strconv.Itoa(pageSize) {
		return a, err
	}
	path, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery) // parameter has just read it
	query.Set("per_page", strconv.Itoa(pageSize/2))
	if page, err := strconv.Atoi(query.Get("page")); err == nil {
		query.Set("page", strconv.Itoa(2*page-1))
	}
	return c.Get(ctx, path+"?"+query.Encode(), "", into)
}

// GetAll reads a list of at most maxPages full pages.
func GetAll[T any](ctx context.Context, c Client, path string, maxPages int) (all []T, err error) {
	next := path + "?per_page=" + strconv.Itoa(pageSize)
	for next != "" && len(all) < maxPages*pageSize {
		var page []T
		a, err := c.getPage(ctx, next, "", &page)
		if err != nil {
			return nil, err
		}
		all, next = append(all, page...), a.Next
		if len(page) == 0 {
			break
		}
	}
	return all, nil
}

// Send makes a write.
func (c Client) Send(ctx context.Context, method, path string, body, into any) error {
	request, err := c.api.NewRequest(method, path, body)
	if err != nil {
		return err
	}
	if response, err := c.api.Do(ctx, request, into); err != nil {
		return c.explain(ctx, response, err)
	}
	return nil
}

func (c Client) explain(ctx context.Context, response *gh.Response, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if response == nil || response.StatusCode < http.StatusMultipleChoices {
		if failed, ok := errors.AsType[*url.Error](err); ok && failed.Timeout() {
			return &Error{Reason: "GitHub did not answer in time"}
		}
		return &Error{Reason: fmt.Sprintf("GitHub could not be reached, or its answer was cut short: %.200s", err)}
	}
	e := &Error{Status: response.StatusCode, RetryAfter: limitLength(response, err), Anonymous: c.Anonymous}
	switch refusal, _ := errors.AsType[*gh.ErrorResponse](err); {
	case e.RetryAfter > 0 && c.Anonymous:
		e.Reason = "GitHub's rate limit is reached, which is low without a token"
	case e.RetryAfter > 0:
		e.Reason = "GitHub's rate limit is reached"
	case e.Status == http.StatusUnauthorized && c.Anonymous:
		e.Reason = "GitHub answered 401: it needs a token"
	case e.Status == http.StatusUnauthorized:
		e.Reason = "GitHub refused the token (401, bad credentials): it is mistyped, expired or revoked"
	case refusal != nil && refusal.Message != "":
		e.Reason = fmt.Sprintf("GitHub answered %d: %.200s", e.Status, refusal.Message)
	default:
		e.Reason = fmt.Sprintf("GitHub answered %d", e.Status)
	}
	return e
}

// limitLength returns how long a rate limit lasts, or 0 if the response is about something else.
func limitLength(response *gh.Response, err error) time.Duration {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	_, primary := errors.AsType[*gh.RateLimitError](err)
	if reset := response.Rate.Reset.Time; !reset.IsZero() && (primary || response.Header.Get("X-RateLimit-Remaining") == "0") {
		// A second more, for clocks that differ.
		return max(time.Until(reset), 0) + time.Second //nolint:forbidigo // GitHub's time, which no test can move
	}
	_, secondary := errors.AsType[*gh.AbuseRateLimitError](err)
	if primary || secondary || response.StatusCode == http.StatusTooManyRequests || strings.Contains(strings.ToLower(err.Error()), "rate limit") {
		return time.Minute
	}
	return 0
}
