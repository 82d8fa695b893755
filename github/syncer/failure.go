package syncer

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/dejapanic/dejapanic/github/rest"
)

// What GitHub fails to say about one issue must not stop the rest. A phase goes
// past it, is tried again briefly, and then leaves it for the next run.

const (
	// After this many failures GitHub itself is unwell, and the phase spares it the rest.
	maxFailures    = 50
	setbackRetries = 2
	maxPutOff      = 10
)

var errManySetbacks = errors.New("too many requests have failed")

// putOff notes the failure, if any, of one piece of work. It returns an error only if the phase must end.
func (r *run) putOff(what string, err error) error {
	if err := r.putOffPart(what, err); err != nil || len(r.failures) < maxFailures {
		return err
	}
	return errManySetbacks
}

// putOffPart is like putOff, for a part without which the rest of the work still counts.
func (r *run) putOffPart(what string, err error) error {
	if _, fromGitHub := errors.AsType[*rest.Error](err); !fromGitHub || r.isOwnLimit(err) || rest.HasStatus(err, http.StatusUnauthorized) {
		return err
	}
	r.failures = append(r.failures, fmt.Errorf("%s: %w", what, err))
	return nil
}

// isOwnLimit reports whether err is a rate limit that holds up the whole run. The limit
// for anonymous requests does not, if the run has credentials.
func (r *run) isOwnLimit(err error) bool {
	e, ok := errors.AsType[*rest.Error](err)
	return ok && e.RetryAfter > 0 && e.Anonymous == r.github.Anonymous
}

// endPhase ends a phase. It returns a failure that is worth trying again at once.
func (r *run) endPhase() error {
	failures := r.failures
	r.failures = nil
	for _, err := range failures {
		if e, _ := errors.AsType[*rest.Error](err); e.Transient() && e.RetryAfter == 0 && r.sync.Retries < setbackRetries {
			return err
		}
	}
	for _, err := range failures[:min(len(failures), maxPutOff)] {
		r.sync.PutOff = append(r.sync.PutOff, err.Error())
	}
	return nil
}
