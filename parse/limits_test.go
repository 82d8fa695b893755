package parse_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/parse"
)

func checkWarning(t *testing.T, report *parse.Report, words string) {
	t.Helper()
	if !slices.ContainsFunc(report.Warnings, func(w string) bool { return strings.Contains(w, words) }) {
		t.Errorf("no warning about %q in %q", words, report.Warnings)
	}
}

func TestACrashLoopDoesNotHideTheLastCrash(t *testing.T) {
	report := read(t, strings.Repeat(recorded(t, "nil"), 150)+recorded(t, "unlock"))
	if n := len(report.Crashes); n != 101 || report.Crashes[n-1].Kind != parse.KindFatal {
		t.Errorf("%d crashes, the last a %s", n, report.Crashes[n-1].Kind)
	}
	checkWarning(t, report, "100 crashes")
}

func TestTooManyFrames(t *testing.T) {
	report := read(t, "panic: deep\n\ngoroutine 1 [running]:\n"+strings.Repeat("main.f()\n\tmain.go:3 +0x1\n", 1500))
	if c := report.Crashes[0]; len(c.Frames) != 1000 || !c.Truncated {
		t.Errorf("%d frames, truncated %v", len(c.Frames), c.Truncated)
	}
	checkWarning(t, report, "1,000 frames")
}

func TestTooLongMessage(t *testing.T) {
	report := read(t, strings.Replace(recorded(t, "lines"), "bad recipe:", strings.Repeat("é", 20_000), 1))
	if c := report.Crashes[0]; c.Message != strings.Repeat("é", 4096) || c.Site(nil) < 0 {
		t.Errorf("a message of %d bytes, site %d", len(c.Message), c.Site(nil))
	}
	checkWarning(t, report, "8 KiB")
}

func TestEveryGoroutineIsCounted(t *testing.T) {
	for warning, shapes := range map[string]int{"repeat another's stack": 50, "distinct stacks": 5000} {
		report := read(t, string(bigDump(5000, shapes)))
		if c := report.Crashes[0]; len(report.Crashes) != 1 || c.GoroutineCount() != 5000 {
			t.Errorf("%d crashes, %d goroutines", len(report.Crashes), c.GoroutineCount())
		}
		checkWarning(t, report, warning)
	}
}

func TestCopiesAreCountedTogetherAndKept(t *testing.T) {
	report := read(t, string(bigDump(30, 3)))
	var got []string
	for _, g := range report.Crashes[0].Goroutines {
		got = append(got, fmt.Sprintf("%d: %d for %v, %#x", g.ID, g.Count, g.Wait/time.Minute*time.Minute, g.Frames[0].Args[0]))
	}
	want := []string{"1: 1 for 8m0s, 0xc000100040", "4: 9 for 8m0s, 0xc000100040", "2: 10 for 9m0s, 0xc000100080", "3: 10 for 7m0s, 0xc0001000c0"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !strings.Contains(report.Text, "goroutine 30 [") || !strings.Contains(report.Text, "(0xc000100780, ") || report.Warnings != nil {
		t.Errorf("the last copy was not kept, or there are warnings: %q", report.Warnings)
	}
}

func TestADumpLongerThanALineMayBe(t *testing.T) {
	report := read(t, whole(`{"msg":"child failed","stderr":JSON}`)(string(bigDump(2000, 10))))
	if len(report.Crashes) != 1 || report.Crashes[0].GoroutineCount() != 2000 {
		t.Errorf("%d crashes, %d goroutines", len(report.Crashes), report.Crashes[0].GoroutineCount())
	}
	checkWarning(t, report, "longer than 1 MiB")
}

func TestCrashesInTheMiddleOfALongLog(t *testing.T) {
	noise := string(ciLog(300 << 10))
	for _, failure := range []string{"nil", "callers", "race", "profile1"} {
		for _, f := range slices.Concat(forms, flattenings) {
			if f.stage == inShipper || f.name == "escaped, unquoted" {
				t.Run(failure+"/"+f.name, func(t *testing.T) {
					clean := recorded(t, failure)
					checkSameCrash(t, clean, noise+f.apply(clean)+"\n"+noise)
				})
			}
		}
	}
}

func TestTextKeepsTheVersionButNotTheLog(t *testing.T) {
	noise := string(ciLog(300 << 10))
	_, crash, _ := strings.Cut(recorded(t, "nil"), "\n")
	log := "orchard v1.0.0 starting\n" + noise + "orchard v1.1.0 starting\n" + noise + crash + noise
	report := read(t, log)
	if report.Crashes[0].Version != "v1.1.0" || !strings.Contains(report.Text, "orchard v1.1.0 starting") || len(report.Text) > len(crash)+1000 {
		t.Errorf("version %q, text:\n%.3000s", report.Crashes[0].Version, report.Text)
	}
	slowly, err := parse.Read(iotest.OneByteReader(strings.NewReader(log)))
	if err != nil || !reflect.DeepEqual(report, slowly) {
		t.Errorf("read a byte at a time, it differs (%v)", err)
	}
}

func TestRedactedTextGivesTheSameCrash(t *testing.T) {
	log := strings.Replace(underDirectory("/home/someone/src/")(recorded(t, "lines")), "bad recipe:", "bad password=hunter2", 1)
	redacted := redact.String(read(t, log).Text)
	if strings.Contains(redacted, "someone") || strings.Contains(redacted, "hunter2") {
		t.Fatal(redacted)
	}
	checkSameCrash(t, log, redacted)
}

func TestBinaryBytesBecomeText(t *testing.T) {
	c := readOne(t, strings.Replace(recorded(t, "lines"), "bad recipe:", "bad\x00 \xff<script>\x1b]0;title\a:", 1))
	if first, _, _ := strings.Cut(c.Message, "\n"); first != "bad \ufffd<script>:" {
		t.Errorf("message %q", first)
	}
}

func TestTheReadersErrorIsReturned(t *testing.T) {
	half := io.MultiReader(bytes.NewReader(bigDump(3, 3)), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := parse.Read(half); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestGraverCrashesOutrankTraces(t *testing.T) {
	var log strings.Builder
	for i := range 250 {
		fmt.Fprintf(&log, "09:00:01 ERROR jammed\nmain.step%d\n\t/src/steps.go:7\nmain.main\n\t/src/main.go:9\n", i)
	}
	report := read(t, log.String()+recorded(t, "http")+recorded(t, "unlock"))
	if n := len(report.Crashes); n != 200 || report.Crashes[n-2].Kind != parse.KindPanic || report.Crashes[n-1].Kind != parse.KindFatal {
		t.Errorf("%d crashes, the last a %s", n, report.Crashes[n-1].Kind)
	}
	checkWarning(t, report, "52 of them were left out")
	checkWarning(t, read(t, report.Parts[7]), "52 of them were left out")
}

func TestEveryGoroutineKeepsItsNumberAndWait(t *testing.T) {
	for _, total := range []int{30, 5000} { // the second is past the limit on copies
		c := readOne(t, string(bigDump(total, 3)))
		for _, crash := range []*parse.Crash{c, readOne(t, c.Dump())} {
			waits := map[int]time.Duration{}
			for _, g := range crash.Goroutines {
				if len(g.Members) != g.Count || g.Members[0].ID != g.ID {
					t.Fatalf("goroutine %d: %d members of %d", g.ID, len(g.Members), g.Count)
				}
				for _, m := range g.Members {
					waits[m.ID] = m.Wait
				}
			}
			for id := 1; id <= total; id++ {
				if want := time.Duration(1+id%9) * time.Minute; waits[id] != want {
					t.Fatalf("goroutine %d of %d waits %v, want %v", id, total, waits[id], want)
				}
			}
		}
	}
}
