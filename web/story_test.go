package web_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestMain(m *testing.M) {
	// Many stories wait for jobs. The flag exists, and the command line still wins.
	_ = flag.Set("test.parallel", "6")
	os.Exit(storetest.Main(m))
}

const project = webtest.Project

// A story is a server that is told things in turn, through its API.
type story struct {
	*webtest.Server
	t        *testing.T
	database string
}

// tell runs a story on each database, which must be consistent at its end.
func tell(t *testing.T, config web.Config, steps func(s story)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		config.Database = database
		steps(story{webtest.Start(t, config), t, database})
		storetest.CheckConsistent(t, database)
	})
}

func clusterPath(id int64) string { return fmt.Sprintf("/api/v1/clusters/%d", id) }

func reportID(c wire.Crash) string {
	id, _, _ := strings.Cut(string(c.ID), "-")
	return id
}

func (s story) crash(bug, version string) wire.Crash {
	s.t.Helper()
	return s.Post(sample.Text(bug, version), "")
}

func (s story) cluster(id int64) wire.FullCluster {
	s.t.Helper()
	return webtest.JSON[wire.FullCluster](s.Admin("GET", clusterPath(id), ""))
}

// change sends a triage request, and returns the cluster that it answers with.
func (s story) change(method string, id int64, action, body string) wire.FullCluster {
	s.t.Helper()
	return webtest.JSON[wire.FullCluster](s.Admin(method, clusterPath(id)+action, body))
}

func (s story) list(query string) (ids []int64) {
	s.t.Helper()
	for _, c := range webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", project+"/clusters?"+query, "")).Items {
		ids = append(ids, c.ID)
	}
	return ids
}

func (s story) equal(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s story) exec(query string) {
	s.t.Helper()
	if _, err := storetest.SQL(s.t, s.database).Exec(query); err != nil {
		s.t.Fatal(err)
	}
}

// cutBeforeSite is a map race as someone pastes it who copies only the first lines.
func cutBeforeSite() string {
	head, _, _ := strings.Cut(sample.Text("map-race", "v1.0.0"), sample.Module)
	return head
}
