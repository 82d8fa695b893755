//go:build faults

package stress

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/ingest/otlp/otlptest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// BenchmarkDumpMemory gives a fresh server's peak memory for one dump over OTLP, as a ratio to the raw route's.
func BenchmarkDumpMemory(b *testing.B) {
	dump := otlptest.Grown(sample.Text("nil-author", "v1.1.0"), 3_400_000)
	records := otlptest.Lines("web-1", time.Now().Add(-time.Minute), dump)
	peak := func(b *testing.B, send func(p *process, token string)) float64 {
		p := newProcess(b, storetest.New(b, "sqlite")).start()
		defer p.kill()
		p.send("PATCH", webtest.Project, strings.NewReader(`{}`))
		var token wire.Token
		check(b, json.Unmarshal([]byte(p.send("POST", webtest.Project+"/tokens", strings.NewReader(`{"name":"shipper"}`)).body), &token))
		send(p, token.Token)
		webtest.Eventually(b, "the crash", func() bool {
			return strings.Contains(p.send("GET", webtest.Project+"/clusters", nil).body, "byline")
		})
		return float64(p.memory("VmHWM"))
	}
	raw := peak(b, func(p *process, _ string) { p.post(dump) })
	for name, size := range map[string]int{"one-request": len(records), "batches-of-8192": 8192, "batches-of-100": 100} {
		b.Run(name, func(b *testing.B) {
			shipped := peak(b, func(p *process, token string) {
				for batch := range slices.Chunk(records, size) {
					body := strings.NewReader(otlptest.Protobuf(batch...))
					if a := p.send("POST", "/otlp/v1/logs", body, "Authorization", "Bearer "+token, "Content-Type", "application/x-protobuf"); a.status != http.StatusOK {
						b.Fatal(a)
					}
				}
			})
			b.ReportMetric(raw, "raw-MiB")
			b.ReportMetric(shipped/raw, "x-raw")
		})
	}
}
