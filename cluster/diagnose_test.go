package cluster_test

import (
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
)

func TestSuspectInMapCode(t *testing.T) {
	got := cluster.Diagnose(recorded(t, "map-race", "v1.2.0"), shelf).Suspects
	if len(got) == 0 || got[0].Frame.Name() != "stats.(*Views).Add" || !strings.Contains(got[0].Reason, "is in map code") {
		t.Errorf("got %+v", got)
	}
}

func TestSuspectHoldsTheSameObject(t *testing.T) {
	const server, mapType = 0xc000120000, 0x16f4d40
	goroutine := func(stack string, args ...uint64) parse.Goroutine {
		g := parse.Goroutine{Count: 1, State: "select", Frames: frames(stack)}
		g.Frames[0].Args = args
		return g
	}
	c := crash(mapRead, "runtime.mapaccess1 x.io/rpc.(*Server).Routes main.metrics")
	c.Frames[0].Args, c.Frames[1].Args = []uint64{mapType}, []uint64{server, 3}
	c.Goroutines = []parse.Goroutine{
		{Count: 1, Frames: c.Frames},
		goroutine("~jobs.(*Queue).work", 0xc000999000, mapType, 3),
		goroutine("x.io/rpc.(*Server).Serve main.listen", server),
	}
	got := cluster.Diagnose(c, shelf).Suspects
	if len(got) != 1 || got[0].Frame.Func != "main.listen" || !strings.Contains(got[0].Reason, "0xc000120000") {
		t.Errorf("got %+v", got)
	}
}

func TestUpstream(t *testing.T) {
	got := cluster.Diagnose(recorded(t, "upstream", "v1.2.0"), cluster.Options{}).Upstream
	if got == nil || got.Module != "github.com/inkwell/markup" || got.Version != "v1.5.2" || got.Frame.Name() != "markup.(*parser).link" {
		t.Errorf("got %+v", got)
	}
	if got := cluster.Diagnose(recorded(t, "nil-author", "v1.2.0"), cluster.Options{}).Upstream; got != nil {
		t.Errorf("the project's own crash is blamed on %+v", got)
	}
}

func TestInnocent(t *testing.T) {
	for c, want := range map[*parse.Crash]string{
		recorded(t, "out-of-memory", "v1.0.0"):                              "heap profile",
		crash("fatal error: thread exhaustion", "~a.f"):                     "thread",
		crash("fatal error: found pointer to free object", "runtime.sweep"): "data race",
	} {
		if got := cluster.Diagnose(c, shelf).Innocent; !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", c.Message, got, want)
		}
	}
	if got := cluster.Diagnose(recorded(t, "series-cycle", "v1.0.0"), shelf).Innocent; got != "" {
		t.Errorf("a stack overflow is excused: %s", got)
	}
}
