// Package clocktest has a clock that a test can move.
package clocktest

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Clock is a clock.Clock. Its timeouts end only by [Clock.Expire], so that a slow machine changes no answer.
type Clock struct {
	mu sync.Mutex
	// stoppedAt is zero for a clock that runs.
	stoppedAt time.Time
	ahead     time.Duration
	// step is how far each reading moves the clock.
	step       time.Duration
	sleepers   map[*sleeper]bool
	timeouts   map[*timeout]bool
	newTimeout sync.Cond
}

// Running returns a clock that keeps the machine's time until it is advanced.
func Running() *Clock {
	c := &Clock{sleepers: map[*sleeper]bool{}, timeouts: map[*timeout]bool{}}
	c.newTimeout.L = &c.mu
	return c
}

// Ticking returns a running clock whose readings are at least a millisecond apart, so that no two stored times are equal.
func Ticking() *Clock {
	c := Running()
	c.step = time.Millisecond
	return c
}

// Stopped returns a clock that moves only when it is advanced.
func Stopped(at time.Time) *Clock {
	c := Running()
	c.stoppedAt = at
	return c
}

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += c.step
	return c.now()
}

func (c *Clock) now() time.Time {
	if c.stoppedAt.IsZero() {
		return time.Now().Add(c.ahead)
	}
	return c.stoppedAt.Add(c.ahead)
}

// Since is like time.Since.
func (c *Clock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// Until is like time.Until.
func (c *Clock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

// Advance moves the clock forward, and wakes those whose wait is then over.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += d
	for s := range c.sleepers {
		c.wakeIfDue(s)
	}
}

type sleeper struct {
	until time.Time
	wake  chan time.Time
}

// After is like time.After.
func (c *Clock) After(d time.Duration) <-chan time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &sleeper{until: c.now().Add(d), wake: make(chan time.Time, 1)}
	c.sleepers[s] = true
	c.wakeIfDue(s)
	return s.wake
}

// wakeIfDue looks again later, if the clock runs. The caller holds the lock.
func (c *Clock) wakeIfDue(s *sleeper) {
	now := c.now()
	switch {
	case !c.sleepers[s]:
	case !now.Before(s.until):
		delete(c.sleepers, s)
		s.wake <- now
	case c.stoppedAt.IsZero():
		time.AfterFunc(s.until.Sub(now), func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.wakeIfDue(s)
		})
	}
}

type timeout struct {
	context.Context
	end context.CancelCauseFunc
}

func (t *timeout) Err() error {
	if errors.Is(context.Cause(t.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return t.Context.Err()
}

// WithTimeout returns a context that times out when [Clock.Expire] says so.
func (c *Clock) WithTimeout(ctx context.Context, _ time.Duration) (context.Context, context.CancelFunc) {
	t := new(timeout)
	t.Context, t.end = context.WithCancelCause(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timeouts[t] = true
	c.newTimeout.Broadcast()
	return t, func() {
		t.end(context.Canceled)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.timeouts, t)
	}
}

// Expire waits until something is under a timeout, and then ends every timeout.
func (c *Clock) Expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.timeouts) == 0 {
		c.newTimeout.Wait()
	}
	for t := range c.timeouts {
		t.end(context.DeadlineExceeded)
	}
	clear(c.timeouts)
}
