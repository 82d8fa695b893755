//go:build faults

package stress

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/e2e/binary"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// A process is the built binary, serving on loopback. It keeps its address across restarts.
type process struct {
	t                      testing.TB
	binary, addr, database string
	cmd                    *exec.Cmd
	log                    bytes.Buffer
}

func newProcess(t testing.TB, database string) *process {
	program, err := binary.Install(t.TempDir())
	check(t, err)
	p := &process{t: t, binary: program, database: database}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	p.addr = free.Addr().String()
	free.Close()
	t.Cleanup(p.end)
	return p
}

func (p *process) launch() {
	// Its GitHub is itself, so that nothing leaves the machine.
	p.cmd = exec.Command(p.binary, "serve", "--addr", p.addr, "--db", p.database, "--github-url", "http://"+p.addr, "--admin-token", webtest.AdminToken,
		"--rate-limit", "0", "--stranger-budget", "4096")
	p.cmd.Stderr = &p.log
	check(p.t, p.cmd.Start())
}

func (p *process) await() *process {
	webtest.Eventually(p.t, "the server", func() bool { return p.send("GET", "/readyz", nil).status == http.StatusOK })
	return p
}

func (p *process) start() *process {
	p.launch()
	return p.await()
}

func (p *process) kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // it may have ended
		_ = p.cmd.Wait()
	}
}

// end shows, after a failure, what the server has logged and where its goroutines are.
func (p *process) end() {
	if p.t.Failed() && p.cmd != nil {
		_ = p.cmd.Process.Signal(syscall.SIGQUIT) // it may have ended
		_ = p.cmd.Wait()
		p.t.Logf("the server's log:\n%s", &p.log)
	}
	p.kill()
}

// memory reads a figure such as VmRSS, in MiB.
func (p *process) memory(field string) (mib int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	check(p.t, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(rest, &mib)
	check(p.t, err)
	return mib >> 10
}

// An answer's status is 0 when none came.
type answer struct {
	status           int
	body, retryAfter string
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: 5 * time.Minute}

func (p *process) send(method, path string, body io.Reader, headers ...string) answer {
	request, _ := http.NewRequest(method, "http://"+p.addr+path, body)
	request.Header.Set("Authorization", "Bearer "+webtest.AdminToken)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, string(text), response.Header.Get("Retry-After")}
}

func (p *process) post(log string, headers ...string) answer {
	return p.send("POST", reports, strings.NewReader(log), headers...)
}
