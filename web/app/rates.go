package app

import (
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5/middleware"
	"github.com/go-chi/httprate"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// requestsPerPaste is how much more often a stranger may look than paste.
const requestsPerPaste = 20

// Rates limits strangers, by address. Each replica counts for itself.
type Rates struct {
	Pastes, Requests Rate
}

// Rate is one limit.
type Rate struct {
	limiter *httprate.RateLimiter // nil for no limit
	refusal error
}

// NewRates allows so many pastes a minute; 0 means any number.
func NewRates(pastes int) *Rates {
	if pastes == 0 {
		return &Rates{}
	}
	return &Rates{newRate(pastes, "reports"), newRate(pastes*requestsPerPaste, "requests")}
}

func newRate(limit int, what string) Rate {
	return Rate{httprate.NewRateLimiter(limit, time.Minute), &problem.Error{
		Status:     http.StatusTooManyRequests,
		Detail:     fmt.Sprintf("this address is over the limit of %d %s a minute: wait, or use a project's token", limit, what),
		RetryAfter: time.Minute,
	}}
}

// Allow counts a request, and fails if its address is over the limit.
func (rate Rate) Allow(w http.ResponseWriter, r *http.Request) error {
	if rate.limiter != nil && rate.limiter.OnLimit(w, r, Address(r)) {
		return rate.refusal
	}
	return nil
}

// Address is who sent a request, as far as limits go: an IPv4 address, or an IPv6 network.
func Address(r *http.Request) string {
	return httprate.CanonicalizeIP(middleware.GetClientIP(r.Context()))
}
