//go:build slow

package collector

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/ingest/otlp/otlptest"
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

// recipe returns the manual's configuration, moved to a folder and changed as the manual says for a machine without Kubernetes.
func recipe(t *testing.T, dir, server string) string {
	manual, err := os.ReadFile("../../docs/services.md")
	check(t, err)
	text := regexp.MustCompile("(?s)### The Collector\n.*?```yaml\n(.*?)```").FindStringSubmatch(string(manual))[1]
	text = regexp.MustCompile(`(?m)^processors:\n(  .*\n)+`).ReplaceAllString(text, "")
	return strings.NewReplacer(
		"processors: [k8s_attributes], ", "",
		"resource: {", "resource: {service.version: v1.1.0, ",
		"/var/", dir+"/var/",
		"https://crashes.example.com", server,
		"service:\n", "service:\n  telemetry: {metrics: {level: none}, logs: {level: error}}\n",
	).Replace(text)
}

// A node runs the Collector on one pod's log.
type node struct {
	t                   *testing.T
	dir, program, token string
	cmd                 *exec.Cmd
}

func (n *node) start() {
	n.cmd = exec.CommandContext(n.t.Context(), n.program, "--config", filepath.Join(n.dir, "config.yaml"))
	n.cmd.Env, n.cmd.Stderr = []string{"DEJAPANIC_TOKEN=" + n.token}, n.t.Output()
	check(n.t, n.cmd.Start())
}

func (n *node) stop() {
	check(n.t, n.cmd.Process.Signal(os.Interrupt))
	_ = n.cmd.Wait() // it complains of what it could not send
}

// log appends to the pod's log, as containerd does.
func (n *node) log(text string) {
	dir := filepath.Join(n.dir, "var/log/pods/shop_shelf-0_49cc7c1f-d370-4c40-b268-6ea7486091d6/shelf")
	check(n.t, os.MkdirAll(dir, 0o755))
	var lines strings.Builder
	for line := range strings.Lines(text) {
		fmt.Fprintf(&lines, "%s stderr F %s", time.Now().UTC().Format(time.RFC3339Nano), line)
	}
	file, err := os.OpenFile(filepath.Join(dir, "0.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	check(n.t, err)
	defer file.Close()
	_, err = file.WriteString(lines.String())
	check(n.t, err)
}

func TestTheRecipeLosesNothingInAnOutage(t *testing.T) {
	dir := t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-w", "-o", dir, ".")
	build.Dir = "otelcol"
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	s.Admin("PATCH", webtest.Project, `{}`).Want(http.StatusOK)
	address, err := url.Parse(s.URL)
	check(t, err)
	var down atomic.Bool
	var refused atomic.Int64
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			refused.Add(1)
			panic(http.ErrAbortHandler)
		}
		httputil.NewSingleHostReverseProxy(address).ServeHTTP(w, r)
	}))
	defer front.Close()
	check(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(recipe(t, dir, front.URL)), 0o644))
	token := webtest.JSON[wire.Token](s.Admin("POST", webtest.Project+"/tokens", `{"name":"collector"}`)).Token
	n := &node{t: t, dir: dir, program: filepath.Join(dir, "otelcol"), token: token}

	crash := sample.Text("nil-author", "v1.1.0")
	crash = crash[strings.Index(crash, "panic"):] // the version must come from the recipe
	var clusters []wire.ListedCluster
	await := func(crashes int64, when string) {
		t.Helper()
		webtest.Eventually(t, "the crash "+when, func() bool {
			clusters = webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", webtest.Project+"/clusters", "")).Items
			return len(clusters) > 0 && clusters[0].Count >= crashes
		})
		if len(clusters) != 1 || clusters[0].Count != crashes {
			t.Fatalf("after the crash %s, want one cluster of %d: %+v", when, crashes, clusters)
		}
	}

	n.log(crash)
	n.start()
	await(1, "from before the Collector's first start")

	n.stop()
	n.log(crash)
	n.start()
	await(2, "written while the Collector was down")

	// More batches than the queue holds, and a restart of the Collector while they wait.
	down.Store(true)
	n.log(crash + strings.Repeat("level=info msg=served\n", 120_000) + otlptest.Grown(crash, 300<<10))
	webtest.Eventually(t, "a second try", func() bool { return refused.Load() >= 2 })
	n.stop()
	down.Store(false)
	n.start()
	await(4, "written while the server was down")

	n.log(crash)
	await(5, "after all that")
	n.stop()
	s.Admin("GET", fmt.Sprint("/api/v1/clusters/", clusters[0].ID), "").Want(http.StatusOK, `"v1.1.0"`)
}
