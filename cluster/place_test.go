package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/memindex"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
)

func TestSampleGroupsByBugInAnyOrder(t *testing.T) {
	dumps := sample.All()
	var fingerprints []*cluster.Fingerprint
	for _, dump := range dumps {
		fingerprints = append(fingerprints, cluster.NewFingerprint(read(t, dump.Text)))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 40 {
		opts := []cluster.Options{shelf, {}}[round%2]
		var index memindex.Index
		bugs, clusters := map[int64]string{}, map[string]int64{}
		for _, i := range random.Perm(len(dumps)) {
			match, err := index.Add(t.Context(), fingerprints[i], opts)
			if err != nil {
				t.Fatal(err)
			}
			bug := dumps[i].Bug
			if other, ok := bugs[match.Cluster]; ok && other != bug {
				t.Fatalf("%s of %s joined %s: %s", bug, dumps[i].Version, other, match.Reason)
			}
			if id, ok := clusters[bug]; ok && id != match.Cluster {
				t.Fatalf("%s of %s was split off: %s", bug, dumps[i].Version, match.Reason)
			}
			bugs[match.Cluster], clusters[bug] = bug, match.Cluster
		}
	}
}

func TestEveryDriftIsFoundThroughTheIndex(t *testing.T) {
	for _, p := range oneBug {
		if got := group(t, new(memindex.Index), p.a, p.b) + group(t, new(memindex.Index), p.b, p.a); got != "[1 1][1 1]" {
			t.Errorf("%s: got clusters %s", p.name, got)
		}
	}
}

func TestPartialCrashDoesNotJoinTwoBugs(t *testing.T) {
	const inner = "x.io/db.free x.io/db.spill x.io/db.Commit "
	for name, c := range map[string][3]*parse.Crash{
		"cut":         {crash(outOfRange, inner+"..."), crash(outOfRange, inner+"~a.Save"), crash(outOfRange, inner+"~b.Purge")},
		"no headline": {crash("", "~a.get ~a.Load"), crash(nilPointer, "~a.get ~a.Load"), crash(outOfRange, "~a.get ~a.Load")},
	} {
		if got := group(t, new(memindex.Index), c[0], c[1], c[2]); got != "[1 1 2]" {
			t.Errorf("%s, first: got clusters %s", name, got)
		}
		if got := group(t, new(memindex.Index), c[1], c[2], c[0]); got != "[1 2 3]" {
			t.Errorf("%s, last: got clusters %s", name, got)
		}
	}
}

func TestNameInAMessageIsFoundAmongOtherFailuresOfItsStack(t *testing.T) {
	word := func(n int) string { return fmt.Sprintf("%c%cx", 'a'+n%26, 'a'+n/26) }
	for _, others := range []int{16, 100} {
		var index memindex.Index
		for n := range others {
			group(t, &index, crash(fmt.Sprintf("%[1]sa %[1]sb %[1]sc", word(n)), "main.main:main:9"))
		}
		for n := range 20 {
			got := group(t, &index, crash("no such shelf: "+word(n), "main.main:main:9"))
			if want := fmt.Sprint([]int{others + 1}); got != want {
				t.Fatalf("beside %d others, report %d got cluster %s, want %s", others, n, got, want)
			}
		}
	}
}

func TestNamesSeenInOneBuildAreNoRename(t *testing.T) {
	old := func(version string) *parse.Crash { return in(version, crash(unusual, "~a.verify ~a.Load")) }
	renamed := in("v2.0.0", crash(unusual, "~a.reconcile ~a.Load"))
	if got := group(t, new(memindex.Index), old("v1.0.0"), renamed); got != "[1 1]" {
		t.Errorf("with the old name gone, got clusters %s", got)
	}
	if got := group(t, new(memindex.Index), old("v1.0.0"), old("v2.0.0"), renamed); got != "[1 1 2]" {
		t.Errorf("with both names in v2.0.0, got clusters %s", got)
	}
}

func TestStatementsUnderOneSignatureStayApart(t *testing.T) {
	const (
		first   = "nil | ~a.get:a:5 ~a.Load | >b.c(); d.e()"
		second  = "nil | ~a.get:a:6 ~a.Load | b.c(); >d.e()"
		unknown = "nil | ~a.get:a:40 ~a.Load"
	)
	for want, crashes := range map[string][]string{
		"[1 2 1 2]": {first, second, first, second},
		"[1 1 2 1]": {unknown, first, second, unknown},
		"[1 2 3]":   {first, second, unknown},
		"[1 2 2]":   {first, second, "nil | ~a.get:a:6 ~a.Load"},
	} {
		var index memindex.Index
		var got []int64
		for _, text := range crashes {
			match, err := index.Add(t.Context(), exampleCrash(text), shelf)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, match.Cluster)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q: got clusters %v, want %s", crashes, got, want)
		}
	}
}

func TestLeakProfileIsKnownByItsLeaks(t *testing.T) {
	const healthy = "40 chan send | ~jobs.publish"
	got := group(t, new(memindex.Index),
		dump(healthy, "1 chan receive (leaked) | ~a.watch.func1"), dump(healthy, "1 select (leaked) | ~b.poll.func1"),
		dump("3 chan receive (leaked) | ~a.watch.func1"))
	if got != "[1 2 1]" {
		t.Errorf("got clusters %s", got)
	}
}

func TestClustersDoNotChain(t *testing.T) {
	got := group(t, new(memindex.Index),
		crash(outOfRange, "~a.first ~a.Cancel"), crash(outOfRange, "~a.first ~a.Ship ~a.Cancel"), crash(outOfRange, "~a.first ~a.Ship"))
	if got != "[1 1 2]" {
		t.Errorf("got clusters %s", got)
	}
}

func place(t *testing.T, index cluster.Index, c *parse.Crash) cluster.Placement {
	t.Helper()
	p, err := cluster.Place(t.Context(), index, cluster.NewFingerprint(c), shelf)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestIncompleteCrashIsOnlySuggested(t *testing.T) {
	var index memindex.Index
	group(t, &index, recorded(t, "nil-author", "v1.2.0"), crash(mapRead, "~b.get"), recorded(t, "map-race", "v1.2.0"))
	start, _, _ := strings.Cut(sample.Text("map-race", "v1.2.0"), sample.Module)
	p := place(t, &index, read(t, start))
	if p.Cluster != 0 || p.Represents || len(p.Similar) != 2 || p.Similar[0].Cluster != 3 {
		t.Errorf("got %+v, want no cluster, and the two map races suggested", p)
	}
}

func TestSimilar(t *testing.T) {
	var index memindex.Index
	group(t, &index, recorded(t, "import-nil-map", "v1.0.0"), recorded(t, "nil-cover", "v1.0.0"), crash(mapWrite, "~a.put"), crash(nilPointer, "~z.other main.main"))
	for want, c := range map[int64]*parse.Crash{
		1: recorded(t, "import-short-row", "v1.1.0"),
		2: recorded(t, "nil-author", "v1.1.0"),
		3: crash(mapRead, "~b.get"),
	} {
		if p := place(t, &index, c); p.Cluster != 0 || !p.Represents || len(p.Similar) != 1 || p.Similar[0].Cluster != want {
			t.Errorf("got %+v, want a new cluster that is similar to %d alone", p, want)
		}
	}
}

func TestMergedClusterMatchesByEachRepresentative(t *testing.T) {
	var index memindex.Index
	id := index.File(cluster.NewFingerprint(recorded(t, "nil-cover", "v1.0.0")), 0)
	index.File(cluster.NewFingerprint(recorded(t, "nil-author", "v1.0.0")), id)
	if p := place(t, &index, recorded(t, "nil-author", "v2.0.0")); p.Cluster != id || len(p.Similar) != 0 {
		t.Errorf("got %+v", p)
	}
}

func TestMatchIsFoundInACrowd(t *testing.T) {
	index := crowd(2000, true)
	if p := place(t, index, crowded("~p1500.f1500 ~jobs.retry", 1500, true)); p.Cluster != 1501 {
		t.Errorf("got %+v", p)
	}
}

type brokenIndex struct{ cluster.Index }

func (brokenIndex) Lookup(context.Context, []int64, int) (map[int64][]int64, error) {
	return nil, context.Canceled
}

func TestPlaceReturnsTheIndexsError(t *testing.T) {
	_, err := cluster.Place(t.Context(), brokenIndex{}, cluster.NewFingerprint(crash(nilPointer, "~a.get")), shelf)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
