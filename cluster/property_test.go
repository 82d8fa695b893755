package cluster_test

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/parse"
)

// anyCrash draws from few words, so that two crashes often have much in common.
var anyCrash = rapid.Custom(func(t *rapid.T) *parse.Crash {
	stack := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields(`
		~a.year:a:1 ~a.leapYear:a:2 ~a.(*C).Get:a:3 ~a.(*C).Get.func1:a:4 ~a.(*C).Get-fm ~b.(*C).Get:a:3 ~b.year:b:1 ~must.Hold ~c.At[...]
		x.io/m.link x.io/m.Render main.main panic runtime.throw strings.Repeat sync.(*Mutex).Lock log.Panicf . ( ][ a/b`)), 0, 5),
		func(words []string) string { return strings.Join(words, " ") })
	c := dump("1 running | "+stack.Draw(t, "failing"), "2 chan send | "+stack.Draw(t, "other"))
	c.Kind = rapid.SampledFrom([]parse.Kind{parse.KindPanic, parse.KindPanic, parse.KindFatal, parse.KindRace, parse.KindDump, parse.KindTimeout}).Draw(t, "kind")
	c.Message = rapid.SampledFrom([]string{nilPointer, unusual, "", "bad genre a", "bad genre b", "close of nil channel", "stack overflow", "concurrent map writes"}).Draw(t, "message")
	c.Previous, c.Truncated = c.Goroutines[1].Frames, rapid.Bool().Draw(t, "cut")
	return c
})

func TestCompareProperties(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "5000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		first, second := anyCrash.Draw(t, "first"), anyCrash.Draw(t, "second")
		if rapid.Bool().Draw(t, "alike") {
			second.Kind, second.Message = first.Kind, first.Message
		}
		a, b := cluster.NewFingerprint(first), cluster.NewFingerprint(second)
		got := cluster.Compare(a, b, shelf)
		if reversed := cluster.Compare(b, a, shelf); got.Same != reversed.Same {
			t.Fatalf("the order matters: %q and %q", got.Reason, reversed.Reason)
		}
		if got.Same != (got.Score >= 0.8) || got.Score < 0 || got.Score > 1 || got.Reason == "" {
			t.Fatalf("got %+v", got)
		}
		if cluster.Compare(a, a, shelf).Same == a.Incomplete {
			t.Fatalf("incomplete and the same as itself: %t", a.Incomplete)
		}
		if a.Title(shelf) == "" {
			t.Fatal("no title")
		}
		if h := hang.Explain(first, hang.Options{}); h != nil && (h.Summary == "" || h.Cause != "") {
			t.Fatalf("without the source, got %+v", h)
		}
	})
}
