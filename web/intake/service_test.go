package intake_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/ingest/otlp/otlptest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

type fields = otlptest.Fields

var (
	nilAuthor = sample.Text("nil-author", "v1.1.0")
	mapRace   = sample.Text("map-race", "v1.1.0")
	// anHourAgo is on a whole second, so that it comes back unchanged.
	anHourAgo = time.Now().Add(-time.Hour).Truncate(time.Second)
)

// shortWaits give up on an unfinished crash only after any test has ended.
var shortWaits = join.Waits{Settle: 50 * time.Millisecond, Unfinished: time.Hour, Retry: time.Hour}

// A service is a server with one project and a token for it.
type service struct {
	*webtest.Server
	t        *testing.T
	database string
	token    wire.Token
}

func start(t *testing.T, database string, waits join.Waits) *service {
	s := &service{Server: webtest.Start(t, web.Config{Database: database, LineWaits: waits}), t: t, database: database}
	s.Post(sample.Text("fine-by-zero", "v1.0.0"), "") // which makes the project
	s.token = webtest.JSON[wire.Token](s.Admin("POST", webtest.Project+"/tokens", `{"name":"service"}`))
	return s
}

// onEach runs a test on each database, which must be consistent at its end.
func onEach(t *testing.T, test func(s *service)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		test(start(t, database, shortWaits))
		storetest.CheckConsistent(t, database)
	})
}

// onSQLite is for what does not reach the database.
func onSQLite(t *testing.T) *service {
	t.Parallel()
	return start(t, storetest.New(t, "sqlite"), shortWaits)
}

// clusters returns all but the one that made the project.
func (s *service) clusters() (found []wire.ListedCluster) {
	s.t.Helper()
	for _, c := range webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", webtest.Project+"/clusters?limit=100", "")).Items {
		if c.ID != 1 {
			found = append(found, c)
		}
	}
	return found
}

func (s *service) count() (crashes int64) {
	s.t.Helper()
	for _, c := range s.clusters() {
		crashes += c.Count
	}
	return crashes
}

// reports returns those of the one cluster that has been sent, newest first.
func (s *service) reports() []wire.Report {
	s.t.Helper()
	clusters := s.clusters()
	if len(clusters) != 1 {
		s.t.Fatalf("want one cluster, got %+v", clusters)
	}
	return webtest.JSON[wire.List[wire.Report]](s.Admin("GET", fmt.Sprintf("/api/v1/clusters/%d/reports", clusters[0].ID), "")).Items
}

func (s *service) page(r wire.Report) string {
	s.t.Helper()
	return s.Admin("GET", strings.TrimPrefix(string(r.URL), s.URL), "").Want(200).Body
}

func (s *service) equal(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func rateLimited(database string) web.Config {
	return web.Config{Database: database, PasteRate: 1}
}
