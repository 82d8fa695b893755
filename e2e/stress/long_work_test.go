//go:build faults

package stress

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// slowestPostDuring posts to a project, again and again, while work is done.
func (p *process) slowestPostDuring(path string, work func()) (slowest, took time.Duration) {
	over, began := make(chan struct{}), time.Now()
	go func() { defer close(over); work() }()
	for {
		start := time.Now()
		if got := p.send("POST", path, strings.NewReader(hotCrash)); got.status != http.StatusCreated {
			p.t.Errorf("a small post got %v", got)
		}
		slowest = max(slowest, time.Since(start))
		select {
		case <-over:
			return slowest.Round(time.Millisecond), time.Since(began).Round(time.Millisecond)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func TestLongWorkLetsPostsIn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database string) {
		const small, large = 1200, 100_000
		h := newHistory(t, database)
		h.add(small, 10, func(i int) int { return i })
		// The large cluster is not the oldest, so a bulk merge has to move its crashes. Strangers sent a fifth.
		h.add(large*4/5, 20, func(int) int { return 50 })
		h.byStrangers = true
		h.add(large/5, 20, func(int) int { return 50 })
		analyze(t, database)
		p := newProcess(t, database).start()
		want := func(status int, method, path, body string) func() {
			return func() {
				if got := p.send(method, path, strings.NewReader(body), "Content-Type", "application/x-www-form-urlencoded"); got.status != status {
					t.Errorf("%s %s: %.300v", method, path, got)
				}
			}
		}
		command := func(args ...string) func() {
			return func() {
				if out, err := exec.Command(p.binary, append(args, "--db", database)...).CombinedOutput(); err != nil {
					t.Errorf("%v: %v: %s", args, err, out)
				}
			}
		}
		bulk := "action=merge&into=1"
		for id := 1; id <= 51; id++ {
			bulk += fmt.Sprint("&cluster=", id)
		}
		for _, work := range []struct {
			name, postTo string
			do           func()
		}{
			{"a regrouping", reports, command("regroup")},
			{"a bulk merge", reports, want(http.StatusOK, "POST", "/projects/acme/shelf/bulk", bulk)},
			{"a rename", reports, want(http.StatusOK, "PATCH", "/api/v1/clusters/1", `{"title":"Another"}`)},
			{"an undo", reports, want(http.StatusOK, "POST", "/api/v1/clusters/51/unmerge", "")},
			{"deleting a flood", reports, want(http.StatusOK, "DELETE", webtest.Project+"/strangers-reports?since=1d", "")},
			{"deleting the project", "/api/v1/projects/acme/other/reports", want(http.StatusNoContent, "DELETE", webtest.Project, "")},
		} {
			if work.postTo != reports {
				storetest.CheckConsistent(t, database)
			}
			slowest, took := p.slowestPostDuring(work.postTo, work.do)
			if t.Logf("%s took %v; the slowest post meanwhile %v", work.name, took, slowest); slowest > 2*time.Second {
				t.Error("that is over 2 s")
			}
		}
	})
}
