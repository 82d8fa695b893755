package mirror

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// A mirror is the job that keeps one project's repository.
type mirror struct {
	setting store.Source
	remote  source.Remote
	dir     string // in the cache, unless the remote is local

	started time.Time
	current atomic.Pointer[snapshot]
	// tried is closed after the first attempt to make the repository usable.
	tried  chan struct{}
	wanted chan struct{}
	// asked holds the clusters whose history someone has wanted, and refreshed says that others may be due.
	asked     chan int64
	refreshed chan struct{}
	stop      context.CancelFunc
	stopped   chan struct{}
}

// A snapshot is a mirror at one time.
type snapshot struct {
	// repo is nil until the stored crashes have first been placed with it. New
	// crashes must not found clusters for statements that old ones have.
	repo      *source.Repo
	public    bool
	fetchedAt time.Time
	failure   error
}

func (s *snapshot) state() State {
	switch {
	case s.failure != nil:
		return Failed
	case s.repo == nil:
		return Fetching
	}
	return Ready
}

func (m *mirror) follows(setting *store.Source) bool {
	return m.setting.Project == setting.Project && m.setting.URL == setting.URL && m.setting.Public == setting.Public && m.setting.Chosen == setting.Chosen
}

func (m *mirror) on() bool { return m.setting.Chosen || m.current.Load().repo != nil }

// wake asks for a fetch sooner than the next periodic one.
func (m *mirror) wake() { signal(m.wanted) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// retry also forgets the last failure, so that the state tells of the new attempt.
func (m *mirror) retry() {
	now := *m.current.Load()
	now.failure = nil
	m.current.Store(&now)
	m.wake()
}

func (s *Service) startMirror(setting *store.Source) *mirror {
	m := &mirror{
		setting: *setting, started: s.db.Clock().Now(), tried: make(chan struct{}), wanted: make(chan struct{}, 1), stopped: make(chan struct{}),
		asked: make(chan int64, maxAsked), refreshed: make(chan struct{}, 1),
	}
	address := setting.URL
	if address == "" {
		address = s.github.URL + "/" + setting.Project + ".git"
	}
	var err error
	m.remote, err = source.ParseRemote(address)
	m.dir = s.dirOf(setting.ProjectID, m.remote)
	m.current.Store(&snapshot{public: setting.Public, failure: err})
	var ctx context.Context
	ctx, m.stop = context.WithCancel(s.ctx)
	s.running.Go(func() {
		defer close(m.stopped)
		if err == nil {
			var searching sync.WaitGroup
			searching.Go(func() { s.keepSearching(ctx, m) })
			guard.Do(func() { s.keepFresh(ctx, m) })
			searching.Wait()
		}
	})
	return m
}

// The least time between fetches, since any crash can ask for one.
const (
	localPause  = 500 * time.Millisecond
	remotePause = 10 * time.Second
	// A full cache costs a whole download to find out again.
	fullPause = time.Hour
	// Many projects have no repository that the server can read.
	unreadablePause = 6 * time.Hour
)

func (s *Service) keepFresh(ctx context.Context, m *mirror) {
	pause := remotePause
	if m.remote.Local() {
		pause = localPause
	}
	settledUntil := m.setting.SettledUntil
	if repo, err := s.cache.Open(ctx, m.dir); err == nil && settledUntil != "" { // from before a restart
		m.current.Store(&snapshot{repo: repo, public: m.setting.Public})
	}
	// lastStart lags a round, so that a report that was being stored as a round began is not missed.
	lastStart := settledUntil
	for first := true; ; first = false {
		start := store.NewReportID()
		err := guard.Err(func() error { return s.refresh(ctx, m, settledUntil) })
		if err == nil {
			settledUntil, lastStart = max(lastStart, beforeAllReports), start
			err = s.db.RecordSettled(ctx, m.setting.ProjectID, m.setting.URL, settledUntil)
		}
		if ctx.Err() != nil {
			return
		}
		period := s.config.Period
		if err != nil {
			level := slog.LevelWarn
			if !m.on() {
				level, period = slog.LevelDebug, unreadablePause
			}
			slog.Log(ctx, level, "could not refresh a project's source", "project", m.setting.Project, "error", err)
			failed := *m.current.Load()
			failed.failure = err
			m.current.Store(&failed)
			if errors.Is(err, errFull) {
				period = max(period, fullPause)
			}
		}
		if first {
			close(m.tried)
		}
		select {
		case <-s.db.Clock().After(period):
		case <-m.wanted:
			if clock.Sleep(ctx, s.db.Clock(), pause) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// beforeAllReports sorts before every report's id. It marks a source whose stored crashes have been placed once.
const beforeAllReports = "!"

// refresh fetches, and then places the crashes that came without the source.
func (s *Service) refresh(ctx context.Context, m *mirror, settledUntil string) error {
	public, err := s.fetch(ctx, m)
	if err != nil {
		return err
	}
	repo, err := s.cache.Open(ctx, m.dir)
	if err != nil {
		return err
	}
	next := &snapshot{repo: repo, public: public, fetchedAt: s.db.Now()}
	if before := m.current.Load().repo; before != nil {
		if before.State() == repo.State() {
			next.repo = before // with what it has found so far
		}
		m.current.Store(next)
	}
	if err := s.maintain.ApplySource(ctx, m.setting.ProjectID, next.repo, settledUntil, store.NewReportID()); err != nil {
		return err
	}
	m.current.Store(next)
	signal(m.refreshed)
	return nil
}

// fetch reports whether anyone may see the code. GitHub shows that by serving it without credentials.
func (s *Service) fetch(ctx context.Context, m *mirror) (public bool, err error) {
	if m.remote.Local() {
		_, err := os.Stat(m.dir)
		return m.setting.Public, err
	}
	err = s.fetchWithinLimit(ctx, m, m.remote)
	if m.setting.URL != "" {
		return m.setting.Public, err
	}
	if err == nil || errors.Is(err, errFull) {
		return err == nil, err
	}
	// It may have been made private.
	hidden := *m.current.Load()
	hidden.public = false
	m.current.Store(&hidden)
	token, tokenErr := s.github.Token(ctx, m.setting.Project)
	if token == "" {
		return false, errors.Join(err, tokenErr)
	}
	return false, s.fetchWithinLimit(ctx, m, m.remote.As("x-access-token", token))
}
