package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// inCheckout is a project whose folder is a clone of its repository. It returns the commit that fixes no-buyer.
func inCheckout(t *testing.T) (s serverless, fix string) {
	s = newServerless(t)
	sourcetest.Git(t, s.dir, "clone", sourcetest.Repository(t, sourcetest.Revisions()), ".")
	s.write("crash.txt", sourcetest.Crash(t, "no-buyer", "v1.0.0"))
	return s, sourcetest.Git(t, s.dir, "rev-parse", "v1.2.0")
}

func TestInspect(t *testing.T) {
	s, fix := inCheckout(t)
	summary := "Probably fixed in v1.2.0, by " + fix[:7] + "."
	s.write("other.txt", "panic: no\n\ngoroutine 1 [running]:\nexample.com/other/till.Run()\n\texample.com/other@v1.0.0/till/till.go:9 +0x1d\nmain.main()\n\t/src/main.go:4 +0x1d\n")
	s.write("empty.txt", "all is well\n")
	s.run(0, "crash.txt", summary, "It guards `o.Buyer`", `> 32      text += " to " + o.Buyer.Name`, "The lines match v1.0.0.")
	s.run(0, "--markdown crash.txt", "### The fix\n\n- "+summary)
	s.run(0, "inspect --json crash.txt", `"perhaps_fixed_by":{"hash":"`+fix, `"perhaps_fixed_in":"v1.2.0"`, `"fix_candidates":[`, `"releases":["v1.0.0"]`)
	s.run(0, "inspect --json --no-source crash.txt", `"history":null`)
	s.run(0, "other.txt", "panic: no", "fits no commit of the repository", "--source DIR")
	s.run(1, "empty.txt", "no Go crash found")
	s.run(2, "missing.txt", "no such file")
	s.run(2, "inspct", `did you mean "inspect"`)
	s.run(2, "inspect --goproxy http://127.0.0.1:9 crash.txt", "https or file")

	s.run(0, "parse crash.txt", "matches  v1.0.0")
	s.run(0, "group crash.txt", "The lines match v1.0.0.")
	s.run(0, "group other.txt", "with --source DIR, this also groups by the statement")

	crash := filepath.Join(s.dir, "crash.txt")
	s.dir = filepath.Join(s.dir, "till")
	s.run(0, crash, summary)
	s.dir = t.TempDir()
	s.run(0, crash, "till.(*Order).receipt", "in no git repository")
}

func TestIssuesAreToldOfAProbableFix(t *testing.T) {
	s, fix := inCheckout(t)
	issue := s.repo.Issue("It crashes", sourcetest.Crash(t, "no-buyer", "v1.0.0"))
	s.run(0, "dupes acme/shelf --issue 1 --comment", "No older issue")
	wantComment(t, issue, 0, "")

	sourcetest.Git(t, s.dir, "remote", "add", "upstream", s.hub.URL+"/"+sample.Project+".git")
	s.run(0, "dupes acme/shelf", "#1", "Probably fixed in v1.2.0, by "+fix[:7])
	s.run(0, "dupes acme/shelf --issue 1 --comment --json", `"probable_fix":{`, `"comment":"posted"`)
	wantComment(t, issue, 1, "probably fixed in v1.2.0, by "+fix+".")
	if comment := issue.View().Comments[0]; strings.Contains(comment, "Buyer") {
		t.Errorf("the comment has code: %s", comment)
	}
}

func TestCISummaryNamesAProbableFix(t *testing.T) {
	s, _ := inCheckout(t)
	server := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	server.Post(sourcetest.Crash(t, "no-buyer", "v1.0.0"), "")
	server.Admin("PUT", "/api/v1/projects/"+sample.Project+"/source", `{"enabled":true,"url":"`+filepath.ToSlash(s.dir)+`"}`).Want(200)
	webtest.Eventually(t, "the search", func() bool { return strings.Contains(server.Admin("GET", "/api/v1/clusters/1", "").Body, "It guards") })
	summary := filepath.Join(t.TempDir(), "summary")
	cmd := exec.Command("sh", "-c", "dejapanic submit --version v1.0.0 crash.txt")
	cmd.Dir, cmd.Env = s.dir, append(clientEnv(t, server), "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+summary)
	out, _ := statusOf(t, cmd)
	written, err := os.ReadFile(summary)
	check(t, err)
	wantIn(t, out, "Probably fixed in v1.2.0")
	wantIn(t, string(written), "- Probably fixed in v1.2.0")
}
