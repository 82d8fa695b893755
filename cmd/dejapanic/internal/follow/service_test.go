package follow_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/follow"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

var (
	nilAuthor = sample.Text("nil-author", "v1.1.0")
	pageIndex = sample.Text("page-index", "v1.1.0")
	mapRace   = sample.Text("map-race", "v1.1.0")
)

// A service has a folder for its log, and a server behind a proxy that can fail.
type service struct {
	*webtest.Server
	t    *testing.T
	log  string
	opts follow.Options
	// failure, unless 0, is the status that the proxy answers.
	failure atomic.Int32

	mu   sync.Mutex
	said string
}

func newService(t *testing.T) *service {
	t.Parallel()
	s := &service{Server: webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")}), t: t, log: filepath.Join(t.TempDir(), "shelf.log")}
	s.Admin("PATCH", webtest.Project, `{}`).Want(200)
	behind := httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := s.failure.Load(); status != 0 {
			w.WriteHeader(int(status))
			return
		}
		behind.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	s.opts = follow.Options{
		Server: must(client.New(proxy.URL, webtest.AdminToken, time.Minute)), Project: sample.Project, Host: "web-1", Spool: t.TempDir(),
		Answered: func(wire.Report, bool) {},
		Say: func(format string, args ...any) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.said += fmt.Sprintf(format+"\n", args...)
		},
	}
	return s
}

// finish gives a server that is up all the time that it needs.
func (s *service) finish(f *follow.Follower) (ok bool) {
	patience := time.Minute
	if s.failure.Load() != 0 {
		patience = 300 * time.Millisecond
	}
	return f.Finish(context.Background(), 0, patience)
}

// pipe follows a log through a pipe, to its end.
func (s *service) pipe(log string) (ok bool) {
	from, to, err := os.Pipe()
	check(err)
	defer from.Close()
	go func() {
		defer to.Close()
		_, _ = to.WriteString(log)
	}()
	f := follow.Start(s.opts)
	check(f.Pipe(s.t.Context(), from))
	return s.finish(f)
}

// tail follows the service's file until stop.
func (s *service) tail() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	f, ended := follow.Start(s.opts), make(chan error)
	go func() { ended <- f.File(ctx, s.log) }()
	stop = sync.OnceFunc(func() {
		cancel()
		s.equal("error, and all sent", []any{<-ended, s.finish(f)}, []any{nil, true})
	})
	s.t.Cleanup(stop)
	return stop
}

func write(path, text string) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	must(file.WriteString(text))
	check(file.Close())
}

// counts returns those of the clusters, the highest first.
func (s *service) counts() (counts []int64) {
	for _, c := range webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", webtest.Project+"/clusters?sort=count", "")).Items {
		counts = append(counts, c.Count)
	}
	return counts
}

func (s *service) await(counts ...int64) {
	s.t.Helper()
	webtest.Eventually(s.t, fmt.Sprint("the counts ", counts), func() bool { return fmt.Sprint(s.counts()) == fmt.Sprint(counts) })
}

// reports returns the first cluster's, the newest first.
func (s *service) reports() []wire.Report {
	return webtest.JSON[wire.List[wire.Report]](s.Admin("GET", "/api/v1/clusters/1/reports", "")).Items
}

func (s *service) hasSaid(words string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Contains(s.said, words)
}

func (s *service) equal(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.t.Errorf("%s: got %v, want %v\n%s", what, got, want, s.said)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
