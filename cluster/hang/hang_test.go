package hang_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
)

const (
	sigquit  = "SIGQUIT: quit"
	timeout  = "panic: test timed out after 1s"
	deadlock = "fatal error: all goroutines are asleep - deadlock!"

	server  = "1 IO wait | net.(*TCPListener).Accept net/http.Serve main.main"
	handler = " net/http.HandlerFunc.ServeHTTP < net/http.(*Server).Serve"
	lock    = "sync.(*Mutex).lockSlow(0xc000100008) sync.(*Mutex).Lock "
)

// text writes a dump of goroutines given as "COUNT STATE | STACK < CREATOR PARENT". A stack is
// innermost first, and "~" is the project's module. They are numbered from 1.
func text(headline string, goroutines ...string) string {
	var out strings.Builder
	out.WriteString(headline + "\n")
	id := 0
	for _, g := range goroutines {
		head, stack, _ := strings.Cut(strings.ReplaceAll(g, "~", "example.com/app/"), " | ")
		number, state, _ := strings.Cut(head, " ")
		stack, created, _ := strings.Cut(stack, " < ")
		creator, parent, _ := strings.Cut(created, " ")
		count, _ := strconv.Atoi(number)
		for range count {
			id++
			fmt.Fprintf(&out, "\ngoroutine %d [%s]:\n", id, state)
			for call := range strings.FieldsSeq(stack) {
				if !strings.HasSuffix(call, ")") {
					call += "()"
				}
				fmt.Fprintf(&out, "%s\n\t/src/code.go:%d +0x1d\n", call, len(call))
			}
			if id > 1 {
				fmt.Fprintf(&out, "created by %s in goroutine %s\n\t/src/start.go:5 +0x1d\n", cmp.Or(creator, "example.com/app/start.All"), cmp.Or(parent, "1"))
			}
		}
	}
	return out.String()
}

func read(t testing.TB, text string) *parse.Crash {
	t.Helper()
	report, err := parse.Read(strings.NewReader(text))
	if err != nil || len(report.Crashes) != 1 {
		t.Fatalf("got %v, and not one crash in:\n%.2000s", err, text)
	}
	return &report.Crashes[0]
}

func dump(goroutines ...string) string { return text(sigquit, goroutines...) }

// Each example is a dump whose last goroutine the rule judges, and perhaps a baseline.
var levelExamples = map[string][2]string{
	"the baseline has it":             {dump(server, "3 chan send | ~a.put"), dump(server, "2 chan send | ~a.put")},
	"more wait there than before":     {dump(server, "30 chan send | ~a.put"), dump(server, "2 chan send | ~a.put")},
	"more loops wait than there were": {dump(server, "40 select | ~a.watch"), dump(server, "2 select | ~a.watch")},
	"a crowd":                         {dump(server, "100 chan receive, 45 minutes | ~a.watch")},
	"leaked in the standard library":  {dump(server, "1 chan receive (leaked) | ~a.watch", "1 select (leaked) | io.(*pipe).read io.Copy")},
	"the standard library's own":      {dump(server, "1 select | database/sql.(*DB).connectionOpener")},
	"it runs the tests":               {dump(server, "1 chan receive | testing.(*T).Run testing.(*M).Run ~a.TestMain")},
	"a lock":                          {dump(server, "1 sync.Mutex.Lock | "+lock+"~a.Get")},
	"another test's":                  {text(timeout, "1 chan receive | testing.(*T).Run main.main", "1 chan receive | ~a.await ~a.TestFlush testing.tRunner", "7 chan send | ~b.send < ~b.TestEarlier")},
	"main waits to be stopped":        {dump("1 chan receive | main.main")},
	"others at work will wake it":     {dump(server, "1 runnable | ~a.Get"+handler, "2 chan send | ~a.put"+handler)},
	"a send":                          {dump(server, "1 chan send | ~a.put")},
	"it waits for stuck workers":      {dump(server, "2 chan send | ~a.Run.func1 < ~a.Run", "1 semacquire | sync.(*WaitGroup).Wait ~a.Run")},
	"it keeps idle workers":           {dump(server, "2 chan receive | ~a.work < ~a.Run", "1 semacquire | sync.(*WaitGroup).Wait ~a.Run")},
	"a test's own wait":               {text(timeout, "1 chan receive | ~a.TestFlush testing.tRunner")},
	"main's own wait":                 {text(deadlock, "1 chan receive | main.main")},
	"the runtime blames it":           {text(deadlock, "1 chan receive | ~a.Load main.main")},
	"a worker that is waited for":     {dump("1 semacquire | sync.(*WaitGroup).Wait main.main", "3 sleep | time.Sleep ~a.Lease main.main.func1 < main.main")},
	"a request at work":               {dump(server, "9 IO wait | net.(*conn).Read ~a.Get"+handler)},
	"it runs in a busy server":        {dump(server, "1 IO wait | net.(*conn).Read ~a.Get"+handler, "1 GC assist wait | ~a.index")},
	"a request that has waited long":  {dump(server, "9 IO wait, 20 minutes | net.(*conn).Read ~a.Get"+handler)},
	"it runs":                         {dump(server, "1 runnable | ~a.scan")},
	"it waits for the world outside":  {dump(server, "1 sleep | time.Sleep ~a.tick")},
	"a loop that may never get work":  {dump(server, "1 select | ~a.watch < ~a.Open 77")},
	"a loop that waits for work":      {dump(server, "8 select, 45 minutes | ~a.work")},
	"any other":                       {dump(server, "1 chan receive | ~a.await ~a.Call")},
}

func TestLevelRules(t *testing.T) {
	for _, name := range hang.LevelRules() {
		example, ok := levelExamples[name]
		if !ok {
			t.Errorf("%q has no example", name)
			continue
		}
		var opts hang.Options
		if example[1] != "" {
			opts.Baseline = read(t, example[1])
		}
		if got := hang.RuleOfLast(read(t, example[0]), opts); got != name {
			t.Errorf("the example of %q is judged by %q", name, got)
		}
	}
}

func TestExplainWithoutTheSource(t *testing.T) {
	const workers = "8 chan receive | ~jobs.work"
	queue := "sync.Mutex.Lock | " + lock + "~a.(*Cache).Get(0xc000100000)"
	for name, test := range map[string]struct {
		dump, baseline, earlier string
		verdict                 hang.Verdict
		site, says              string
	}{
		"idle": {dump: dump(server, workers, "2 select, 90 minutes | ~a.loop ~a.Run"), verdict: hang.Healthy, says: "Nothing looks stuck"},
		"a crowd that looks idle": {dump: dump(server, workers, "5000 chan receive, 45 minutes | ~a.watch < ~a.Subscribe"), verdict: hang.Stuck, site: "a.watch",
			says: "5,000 goroutines wait on a channel in `a.watch` (code.go:25), for 45 minutes. `a.Subscribe` started them (start.go:5)."},
		"a crowd in the standard library": {dump: dump(server, workers, "2000 select | net/http.(*persistConn).writeLoop"), verdict: hang.Stuck, site: "http.(*persistConn).writeLoop"},
		"leaked":                          {dump: dump(server, "3 chan send | ~b.send", "1 select (leaked) | ~a.watch"), verdict: hang.Stuck, site: "a.watch", says: "It has leaked."},
		"main only waits": {dump: dump("1 semacquire | sync.(*WaitGroup).Wait main.main", "4 IO wait | net.(*conn).Read ~cache.Get main.main.func1 < main.main"),
			verdict: hang.Unsure, site: "cache.Get", says: "wait for the network"},
		"a go statement's wrapper": {dump: dump(server, "1 chan send | example.org/dep.Publish ~a.Start.gowrap1"), verdict: hang.Unsure, site: "dep.Publish"},
		"the signal's sender":      {dump: dump(server, "1 running | syscall.Kill ~a.watchdog", "1 chan receive | ~a.await ~a.Call"), verdict: hang.Unsure, site: "a.await"},
		"an address": {dump: dump(server, "9 "+queue, "1 chan receive | ~a.(*Cache).fill(0xc000100040)", "1 chan receive | ~a.await ~a.(*Cache).fill(0xc000100000)"),
			verdict: hang.Unsure, site: "a.(*Cache).Get", says: "Goroutine 12 is inside the object with the lock at 0xc000100008, so it may hold it."},
		"one address": {dump: dump(server, "9 "+queue), verdict: hang.Unsure, site: "a.(*Cache).Get", says: "9 goroutines wait for the one lock at 0xc000100008."},
		"cut": {dump: strings.TrimSuffix(dump(server, "9 "+queue), "created by example.com/app/start.All in goroutine 1\n\t/src/start.go:5 +0x1d\n"),
			verdict: hang.Unsure, site: "a.(*Cache).Get", says: "The dump is cut, so the lock's holder may be in the missing part."},
		"beside a baseline": {dump: dump(server, "50 chan send | ~log.put", "2 chan send | ~a.send"), baseline: dump(server, "45 chan send | ~log.put"),
			verdict: hang.Unsure, site: "a.send", says: "these waits grew: `a.send` from 0 to 2."},
		"as the baseline": {dump: dump(server, "50 chan send | ~log.put"), baseline: dump(server, "45 chan send | ~log.put"), verdict: hang.Healthy},
		"a second dump": {dump: dump(server, "7 "+queue), earlier: dump(server, "3 "+queue), verdict: hang.Stuck, site: "a.(*Cache).Get",
			says: "Since the dump before, these waits grew: `Cache.Get` from 3 to 7."},
		"recorded workers": {dump: sample.Text("audit-deadlock", "v1.0.0"), verdict: hang.Stuck, site: "loans.(*Desk).countBranch", says: "`Desk.Audit` started them"},
		"recorded test":    {dump: sample.Text("flush-timeout", "v1.0.0"), verdict: hang.Stuck, site: "loans.(*Reminders).awaitReceipt"},
	} {
		c, opts := read(t, test.dump), hang.Options{}
		if test.baseline != "" {
			opts.Baseline = read(t, test.baseline)
		}
		if test.earlier != "" {
			opts.Earlier = read(t, test.earlier)
		}
		h, site := hang.Explain(c, opts), ""
		if h.Site != nil {
			site = h.Site.Name()
		}
		if h.Verdict != test.verdict || site != test.site || h.Cause != "" || !strings.Contains(h.Summary, test.says) {
			t.Errorf("%s: %s in %q, for %q: %s", name, h.Verdict, site, h.Cause, h.Summary)
		}
		if (len(h.PileUps) == 0) != (test.verdict == hang.Healthy) {
			t.Errorf("%s: the pile-ups are %+v", name, h.PileUps)
		}
	}
}

func TestSameProcess(t *testing.T) {
	at := func(address string) *parse.Crash {
		return read(t, dump(server, "2 chan send | ~a.(*Bus).put("+address+")"))
	}
	if first := at("0xc000100000"); !hang.SameProcess(first, at("0xc000100000")) || hang.SameProcess(first, at("0xc000200000")) {
		t.Error("only a goroutine with the same number and addresses shows one process")
	}
}
