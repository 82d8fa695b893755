// Package clock is where the server gets the time, so that a test can move it.
// The real time is only for what no test needs to move, such as a socket's deadline or a latency metric.
package clock

import (
	"context"
	"time"
)

// Clock tells the time, and waits by it. Its methods are like the functions of the same names in packages time and context.
type Clock interface {
	Now() time.Time
	Since(time.Time) time.Duration
	Until(time.Time) time.Duration
	After(time.Duration) <-chan time.Time
	// WithTimeout bounds how long an answer waits for something that it can do without.
	WithTimeout(context.Context, time.Duration) (context.Context, context.CancelFunc)
}

// System is the machine's clock.
var System Clock = system{}

type system struct{}

func (system) Now() time.Time                         { return time.Now() }
func (system) Since(t time.Time) time.Duration        { return time.Since(t) }
func (system) Until(t time.Time) time.Duration        { return time.Until(t) }
func (system) After(d time.Duration) <-chan time.Time { return time.After(d) }

func (system) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}

// Sleep waits for d to pass on c, unless ctx ends first.
func Sleep(ctx context.Context, c Clock, d time.Duration) error {
	select {
	case <-c.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
