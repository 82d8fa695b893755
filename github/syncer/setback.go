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
	// After this many setbacks GitHub itself is unwell, and the phase spares it the rest.
	maxSetbacks    = 50
	setbackRetries = 2
	maxPutOff      = 10
)

var errManySetbacks = errors.New("too many requests have failed")

// putOff notes the failure, if any, of one piece of work. It returns an error only if the phase must end.
func (r *run) putOff(what string, err error) error {
	if err := r.putOffPart(what, err); err != nil || len(r.setbacks) < maxSetbacks {
		return err
	}
	return errManySetbacks
}

// putOffPart is like putOff, for a part without which the rest of the work still counts.
func (r *run) putOffPart(what string, err error) error {
	if _, fromGitHub := errors.AsType[*rest.Error](err); !fromGitHub || r.isOwnLimit(err) || rest.HasStatus(err, http.StatusUnauthorized) {
		return err
	}
	r.setbacks = append(r.setbacks, fmt.Errorf("%s: %w", what, err))
	return nil
}

// isOwnLimit reports whether err is a rate limit that holds up the whole run. That
// for callers without credentials does not, if the run has some.
func (r *run) isOwnLimit(err error) bool {
	e, ok := errors.AsType[*rest.Error](err)
	return ok && e.RetryAfter > 0 && e.Anonymous == r.github.Anonymous
}

// settleSetbacks ends a phase. It returns a failure that is worth trying again at once.
func (r *run) settleSetbacks() error {
	setbacks := r.setbacks
	r.setbacks = nil
	for _, err := range setbacks {
		if e, _ := errors.AsType[*rest.Error](err); e.Transient() && e.RetryAfter == 0 && r.sync.Retries < setbackRetries {
			return err
		}
	}
	for _, err := range setbacks[:min(len(setbacks), maxPutOff)] {
		r.sync.PutOff = append(r.sync.PutOff, err.Error())
	}
	return nil
}
