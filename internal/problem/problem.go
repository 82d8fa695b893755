// Package problem turns errors into HTTP answers that a person can act on.
package problem

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// Error is a refusal that is safe to show.
type Error struct {
	Status     int
	Detail     string
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Detail }

// New returns a refusal with a status.
func New(status int, format string, args ...any) *Error {
	return &Error{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// NotFound is the one answer for what is missing and what is private.
var NotFound = New(http.StatusNotFound, "there is no such thing here, or it is private: check the address, and sign in or send a token")

const howToDump = ". To take one: run the program with GOTRACEBACK=all and keep its standard error; " +
	"send a hung program SIGQUIT (kill -QUIT PID, or Ctrl-\\); fetch /debug/pprof/goroutine?debug=2 if it serves pprof; " +
	"or, for a pod that restarted, use kubectl logs --previous"

// From says what to answer for err. It logs those that are the server's fault.
func From(r *http.Request, err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if invalid, ok := errors.AsType[store.InvalidError](err); ok {
		return New(http.StatusBadRequest, "%s", invalid)
	}
	if none, ok := errors.AsType[*ingest.NoCrashError](err); ok && none.Language != "" {
		return New(http.StatusUnprocessableEntity, "%s", none)
	} else if ok {
		return New(http.StatusUnprocessableEntity, "%s%s", none, howToDump)
	}
	if spent, ok := errors.AsType[*ingest.BudgetError](err); ok {
		return &Error{http.StatusTooManyRequests, spent.Error(), max(time.Until(spent.Until), time.Second)}
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return New(http.StatusRequestEntityTooLarge, "the request is over the limit of %d KiB", tooLarge.Limit>>10)
	}
	if errors.Is(err, store.ErrNotFound) {
		return NotFound
	}
	if r.Context().Err() == nil {
		slog.Error("request failed", "method", r.Method, "route", r.Pattern, "error", redact.String(err.Error()))
	}
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return &Error{http.StatusServiceUnavailable, "the database is down, locked or full: try again shortly", 5 * time.Second}
	}
	return New(http.StatusInternalServerError, "something went wrong on the server: its log says what")
}

// SetHeaders adds the headers that go with the status.
func (e *Error) SetHeaders(w http.ResponseWriter) {
	if e.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(e.RetryAfter.Seconds())))
	}
	if e.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
}

// Write answers with err as application/problem+json.
func Write(w http.ResponseWriter, r *http.Request, err error) {
	e := From(r, err)
	e.SetHeaders(w)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(e.Status)
	// A failed write means that the client has gone.
	_ = json.NewEncoder(w).Encode(wire.Problem{Type: "about:blank", Title: http.StatusText(e.Status), Status: e.Status, Detail: e.Detail})
}
