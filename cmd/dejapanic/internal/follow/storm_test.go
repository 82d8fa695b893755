package follow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/follow"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// stormForms are ways in which a service logs its nth crash, which is in one of three functions.
var stormForms = map[string]func(n int, pod string) string{
	"text": func(n int, _ string) string {
		return fmt.Sprintf("2026/03/04 10:15:07 served %s\n2026/03/04 10:15:07 http: panic serving 127.0.0.1:%d: %s\n%s", strings.Repeat("/a", n%5), n, stormMessage(n), stormStack(n))
	},
	"message above": func(n int, _ string) string {
		return fmt.Sprintf("2026/03/04 10:15:07 recovered: %s\n%s", stormMessage(n), stormStack(n))
	},
	"json": func(n int, pod string) string {
		return fmt.Sprintf(`{"level":"error","msg":"panic recovered","pod":%q,"user":%q,"error":%q,"stack":%q}`+"\n", pod, []string{"ann", "bob"}[n%2], stormMessage(n), stormStack(n))
	},
}

// stormMessage is another bug's for every tenth crash, on the same stack.
func stormMessage(n int) string {
	if n%10 == 0 {
		return "assignment to entry in nil map"
	}
	return fmt.Sprintf("runtime error: index out of range [%d] with length 3", n+3)
}

func stormStack(n int) string {
	return fmt.Sprintf("goroutine %[1]d [running]:\nruntime/debug.Stack()\n\t/usr/local/go/src/runtime/debug/stack.go:26 +0x5e\n"+
		"panic({0x6a1b20?, 0xc000%[1]x?})\n\t/usr/local/go/src/runtime/panic.go:787 +0x132\n"+
		"example.com/shop/cart.step%[2]d(0xc000%[1]x)\n\t/app/cart/cart.go:2%[2]d +0x1d\n"+
		"created by main.main in goroutine 1\n\t/app/main.go:12 +0x485\n", n+2, n%3)
}

// tallies returns what each cluster was counted as, by version and label.
func (s *service) tallies() (all []string) {
	for _, listed := range webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", webtest.Project+"/clusters", "")).Items {
		c := webtest.JSON[wire.FullCluster](s.Admin("GET", fmt.Sprint("/api/v1/clusters/", listed.ID), ""))
		all = append(all, fmt.Sprint(c.Site.Func, c.Count, c.Versions, c.Labels))
	}
	slices.Sort(all)
	return all
}

func TestAStormIsCountedAsIfEachCrashWereSent(t *testing.T) {
	const crashes = 750
	for name, form := range stormForms {
		t.Run(name, func(t *testing.T) {
			s := newService(t)
			var log strings.Builder
			for n := range crashes {
				// Most are of one kind, so that it becomes a storm. The rest differ from it in one word or number.
				kind, pod := n*30+1, "api-1"
				switch n % 25 {
				case 7:
					kind++
				case 8:
					kind = n * 30
				case 9:
					pod = "api-2"
				}
				if n%(crashes/2) == 0 {
					fmt.Fprintf(&log, "starting shop v1.%d.0\n", 2+n/(crashes/2))
				}
				log.WriteString(form(kind, pod))
			}
			posts := 0
			s.opts.Answered = func(wire.Report, bool) { posts++ }
			f := follow.Start(s.opts)
			f.Output(strings.NewReader(log.String()))
			s.equal("all sent", s.finish(f), true)
			s.equal("counts", s.counts(), []int{crashes - 60, 30, 30})
			if posts >= crashes {
				t.Errorf("it took %d posts", posts)
			}

			single := &service{Server: webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite")}), t: t, opts: s.opts}
			single.opts.Server = must(client.New(single.URL, webtest.AdminToken, time.Minute))
			single.pipe(log.String())
			s.equal("tallies", s.tallies(), single.tallies())
		})
	}
}

func TestRepeatsCountOnceUnderTheirKey(t *testing.T) {
	s := newService(t)
	for range 2 {
		s.Admin("POST", webtest.Project+"/reports?live=true&repeats=499", nilAuthor, "Idempotency-Key", "a").Want(201, `"repeats":499`)
	}
	s.equal("counts", s.counts(), []int{500})
	s.equal("reports", len(s.reports()), 1)
	s.Admin("POST", webtest.Project+"/reports?repeats=2", nilAuthor).Want(400)
	s.Admin("POST", webtest.Project+"/reports?live=true&repeats=1001", nilAuthor).Want(400)

	s.Admin("PATCH", webtest.Project, `{"public":true}`).Want(200)
	s.Do("", "POST", webtest.Project+"/reports?live=true&repeats=499", nilAuthor).Want(201)
	s.equal("counts after a stranger's", s.counts(), []int{501})
}
