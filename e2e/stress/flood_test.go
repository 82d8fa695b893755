//go:build faults

package stress

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/upload"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// A generated log is made a piece at a time, so that it is never in memory.
type generated struct {
	piece func(n int) string
	n     int
	rest  string
}

func (g *generated) Read(p []byte) (int, error) {
	if g.rest == "" {
		g.n++
		g.rest = g.piece(g.n)
	}
	n := copy(p, g.rest)
	g.rest = g.rest[n:]
	return n, nil
}

var (
	logLines = strings.Repeat("2026-01-02T03:04:05Z INFO served a request in 12ms\n", 1000)
	oneLine  = strings.Repeat("x", 64<<10)
)

// hugeLogs are a crash followed by ordinary lines, one endless line, or goroutines that all differ.
var hugeLogs = []func(n int) string{
	func(int) string { return logLines },
	func(int) string { return oneLine },
	func(n int) string {
		var dump strings.Builder
		for id := n * 500; id < (n+1)*500; id++ {
			fmt.Fprintf(&dump, "\ngoroutine %d [select]:\nmain.worker%[1]d(0xc000%06[1]x)\n\t/src/worker.go:%[1]d +0x1d\n", id)
		}
		return dump.String()
	},
}

func bombs() (gzipped, form []byte, formType string) {
	var packed, body bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = io.CopyN(z, &generated{piece: hugeLogs[1]}, 1<<30)
	z.Close()
	parts := multipart.NewWriter(&body)
	file, _ := parts.CreateFormFile("file", "logs.zip")
	archive := zip.NewWriter(file)
	entry, _ := archive.Create("0_test.txt")
	_, _ = io.CopyN(entry, &generated{piece: hugeLogs[1]}, 1<<30)
	archive.Close()
	parts.Close()
	return packed.Bytes(), body.Bytes(), parts.FormDataContentType()
}

func TestFlood(t *testing.T) {
	gzipped, form, formType := bombs()
	storetest.Each(t, func(t *testing.T, database string) {
		p := newProcess(t, database).start()
		p.post(hotCrash)
		time.Sleep(5 * time.Second)
		idle := p.memory("VmRSS")

		for i := range 1000 {
			conn, err := net.Dial("tcp", p.addr)
			check(t, err)
			defer conn.Close()
			fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: test\r\n", reports)
			if i%10 > 0 { // the others stall in their headers
				fmt.Fprintf(conn, "Authorization: Bearer %s\r\nContent-Length: 1000000\r\n\r\n%s", webtest.AdminToken, hotCrash)
			}
		}
		statuses := make([]int, 22)
		var flood sync.WaitGroup
		for i := range 20 {
			log := io.MultiReader(strings.NewReader(hotCrash), &generated{piece: hugeLogs[i%len(hugeLogs)]})
			flood.Go(func() { statuses[i] = p.send("POST", reports, io.LimitReader(log, upload.TrustedLimit)).status })
		}
		flood.Go(func() {
			statuses[20] = p.send("POST", reports, bytes.NewReader(gzipped), "Content-Encoding", "gzip").status
		})
		flood.Go(func() { statuses[21] = p.send("POST", "/", bytes.NewReader(form), "Content-Type", formType).status })
		over := make(chan struct{})
		go func() { flood.Wait(); close(over) }()

		var slowest time.Duration
		for flooding := true; flooding; {
			start := time.Now()
			if got := p.post(hotCrash); got.status != http.StatusCreated {
				t.Errorf("a small post got %v", got)
			}
			slowest = max(slowest, time.Since(start))
			select {
			case <-over:
				flooding = false
			case <-time.After(100 * time.Millisecond):
			}
		}
		peak := p.memory("VmHWM")
		t.Logf("idle %d MiB, peak %d MiB, slowest small post %v; uploads %v, bombs %v", idle, peak, slowest.Round(time.Millisecond), statuses[:20], statuses[20:])
		if idle >= 60 || peak >= 512 {
			t.Error("over the limits of 60 MiB idle and 512 MiB at peak")
		}
		if !slices.Contains(statuses[:20], http.StatusCreated) || slices.Contains(statuses[20:], http.StatusCreated) || slices.Contains(statuses, http.StatusInternalServerError) {
			t.Error("the uploads should be stored or put off, and the bombs refused")
		}
	})
}
