package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestSourceFlag(t *testing.T) {
	dir, repository := t.TempDir(), sourcetest.Repository(t, sourcetest.Revisions())
	github := githubtest.New(t)
	issues := github.Repo(sample.Project)
	for _, log := range [][3]string{{"buyer", "no-buyer", "v1.0.0"}, {"seller", "no-seller", "v1.0.0"}, {"moved", "no-buyer", "v1.1.0"}} {
		text := sourcetest.Crash(t, log[1], log[2])
		check(t, os.WriteFile(filepath.Join(dir, log[0]), []byte(text), 0o600))
		issues.Issue("It crashes", text)
	}
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	s.Post(sourcetest.Crash(t, "no-buyer", "v1.1.0"), "")
	s.Admin("PATCH", "/api/v1/clusters/1", `{"status":"resolved","fixed_in":["v1.2.0"]}`).Want(200)
	env := append(clientEnv(t, s), "SOURCE="+repository, "DEJAPANIC_GITHUB_URL="+github.URL)

	for _, c := range []struct{ command, want string }{
		{"parse --source $SOURCE moved", "code     text += \" to \" + o.Buyer.Name\n  matches  v1.1.0"},
		{"parse --json --source $SOURCE moved", `"line":6,"code":"text += \" to \" + o.Buyer.Name"}`},
		{"parse --json --source $SOURCE moved", `"releases":["v1.1.0"]`},
		{"parse --source . moved", "not a git repository"},
		{"group --source $SOURCE buyer seller moved", "moved  The same failure at `text += \" to \" + o.Buyer.Name` in till.(*Order).Summary, though the statement moved"},
		{"group --source $SOURCE buyer seller moved", "Crashes: 3. Clusters: 2."},
		{"match --source $SOURCE moved", "Your lines match v1.1.0. It is fixed in v1.2.0: upgrade."},
		{"dupes --no-cache --json " + sample.Project, `"issues":[1,2]`},
		{"dupes --no-cache --json --source $SOURCE " + sample.Project, `"issues":[1,3]`},
	} {
		cmd := exec.Command("sh", "-c", "dejapanic "+c.command)
		cmd.Dir, cmd.Env = dir, env
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), c.want) {
			t.Errorf("%s lacks %s:\n%s", c.command, c.want, out)
		}
	}
}
