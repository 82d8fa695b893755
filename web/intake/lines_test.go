package intake_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/ingest/otlp/otlptest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse/cut"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// settle waits until every line has been read, and what is left is not due for a minute.
func (s *service) settle() {
	s.t.Helper()
	db := storetest.SQL(s.t, s.database)
	webtest.Eventually(s.t, "the lines to be read", func() bool {
		var due int
		err := db.QueryRow(`SELECT count(*) FROM fragments WHERE size > 0 AND due_at < $1`, time.Now().Add(time.Minute).UnixMilli()).Scan(&due)
		return err == nil && due == 0
	})
}

// bySignature counts the crashes that have been sent.
func (s *service) bySignature() map[string]int {
	s.t.Helper()
	rows, err := storetest.SQL(s.t, s.database).Query(`SELECT signature FROM crashes WHERE cluster_id <> 1`)
	if err != nil {
		s.t.Fatal(err)
	}
	defer rows.Close()
	counts := map[string]int{}
	for rows.Next() {
		var signature string
		_ = rows.Scan(&signature)
		counts[signature]++
	}
	s.equal("error", rows.Err(), nil)
	return counts
}

// restart starts another server on the same database.
func (s *service) restart(waits join.Waits) *service {
	next := *s
	next.Server = webtest.Start(s.t, web.Config{Database: s.database, LineWaits: waits})
	return &next
}

// The second batch comes only once the first has been read, as it does from a slow shipper.
func TestADumpMayBeSplitAtAnyLine(t *testing.T) {
	onEach(t, func(s *service) {
		want := map[string]int{}
		var first, second []otlptest.Record
		for d, dump := range []string{nilAuthor, mapRace, sample.Text("data-race", "v1.1.0"), sample.Text("lock-order", "v1.1.0")} {
			whole, lines := s.Post(dump, ""), min(strings.Count(dump, "\n"), 40)
			want[whole.Signature] = lines + 1
			for at := range lines {
				records := otlptest.Lines(fmt.Sprint("pod-", d, "-", at), anHourAgo, dump)
				first, second = append(first, records[:at]...), append(second, records[at:]...)
			}
		}
		s.ship(first...)
		s.settle()
		s.ship(second...)
		s.settle()
		s.equal("crashes", s.bySignature(), want)
	})
}

func TestBatchesMayBeMixedRepeatedAndOutOfOrder(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		random := rand.New(rand.NewPCG(19, 1))
		// Nothing is read until all has arrived.
		s := start(t, database, join.Waits{Settle: time.Hour})
		want, logs := map[string]int{}, make([][]otlptest.Record, 4)
		for pod := range logs {
			var log strings.Builder
			for range 5 {
				dump := sample.Text([]string{"nil-author", "map-race", "page-index", "no-copies"}[random.IntN(4)], "v1.1.0")
				want[s.Post(dump, "").Signature] += 2
				log.WriteString(strings.Repeat("level=info msg=served\n", random.IntN(30)) + dump)
			}
			logs[pod] = otlptest.Lines(fmt.Sprint("pod-", pod), anHourAgo, log.String())
		}
		var mixed []otlptest.Record
		for len(logs) > 0 {
			pod := random.IntN(len(logs))
			mixed, logs[pod] = append(mixed, logs[pod][0]), logs[pod][1:]
			logs = slices.DeleteFunc(logs, func(log []otlptest.Record) bool { return len(log) == 0 })
		}
		batches := slices.Collect(slices.Chunk(mixed, 37))
		for _, i := range slices.Concat(random.Perm(len(batches)), random.Perm(len(batches))) {
			s.ship(batches[i]...)
		}
		s.Stop()
		if _, err := storetest.SQL(t, database).Exec(`UPDATE fragments SET due_at = 0`); err != nil {
			t.Fatal(err)
		}
		replicas := []*service{s.restart(shortWaits), s.restart(shortWaits)}
		s.settle()
		s.equal("crashes", s.bySignature(), want)

		// A shipper that has lost its place sends it all again, in other batches.
		for i, batch := range slices.Collect(slices.Chunk(mixed, 200)) {
			replicas[i%2].ship(batch...)
		}
		s.settle()
		s.equal("crashes after a second reading", s.bySignature(), want)
		storetest.CheckConsistent(t, database)
	})
}

func TestEachTurnOfACrashLoopCounts(t *testing.T) {
	s := onSQLite(t)
	for turn := range 4 {
		s.ship(otlptest.Lines("web-1", anHourAgo.Add(time.Duration(turn)*time.Minute), nilAuthor)...)
		s.settle()
		s.equal("crashes", s.count(), turn+1)
	}
	s.ship(otlptest.Lines("web-1", anHourAgo.Add(10*time.Minute), strings.Repeat(nilAuthor, 20))...)
	s.settle()
	s.equal("crashes after twenty in one batch", s.count(), 24)
	oldest := s.reports()[23]
	s.equal("origin", []any{oldest.Crashes[0].Version, oldest.Labels}, "[v1.1.0 map[environment:production pod:web-1]]")
	s.equal("time", oldest.Crashes[0].At.Unix(), anHourAgo.Unix())
}

func TestShippersNameTheirLinesDifferently(t *testing.T) {
	s := onSQLite(t)
	shapes := map[string]func(pod, line string) otlptest.Record{
		"collector": func(pod, line string) otlptest.Record {
			return otlptest.Record{Body: line, Attributes: fields{"log.file.path": "/var/log/pods/" + pod, "k8s.pod.name": pod}}
		},
		"fluent-bit": func(pod, line string) otlptest.Record {
			return otlptest.Record{Body: fields{"log": line + "\n", "stream": "stderr", "kubernetes": fields{"pod_name": pod}}}
		},
		"vector": func(pod, line string) otlptest.Record {
			return otlptest.Record{Body: fields{"message": line, "kubernetes": fields{"pod_name": pod}}}
		},
		"trimmed": func(pod, line string) otlptest.Record {
			return otlptest.Record{Body: strings.TrimSpace(line), Resource: fields{"k8s.pod.name": pod}}
		},
		"bytes": func(pod, line string) otlptest.Record {
			return otlptest.Record{Body: []byte(line + "\r"), Resource: fields{"k8s.pod.name": pod}}
		},
	}
	var want []string
	for name, shape := range shapes {
		var records []otlptest.Record
		for line := range strings.SplitSeq(nilAuthor, "\n") {
			records = append(records, shape(name+"-1", line), shape(name+"-2", line))
		}
		s.ship(append(records, shape(name+"-whole", nilAuthor))...)
		want = append(want, name+"-1", name+"-2", name+"-whole")
	}
	s.settle()
	pods := map[string]bool{}
	for _, r := range s.reports() {
		pods[r.Labels["pod"]] = true
	}
	s.equal("pods", slices.Sorted(maps.Keys(pods)), slices.Sorted(slices.Values(want)))
	s.equal("crashes", s.bySignature(), map[string]int{s.Post(nilAuthor, "").Signature: len(want)})
}

func TestHalfACrashOutlivesTheServer(t *testing.T) {
	onEach(t, func(s *service) {
		const secret = "hunter2hunter2"
		records := otlptest.Lines("web-1", anHourAgo, strings.Replace(nilAuthor, "GET /book", "dial postgres://shelf:"+secret+"@db/shelf", 1))
		s.ship(records[:7]...)
		s.settle()
		s.Stop()

		var packed []byte
		s.equal("error", storetest.SQL(s.t, s.database).QueryRow(`SELECT lines FROM fragments WHERE size > 0`).Scan(&packed), nil)
		waiting, _ := zstd.DecodeTo(nil, packed)
		s.equal("what waits holds the line, and its secret", []bool{strings.Contains(string(waiting), "postgres://"), strings.Contains(string(waiting), secret)}, "[true false]")

		s = s.restart(shortWaits)
		s.ship(records[7:]...)
		s.settle()
		report := s.reports()[0]
		s.equal("kinds of secret", len(report.Redacted), 1)
		s.equal("the page holds the secret", strings.Contains(s.page(report), secret), false)
		s.equal("signature", report.Crashes[0].Signature, s.Post(nilAuthor, "").Signature)
	})
}

func TestACrashWhoseRestNeverComesIsStillCounted(t *testing.T) {
	t.Parallel()
	s := start(t, storetest.New(t, "sqlite"), join.Waits{Settle: 20 * time.Millisecond, Unfinished: 100 * time.Millisecond, Retry: 100 * time.Millisecond})
	s.ship(otlptest.Lines("web-1", anHourAgo, nilAuthor)[:9]...)
	s.settle()
	s.equal("message", s.reports()[0].Crashes[0].Message, nilError)
}

// A dump may be longer than a request, than a round, and than what is kept of it.
func TestALargeDumpIsOneCrash(t *testing.T) {
	for name, c := range map[string]struct {
		size, batch, pods int
		slow              bool
	}{
		"in one request":      {size: 600 << 10, batch: 1 << 20, pods: 1},
		"from four pods":      {size: 200 << 10, batch: 1001, pods: 4},
		"from a slow shipper": {size: 200 << 10, batch: 601, pods: 1, slow: true},
		"longer than is kept": {size: cut.MaxText + 300<<10, batch: 22_001, pods: 1, slow: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := onSQLite(t)
			dump := otlptest.Grown(nilAuthor, c.size)
			want := map[string]int{s.Post(nilAuthor, "").Signature: 1 + c.pods}
			logs := make([][]otlptest.Record, c.pods)
			for pod := range logs {
				logs[pod] = otlptest.Lines(fmt.Sprint("pod-", pod), anHourAgo, dump)
			}
			for at := 0; at < len(logs[0]); at += c.batch {
				for _, log := range logs {
					s.ship(log[at:min(at+c.batch, len(log))]...)
				}
				if c.slow {
					s.settle()
				}
			}
			s.settle()
			s.equal("crashes", s.bySignature(), want)
		})
	}
}

func TestTheRestOfADumpWaitsForItsStart(t *testing.T) {
	s := onSQLite(t)
	records := otlptest.Lines("web-1", anHourAgo, nilAuthor)
	s.ship(records[10:]...)
	s.settle()
	s.equal("crashes without the start", s.bySignature(), map[string]int{})
	s.ship(records[:10]...)
	s.settle()
	got := s.bySignature()
	s.equal("crashes", got, map[string]int{s.Post(nilAuthor, "").Signature: 1})
}

func TestSourcesUnderOneResourceStayApart(t *testing.T) {
	s := onSQLite(t)
	keys := strings.Fields("service.instance.id process.pid pod instance containerId source aws.log.stream.name nomad.alloc.id SYSLOG_IDENTIFIER")
	want := map[string]int{s.Post(nilAuthor, "").Signature: 1 + 2*len(keys)}
	for _, key := range keys {
		var records []otlptest.Record
		for n, line := range strings.Split(nilAuthor, "\n") {
			for _, name := range []string{"a", "b"} {
				attributes := fields{key: name, "log.file.record_number": n, "log.offset": n, "_SOURCE_REALTIME_TIMESTAMP": n}
				records = append(records, otlptest.Record{Body: line, Attributes: attributes})
			}
		}
		s.ship(records...)
	}
	s.settle()
	s.equal("crashes", s.bySignature(), want)
}
