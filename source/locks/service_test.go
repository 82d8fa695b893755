//go:build unix

package locks_test

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/memindex"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/source/sourcetest"
)

var (
	healthyDumps = flag.Int("healthy", 20, "how many dumps to take of the healthy service, under each load")
	keepDumps    = flag.String("keep", "", "a folder for the service's dumps")
)

const clients = 24

// A program is built from an archive, of which it has a repository too.
type program struct {
	path string
	repo *source.Repo
}

func build(t *testing.T, archive string) program {
	t.Helper()
	files, err := txtar.ParseFile(archive)
	check(t, err)
	dir := t.TempDir()
	check(t, txtar.Write(files, dir))
	compile := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", "program", ".")
	compile.Dir = dir
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	repo, err := source.Open(t.Context(), sourcetest.Repository(t, []sample.Revision{{Subject: "Start", Tag: "v1.0.0", Files: files}}))
	check(t, err)
	return program{filepath.Join(dir, "program"), repo}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dump string) *parse.Crash {
	t.Helper()
	report, err := parse.Read(strings.NewReader(dump))
	if err != nil || len(report.Crashes) != 1 {
		t.Fatalf("got %v, and not one crash in:\n%s", err, dump)
	}
	return &report.Crashes[0]
}

func (p program) explain(t *testing.T, dump string, baseline *parse.Crash) (*hang.Hang, *cluster.Fingerprint) {
	t.Helper()
	c := read(t, dump)
	f := cluster.NewFingerprint(c)
	found, err := p.repo.Find(t.Context(), c, f, cluster.Options{})
	if err != nil || found.Hang == nil {
		t.Fatalf("got %+v and %v for:\n%s", found, err, dump)
	}
	return f.Explain(c, hang.Options{Modules: found.Modules, Code: found.Hang, Baseline: baseline}), f
}

// A service is the bank, running.
type service struct {
	t      *testing.T
	cmd    *exec.Cmd
	url    string
	client *http.Client
	stderr bytes.Buffer
	served atomic.Int64
}

func (p program) serve(t *testing.T) *service {
	s := &service{t: t, cmd: exec.CommandContext(t.Context(), p.path), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * clients}}}
	s.cmd.Stderr = &s.stderr
	out, err := s.cmd.StdoutPipe()
	check(t, err)
	check(t, s.cmd.Start())
	t.Cleanup(func() { _ = s.cmd.Wait() }) // the test's context has killed it
	address, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	s.url = "http://" + strings.TrimSpace(address)
	return s
}

func (s *service) get(ctx context.Context, path string) (string, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	answer, err := s.client.Do(request)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	return string(body), err
}

// load sends sound requests among the first accounts until the test ends. Account 7, where the bugs strike, is a popular one.
func (s *service) load(accounts int) {
	for seed := range uint64(clients) {
		go func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for {
				path, a := []string{"transfer", "deposit", "balance"}[random.IntN(3)], random.IntN(accounts)
				if random.IntN(10) == 0 {
					a = 7
				}
				if _, err := s.get(s.t.Context(), fmt.Sprintf("/%s?a=%d&b=%d", path, a, random.IntN(accounts))); err != nil {
					return
				}
				s.served.Add(1)
			}
		}()
	}
	s.await(func() bool { return s.served.Load() > 2*clients })
}

func (s *service) await(done func() bool) {
	s.t.Helper()
	for giveUp := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			s.t.Fatalf("the service never got there:\n%s", s.profile(2))
		}
	}
}

func (s *service) profile(debug int) string {
	dump, err := s.get(s.t.Context(), fmt.Sprint("/debug/pprof/goroutine?debug=", debug))
	check(s.t, err)
	return dump
}

// atRest reports whether so many requests are in the ledger, and no goroutine there can move.
func (s *service) atRest(all int) bool {
	requests := 0
	for _, g := range read(s.t, s.profile(2)).Goroutines {
		if !slices.ContainsFunc(g.Frames, func(f parse.Frame) bool { return strings.HasSuffix(f.Package(), "/ledger") }) {
			continue
		}
		if !strings.HasPrefix(g.State, "sync.") && !strings.HasPrefix(g.State, "chan ") && g.State != "select" {
			return false
		}
		if g.CreatedBy.Package() == "net/http" {
			requests += g.Count
		}
	}
	return requests >= all
}

func (s *service) quit() string {
	check(s.t, s.cmd.Process.Signal(syscall.SIGQUIT))
	_ = s.cmd.Wait() // it exits with 2
	return s.stderr.String()
}

func keep(t *testing.T, name, dump string) {
	if *keepDumps != "" {
		check(t, os.WriteFile(filepath.Join(*keepDumps, name+".txt"), []byte(dump), 0o600))
	}
}

var planted = []struct {
	name     string
	requests []string
	cause    hang.Cause
	holder   string
	says     string
}{
	{"one-type", []string{"swap?a=7&b=900", "swap?a=900&b=7"}, hang.LockOrder, "ledger.swap",
		"`ledger.swap` holds `Account.mu` (bugs.go:23) and waits for another `Account.mu`, which another call of `ledger.swap` holds (bugs.go:23)"},
	{"two-types", []string{"rename?a=7", "search?a=7"}, hang.LockOrder, "ledger.(*Bank).Rename",
		"`Bank.Search` holds `Index.Mutex` (bugs.go:41) and waits for `Account.mu`, which `Bank.Rename` holds (bugs.go:33) while it waits for `Index.Mutex`."},
	{"twice", []string{"close?a=7"}, hang.NotReleased, "ledger.(*Account).read",
		"`Account.close` holds `Account.mu` (bugs.go:50) and calls `Account.read`, which waits for it again"},
	{"left-locked", []string{"withdraw?a=7&b=99999999"}, hang.NotReleased, "ledger.(*Bank).Withdraw",
		"`Bank.Withdraw` takes `Account.mu` (bugs.go:57) and can return at line 59 without releasing it."},
	{"read-again", []string{"report?a=7", "grow"}, hang.RecursiveRead, "ledger.(*Bank).account",
		"`Bank.Report` holds `Bank.mu` for reading (bugs.go:69) and calls `Bank.account`, which waits to read it again"},
	{"channel", []string{"notify?a=7"}, hang.HolderBlocked, "ledger.(*Bank).alert",
		"which `Bank.Notify` holds (bugs.go:85) while it waits to send on a channel in `Bank.alert` (bugs.go:90)."},
	{"pool", []string{"audit"}, hang.HolderBlocked, "ledger.(*Bank).Audit",
		"which `Bank.Audit` holds (bugs.go:94) while it waits for a connection from the database pool"},
}

// A profile does not show whether a goroutine was just woken, so under load it only suggests these.
var suspected = map[string]string{"left-locked": "`Bank.Withdraw` may have left it locked", "pool": "which `Bank.Audit` holds"}

func TestService(t *testing.T) {
	bank := build(t, "testdata/bank.txtar")
	var index memindex.Index
	owners := map[int64]string{}
	for _, bug := range planted {
		t.Run(bug.name, func(t *testing.T) {
			s := bank.serve(t)
			baseline := read(t, s.profile(2))
			s.load(1000)
			for _, request := range bug.requests {
				go func() { _, _ = s.get(t.Context(), "/bug/"+request) }() // most never return
			}
			stuck := clients + len(bug.requests)
			if bug.name == "left-locked" { // its request returns
				stuck--
			}
			s.await(func() bool { return s.atRest(stuck) })
			clusters := map[int64]bool{}
			for _, taken := range [][2]string{{"debug2", s.profile(2)}, {"debug1", s.profile(1)}, {"sigquit", s.quit()}} {
				form, dump := taken[0], taken[1]
				keep(t, bug.name+"-"+form, dump)
				h, f := bank.explain(t, dump, nil)
				if hint := suspected[bug.name]; hint != "" && form == "debug1" {
					if h.Cause != "" || !strings.Contains(h.Summary, hint) {
						t.Errorf("%s: got %q: %s", form, h.Cause, h.Summary)
					}
					continue
				}
				named := slices.ContainsFunc(h.Holders, func(h hang.Holder) bool { return h.Frame.Name() == bug.holder })
				if h.Cause != bug.cause || !named || !strings.Contains(h.Summary, bug.says) {
					t.Errorf("%s: got %q, held by %+v: %s", form, h.Cause, h.Holders, h.Summary)
				}
				if h, _ := bank.explain(t, dump, baseline); h.Cause != bug.cause {
					t.Errorf("%s, with a baseline: got %q: %s", form, h.Cause, h.Summary)
				}
				if h, _ := bank.explain(t, dump, read(t, dump)); h.Verdict != hang.Healthy {
					t.Errorf("%s, as its own baseline: %s", form, h.Summary)
				}
				if h := hang.Explain(read(t, dump), hang.Options{}); h.Cause != "" || h.Verdict == hang.Healthy {
					t.Errorf("%s, without the source: got %q: %s", form, h.Cause, h.Summary)
				}
				match, err := index.Add(t.Context(), f, cluster.Options{})
				check(t, err)
				if other := owners[match.Cluster]; other != "" && other != bug.name {
					t.Errorf("%s: it joined %s: %s", form, other, match.Reason)
				}
				owners[match.Cluster], clusters[match.Cluster] = bug.name, true
			}
			if len(clusters) != 1 {
				t.Errorf("its dumps are in %d clusters", len(clusters))
			}
		})
	}

	t.Run("idle", func(t *testing.T) {
		s := bank.serve(t)
		s.await(func() bool { // until its workers have started
			h, _ := bank.explain(t, s.profile(2), nil)
			return h.Verdict == hang.Healthy && h.Site == nil && len(h.PileUps) == 0
		})
	})

	// With ten accounts, most requests queue for a lock whose holder is in a query.
	for _, accounts := range []int{1000, 10} {
		t.Run(fmt.Sprint("healthy-", accounts), func(t *testing.T) {
			s := bank.serve(t)
			atRest := read(t, s.profile(2))
			s.load(accounts)
			verdicts := map[hang.Verdict]int{}
			dumps := make([]string, *healthyDumps)
			for i := range dumps {
				before := s.served.Load()
				s.await(func() bool { return s.served.Load() > before+clients })
				dumps[i] = s.profile(1 + i%2)
			}
			s.quit()
			for i, dump := range dumps {
				h, _ := bank.explain(t, dump, nil)
				keep(t, fmt.Sprint("healthy-", accounts, "-", h.Verdict, "-", 1+i%2), dump)
				verdicts[h.Verdict]++
				if h.Cause != "" || h.Verdict == hang.Stuck {
					t.Errorf("debug=%d: got %q: %s", 1+i%2, h.Cause, h.Summary)
				}
				if h, _ := bank.explain(t, dump, atRest); h.Cause != "" {
					t.Errorf("debug=%d, beside a baseline with no load: got %q: %s", 1+i%2, h.Cause, h.Summary)
				}
			}
			t.Log(verdicts)
		})
	}
}
