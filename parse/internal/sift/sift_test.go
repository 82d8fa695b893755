package sift

import (
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEachSignIsFoundAtEveryOffset(t *testing.T) {
	findsEach(t, crashes, signs)
	findsEach(t, startUps, startUpSigns)
}

func findsEach(t *testing.T, search *searcher, signs []sign) {
	for i, s := range signs {
		if len(s.text) < minSign {
			t.Errorf("%s: its text is too short for the search", s.name)
		}
		for _, after := range []string{"", "\n" + strings.Repeat("-", 2*stride)} {
			for before := range 2 * stride {
				text := []byte(strings.Repeat("\n", before) + s.example + after)
				if at := search.next(text, 0, len(text)); at == len(text) || search.signAt(text, at) != &signs[i] {
					t.Fatalf("%s: not the first sign of %q", s.name, text)
				}
			}
		}
	}
}

func TestALoggingCallsLocationIsNoSign(t *testing.T) {
	for _, line := range []string{
		"    press_test.go:41: weighed 7 apples",
		"I0506 09:00:01.118204       1 sync.go:88] resync finished",
		`{"caller":"press/queue.go:77","msg":"drained"}`,
		"level=info msg=drained caller=queue.go:77",
		"09:00:01\tINFO\tpress/queue.go:77\tdrained",
		"09:00 INF press/queue.go:77 > drained",
	} {
		if HasSign([]byte(line + "\n")) {
			t.Errorf("a sign in %q", line)
		}
	}
}

type record struct {
	passages []Passage
	mentions []string
}

func (r *record) Passage(p Passage) { r.passages = append(r.passages, p) }
func (r *record) Text([]byte, bool) {}

func (r *record) HasBareVersion() bool { return false }

func (r *record) Mention(line string) { r.mentions = append(r.mentions, line) }

func scan(t *testing.T, log io.Reader) (r record) {
	t.Helper()
	if err := Scan(log, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOnlyTheEndsAndWhatIsNearASignArePassedOn(t *testing.T) {
	noise := strings.Repeat("all is well\n", 10*Reach/12)
	log := noise + "orchard v1.2.3\n" + noise + "panic: no crates\n" + noise
	got := scan(t, strings.NewReader(log))
	if len(got.passages) != 3 || !strings.Contains(got.passages[1].Text, "panic: no crates\n") || !reflect.DeepEqual(got.mentions, []string{"orchard v1.2.3"}) {
		t.Fatalf("%d passages, mentions %q", len(got.passages), got.mentions)
	}
	total := 0
	for _, p := range got.passages {
		total += p.Skipped + len(p.Text)
		if !strings.HasPrefix(p.Text, "all is well\n") || !strings.HasSuffix(p.Text, "\n") || len(p.Text) > 2*Reach+100 {
			t.Errorf("a passage of %d bytes: %.20q", len(p.Text), p.Text)
		}
	}
	if total != len(log) {
		t.Errorf("%d of %d bytes are accounted for", total, len(log))
	}
	if slowly := scan(t, iotest.OneByteReader(strings.NewReader(log))); !reflect.DeepEqual(got, slowly) {
		t.Error("read a byte at a time, it differs")
	}
}

func TestALongPassageComesWholeInPieces(t *testing.T) {
	for _, joint := range []string{"\n", " "} {
		log := strings.Repeat("goroutine 7 [select]:"+joint, 3*MaxPassage/22)
		var joined strings.Builder
		passages := scan(t, strings.NewReader(log)).passages
		for i, p := range passages {
			joined.WriteString(p.Text)
			if last := i == len(passages)-1; p.Continued == last || p.MidLine != (joint == " " && !last) {
				t.Errorf("joined by %q, piece %d: continued %v, in a line %v", joint, i, p.Continued, p.MidLine)
			}
		}
		if joined.String() != log || len(passages) < 3 {
			t.Errorf("joined by %q: %d pieces of %d bytes in all", joint, len(passages), joined.Len())
		}
	}
}
