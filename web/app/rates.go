package app

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-chi/chi/v5/middleware"
	"github.com/go-chi/httprate"

	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/problem"
)

// requestsPerPaste is how much more often a stranger may look than paste.
const requestsPerPaste = 20

// Rates limits strangers, by address. Each replica counts for itself.
type Rates struct {
	Pastes, Requests *Rate
}

// Rate is one limit. A nil Rate allows everything.
type Rate struct {
	limit   int
	refusal error
	clock   clock.Clock
	started time.Time

	mu     sync.Mutex
	counts httprate.LimitCounter
}

// NewRates allows so many pastes a minute; 0 means any number.
func NewRates(c clock.Clock, pastes int) *Rates {
	if pastes == 0 {
		return &Rates{}
	}
	return &Rates{newRate(c, pastes, "reports"), newRate(c, pastes*requestsPerPaste, "requests")}
}

func newRate(c clock.Clock, limit int, what string) *Rate {
	return &Rate{limit: limit, clock: c, started: c.Now(), counts: httprate.NewLocalLimitCounter(time.Minute), refusal: &problem.Error{
		Status:     http.StatusTooManyRequests,
		Detail:     fmt.Sprintf("this address is over the limit of %d %s a minute: wait, or use a project's token", limit, what),
		RetryAfter: time.Minute,
	}}
}

// Allow counts a request, and fails if its address is over the limit. It counts as httprate's limiter does, which reads only the real time.
func (rate *Rate) Allow(w http.ResponseWriter, r *http.Request) error {
	if rate == nil {
		return nil
	}
	rate.mu.Lock()
	defer rate.mu.Unlock()
	address, running := Address(r), rate.clock.Since(rate.started)
	minute := rate.started.Add(running.Truncate(time.Minute))
	current, previous, err := rate.counts.Get(address, minute, minute.Add(-time.Minute))
	if err != nil {
		return err
	}
	// The previous minute counts for as much of it as lies within the last sixty seconds.
	overlap := time.Minute - running%time.Minute
	left := rate.limit - current - int(math.Round(float64(previous)*overlap.Minutes()))
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(rate.limit))
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(max(left-1, 0)))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(minute.Add(time.Minute).Unix(), 10))
	if left <= 0 {
		return rate.refusal
	}
	return rate.counts.Increment(address, minute)
}

// Address is who sent a request, as far as limits go: an IPv4 address, or an IPv6 network.
func Address(r *http.Request) string {
	return httprate.CanonicalizeIP(middleware.GetClientIP(r.Context()))
}
