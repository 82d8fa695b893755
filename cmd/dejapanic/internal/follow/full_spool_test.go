//go:build slow

package follow_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFullSpoolKeepsRoomForAnotherCrash(t *testing.T) {
	s := newService(t)
	s.opts.SpoolLimit = 48 << 10
	s.failure.Store(http.StatusServiceUnavailable)
	s.equal("ok, and a notice", []bool{s.pipe(strings.Repeat(nilAuthor, 2000) + pageIndex), s.hasSaid("the spool is full")}, "[false true]")
	var size int64
	for _, path := range must(filepath.Glob(s.opts.Spool + "/*/*")) {
		size += must(os.Stat(path)).Size()
	}
	s.equal("the spool is within its limit", size <= int64(s.opts.SpoolLimit), true)

	s.failure.Store(0)
	s.pipe("")
	if counts := s.counts(); len(counts) != 2 || counts[0] < 100 || counts[0] == 2000 {
		t.Errorf("the counts are %v", counts)
	}
}
