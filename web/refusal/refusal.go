// Package refusal turns any error into an HTTP answer that is safe to show.
package refusal

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

const howToDump = ". To take one: run the program with GOTRACEBACK=all and keep its standard error; " +
	"send a hung program SIGQUIT (kill -QUIT PID, or Ctrl-\\); fetch /debug/pprof/goroutine?debug=2 if it serves pprof; " +
	"or, for a pod that restarted, use kubectl logs --previous"

// Of says what to answer for err. It logs those that are the server's fault.
func Of(r *http.Request, err error) *problem.Error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	if none, ok := errors.AsType[*ingest.NoCrashError](err); ok && none.Language != "" {
		return problem.New(http.StatusUnprocessableEntity, "%s", none)
	} else if ok {
		return problem.New(http.StatusUnprocessableEntity, "%s%s", none, howToDump)
	}
	if spent, ok := errors.AsType[*ingest.BudgetError](err); ok {
		return &problem.Error{Status: http.StatusTooManyRequests, Detail: spent.Error(), RetryAfter: max(spent.RetryAfter, time.Second)}
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem.New(http.StatusRequestEntityTooLarge, "the request is over the limit of %d KiB", tooLarge.Limit>>10)
	}
	if errors.Is(err, store.ErrNotFound) {
		return problem.NotFound
	}
	if r.Context().Err() == nil {
		slog.Error("request failed", "method", r.Method, "route", r.Pattern, "error", redact.String(err.Error()))
	}
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return &problem.Error{Status: http.StatusServiceUnavailable, Detail: "the database is down, locked or full: try again shortly", RetryAfter: 5 * time.Second}
	}
	return problem.New(http.StatusInternalServerError, "something went wrong on the server: its log says what")
}

// SetHeaders adds the headers that go with the status.
func SetHeaders(w http.ResponseWriter, e *problem.Error) {
	if e.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(e.RetryAfter.Seconds())))
	}
	if e.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
}

// Write answers with err as application/problem+json.
func Write(w http.ResponseWriter, r *http.Request, err error) {
	e := Of(r, err)
	SetHeaders(w, e)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(e.Status)
	// A failed write means that the client has gone.
	_ = json.NewEncoder(w).Encode(wire.Problem{Type: "about:blank", Title: http.StatusText(e.Status), Status: e.Status, Detail: e.Detail})
}
