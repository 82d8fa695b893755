// Package web puts the service together: store, ingest, pages, API and jobs.
package web

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/riverqueue/river"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/intake"
	"github.com/dejapanic/dejapanic/web/upload"
)

// shutdownGrace stays inside the 30 seconds that Kubernetes allows by default.
const shutdownGrace = 20 * time.Second

// DefaultStrangerBudget is about a thousand new crashes a day, or thirty thousand repeats.
const DefaultStrangerBudget = 64 << 20

// Config is a server's settings.
type Config struct {
	Database string
	// BaseURL is where people reach the server, and ListenURL where it listens.
	BaseURL, ListenURL string
	AdminToken         string
	TrustedProxies     []netip.Prefix
	// PasteRate is how many reports a minute one stranger may send; 0 for any number.
	PasteRate int
	// StrangerBudget is how many bytes a day strangers may store in one project; DefaultStrangerBudget if 0.
	StrangerBudget int64
	// Retention is how long report text is kept, and ReportRetention the reports themselves; 0 for ever.
	Retention, ReportRetention time.Duration
	// Clock, if set, replaces the machine's.
	Clock clock.Clock
	// AlertPeriod is the least time between a project's alerts; 30 seconds if 0.
	AlertPeriod time.Duration
	// JobPace, if set, is how often jobs are looked for, and how soon one that failed runs again. Tests shorten it.
	JobPace time.Duration
	// LineWaits is how long a log shipper's lines wait for the rest of their crash; the default if zero.
	LineWaits join.Waits
	GitHub    github.Config
	Source    mirror.Config
	SignIn    auth.GitHubConfig
	OIDC      auth.OIDCConfig
	// Mail is nil if alerts cannot go by e-mail.
	Mail    *alert.Mail
	Version string
	Demo    bool
}

// Server is a service that is ready to serve.
type Server struct {
	*app.App
	// Router has every route.
	Router   chi.Router
	metrics  *metrics
	jobs     *river.Client[*sql.Tx]
	stopping atomic.Bool
}

// New opens the database and builds the service on it. The caller closes it.
func New(ctx context.Context, config Config) (*Server, error) {
	db, err := store.Open(ctx, config.Database)
	if err != nil {
		return nil, err
	}
	if config.Clock != nil {
		db.SetClock(config.Clock)
	}
	config.SignIn.Site, config.GitHub.BaseURL = config.GitHub.Site, config.BaseURL
	s := &Server{metrics: newMetrics(), App: &app.App{
		Store:   db,
		GitHub:  github.New(db, config.GitHub),
		Uploads: upload.NewGate(),
		Rates:   app.NewRates(db.Clock(), config.PasteRate),
		BaseURL: config.BaseURL,
		Version: config.Version,
		Demo:    config.Demo,
		Auth: auth.New(db, auth.Config{
			AdminToken: config.AdminToken, Secure: strings.HasPrefix(config.BaseURL, "https:"), GitHub: config.SignIn, OIDC: config.OIDC,
		}),
	}}
	s.Source = s.newMirrors(config)
	s.GitHub.Syncer.FirstRelease = s.Source.FirstRelease
	s.Maintain = maintain.New(db, s.hasFix)
	s.Ingest = ingest.New(db, ingest.Options{
		Source: s.Source.Find, Ancestry: s.hasFix,
		StrangerBudget: cmp.Or(config.StrangerBudget, DefaultStrangerBudget),
		Counted:        s.metrics.countCrashes,
		Stored: func(report *store.Report) {
			s.metrics.countReport(report)
			s.GitHub.Stored(report)
		},
	})
	s.Alerts = &alert.Service{DB: db, BaseURL: cmp.Or(config.BaseURL, config.ListenURL), Mail: config.Mail, Owners: s.owners}
	s.Intake = intake.New(intake.Config{
		Store: db, Ingest: s.Ingest, Auth: s.Auth, Uploads: s.Uploads, Waits: config.LineWaits,
		AllowStranger: s.Rates.Requests.Allow, Dropped: s.metrics.countDropped,
	})
	if s.Router, err = s.routes(config); err == nil {
		s.jobs, err = s.newJobs(config)
	}
	if err == nil {
		err = s.Maintain.Upgrade(ctx)
	}
	if err == nil {
		err = s.Source.Start(ctx, s.Maintain)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.GitHub.Connect(s.Ingest, s.Maintain, s.jobs)
	return s, nil
}

// ballast is never touched, so it takes no memory. It makes a small heap look larger to the garbage collector.
var ballast []byte

// TuneCollector suits the process's garbage collector to a server, unless the environment has. Its heap is so
// small that by default a storm of posts spends a sixth of its time there. A higher GOGC would cure
// that too, but would give a large dump several times its size in slack.
func TuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" && ballast == nil {
		ballast = make([]byte, 8<<20)
		debug.SetMemoryLimit(320 << 20)
	}
}

// Close stops the mirrors and closes the database.
func (s *Server) Close() error {
	s.Source.Close()
	return s.Store.Close()
}

// Serve answers requests and runs jobs until ctx ends, then finishes those under way.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	if err := s.jobs.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	defer inBackground(ctx, s.finishUpgrade)()
	defer inBackground(ctx, s.Intake.Run)()
	defer inBackground(ctx, s.checkSignIn)()
	server := newHTTPServer(s.Router)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(lingeringListener{listener}) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.stopping.Store(true)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		slog.Warn("closing connections that did not finish in time")
		server.Close()
	}
	stop, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*jobGrace)
	defer cancel()
	return errors.Join(err, s.jobs.Stop(stop))
}

// inBackground runs work beside the requests. The function that it returns stops it.
func inBackground(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		guard.Do(func() { work(ctx) })
	}()
	return func() {
		cancel()
		<-done
	}
}

// finishUpgrade reads an earlier release's reports again. That can take longer than a job may.
func (s *Server) finishUpgrade(ctx context.Context) {
	if err := s.Maintain.FinishUpgrade(ctx); err != nil && ctx.Err() == nil {
		slog.Warn("could not read old reports again: the next start tries once more", "error", err)
	}
}

func (s *Server) checkSignIn(ctx context.Context) {
	if err := s.Auth.CheckOIDC(ctx); err != nil && ctx.Err() == nil {
		slog.Warn("nobody can sign in with OpenID Connect for now", "error", err)
	}
}

// ServeMetrics serves Prometheus metrics alone, to anyone, until the listener closes.
func (s *Server) ServeMetrics(listener net.Listener) error {
	return newHTTPServer(s.metrics.handler).Serve(listener)
}

// newHTTPServer sets the timeouts of ordinary requests. An upload moves its own as it arrives.
func newHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
}
