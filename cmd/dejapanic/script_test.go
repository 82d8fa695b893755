package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dejapanic/dejapanic/e2e/binary"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// binFolder holds the built binary, once a test has asked for it.
var binFolder string

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // scripts mostly wait; the command line still wins
	code := storetest.Main(m)
	os.RemoveAll(binFolder)
	os.Exit(code)
}

var build = sync.OnceValue(func() (err error) {
	if binFolder, err = os.MkdirTemp("", "dejapanic-bin-"); err != nil {
		return err
	}
	_, err = binary.Install(binFolder)
	return err
})

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// clientEnv finds the built binary, and points it at a server.
func clientEnv(t testing.TB, s *webtest.Server) []string {
	check(t, build())
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	check(t, err)
	return []string{
		"PATH=" + binFolder + string(os.PathListSeparator) + os.Getenv("PATH"), "GOCACHE=" + strings.TrimSpace(string(cache)),
		"DEJAPANIC_LAST_WAIT=5m", // for a busy machine
		"DEJAPANIC_SERVER=" + s.URL, "DEJAPANIC_PROJECT=" + sample.Project, "DEJAPANIC_TOKEN=" + webtest.AdminToken,
	}
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

// inSuite runs the go command for the scripts, which have no home, and so none of this user's settings for downloading.
func inSuite(t *testing.T, args ...string) {
	if out, err := exec.Command("go", append([]string{"-C", "testdata/suite"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// runScripts gives each script in a folder a server of its own, and crash.txt.
func runScripts(t *testing.T, dir string) {
	t.Parallel()
	flaky, err := filepath.Abs("testdata/flaky")
	check(t, err)
	suite, err := filepath.Abs("testdata/suite")
	check(t, err)
	check(t, build())
	inSuite(t, "mod", "download")
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	check(t, err)
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
			s.Admin("PATCH", webtest.Project, `{}`).Want(200)
			env.Vars = append(env.Vars, clientEnv(t, s)...)
			env.Setenv("DEJAPANIC_TIMEOUT", "5m") // for a busy machine
			env.Setenv("FLAKY", flaky)
			env.Setenv("SUITE", suite)
			env.Setenv("GOMODCACHE", strings.TrimSpace(string(modules)))
			env.Setenv("GOFLAGS", "-buildvcs=false -vet=off")
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(flaky))
			env.Setenv("DOWN", s.GitHub.Site.Web.String()) // it answers 502 to everything
			return os.WriteFile(filepath.Join(env.WorkDir, "crash.txt"), []byte(sample.Text("nil-author", "v1.1.0")), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"setenv-stdout": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
		},
	})
}
