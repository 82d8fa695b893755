package maintain_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestADeletedReportLeavesSQLitesFiles(t *testing.T) {
	onEach(t, func(s shop, source string) {
		if strings.HasPrefix(source, "postgres") {
			return
		}
		stored := func() bool {
			s.check(s.db.EmptyLog(s.t.Context()))
			return bytes.Contains(append(must(os.ReadFile(source)), must(os.ReadFile(source+"-wal"))...), []byte(failures[4]))
		}
		report := s.crash(4, "v1.0.0", 1)
		before := stored()
		s.check(s.DeleteReports(s.t.Context(), s.project.ID, []string{report.ID}))
		if after := stored(); !before || after {
			s.t.Errorf("the message is in the files: %t before the deletion, %t after", before, after)
		}
	})
}
