// Package intake takes crashes from running services, in the protocols that their tools already speak.
package intake

import (
	"context"
	"maps"
	"net/http"
	"runtime"
	"sync"

	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/upload"
)

// Config is the parts of a server that intake uses.
type Config struct {
	Store   *store.DB
	Ingest  *ingest.Ingester
	Auth    *auth.Service
	Uploads *upload.Gate
	// AllowStranger counts a request that has no good token, and fails if there are too many.
	AllowStranger func(http.ResponseWriter, *http.Request) error
	// Dropped is told of the items that were accepted and held no crash.
	Dropped func(protocol, kind string, count int)
	// Waits is join.DefaultWaits if zero.
	Waits join.Waits
}

// Service serves the routes.
type Service struct {
	config Config
	joiner *join.Joiner
	// decoding has a place for each processor, since a decoded batch takes many times its size.
	decoding chan struct{}

	mu      sync.Mutex
	dropped map[int64]map[string]int // by project and kind
}

// New returns a Service. The caller runs it.
func New(config Config) *Service {
	return &Service{
		config: config, joiner: join.New(config.Store, config.Ingest, config.Waits),
		decoding: make(chan struct{}, runtime.GOMAXPROCS(0)), dropped: map[int64]map[string]int{},
	}
}

// Routes adds the routes. They find their tokens themselves, and refuse in their protocols' own ways.
func (s *Service) Routes(r chi.Router) {
	r.Post("/api/{project:[0-9]+}/envelope/", s.serveEnvelope)
	r.Post("/api/{project:[0-9]+}/envelope", s.serveEnvelope)
	r.Post("/api/{project:[0-9]+}"+storePath, s.serveEnvelope)
	for signal, read := range map[string]batchReader{"/v1/logs": s.readLogs, "/v1/traces": s.readTraces} {
		for _, path := range []string{OTLPPath + signal, sentryOTLPPath + signal, sentryOTLPPath + signal + "/"} {
			r.Post(path, s.serveOTLP(read))
		}
	}
}

// Run joins the lines that shippers have sent, until ctx ends.
func (s *Service) Run(ctx context.Context) { s.joiner.Run(ctx) }

// Stackless is the kind of a dropped error or exception that had no Go stack.
const Stackless = "no_stack"

func (s *Service) drop(projectID int64, protocol, kind string, count int) {
	if count == 0 {
		return
	}
	s.config.Dropped(protocol, kind, count)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dropped[projectID] == nil {
		s.dropped[projectID] = map[string]int{}
	}
	s.dropped[projectID][kind] += count
}

// Dropped counts, by kind, what this replica has dropped of a project's since it started.
func (s *Service) Dropped(projectID int64) map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.dropped[projectID])
}

// authorise returns a submit token's project. A refusal counts against its sender, as any stranger's request does.
func (s *Service) authorise(w http.ResponseWriter, r *http.Request, token string) (projectID int64, err error) {
	if projectID, err = s.config.Auth.SubmitsTo(r.Context(), token); err != nil {
		if tooMany := s.config.AllowStranger(w, r); tooMany != nil {
			return 0, tooMany
		}
	}
	return projectID, err
}

func (s *Service) submit(ctx context.Context, projectID int64, crashes []ingest.Submission) error {
	if len(crashes) == 0 {
		return nil
	}
	project, err := s.config.Store.ProjectByID(ctx, projectID)
	if err != nil {
		return err
	}
	return join.Submit(ctx, s.config.Ingest, project, crashes)
}
