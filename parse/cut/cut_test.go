package cut_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/parse/cut"
)

const (
	crash   = "panic: no crates\n\ngoroutine 1 [running]:\nmain.weigh(0x1)\n\t/src/press.go:46 +0x1d\nmain.main()\n\t/src/main.go:14 +0x2b\n"
	waiting = "\ngoroutine %d [select]:\nmain.drain(0x1)\n\t/src/vat.go:7 +0x1d\ncreated by main.main in goroutine 1\n\t/src/main.go:9 +0x2b\n"
	chatter = "2026/03/01 09:00:01 INFO served a request path=/crates/17 status=200 took=3ms\n"
)

// cutUp writes a log in lengths that size gives.
func cutUp(log string, size func() int) (pieces []cut.Piece) {
	c := cut.New(func(p cut.Piece) { pieces = append(pieces, p) })
	for rest := []byte(log); len(rest) > 0; {
		n, _ := c.Write(rest[:min(len(rest), size())])
		rest = rest[n:]
	}
	c.Flush()
	return pieces
}

func atOnce() int { return 1 << 30 }

func signatures(texts ...string) (found []string) {
	for _, text := range texts {
		report, _ := parse.Read(strings.NewReader(text))
		for _, c := range report.Crashes {
			found = append(found, fmt.Sprintf("%s %s %.40q", cluster.NewFingerprint(&c).Signature(), c.Kind, c.Message))
		}
	}
	return found
}

func texts(pieces []cut.Piece) (all []string) {
	for _, p := range pieces {
		all = append(all, p.Text)
	}
	return all
}

// eachLog visits the recorded logs, and those in the folder that DEJAPANIC_TEST_LOGS names.
func eachLog(t *testing.T, visit func(name, log string)) {
	seen := 0
	for _, folder := range []string{"../testdata/cases", "../testdata/recorded", "../../internal/sample/dumps", os.Getenv("DEJAPANIC_TEST_LOGS")} {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			if text, err := os.ReadFile(path); err == nil && strings.HasSuffix(path, ".txt") {
				_, log, found := strings.Cut(string(text), "-- log --\n")
				if len(text) > 0 && text[0] >= 0xfe { // UTF-16, which only a whole file shows
					return nil
				}
				seen++
				if !found {
					log = string(text)
				}
				visit(path, log)
			}
			return nil
		})
	}
	if seen < 200 {
		t.Fatalf("only %d logs were found", seen)
	}
}

func TestPiecesReadAsTheWholeLogDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	eachLog(t, func(name, log string) {
		pieces := cutUp(log, atOnce)
		got, want := signatures(texts(pieces)...), signatures(log)
		// Only a loop may count higher in pieces: one reading keeps only so many of its crashes.
		if isLoop := len(want) >= 100 || len(want) > 2 && len(slices.Compact(slices.Clone(want))) == 1; isLoop && len(got) > len(want) {
			got = slices.Concat(got[:len(want)-1], got[len(got)-1:])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: %d pieces hold\n%s\nwant\n%s", name, len(pieces), strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		if again := cutUp(log, func() int { return 1 + random.IntN(200) }); !reflect.DeepEqual(again, pieces) {
			t.Errorf("%s: small writes give other pieces", name)
		}
	})
}

func TestTheAnchorIsTheSameWhereverReadingBegan(t *testing.T) {
	above := strings.Repeat(chatter, 5000)
	for _, skip := range []int{0, 7, 4999 * len(chatter), len(above)} {
		pieces := cutUp((above + crash + above)[skip:], func() int { return 4096 })
		if len(pieces) != 1 || int(pieces[0].Sign)+skip != len(above) || int(pieces[0].End-pieces[0].Sign) != len(crash) || pieces[0].Head != crash {
			t.Errorf("from %d: %d pieces, or the wrong offsets", skip, len(pieces))
		}
	}
}

func TestLoopsAreCutCrashByCrash(t *testing.T) {
	for name, one := range map[string]string{
		"nothing between":    crash,
		"a signal":           chatter + strings.Replace(crash, "no crates\n", "runtime error: invalid memory address or nil pointer dereference\n[signal SIGSEGV: segmentation violation code=0x1 addr=0x18 pc=0x48ac15]\n", 1),
		"a chain":            chatter + "panic: jammed [recovered]\n\t" + crash,
		"exit status":        crash + "exit status 2\n",
		"headline alone":     "panic: runtime error: index out of range [3] with length 3\nexit status 2\nstarting again\nlistening\n",
		"record":             `{"level":"error","msg":"jammed","stacktrace":"main.weigh\n\t/src/press.go:46\nmain.main\n\t/src/main.go:14"}` + "\n",
		"logger's stack":     "09:00:01\tERROR\tjammed\nmain.weigh\n\t/src/press.go:46\nmain.main\n\t/src/main.go:14\n",
		"a line a frame":     "09:00:01 ERROR jammed\nat main.weigh (/src/press.go:46)\nat main.main (/src/main.go:14)\n",
		"a record for lines": `{"log":"` + strings.NewReplacer("\t", `\t`, "\n", `\n"}`+"\n"+`{"log":"`).Replace(crash) + `\n"}` + "\n",
	} {
		for _, n := range []int{3, 4, 250} {
			pieces := cutUp(strings.Repeat(one, n), atOnce)
			if found := signatures(texts(pieces)...); len(pieces) != n || len(found) != n || len(slices.Compact(found)) != 1 {
				t.Errorf("%s: %d crashes gave %d pieces, with %d crashes", name, n, len(pieces), len(found))
			}
		}
	}
}

// recovered is what loggers write of a panic that the service survives.
func recovered(words string, goroutine int) string {
	return fmt.Sprintf("2026/03/01 09:00:01 %s\ngoroutine %d [running]:\nmain.serve.func1()\n\t/src/main.go:7 +0x1d\npanic({0x1, 0x2})\n\t/go/src/runtime/panic.go:860 +0x13a\n"+
		"main.weigh(0x1)\n\t/src/press.go:46 +0x1d\ncreated by main.main in goroutine 1\n\t/src/main.go:9 +0x2b\n", words, goroutine)
}

func TestEachOfAStormKeepsItsOwnMessage(t *testing.T) {
	words := []string{
		"http: panic serving 127.0.0.1:4000: runtime error: integer divide by zero", "http: panic serving 127.0.0.1:4000: no crates",
		"ERROR recovered from a panic: jammed", "ERROR caught runtime error: index out of range [3] with length 3",
	}
	random := rand.New(rand.NewPCG(3, 4))
	var crashes []string
	for i := range 200 {
		crashes = append(crashes, recovered(words[random.IntN(len(words))], 2+i)+strings.Repeat(chatter, random.IntN(3)))
	}
	pieces := cutUp(strings.Join(crashes, ""), atOnce)
	if got, want := signatures(texts(pieces)...), signatures(crashes...); len(pieces) != len(crashes) || !slices.Equal(got, want) {
		t.Errorf("%d pieces hold\n%s\nwant\n%s", len(pieces), strings.Join(got[:20], "\n"), strings.Join(want[:20], "\n"))
	}
}

func TestChatterEndsAPiece(t *testing.T) {
	for _, line := range []string{chatter, "09:00:01 served a request (main.go:12) quickly\n"} {
		emitted := 0
		c := cut.New(func(cut.Piece) { emitted++ })
		fmt.Fprint(c, crash+strings.Repeat(line, 5))
		if end, ok := c.Pending(); !ok || end != int64(len(crash)) {
			t.Errorf("%q: the crash is pending until %d, %t", line, end, ok)
		}
		fmt.Fprint(c, strings.Repeat(line, 40))
		if emitted != 1 {
			t.Errorf("%q: %d pieces", line, emitted)
		}
	}
}

func TestUnfinished(t *testing.T) {
	for n := len("panic: "); n <= len(crash); n++ {
		c := cut.New(func(cut.Piece) { t.Fatal("Open ended the piece") })
		fmt.Fprint(c, crash[:n])
		if piece, ok := c.Open(); !ok || piece.Unfinished != (n < len(crash)) || piece.Text != crash[:n] {
			t.Errorf("after %q: open %t, %+v", crash[:n], ok, piece)
		}
	}
}

// A shipper may send a dump in two batches, and the first is ended unless it is unfinished.
func TestADumpThatPausesIsOneCrash(t *testing.T) {
	for _, dump := range sample.All() {
		if dump.Version != "v1.1.0" {
			continue
		}
		lines := slices.Collect(strings.Lines(dump.Text))
		for at := range min(len(lines), 50) {
			var pieces []cut.Piece
			c := cut.New(func(p cut.Piece) { pieces = append(pieces, p) })
			fmt.Fprint(c, strings.Join(lines[:at], ""))
			if open, ok := c.Open(); ok && !open.Unfinished {
				c.Flush()
			}
			fmt.Fprint(c, strings.Join(lines[at:], ""))
			c.Flush()
			if !slices.Equal(signatures(texts(pieces)...), signatures(dump.Text)) {
				t.Errorf("%s %s, paused before line %d, %.50q: %q", dump.Bug, dump.Version, at+1, lines[at], signatures(texts(pieces)...))
			}
		}
	}
}

func TestGoroutinesAfterAFlushAreNoSecondCrash(t *testing.T) {
	var pieces []cut.Piece
	c := cut.New(func(p cut.Piece) { pieces = append(pieces, p) })
	for _, text := range []string{crash, fmt.Sprintf(waiting, 2) + fmt.Sprintf(waiting, 3), crash} {
		fmt.Fprint(c, text)
		c.Flush()
	}
	if got, want := signatures(texts(pieces)...), signatures(crash, crash); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheVersionOutlastsTheLog(t *testing.T) {
	between := strings.Repeat(chatter, 3000)
	var versions []string
	for _, p := range cutUp("09:00:00 starting v1.4.2\n"+between+crash+"09:00:05 starting v1.5.0\n"+between+crash, atOnce) {
		versions = append(versions, p.Report.Crashes[0].Version)
	}
	if !slices.Equal(versions, []string{"v1.4.2", "v1.5.0"}) {
		t.Errorf("versions %q", versions)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	for name, more := range map[string]string{"dump": fmt.Sprintf(waiting, 2), "line": "x", "line of a dump": strings.ReplaceAll(fmt.Sprintf(waiting, 2), "\n", `\n`)} {
		var pieces []cut.Piece
		c := cut.New(func(p cut.Piece) { pieces = append(pieces, p) })
		fmt.Fprint(c, crash)
		for chunk := []byte(strings.Repeat(more, 1<<16/len(more))); c.Offset() < 2*cut.MaxText; {
			_, _ = c.Write(chunk)
			if c.Size() > 2*cut.MaxText {
				t.Fatalf("%s: it holds %d bytes", name, c.Size())
			}
		}
		fmt.Fprint(c, "\n"+crash)
		c.Flush()
		if len(pieces) < 2 || len(pieces) > 3 || c.Size() > 1<<20 {
			t.Errorf("%s: %d pieces, and %d bytes held after them", name, len(pieces), c.Size())
		}
		if name == "dump" && (len(pieces) != 2 || !pieces[0].Clipped) {
			t.Errorf("the dump gave %d pieces, or is not marked as clipped", len(pieces)-1)
		}
	}
}

func TestThinningLosesNoCrash(t *testing.T) {
	const stretch = 64 << 10
	quiet := strings.Repeat(chatter, 3000)
	for split := 0; split < len(crash); split += 7 {
		log := quiet[len(quiet)-2*stretch+split:] + crash + quiet
		var thinned []byte
		for text := range slices.Chunk([]byte(log), stretch) {
			thinned = append(thinned, cut.Thin(text)...)
		}
		pieces, want := cutUp(string(thinned), atOnce), cutUp(log, atOnce)
		if len(thinned) > len(log)*2/3 || !slices.Equal(texts(pieces), texts(want)) {
			t.Errorf("split after %d bytes: %d of %d bytes are left, with %q", split, len(thinned), len(log), signatures(texts(pieces)...))
		}
	}
}

func TestMayBelong(t *testing.T) {
	lines := crash + fmt.Sprintf(waiting, 2) + "SIGQUIT: quit\nWARNING: DATA RACE\nfatal error: out of memory\nruntime stack:\n"
	for line := range strings.Lines(lines) {
		for _, wrapped := range []string{line, "2026-03-01T09:00:01Z stderr F " + line, fmt.Sprintf(`{"log":%q,"stream":"stderr"}`, line)} {
			if line != "\n" && !cut.MayBelong(wrapped) {
				t.Errorf("%q is part of a crash", wrapped)
			}
		}
	}
	for _, line := range []string{"", chatter, "done (3 of 4)", `{"caller":"main.go:12","msg":"done (at last)"}`, "main.go:12: listening"} {
		if cut.MayBelong(line) {
			t.Errorf("%q is no part of a crash", line)
		}
	}
}

// BenchmarkQuietLog compares cutting a log that has no crash with reading it.
func BenchmarkQuietLog(b *testing.B) {
	log := []byte(strings.Repeat(chatter, 1<<17))
	b.Run("cut", func(b *testing.B) {
		b.SetBytes(int64(len(log)))
		for c := cut.New(nil); b.Loop(); {
			_, _ = c.Write(log)
		}
	})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(log)))
		for text := string(log); b.Loop(); {
			_, _ = parse.Read(strings.NewReader(text))
		}
	})
}

func TestCuttingGoesOnAfterADiscard(t *testing.T) {
	var signs []int64
	c := cut.New(func(p cut.Piece) { signs = append(signs, p.Sign) })
	_, _ = c.Write([]byte(crash))
	c.Discard()
	_, _ = c.Write([]byte(crash))
	c.Flush()
	if !slices.Equal(signs, []int64{int64(len(crash))}) {
		t.Errorf("got crashes at %v, want only the second", signs)
	}
}
