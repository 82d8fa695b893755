//go:build faults

package stress

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// manyCrashes is a log of 200 crashes, each of which crash writes.
func manyCrashes(round int, crash func(name string) string) string {
	var log strings.Builder
	for i := range 200 {
		log.WriteString(crash(spelled(200*round+i)) + "exit status 2\n")
	}
	return log.String()
}

func stack(message string, frames int, function, file func(i int) string) string {
	text := "panic: " + message + "\n\ngoroutine 1 [running]:\n"
	for i := range frames {
		text += function(i) + "()\n\t" + file(i) + ":7 +0x1d\n"
	}
	return text
}

func same(text string) func(int) string { return func(int) string { return text } }

// costlyCrashes are what a stranger would send to get the most out of each byte.
var costlyCrashes = map[string]func(name string) string{
	"tiny and all different": func(name string) string { return stack(name, 1, same("main."+name), same("a.go")) },
	"neighbours": func(name string) string {
		return stack(name+" "+strings.ToLower(name), 2, same("main.f"), same("a.go"))
	},
	"long versions": func(name string) string {
		return stack("no", 1, same("github.com/acme/shelf.F"), same("/m/github.com/acme/shelf@v9.1.0+"+name+strings.Repeat("<", 230)+"/a.go"))
	},
	"too long versions": func(name string) string {
		return stack("no", 1, same("github.com/acme/shelf.G"), same("/m/github.com/acme/shelf@v9.1.0+"+name+strings.Repeat("<", 800)+"/a.go"))
	},
	"camel-case names": func(name string) string {
		long := func(i int) string { return strings.Repeat(name+spelled(i), 16) }
		return stack("no", 16, func(i int) string { return "main." + long(i) }, func(i int) string { return "/" + long(i+16) + ".go" })
	},
	"secret-like words": func(name string) string {
		return stack(name+strings.Repeat(" password: token: key:", 370), 1, same("main."+name), same("a.go"))
	},
}

func TestTheWorstThatStrangersCanSend(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database string) {
		newHistory(t, database).add(600, 10, func(i int) int { return i })
		p := newProcess(t, database).start()
		strangerPosts := func(log string) answer { return p.send("POST", reports, strings.NewReader(log), "Authorization", "") }
		var pages []string
		for name, crash := range costlyCrashes {
			const rounds = 6
			before, sent := storedBytes(t, database), 0
			var last answer
			slowest, took := p.slowestPostDuring(reports, func() {
				for round := range rounds {
					log := manyCrashes(round, crash)
					if last, sent = strangerPosts(log), sent+len(log); last.status != http.StatusCreated {
						t.Errorf("%s: %.300v", name, last)
					}
				}
			})
			stored := storedBytes(t, database) - before
			t.Logf("%s: %d KB sent and %.0f KB stored a post, in %v; the slowest other post %v", name, sent/rounds>>10, stored/rounds/1024, took/rounds, slowest)
			limit := float64(10*sent + rounds*192<<10)
			if strings.HasPrefix(database, "postgres") { // its rows have headers, and its tables are no indexes
				limit *= 2
			}
			if stored > limit || slowest > time.Second {
				t.Error("that is over the stated size, or a second")
			}
			for _, m := range regexp.MustCompile(`/(reports|clusters)/\w+`).FindAllString(last.body, 2) {
				pages = append(pages, m, "/api/v1"+m)
				if strings.HasPrefix(m, "/clusters") {
					pages = append(pages, m+"/reports", "/api/v1"+m+"/reports?limit=1000")
				} else {
					pages = append(pages, m+"/goroutines", m+"/dump.txt")
				}
			}
			// A token's report is not cut to its size.
			for round := range 9 {
				p.post(manyCrashes(rounds+round/8, crash))
			}
		}
		pages = append(pages, "/projects/acme/shelf", "/projects/acme/shelf/reports", "/projects/acme/shelf/feed.atom",
			webtest.Project+"/clusters?limit=1000", webtest.Project+"/duplicates")
		for _, page := range pages {
			var readers sync.WaitGroup
			for range 6 {
				readers.Go(func() {
					response, err := client.Get("http://" + p.addr + page)
					if err != nil || response.StatusCode != http.StatusOK {
						t.Errorf("%s: %v", page, fmt.Sprint(response, err))
						return
					}
					defer response.Body.Close()
					_, _ = io.Copy(io.Discard, response.Body) // only the server's memory is measured
				})
			}
			readers.Wait()
		}
		peak := p.memory("VmHWM")
		if t.Logf("%d pages and routes, six at once: peak %d MiB", len(pages), peak); peak >= 512 {
			t.Error("that is over 512 MiB")
		}
	})
}
