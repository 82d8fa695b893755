package services

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/e2e/binary"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build leaves out the race detector, which would report the map race before the runtime does.
func build(t *testing.T) (folder string) {
	folder = t.TempDir()
	_, err := binary.Install(folder)
	check(t, err)
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", folder, "./orders").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return folder
}

// start runs the service as the manual says. Each way to the server has a label of its own.
func start(t *testing.T, programs string, s *webtest.Server) (cmd *exec.Cmd, address string) {
	token := webtest.JSON[wire.Token](s.Admin("POST", webtest.Project+"/tokens", `{"name":"orders"}`))
	cmd = exec.CommandContext(t.Context(), filepath.Join(programs, "dejapanic"), "run", "--follow", "--", filepath.Join(programs, "orders"))
	cmd.Env = []string{
		"DEJAPANIC_SERVER=" + s.URL, "DEJAPANIC_PROJECT=" + sample.Project, "DEJAPANIC_TOKEN=" + token.Token,
		"DEJAPANIC_LABELS=environment=production,host=by-follow", "DEJAPANIC_SPOOL=" + t.TempDir(),
		"DEJAPANIC_LAST_WAIT=5m", // for a busy machine

		"SENTRY_DSN=" + token.DSN, "SENTRY_ENVIRONMENT=production", "SENTRY_RELEASE=orders@v1.4.0",

		"OTEL_EXPORTER_OTLP_ENDPOINT=" + s.URL + "/otlp", "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20" + token.Token,
		"OTEL_RESOURCE_ATTRIBUTES=service.name=orders,service.version=v1.4.0,deployment.environment.name=production",
		"OTEL_EXPORTER_OTLP_COMPRESSION=gzip", "OTEL_BSP_SCHEDULE_DELAY=100", "OTEL_BLRP_SCHEDULE_DELAY=100",
		"GOMAXPROCS=4",
	}
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	address, err = bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return cmd, "http://" + strings.TrimSpace(address)
}

// visit expects no answer: the handler panics, or the process dies.
func visit(address string) {
	if response, err := http.Post(address, "", nil); err == nil {
		response.Body.Close()
	}
}

// await returns the clusters, the largest first, once they count some crashes.
func await(t *testing.T, s *webtest.Server, crashes int64) (clusters []wire.ListedCluster) {
	t.Helper()
	webtest.Eventually(t, fmt.Sprint(crashes, " crashes"), func() bool {
		clusters = webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", webtest.Project+"/clusters?sort=count", "")).Items
		var sum int64
		for _, c := range clusters {
			sum += c.Count
		}
		return sum >= crashes
	})
	return clusters
}

func TestAServiceUnderRealClients(t *testing.T) {
	programs := build(t)
	storetest.Each(t, func(t *testing.T, database string) {
		t.Parallel()
		alerts := make(chan string, 16)
		hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			alerts <- string(body)
		}))
		t.Cleanup(hook.Close)
		wantAlert := func(words string) {
			t.Helper()
			select {
			case alert := <-alerts:
				if !strings.Contains(alert, words) || !strings.Contains(alert, "(v1.4.0, production)") {
					t.Errorf("the alert lacks %q, the release or the environment: %s", words, alert)
				}
			case <-time.After(time.Minute):
				t.Fatal("no alert came")
			}
		}
		s := webtest.Start(t, web.Config{Database: database, AlertPeriod: time.Second})
		s.Admin("PATCH", webtest.Project, `{}`).Want(200)
		s.Admin("PUT", webtest.Project+"/alert", `{"url":"`+hook.URL+`","labels":{"environment":"production"}}`).Want(200)
		service, address := start(t, programs, s)

		// The follower sees all five panics, and each SDK two.
		const panics = 5 + 3*2
		for _, path := range []string{"/sentry", "/traces", "/logs", "/plain", "/all"} {
			visit(address + path)
		}
		clusters := await(t, s, panics)
		if len(clusters) != 1 || !strings.Contains(clusters[0].Title, "nil pointer") || !strings.Contains(clusters[0].Title, "greeting") {
			t.Fatalf("want one cluster of the panic, got %+v", clusters)
		}
		wantAlert("nil pointer")
		checkLabels(t, s, clusters[0].ID, map[string]int64{"environment=production": panics, "host=by-follow": 5, "team=checkout": 2, "service=orders": 4})

		visit(address + "/restock")
		if err := service.Wait(); service.ProcessState.ExitCode() != 2 {
			t.Errorf("the service ended with %v", err)
		}
		clusters = await(t, s, panics+1)
		if len(clusters) != 2 || clusters[0].Count != panics || clusters[1].Count != 1 || fmt.Sprint(clusters[0].Versions, clusters[1].Versions) != "[v1.4.0] [v1.4.0]" {
			t.Fatalf("want the panic and one map race, in v1.4.0, got %+v", clusters)
		}
		wantAlert("concurrent map")
		storetest.CheckConsistent(t, database)
	})
}

func checkLabels(t *testing.T, s *webtest.Server, cluster int64, want map[string]int64) {
	t.Helper()
	got := map[string]int64{}
	for _, key := range webtest.JSON[wire.FullCluster](s.Admin("GET", fmt.Sprint("/api/v1/clusters/", cluster), "")).Labels {
		for _, v := range key.Values {
			if pair := key.Key + "=" + v.Value; want[pair] > 0 {
				got[pair] = v.Count
			}
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the labels are %v, want %v", got, want)
	}
}
