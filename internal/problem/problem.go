// Package problem is the refusals that a person can act on.
package problem

import (
	"fmt"
	"net/http"
	"time"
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

// Invalid refuses a request for what it says.
func Invalid(format string, args ...any) error { return New(http.StatusBadRequest, format, args...) }

// Conflict refuses a request that no longer fits how things stand.
func Conflict(format string, args ...any) error { return New(http.StatusConflict, format, args...) }
