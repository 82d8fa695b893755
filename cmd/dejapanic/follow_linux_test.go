package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// follower returns a command of the built binary, with a server of its own.
func follower(t testing.TB, args ...string) (*exec.Cmd, *webtest.Server) {
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")})
	s.Admin("PATCH", webtest.Project, `{}`).Want(200)
	env := append(clientEnv(t, s), "DEJAPANIC_SPOOL="+t.TempDir(), "CRASH="+sample.Text("nil-author", "v1.1.0"))
	cmd := exec.CommandContext(t.Context(), filepath.Join(binFolder, "dejapanic"), args...)
	cmd.Env = env
	return cmd, s
}

// This service leaves an orphan, and dies with a crash when it is asked to stop. Until it is reaped, an orphan that has ended can be sent a signal.
const orphaningService = `
trap 'echo "$CRASH" >&2; exit 7' TERM
orphan=$(sh -c 'sleep 0.1 >/dev/null & echo $!')
while kill -0 $orphan 2>/dev/null; do sleep 0.05; done
echo reaped, under $PPID
while :; do sleep 0.05; done`

func TestAsAContainersFirstProcess(t *testing.T) {
	t.Parallel()
	cmd, s := follower(t, "run", "--follow", "--", "sh", "-c", orphaningService)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.StdoutPipe()
	check(t, err)
	if err := cmd.Start(); err != nil {
		t.Skip("this machine lets no user make a namespace of processes:", err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "reaped, under 1\n" {
		t.Fatalf("the service printed %q", line)
	}
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("it ended with %v", err)
	}
	s.Admin("GET", webtest.Project+"/clusters", "").Want(200, "nil pointer")
}

// BenchmarkFollow pipes 10 GB with a crash in every 10 MB through a follower. The target is a peak under 64 MiB.
func BenchmarkFollow(b *testing.B) {
	const crashes, between = 1000, 10e6
	var lines strings.Builder
	for i := 0; lines.Len() < between; i++ {
		fmt.Fprintf(&lines, `{"level":"info","msg":"served","path":"/books/%d","status":200,"took":"%v"}`+"\n", i%977, time.Duration(i))
	}
	dumps := sample.All()
	for name, args := range map[string][]string{"submit": {"submit", "--follow"}, "run": {"run", "--follow", "--", "cat"}} {
		b.Run(name, func(b *testing.B) {
			cmd, s := follower(b, args...)
			log, err := cmd.StdinPipe()
			check(b, err)
			start := time.Now()
			check(b, cmd.Start())
			for i := range crashes {
				_, err := fmt.Fprint(log, time.Now().Format(time.RFC3339Nano), " ", dumps[i%len(dumps)].Text)
				check(b, err)
				_, err = io.WriteString(log, lines.String())
				check(b, err)
			}
			peak := peakMiB(b, cmd.Process.Pid)
			check(b, log.Close())
			check(b, cmd.Wait())
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(crashes*between/1e6/time.Since(start).Seconds(), "MB/s")
			b.ReportMetric(float64(crashCount(s))/crashes, "share-counted")
		})
	}
}

// BenchmarkFollowDelay times a crash from its last line to the server's answer. The target is two seconds.
func BenchmarkFollowDelay(b *testing.B) {
	cmd, _ := follower(b, "submit", "--follow", "--json")
	log, err := cmd.StdinPipe()
	check(b, err)
	out, err := cmd.StdoutPipe()
	check(b, err)
	check(b, cmd.Start())
	answers, slowest := bufio.NewReader(out), time.Duration(0)
	for _, dump := range sample.All()[:20] {
		start := time.Now()
		_, err := io.WriteString(log, dump.Text)
		check(b, err)
		_, err = answers.ReadString('\n')
		check(b, err)
		slowest = max(slowest, time.Since(start))
	}
	check(b, log.Close())
	check(b, cmd.Wait())
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest.Seconds(), "slowest-s")
}

func peakMiB(t testing.TB, pid int) (peak float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	check(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &peak)
	check(t, err)
	return peak / 1024
}

func crashCount(s *webtest.Server) (sum int) {
	for _, c := range webtest.JSON[struct{ Items []struct{ Count int } }](s.Admin("GET", webtest.Project+"/clusters?limit=1000", "")).Items {
		sum += c.Count
	}
	return sum
}

// BenchmarkFollowStorm has a service print 10,000 crashes a second for 20 seconds. The target is that all are counted.
func BenchmarkFollowStorm(b *testing.B) {
	const perSecond, seconds = 10_000, 20
	check(b, build())
	check(b, exec.Command("go", "build", "-o", binFolder, "./testdata/storm").Run())
	for _, form := range []string{"text", "json"} {
		b.Run(form, func(b *testing.B) {
			cmd, s := follower(b, "run", "--follow", "--", filepath.Join(binFolder, "storm"), form, fmt.Sprint(perSecond), fmt.Sprint(seconds))
			cmd.Env = append(cmd.Env, "DEJAPANIC_LAST_WAIT=3s")
			start := time.Now()
			check(b, cmd.Run())
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(crashCount(s))/perSecond/seconds, "share-counted")
			b.ReportMetric(perSecond*seconds/time.Since(start).Seconds(), "crashes/s")
			b.ReportMetric((cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()/seconds, "cores-with-service")
		})
	}
}
