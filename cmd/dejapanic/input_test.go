package main

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

func TestEachLogOfAnArchiveIsAReportOfItsOwn(t *testing.T) {
	name := filepath.Join(t.TempDir(), "logs.zip")
	file, err := os.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	archive := zip.NewWriter(file)
	if err := archive.AddFS(os.DirFS(recordedCrashes)); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	recorded, _ := filepath.Glob(recordedCrashes + "*")
	if reports, err := new(logFlags).readOutgoing(name); err != nil || len(reports) != len(recorded) {
		t.Errorf("%d reports of %d files: %v", len(reports), len(recorded), err)
	}
}

func TestCopiesArePrintedOnce(t *testing.T) {
	report, err := readRecording("nil.txt")
	if err != nil {
		t.Fatal(err)
	}
	var summary, verdicts strings.Builder
	crash := report.Crashes[0]
	if err := new(parseCommand).writeSummary(&summary, "a.txt", &parse.Report{Crashes: []parse.Crash{crash, crash, crash}}); err != nil {
		t.Fatal(err)
	}
	if got := summary.String(); strings.Count(got, "a.txt") != 1 || !strings.Contains(got, "and 2 more like it") {
		t.Errorf("got:\n%s", got)
	}
	printVerdicts(&verdicts, wire.Report{Crashes: []wire.Crash{{Signature: "a"}, {Signature: "b"}, {Signature: "a"}}})
	if got := verdicts.String(); strings.Count(got, "dejapanic:") != 2 || !strings.Contains(got, "2 times in this log") {
		t.Errorf("got:\n%s", got)
	}
}
