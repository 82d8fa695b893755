package follow

import (
	"crypto/rand"
	"testing"

	"github.com/dejapanic/dejapanic/parse/cut"
)

// If these change, an upgrade counts every followed file again.
func TestKeysStayAsReleased(t *testing.T) {
	for above, want := range map[string]string{
		"ready\n":                             "68fbf46844baa29da4481331da106446-0",
		"2026-03-01T09:00:01Z ready\n":        "ec1d4191242891d429bbef0b8baeaa10-0",
		"2026-03-01T09:00:01.123456Z ready\n": "1e3df75cbb95448bd074e3b74f30f5e2-0",
	} {
		var at place
		piece := cut.Piece{Sign: int64(len(above)), Above: above, Head: "panic: no crates\n\ngoroutine 1 [running]:\n"}
		at.see([]byte(above + piece.Head))
		at.moveTo(piece)
		if got := newKeys("pod=a\n", "web-1", func(_, _ string) bool { return true }).ofLog(&at, piece); got != want {
			t.Errorf("below %q: got %s, want %s", above, got, want)
		}
	}
}

func TestAnOutputNeverWaitsForTheSearch(t *testing.T) {
	skipped, output := 0, &stream{kind: outputSource}
	b := newBacklog(func(bytes int) { skipped += bytes })
	noise := make([]byte, 3*backlogBytes) // which cannot be compressed
	_, _ = rand.Read(noise)
	b.write(output, noise, stamp{})
	if b.bytes > backlogBytes {
		t.Errorf("the backlog takes %d bytes", b.bytes)
	}
	var kept []byte
	for c, _ := b.take(); c != nil; c, _ = b.take() {
		if c.afterGap != (kept == nil) {
			t.Errorf("after %d bytes, a gap is %t", len(kept), c.afterGap)
		}
		kept = append(kept, c.text()...)
	}
	if string(kept) != string(noise[skipped:]) {
		t.Errorf("%d bytes were skipped, and the %d that were kept are not the rest", skipped, len(kept))
	}
}
