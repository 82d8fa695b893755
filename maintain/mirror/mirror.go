// Package mirror keeps a server's copies of its projects' repositories fresh, in
// a cache of bounded size. Each replica has its own.
package mirror

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// DefaultLimit holds a few dozen repositories of Helm's size.
const DefaultLimit = 2 << 30

// Config is the cache's settings.
type Config struct {
	// Dir holds the mirrors, and nothing else.
	Dir string
	// Limit is how many bytes they may take together; DefaultLimit if 0.
	Limit int64
	// Period is the time between fetches; 5 minutes if 0.
	Period time.Duration
	// OnlyChosen leaves a project's source off until a maintainer turns it on.
	OnlyChosen bool
	// Dependencies, if set, has the code of the modules that repositories require.
	Dependencies source.Dependencies
}

// GitHub says where projects' repositories are, unless the administrator does.
type GitHub struct {
	URL string
	// Token returns the credentials for a repository, or "" for none.
	Token func(ctx context.Context, repo string) (string, error)
}

// Service is a server's mirrors.
type Service struct {
	db       *store.DB
	config   Config
	github   GitHub
	cache    *source.Cache
	maintain *maintain.Service

	// These bound how many git programs run at once.
	fetching, reading, searching chan struct{}

	// syncing makes those who apply the settings take turns.
	syncing sync.Mutex
	mu      sync.RWMutex
	mirrors map[int64]*mirror // by project

	ctx     context.Context // ends with Close
	stop    context.CancelFunc
	running sync.WaitGroup
}

// New returns a Service that does nothing until it is started.
func New(db *store.DB, config Config, github GitHub) *Service {
	config.Limit, config.Period = cmp.Or(config.Limit, DefaultLimit), cmp.Or(config.Period, 5*time.Minute)
	s := &Service{
		db: db, config: config, github: github, cache: source.NewCache(), mirrors: map[int64]*mirror{},
		fetching: make(chan struct{}, 2), searching: make(chan struct{}, 1), reading: make(chan struct{}, max(runtime.GOMAXPROCS(0), 2)),
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// syncPeriod is how soon a replica follows a setting that was changed on another.
const syncPeriod = 5 * time.Second

// Start mirrors the repositories that are turned on, and places their projects' crashes through m, until Close.
func (s *Service) Start(ctx context.Context, m *maintain.Service) error {
	s.maintain = m
	if err := s.sync(ctx); err != nil {
		return err
	}
	s.running.Go(func() {
		for clock.Sleep(s.ctx, s.db.Clock(), syncPeriod) == nil {
			if err := guard.Err(func() error { return s.sync(s.ctx) }); err != nil && s.ctx.Err() == nil {
				slog.Warn("could not read which repositories to mirror", "error", err)
			}
		}
	})
	return nil
}

// Close stops all fetches, and waits for them.
func (s *Service) Close() {
	s.stop()
	s.running.Wait()
}

// sync starts and stops mirrors to match the stored settings.
func (s *Service) sync(ctx context.Context) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	settings, err := s.db.EnabledSources(ctx)
	if err != nil {
		return err
	}
	wanted := map[int64]*mirror{}
	for _, setting := range settings {
		if s.config.OnlyChosen && !setting.Chosen {
			continue
		}
		m := s.started(setting.ProjectID)
		if m == nil || !m.follows(setting) {
			s.retire(m)
			m = s.startMirror(setting)
		}
		wanted[setting.ProjectID] = m
	}
	s.mu.Lock()
	before := s.mirrors
	s.mirrors = wanted
	s.mu.Unlock()
	for id, m := range before {
		if wanted[id] == nil {
			s.retire(m)
		}
	}
	return s.removeUnused(wanted)
}

func (s *Service) retire(m *mirror) {
	if m != nil {
		m.stop()
		<-m.stopped
	}
}

// of returns a project's mirror, or nil if its source is off. One that nobody chose is off until it has been fetched.
func (s *Service) of(projectID int64) *mirror {
	if m := s.started(projectID); m != nil && m.on() {
		return m
	}
	return nil
}

func (s *Service) started(projectID int64) *mirror {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.mirrors[projectID]
}

// Change is an edit of a project's setting. What is nil stays.
type Change struct {
	Enabled bool
	// URL and Public are the administrator's to set.
	URL    *string
	Public *bool
}

// Check says what is wrong with a change, if anything.
func (c Change) Check() error {
	if c.URL == nil || *c.URL == "" {
		return nil
	}
	if _, err := source.ParseRemote(*c.URL); err != nil {
		return problem.Invalid("%v", err)
	}
	return nil
}

// Set changes a project's setting, and asks for a fetch.
func (s *Service) Set(ctx context.Context, projectID int64, change Change) error {
	if err := change.Check(); err != nil {
		return err
	}
	setting, err := s.db.Source(ctx, projectID)
	if err != nil {
		return err
	}
	if change.URL != nil && *change.URL != setting.URL {
		setting.URL, setting.Public, setting.SettledUntil = *change.URL, false, ""
	}
	if change.Public != nil {
		setting.Public = *change.Public && setting.URL != ""
	}
	setting.Enabled, setting.Chosen = change.Enabled, true
	if !setting.Enabled {
		setting.SettledUntil = ""
	}
	if err := s.db.SaveSource(ctx, setting); err != nil {
		return err
	}
	if setting.SettledUntil == "" { // it is off, or elsewhere
		if err := s.db.DeleteHistories(ctx, projectID); err != nil {
			return err
		}
	}
	if m := s.of(projectID); m != nil && m.follows(setting) {
		m.retry()
	}
	return s.sync(ctx)
}

// On reports whether a project's source is turned on.
func (s *Service) On(projectID int64) bool { return s.of(projectID) != nil }

// Public reports whether anyone may see a project's code.
func (s *Service) Public(projectID int64) bool {
	m := s.of(projectID)
	return m != nil && m.current.Load().public
}
