package rest

import (
	"sync"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// alwaysAllowed is enough requests for one issue, with a warm cache.
const alwaysAllowed = 20

// A Share keeps reading from taking the second half of a token's hourly requests, which others need too.
type Share struct {
	mu    sync.Mutex
	reads int
	rate  gh.Rate
}

// take returns an error like GitHub's own for a rate limit, if the share is used up. A nil Share never is.
func (s *Share) take() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	wait := time.Until(s.rate.Reset.Time) //nolint:forbidigo // GitHub's time, which no test can move
	if s.reads >= alwaysAllowed && s.rate.Remaining <= s.rate.Limit/2 && s.rate.Limit > 0 && wait > 0 {
		return &Error{RetryAfter: wait + time.Second, Reason: "the rest of the token's requests for this hour are left to other workflows"}
	}
	s.reads++
	return nil
}

func (s *Share) note(response *gh.Response) {
	if s == nil || response == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rate = response.Rate
}
