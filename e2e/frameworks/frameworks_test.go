//go:build slow

package frameworks

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

const project = "/api/v1/projects/acme/shop"

var services = []string{"billing", "orders", "users", "search", "ledger"}

// sites has each bug's failing expression.
var sites = map[string]string{"library": "parts[1]", "cart": "current.owner", "coupon": "current.code"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A shop is a checkout of the services, and a server that knows nothing of them but where their repository is.
type shop struct {
	*webtest.Server
	t                   *testing.T
	dir, bin            string
	toolchain, trimpath string
}

func (s *shop) edit(old, with string) {
	for _, service := range services {
		file := filepath.Join(s.dir, "cmd", service, "main.go")
		text, err := os.ReadFile(file)
		check(s.t, err)
		check(s.t, os.WriteFile(file, []byte(strings.Replace(string(text), old, with, 1)), 0o644))
	}
}

func (s *shop) release(version string) {
	sourcetest.Git(s.t, s.dir, "add", ".")
	sourcetest.Git(s.t, s.dir, "commit", "-m", "Release "+version)
	sourcetest.Git(s.t, s.dir, "tag", version)
}

// crashes builds the checkout, and returns what each service prints for each bug.
func (s *shop) crashes(version string) map[[2]string]string {
	build := exec.Command("go", "build", "-buildvcs=false", s.trimpath, "-o", s.bin,
		"-ldflags=-s -w -X github.com/acme/shop/internal/serve.Version="+version, "./cmd/...")
	build.Dir, build.Env = s.dir, append(os.Environ(), "GOTOOLCHAIN="+s.toolchain)
	if out, err := build.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, out)
	}
	logs := map[[2]string]string{}
	for _, service := range services {
		for bug := range sites {
			out, err := exec.Command(filepath.Join(s.bin, service), bug).CombinedOutput()
			check(s.t, err)
			logs[[2]string{service, bug}] = string(out)
		}
	}
	return logs
}

// post checks a crash's site, version and verdict, and returns its cluster.
func (s *shop) post(logs map[[2]string]string, service, bug, version, verdict string) int64 {
	s.t.Helper()
	c := webtest.JSON[wire.Report](s.Admin("POST", project+"/reports", logs[[2]string{service, bug}]).Want(http.StatusCreated)).Crashes[0]
	file := "cmd/" + service + "/main.go"
	if bug == "library" {
		file = "internal/money/money.go"
	}
	line := strings.Split("\n"+sourcetest.Git(s.t, s.dir, "show", version+":"+file), "\n")[c.Site.Line]
	if !strings.HasSuffix(c.Site.File, file) || !strings.Contains(line, sites[bug]) || c.Version != version || c.Verdict != verdict {
		s.t.Errorf("%s's %s bug: got %s in %s at %s:%d, want %s in %s at %s. %s", service, bug, c.Verdict, c.Version, c.Site.File, c.Site.Line, verdict, version, sites[bug], c.Reason)
	}
	return c.Cluster.ID
}

func (s *shop) wantCluster(service, bug string, got, want int64) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s's %s bug is in cluster %d, not %d", service, bug, got, want)
	}
}

func TestServicesAreFixedAndBrokenAgain(t *testing.T) {
	for _, toolchain := range []string{"local", "go1.27.3"} {
		for _, trimpath := range []string{"-trimpath=false", "-trimpath"} {
			t.Run(toolchain+trimpath, func(t *testing.T) {
				s := &shop{t: t, dir: filepath.Join(t.TempDir(), "shop"), bin: t.TempDir(), toolchain: toolchain, trimpath: trimpath}
				s.Server = webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
				s.play()
			})
		}
	}
}

func (s *shop) play() {
	check(s.t, os.CopyFS(s.dir, os.DirFS("testdata/shop")))
	sourcetest.Git(s.t, s.dir, "init", "--initial-branch=main")
	s.release("v1.0.0")
	first := s.crashes("v1.0.0")
	s.edit("current.owner", "owner(current)")
	s.edit("var current *basket\n", "var current *basket\n\nfunc owner(b *basket) string {\n\tif b == nil {\n\t\treturn \"\"\n\t}\n\treturn b.owner\n}\n")
	s.release("v1.1.0")
	s.edit("owner(current)", "current.owner")
	s.release("v1.2.0")
	third := s.crashes("v1.2.0")

	s.Admin("PUT", project+"/source", fmt.Sprintf(`{"enabled":true,"url":%q}`, s.dir)).Want(http.StatusOK)
	webtest.Eventually(s.t, "the source", func() bool {
		return webtest.JSON[wire.Source](s.Admin("GET", project+"/source", "")).State != "fetching"
	})

	library := s.post(first, services[0], "library", "v1.0.0", "new")
	for _, service := range services {
		s.wantCluster(service, "library", s.post(first, service, "library", "v1.0.0", "known"), library)
		cart, coupon := s.post(first, service, "cart", "v1.0.0", "new"), s.post(first, service, "coupon", "v1.0.0", "new")
		s.Admin("PATCH", fmt.Sprint("/api/v1/clusters/", cart), `{"status":"resolved","fixed_in":["v1.1.0"]}`).Want(http.StatusOK)
		s.wantCluster(service, "cart", s.post(first, service, "cart", "v1.0.0", "fixed"), cart)
		s.wantCluster(service, "coupon", s.post(third, service, "coupon", "v1.2.0", "known"), coupon)
		s.wantCluster(service, "cart", s.post(third, service, "cart", "v1.2.0", "regression"), cart)
	}
}
