package parse_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/dejapanic/dejapanic/parse"
)

const loggedPanic = `2026/03/01 10:00:00 panic: no such shelf
goroutine 8 [running]:
runtime/debug.Stack()
	/usr/local/go/src/runtime/debug/stack.go:26 +0x5e
example.com/shelf.TestRecovers(0xc000260488)
	/src/shelf_test.go:23 +0x78
testing.tRunner(0xc000260488, 0x596440)
	/usr/local/go/src/testing/testing.go:2036 +0xea
created by testing.(*T).Run in goroutine 1
	/usr/local/go/src/testing/testing.go:2101 +0x4c5
`

const (
	totalFails = "--- FAIL: TestTotal (0.01s)\n    shelf_test.go:15: got 7, want 0\n"
	shelfFails = "FAIL\nFAIL\texample.com/shelf\t0.019s\n"
)

func TestWhatAccountsForAFailedTest(t *testing.T) {
	filler := strings.Repeat("serving a request\n", 20_000)
	eachLine := func(prefix, suffix, text string) string {
		return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", suffix+"\n"+prefix) + suffix + "\n"
	}
	for _, c := range []struct{ name, log, crashes, unexplained string }{
		{"a passing test's panic", loggedPanic + totalFails + shelfFails, "", "TestTotal"},
		{"far from the failure", filler + loggedPanic + filler + totalFails + filler + shelfFails, "", "TestTotal"},
		{"a runner's log", eachLine("test\tRun\t2026-03-01T10:00:00.1234567Z ", "\r", loggedPanic+totalFails+shelfFails), "", "TestTotal"},
		{"its own test fails", loggedPanic + strings.ReplaceAll(totalFails, "Total", "Recovers") + shelfFails, "TestRecovers", ""},
		{"the log is cut before the end", loggedPanic + totalFails, "TestRecovers", "TestTotal"},
		{"nothing fails", loggedPanic + "PASS\nok  \texample.com/shelf\t0.019s\n", "TestRecovers", ""},
		{
			"a test of that name fails in another package",
			loggedPanic + "ok  \texample.com/shelf\t0.1s\n" + strings.ReplaceAll(totalFails, "Total", "Recovers") + "FAIL\nFAIL\texample.com/till\t0.1s\n",
			"", "TestRecovers",
		},
		{
			"it passed, and then its goroutine ended the binary",
			totalFails + "--- PASS: TestRecovers (0.00s)\n" + strings.TrimPrefix(strings.Replace(loggedPanic, "shelf\n", "shelf\n\n", 1), "2026/03/01 10:00:00 ") +
				"FAIL\texample.com/shelf\t0.019s\nFAIL\n",
			"TestRecovers", "TestTotal",
		},
		{"a result that a test has logged", "=== RUN   TestOuter\n    run_test.go:9: it printed:\n        --- FAIL: TestInner (0.00s)\n--- PASS: TestOuter (0.00s)\n", "", ""},
	} {
		for _, tests := range []bool{false, true} {
			logs := parse.Logs{Tests: tests}
			if err := logs.Add(iotest.HalfReader(strings.NewReader(c.log))); err != nil {
				t.Fatal(err)
			}
			unexplained, _ := logs.Unexplained()
			if got := [2]string{testsOf(logs.Report().Crashes), testsOf(unexplained)}; got != [2]string{c.crashes, c.unexplained} {
				t.Errorf("%s, with Tests %t: crashes in %q, and %q unexplained", c.name, tests, got[0], got[1])
			}
		}
	}
}

func testsOf(crashes []parse.Crash) string {
	var names []string
	for _, c := range crashes {
		names = append(names, c.Test)
	}
	return strings.Join(names, " ")
}

func TestAFailureIsKeptWhole(t *testing.T) {
	for _, pkg := range []string{"example.com/shelf.v2", "internal/cart", "."} {
		logs := parse.Logs{Failures: true}
		log := fmt.Sprintf("=== FAIL: %s TestTotal/a.b (0.00s)\n    shelf_test.go:15: got 7\n        want 0\n\nDONE 2 runs, 2 tests, 1 failure in 1s\n", pkg)
		if err := logs.Add(strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
		again, err := parse.Read(strings.NewReader(logs.Report().Text))
		if err != nil || len(again.Crashes) != 1 {
			t.Fatalf("%s: %v in\n%s", pkg, err, logs.Report().Text)
		}
		c := again.Crashes[0]
		got := fmt.Sprintln(c.Kind, c.Test, c.Message, c.Site(nil), c.Frames[0].Line, c.PassedOnRetry)
		if got != "failure TestTotal/a.b got 7\nwant 0 0 15 true\n" || c.TestPackage() != strings.TrimPrefix(pkg, ".") {
			t.Errorf("%s: %s in %q", pkg, got, c.TestPackage())
		}
	}
}

func TestAFailureFarFromAnyCrashIsFoundUnasked(t *testing.T) {
	passing := string(ciLog(2e6))
	var logs parse.Logs
	if err := logs.Add(strings.NewReader(passing + "--- FAIL: TestCork (0.00s)\nFAIL\nFAIL\texample.org/orchard/cellar\t0.1s\n" + passing)); err != nil {
		t.Fatal(err)
	}
	if failures, _ := logs.Unexplained(); len(failures) != 1 || failures[0].Test != "TestCork" {
		t.Errorf("got %+v", failures)
	}
}

func TestAMarkedErrorIsTheReasonWhateverIsLoggedAfterIt(t *testing.T) {
	log := readFile(t, "testdata/failed-go1.27.json")
	lines := strings.SplitAfter(log, "\n")
	logged := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "cleaning up") })
	for _, log := range []string{log, strings.Replace(log, lines[logged], strings.Repeat(lines[logged], 2000), 1)} {
		logs := parse.Logs{Failures: true}
		if err := logs.Add(strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
		if c := logs.Report().Crashes[0]; c.Message != "the crate is empty\nsince Monday" || c.Frames[0].Line != 6 {
			t.Errorf("got %q at line %d", c.Message, c.Frames[0].Line)
		}
	}
}
