// Package upload reads logs from requests within limits of size, time and memory.
package upload

import (
	"net/http"
	"time"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// The most that a report may be, after decompression.
const (
	TrustedLimit  = 256 << 20
	StrangerLimit = 8 << 20
)

// A tier is the uploads that have passed some size. An upload takes a place in
// each tier as it grows, so that a few huge or many stalled ones bound memory
// without holding up the small.
type tier struct {
	from   int64
	places chan struct{}
}

// Gate admits uploads. Strangers have places of their own, so they cannot crowd out CI.
type Gate struct {
	trusted, strangers []tier
	// patience is how long an upload waits for a place.
	patience time.Duration
}

// NewGate returns a gate for one server.
func NewGate() *Gate {
	tiers := func(small, medium, large int) []tier {
		return []tier{
			{0, make(chan struct{}, small)},
			{64 << 10, make(chan struct{}, medium)},
			{2 << 20, make(chan struct{}, large)},
		}
	}
	return &Gate{trusted: tiers(1500, 64, 4), strangers: tiers(1500, 16, 2), patience: 50 * time.Second}
}

// ErrBusy refuses an upload that found no place in time.
var ErrBusy = &problem.Error{
	Status:     http.StatusServiceUnavailable,
	Detail:     "the server is reading as many logs as it can at once: try again shortly",
	RetryAfter: 10 * time.Second,
}

func tooLarge(limit int64) error {
	if limit == StrangerLimit {
		return problem.New(http.StatusRequestEntityTooLarge,
			"the log is over the limit of %d MiB without a token: send only its end, or use a token for up to %d MiB", StrangerLimit>>20, TrustedLimit>>20)
	}
	return problem.New(http.StatusRequestEntityTooLarge,
		"the log is over the limit of %d MiB after decompression: send only its end, or use dejapanic submit, which sends only the crashes", limit>>20)
}
