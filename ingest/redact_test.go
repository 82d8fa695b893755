package ingest_test

import (
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/ingest"
)

// Since Go 1.27 a goroutine's header shows its profiler labels.
func TestAGoroutinesLabelsLoseTheirSecrets(t *testing.T) {
	reading, err := ingest.Read(strings.NewReader(`panic: no crates

goroutine 7 [running] {route: "/a b]", token: sk9Xq2LmPz7RtY4v, password: "hunter two"}:
main.weigh()
	/src/press.go:46 +0x1d

goroutine 8 [select] {api_key: Zx81kQm2Lp0vB7nT}:
main.drain()
	/src/vat.go:7 +0x1d
`))
	if err != nil {
		t.Fatal(err)
	}
	for _, secret := range []string{"sk9Xq2", "hunter", "two", "Zx81kQ"} {
		if strings.Contains(reading.Text(), secret) {
			t.Errorf("%s is in the text:\n%s", secret, reading.Text())
		}
	}
	if got := reading.Crashes()[0].GoroutineCount(); got != 2 {
		t.Errorf("got %d goroutines", got)
	}
}
