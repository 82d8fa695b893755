//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

type actionStep struct {
	ID, If, Uses, Run string
	Env, With         map[string]string
}

// A runner stands in for GitHub's. It runs action.yml's steps, with as much of the expression language as they use.
type runner struct {
	serverless
	// tools has a go command that notes each build, and copies the binary that the tests share.
	tools string
	// saved holds the cache's keys, oldest first, and cache their folders.
	saved []string
	cache map[string]string
	// ref is what the workflow names after the @, or "" for a local copy. os is the runner's.
	ref, os string
	// path is the runner's, until a step sets up Go.
	path string
}

func newRunner(t *testing.T) *runner {
	r := &runner{serverless: newServerless(t), tools: t.TempDir(), cache: map[string]string{}, os: "Linux"}
	r.path = r.tools + ":" + os.Getenv("PATH")
	script := fmt.Sprintf("#!/bin/sh\n[ -z \"$GOEXPERIMENT\" ] && echo 'go has built it' && mkdir -p \"$5\" && cp %q \"$5\"\n", filepath.Join(binFolder, "dejapanic"))
	check(t, os.WriteFile(filepath.Join(r.tools, "go"), []byte(script), 0o700))
	r.repo.Issue("No author", crashIssue("nil-author", "v1.0.0"))
	return r
}

// values are what expressions can name, such as inputs.run.
type values map[string]string

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

func (v values) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(e string) string { return v[strings.Trim(e, "${} ")] })
}

func (v values) addJSON(name string, value any) {
	if object, ok := value.(map[string]any); ok {
		for key, inner := range object {
			v.addJSON(name+"."+key, inner)
		}
		return
	}
	v[name] = fmt.Sprint(value)
}

// allow takes a condition of the form always() && a != 'b' && c != 'd'.
func (v values) allow(condition string, failed bool) bool {
	for term := range strings.SplitSeq(condition, " && ") {
		if name, other, ok := strings.Cut(term, " != "); ok && v[name] == strings.Trim(other, "'") {
			return false
		}
	}
	return !failed || strings.HasPrefix(condition, "always()")
}

// job runs the action on a file of testdata/events. It returns the log, with the outputs at its end, and the status.
func (r *runner) job(event string, with map[string]string) (log string, status int) {
	var action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct{ Steps []actionStep }
	}
	check(r.t, yaml.Unmarshal([]byte(repoFile(r.t, "action.yml")), &action))
	root, err := filepath.Abs("../..")
	check(r.t, err)
	file, temp := "cmd/dejapanic/testdata/events/"+event+".json", r.t.TempDir()
	var payload any
	check(r.t, json.Unmarshal([]byte(repoFile(r.t, file)), &payload))
	v := values{"github.repository": sample.Project, "github.token": githubtest.Token, "runner.temp": temp}
	if r.ref != "" {
		v["github.action_repository"], v["github.action_ref"] = actionRepository, r.ref
	}
	v.addJSON("github.event", payload)
	for name, input := range action.Inputs {
		if v["inputs."+name] = v.expand(input.Default); with[name] != "" {
			v["inputs."+name] = with[name]
		}
	}
	name, _, _ := strings.Cut(event, ".")
	env := []string{
		"PATH=" + r.path, "GOEXPERIMENT=unheardof", "GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH=" + root,
		"GITHUB_EVENT_NAME=" + name, "GITHUB_EVENT_PATH=" + filepath.Join(root, file), "GITHUB_REPOSITORY=" + sample.Project, "GITHUB_RUN_ID=7",
		"GITHUB_SERVER_URL=" + r.hub.URL, "GITHUB_WORKSPACE=" + r.dir, "RUNNER_OS=" + r.os, "RUNNER_ARCH=X64", "RUNNER_TEMP=" + temp,
	}
	for _, step := range action.Runs.Steps {
		switch {
		case !v.allow(step.If, status != 0):
		case strings.HasPrefix(step.Uses, "actions/setup-go@"):
			env, log = append(env, "PATH="+r.tools+":"+r.path), log+"Go is set up\n"
		case step.Uses != "":
			r.useCache(step, v)
		default:
			var out string
			out, status = r.shell(step, v, env)
			log += out
		}
	}
	for name, output := range action.Outputs {
		log += fmt.Sprintf("output %s=%s\n", name, v.expand(output.Value))
	}
	return log, status
}

func (r *runner) shell(step actionStep, v values, env []string) (log string, status int) {
	if strings.Contains(step.Run, "${{") {
		r.t.Errorf("an expression is pasted into a script: %s", step.Run)
	}
	outputs := filepath.Join(r.t.TempDir(), "outputs")
	check(r.t, os.WriteFile(outputs, nil, 0o600))
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	cmd.Dir, cmd.Env = r.dir, append(slices.Clone(env), "GITHUB_OUTPUT="+outputs)
	for name, value := range step.Env {
		if cmd.Env = append(cmd.Env, name+"="+v.expand(value)); strings.Contains(v.expand(value), "touch ran") {
			r.t.Errorf("an issue's text reaches the shell as %s", name)
		}
	}
	log, status = statusOf(r.t, cmd)
	text, err := os.ReadFile(outputs)
	check(r.t, err)
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		v["steps."+step.ID+".outputs."+name] = value
	}
	return log, status
}

func (r *runner) useCache(step actionStep, v values) {
	path, key, prefix := v.expand(step.With["path"]), v.expand(step.With["key"]), step.With["restore-keys"]
	if strings.HasPrefix(step.Uses, "actions/cache/save@") {
		if _, err := os.Stat(path); err == nil && r.cache[key] == "" {
			r.saved, r.cache[key] = append(r.saved, key), path
		}
		return
	}
	for _, saved := range slices.Backward(r.saved) {
		if saved == key || prefix != "" && strings.HasPrefix(saved, prefix) {
			check(r.t, os.CopyFS(path, os.DirFS(r.cache[saved])))
			v["steps."+step.ID+".outputs.cache-hit"] = fmt.Sprint(saved == key)
			return
		}
	}
}

func (r *runner) want(event string, with map[string]string, wantStatus int, wants ...string) string {
	r.t.Helper()
	log, status := r.job(event, with)
	if status != wantStatus {
		r.t.Errorf("on %s the status is %d:\n%s", event, status, log)
	}
	wantIn(r.t, log, wants...)
	return log
}

func TestActionAnswersIssues(t *testing.T) {
	r := newRunner(t)
	r.want("push.trunk", nil, 0, "go has built it", "Found 0 groups")
	issue := r.repo.Issue("$(touch ran)", crashIssue("nil-author", "v1.0.0"))
	r.want("issues.opened", map[string]string{"comment": "false"}, 0, "output verdict=known")
	wantComment(t, issue, 0, "")

	r.hub.Requests()
	if log := r.want("issues.opened", nil, 0, "posted", "output issue-url="+r.repo.Get(1).View().URL); strings.Contains(log, "go has built it") {
		t.Error("the binary was not taken from the cache")
	}
	for _, request := range r.hub.Requests() {
		if strings.Contains(request.Path, "/issues?") && !strings.Contains(request.Path, "since=") {
			t.Errorf("the issues were not taken from the cache: %v", request)
		}
	}
	r.want("issue_comment.created", nil, 0, "unchanged")
	wantComment(t, issue, 1, "same crash as #1")

	r.hub.Requests()
	r.want("issue_comment.on-pull", nil, 0, "output verdict=\n")
	r.want("issues.deleted", nil, 0, "output verdict=\n")
	if requests := r.hub.Requests(); len(requests) > 0 {
		t.Errorf("events with no issue to judge cost %v", requests)
	}
}

func TestActionAroundTestsWithNoServer(t *testing.T) {
	r := newRunner(t)
	check(t, sample.WriteRepository(t.Context(), r.dir, sample.Revisions()))
	r.write("known.log", sample.Text("nil-author", "v1.1.0"))
	r.write("new.log", sample.Text("page-index", "v1.1.0"))
	r.want("push.trunk", map[string]string{"run": `echo "token [${DEJAPANIC_GITHUB_TOKEN-}]"; cat known.log; exit 3`}, 3,
		"token []", "Known: issue 1", "  code ", "output verdict=known")
	if !strings.HasPrefix(r.saved[len(r.saved)-1], "dejapanic-issues-") {
		t.Errorf("a failed job saved only %q", r.saved)
	}
	r.want("push.trunk", map[string]string{"run": "cat known.log"}, 0, "output crashes=0")
	r.want("push.trunk", map[string]string{"run": "cat known.log", "always": "true"}, 0, "output crashes=1")
	r.want("push.trunk", map[string]string{"logs": "*.log", "fail-on": "new"}, 1, "output verdict=new", "output crashes=2")
}

func TestActionWithAServer(t *testing.T) {
	r := newRunner(t)
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	r.write("test.log", "--- FAIL: TestFines (0.00s)\n    fine_test.go:12: got 3, want 4\nFAIL\nFAIL\texample.com/shelf\t0.01s\n")
	with := map[string]string{"server": s.URL, "token": webtest.AdminToken}
	r.want("push.trunk", with, 2, "either run or logs")
	with["logs"], with["fail-on"] = "test.log", "unexplained"
	r.want("push.trunk", with, 1, "output unexplained=1")
	with["failures"], with["branch"], with["commit"] = "true", "try", "77d01ee"
	r.want("push.trunk", with, 0, "output verdict=new")
	s.Admin("GET", "/api/v1/clusters/1/reports", "").Want(200, `"branch":"try"`, `"commit":"77d01ee"`)
	if requests := r.hub.Requests(); len(requests) > 0 {
		t.Errorf("GitHub was asked: %v", requests)
	}
}

func TestActionLeavesHalfOfTheTokensRequests(t *testing.T) {
	r := newRunner(t)
	for range 4000 {
		r.repo.Issue("A question", "")
	}
	var remaining atomic.Int64
	remaining.Store(530)
	reset := fmt.Sprint(time.Now().Add(time.Hour).Unix())
	r.hub.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("X-RateLimit-Limit", "1000")
		w.Header().Set("X-RateLimit-Remaining", fmt.Sprint(remaining.Add(-1)))
		w.Header().Set("X-RateLimit-Reset", reset)
		return false
	})
	r.write("known.log", sample.Text("nil-author", "v1.1.0"))
	with := map[string]string{"logs": "known.log"}
	r.want("push.trunk", with, 0, "left to other workflows", "output verdict=known")
	if left := remaining.Load(); left != 500 {
		t.Errorf("%d requests are left", left)
	}
	// The few that finish the reading are not held back.
	if log := r.want("push.trunk", with, 0, "output verdict=known"); strings.Contains(log, "partial") {
		t.Errorf("the second run did not finish:\n%s", log)
	}
}
