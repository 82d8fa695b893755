//go:build faults

package stress

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// load posts from several clients, each retrying a report under its key until
// it is stored. finish returns the ids of all that were.
func load(t *testing.T, replicas ...*process) (finish func() []string) {
	var (
		done    atomic.Bool
		posting sync.WaitGroup
		mu      sync.Mutex
		ids     []string
	)
	dumps := sample.All()
	for worker := range 8 {
		posting.Go(func() {
			for n := 0; !done.Load(); n++ {
				text, key := dumps[(worker*7+n)%len(dumps)].Text, fmt.Sprint(worker, "-", n)
				var got answer
				for try := 0; got.status != http.StatusCreated; try++ {
					time.Sleep(time.Duration(min(try, 1)) * 10 * time.Millisecond)
					got = replicas[(n+try)%len(replicas)].post(text, "Idempotency-Key", key)
					if got.status != 0 && got.status != http.StatusCreated && got.status != http.StatusServiceUnavailable || try > 10_000 {
						t.Errorf("status %d: %s", got.status, got.body)
						return
					}
				}
				var report wire.Report
				_ = json.Unmarshal([]byte(got.body), &report) // an empty id is then found missing
				mu.Lock()
				ids = append(ids, string(report.ID))
				mu.Unlock()
			}
		})
	}
	return func() []string {
		done.Store(true)
		posting.Wait()
		return ids
	}
}

func checkStoredOnce(t *testing.T, database string, ids []string) {
	t.Helper()
	db := storetest.SQL(t, database)
	for _, id := range ids {
		if err := db.QueryRow(`SELECT id FROM reports WHERE id = $1`, id).Scan(&id); err != nil {
			t.Fatalf("report %s got a 201: %v", id, err)
		}
	}
	if stored := storetest.Count(t, database, "reports"); stored != len(ids) || stored == 0 {
		t.Errorf("%d reports are stored for %d keys", stored, len(ids))
	}
	storetest.CheckConsistent(t, database)
	t.Logf("%d reports, each stored once", len(ids))
}

func TestFiftyKills(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database string) {
		p := newProcess(t, database).start()
		finish := load(t, p)
		random := rand.New(rand.NewPCG(1, 1))
		for range 50 {
			time.Sleep(time.Duration(30+random.IntN(250)) * time.Millisecond)
			p.kill()
			p.start()
		}
		checkStoredOnce(t, database, finish())
	})
}

func TestShutdownUnderLoadIsClean(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database string) {
		p := newProcess(t, database).start()
		finish := load(t, p)
		time.Sleep(time.Second)
		check(t, p.cmd.Process.Signal(syscall.SIGTERM))
		check(t, p.cmd.Wait())
		p.start()
		checkStoredOnce(t, database, finish())
	})
}

func TestTwoReplicasWithMergesAndRegrouping(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database string) {
		a, b := newProcess(t, database), newProcess(t, database)
		a.launch()
		b.launch()
		finish := load(t, a.await(), b.await())
		time.Sleep(300 * time.Millisecond)
		var regrouping sync.WaitGroup
		regrouping.Go(func() {
			if out, err := exec.Command(a.binary, "regroup", "--db", database).CombinedOutput(); err != nil {
				t.Errorf("regroup: %v: %s", err, out)
			}
		})
		random, changes := rand.New(rand.NewPCG(2, 2)), 0
		for i := range 60 {
			path := fmt.Sprintf("/api/v1/clusters/%d/%s", 1+random.IntN(18), []string{"merge", "merge", "unmerge"}[i%3])
			got := []*process{a, b}[i%2].send("POST", path, strings.NewReader(fmt.Sprintf(`{"into":%d}`, 1+random.IntN(18))))
			if got.status == http.StatusOK {
				changes++
			} else if got.status >= 500 && got.status != http.StatusServiceUnavailable {
				t.Errorf("%s: %v", path, got)
			}
		}
		regrouping.Wait()
		checkStoredOnce(t, database, finish())
		if changes < 10 {
			t.Errorf("only %d merges and undos were made", changes)
		}
	})
}
