package follow

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/errgroup"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/spool"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

const (
	// longestPause is about how long after the server's return the crashes go.
	longestPause = 5 * time.Second
	// refusedPause follows a wrong token or project, which a person has to mend.
	refusedPause = 30 * time.Second
	// longestAsked bounds a server's Retry-After.
	longestAsked = 5 * time.Minute
	// idleLook is how often the spool is looked at for what another follower has left.
	idleLook = 5 * time.Second
)

// A sender empties the spool.
type sender struct {
	opts    Options
	spool   *spool.Spool
	notices *notices

	woken, ending, done chan struct{}
	cancel              context.CancelFunc
	// failing says that the last try has failed, and refused that it was not for an outage.
	failing, refused atomic.Bool
	sent             atomic.Int64
	// told has, for each piece of news, when it was last told.
	told *simplelru.LRU[string, time.Time]
}

func startSender(opts Options, from *spool.Spool, notices *notices) *sender {
	ctx, cancel := context.WithCancel(context.Background())
	told, _ := simplelru.NewLRU[string, time.Time](1024, nil) // it fails only for a size below 1
	s := &sender{
		told: told, opts: opts, spool: from, notices: notices, cancel: cancel,
		woken: make(chan struct{}, 1), ending: make(chan struct{}), done: make(chan struct{}),
	}
	go func() {
		defer close(s.done)
		guard.Do(func() { s.run(ctx) }) // the crashes stay in the spool
	}()
	return s
}

func (s *sender) wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// finish waits for the spool to empty, while the server takes crashes and ctx lasts.
func (s *sender) finish(ctx context.Context, patience time.Duration) (refused bool) {
	close(s.ending)
	defer context.AfterFunc(ctx, s.cancel)()
	for sent := s.sent.Load(); ; {
		select {
		case <-s.done:
			return s.refused.Load()
		case <-time.After(patience):
			if s.sent.Load() == sent {
				s.cancel()
			}
			sent = s.sent.Load()
		}
	}
}

func (s *sender) run(ctx context.Context) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 2*tick, longestPause*2/3 // each is up to half as long again
	for ending := s.ending; ctx.Err() == nil; {
		tried, err := s.sendSome(ctx)
		unavailable, isOutage := errors.AsType[*client.UnavailableError](err)
		pause, woken, endingSignal := idleLook, s.woken, ending
		switch {
		case ctx.Err() != nil:
			return
		case err == nil && tried:
			s.note(nil, nil)
			pauses.Reset()
			continue
		case isOutage:
			s.note(serverDown, err)
			pause, woken = max(pauses.NextBackOff(), min(unavailable.Wait, longestAsked)), nil
		case err != nil:
			s.note(refusal, err)
			pause, woken = refusedPause, nil
		}
		if ending == nil && !isOutage {
			return
		}
		select {
		case <-time.After(pause):
		case <-woken:
		case <-endingSignal:
			ending = nil
			pauses.Reset()
		case <-ctx.Done():
		}
	}
}

// note records the server's state after a try. A nil trouble means that it takes crashes.
func (s *sender) note(trouble *topic, err error) {
	if refused := trouble == refusal; s.refused.Swap(refused) != refused {
		s.spool.NoteSender(s.opts.sender(refused))
	}
	switch wasFailing := s.failing.Swap(trouble != nil); {
	case trouble != nil:
		s.notices.withdraw(serverBack)
		s.notices.add(trouble, 1, err)
	case wasFailing:
		s.notices.withdraw(serverDown, refusal)
		s.notices.add(serverBack, 1, nil)
	}
}

// sendSome sends the next crashes of the spool, and starts no more after a failure.
func (s *sender) sendSome(ctx context.Context) (tried bool, err error) {
	claim := s.spool.Take()
	var (
		posts           errgroup.Group
		failed, changed atomic.Bool
		gone            = make([]bool, len(claim.Crashes))
		answers         = make([]answer, len(claim.Crashes))
	)
	posts.SetLimit(client.MaxCalls)
	for i := range claim.Crashes {
		posts.Go(func() error {
			if failed.Load() {
				return nil
			}
			c := &claim.Crashes[i]
			err := guard.Err(func() error { return s.post(ctx, c, &answers[i]) })
			gone[i] = err == nil
			if err != nil {
				failed.Store(true)
			}
			// The server may fail on this one crash, which must not then hold up the others.
			if failure, ok := errors.AsType[*client.UnavailableError](err); ok && failure.Status == http.StatusInternalServerError {
				c.First = false
				changed.Store(true)
			} else if err == nil {
				changed.Store(true)
			}
			return err
		})
	}
	err = posts.Wait()
	s.tell(answers)
	if err != nil && !changed.Load() {
		claim.Release()
		return true, err
	}
	var left []spool.Crash
	for i := len(gone) - 1; i >= 0; i-- { // those that were not tried come first
		if !gone[i] {
			left = append(left, claim.Crashes[i])
		}
	}
	claim.Done(left)
	return len(gone) > 0, err
}

// post sends one crash. If the server can never take it, the crash is dropped with a notice and no error.
func (s *sender) post(ctx context.Context, c *spool.Crash, into *answer) error {
	query, _ := url.ParseQuery(c.Query) // it is what Encode gave
	if c.Repeats > 0 {
		query.Set("repeats", strconv.Itoa(c.Repeats))
	}
	var report wire.Report
	err := s.opts.Server.Try(ctx, client.Request{Method: http.MethodPost, Project: s.opts.Project, Path: "/reports", Query: query, Log: c.Text, Key: c.Key, Notice: &report.Notice}, &report)
	if _, hopeless := errors.AsType[client.InvalidError](err); hopeless {
		s.notices.add(rejected, 1+c.Repeats, err)
		return nil
	}
	if err == nil {
		if report.Repeats < c.Repeats {
			s.notices.add(uncounted, c.Repeats, nil)
		}
		s.sent.Add(1)
		*into = answer{report: &report, first: c.First}
	}
	return err
}
