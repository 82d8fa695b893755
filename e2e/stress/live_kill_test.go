//go:build faults

package stress

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/ingest/otlp/otlptest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// deliver sends a request until it is acknowledged, as an exporter does.
func (p *process) deliver(path, body string, headers ...string) {
	for range 10_000 {
		got := p.send("POST", path, strings.NewReader(body), headers...)
		if got.status == http.StatusOK {
			return
		}
		if !slices.Contains([]int{0, http.StatusTooManyRequests, http.StatusServiceUnavailable}, got.status) {
			p.t.Errorf("%s: status %d: %s", path, got.status, got.body)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	p.t.Error(path, "was never acknowledged")
}

// Each way in sends a bug of its own, so that one's loss cannot hide another's double.
func TestKillsUnderRunningServices(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database string) {
		p := newProcess(t, database).start()
		var token wire.Token
		check(t, json.Unmarshal([]byte(p.send("POST", webtest.Project+"/tokens", strings.NewReader(`{}`)).body), &token))
		bearer := []string{"Authorization", "Bearer " + token.Token, "Content-Type", "application/x-protobuf"}

		follower := exec.CommandContext(t.Context(), p.binary, "run", "--follow", "--spool", t.TempDir(),
			"--server", "http://"+p.addr, "--project", sample.Project, "--token", token.Token, "--", "cat")
		follower.Stderr = os.Stderr
		log, err := follower.StdinPipe()
		check(t, err)
		check(t, follower.Start())

		event := otlptest.Event(sample.Text("nil-cover", "v1.1.0"), nil)
		ways := map[string]func(n int){
			"nil-author": func(int) {
				if _, err := io.WriteString(log, hotCrash); err != nil {
					t.Error(err)
				}
			},
			"nil-cover": func(n int) { p.deliver("/api/1/envelope/", otlptest.Envelope(n, event), bearer...) },
			"page-index": func(int) {
				record := otlptest.Record{Attributes: otlptest.Fields{"exception.stacktrace": sample.Text("page-index", "v1.1.0")}, Body: "failed", At: time.Now()}
				p.deliver("/otlp/v1/logs", otlptest.Protobuf(record), bearer...)
			},
			"map-race": func(n int) { // line by line, in several batches
				lines := otlptest.Lines(fmt.Sprint("web-", n%3), time.Now(), sample.Text("map-race", "v1.1.0"))
				for batch := range slices.Chunk(lines, 5+n%20) {
					p.deliver("/otlp/v1/logs", otlptest.Protobuf(batch...), bearer...)
				}
			},
		}
		var (
			done    atomic.Bool
			sending sync.WaitGroup
			sent    sync.Map
		)
		for bug, send := range ways {
			sending.Go(func() {
				for n := 1; !done.Load(); n++ {
					send(n)
					sent.Store(bug, n)
					time.Sleep(5 * time.Millisecond)
				}
			})
		}
		random := rand.New(rand.NewPCG(19, 19))
		for range 50 {
			time.Sleep(time.Duration(30+random.IntN(900)) * time.Millisecond)
			p.kill()
			p.start()
		}
		done.Store(true)
		sending.Wait()

		want := map[int64]int{}
		for bug, n := range sent.Range {
			var match wire.Report
			check(t, json.Unmarshal([]byte(p.send("POST", webtest.Project+"/match", strings.NewReader(sample.Text(bug.(string), "v1.1.0"))).body), &match))
			if match.Crashes[0].Cluster == nil {
				t.Fatalf("none of %d of %s is stored", n, bug)
			}
			want[match.Crashes[0].Cluster.ID] = n.(int)
			t.Logf("%d of %s", n, bug)
		}
		for deadline := time.Now().Add(time.Minute); !maps.Equal(p.counts(), want) && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
		}
		check(t, log.Close())
		check(t, follower.Wait())
		time.Sleep(5 * time.Second) // for any double that is still on its way
		if got := p.counts(); !maps.Equal(got, want) {
			t.Errorf("the clusters count %v, want %v", got, want)
		}
		storetest.CheckConsistent(t, database)
	})
}

// counts returns each cluster's.
func (p *process) counts() map[int64]int {
	var clusters wire.List[wire.ListedCluster]
	check(p.t, json.Unmarshal([]byte(p.send("GET", webtest.Project+"/clusters", nil).body), &clusters))
	counts := map[int64]int{}
	for _, c := range clusters.Items {
		counts[c.ID] = int(c.Count)
	}
	return counts
}
