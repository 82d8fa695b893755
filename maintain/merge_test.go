package maintain_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A shop is a project whose bugs all lie in one function, so that their clusters are neighbours.
type shop struct {
	*maintain.Service
	t       *testing.T
	db      *store.DB
	in      *ingest.Ingester
	project *store.Project
}

func onEach(t *testing.T, test func(s shop, source string)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, source string) {
		opened := must(store.Open(t.Context(), source))
		defer opened.Close()
		db := opened
		test(shop{maintain.New(db, nil), t, db, ingest.New(opened, ingest.Options{}), must(db.EnsureProject(t.Context(), "acme/shop"))}, source)
		storetest.CheckConsistent(t, source)
	})
}

var failures = []string{"index out of range [1] with length 1", "integer divide by zero", "slice bounds out of range [:2] with capacity 1",
	"invalid memory address or nil pointer dereference", "negative shift amount", "makeslice: len out of range"}

func (s shop) crash(bug int, version string, times int) *store.Report {
	text := "panic: runtime error: " + failures[bug] + "\n\ngoroutine 1 [running]:\nmain.pay()\n\t/src/pay.go:7 +0x1d\nmain.main()\n\t/src/main.go:9 +0x17\n"
	submission := ingest.Submission{Reading: must(ingest.Read(strings.NewReader(text))), Version: version, Trusted: true}
	return must(s.in.SubmitAll(s.t.Context(), s.project, slices.Repeat([]ingest.Submission{submission}, times)))[0]
}

func (s shop) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s shop) stands(id int64) string {
	c := must(s.db.Cluster(s.t.Context(), id))
	return strings.TrimSpace(fmt.Sprint(c.Status, " ", c.Flag))
}

func (s shop) resolve(id int64, version string) {
	must(s.Edit(s.t.Context(), id, triage.Edit{Status: new(triage.StatusResolved), FixedIn: &[]string{version}}))
}

// picture is all that anyone can see of some clusters, but their history.
func (s shop) picture(ids []int64) (lines []string) {
	ctx := s.t.Context()
	for _, id := range ids {
		c := must(s.db.Cluster(ctx, id))
		line := fmt.Sprint(c.ID, c.Title, c.Status, c.Flag, c.FixedIn, c.ResolvedAt, c.Count, c.Versions, c.FirstSeen, c.LastSeen,
			must(s.db.Neighbours(ctx, []int64{id})), must(s.db.Tallies(ctx, id, 100)), must(s.db.IsKeptApart(ctx, id)))
		for _, issue := range c.Issues {
			line += " #" + fmt.Sprint(issue.Number)
		}
		for _, g := range must(s.db.Signatures(ctx, id, 100)) {
			line += fmt.Sprint(" ", g.Value, g.Pinned)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestAnyMergesAndTheirUndoingRestoreEverything(t *testing.T) {
	onEach(t, func(s shop, _ string) {
		ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
		var ids []int64
		for bug := range failures {
			ids = append(ids, s.crash(bug, fmt.Sprintf("v%d.0.0", 1+bug), 1+bug%2).Crashes[0].ClusterID)
		}
		pick := func() int64 { return ids[random.IntN(len(ids))] }
		for round := range 12 {
			issue := &triage.Issue{Repo: "acme/shop", Number: 1 + random.IntN(3)}
			linked := pick()
			if s.check(s.Link(ctx, linked, issue, "")); round%3 == 0 {
				s.check(s.Unlink(ctx, linked, issue.ID, ""))
			}
			s.resolve(pick(), fmt.Sprintf("v%d.0.0", 1+random.IntN(6)))
			must(s.Edit(ctx, pick(), triage.Edit{Status: new([]triage.Status{triage.StatusOpen, triage.StatusIgnored}[random.IntN(2)])}))
			if a, b := pick(), pick(); a != b && round%4 == 0 {
				s.check(s.Distinguish(ctx, a, b, ""))
			}
			before := s.picture(ids)

			// Two groups are merged, and the merges undone in any order.
			order := slices.Clone(ids)
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			must(s.Merge(ctx, order[2:4], order[0], ""))
			must(s.Merge(ctx, order[4:], order[1], ""))
			for _, i := range random.Perm(4) {
				must(s.Unmerge(ctx, order[2+i], ""))
			}
			if diff := cmp.Diff(before, s.picture(ids)); diff != "" {
				s.t.Fatalf("round %d, %v:\n%s", round, order, diff)
			}
		}
	})
}

func TestAnUndoLeavesWhatAnotherMergeBrought(t *testing.T) {
	onEach(t, func(s shop, _ string) {
		ctx := t.Context()
		a, b, c := s.crash(0, "v2.0.0", 1).Crashes[0].ClusterID, s.crash(1, "v3.3.0", 1).Crashes[0].ClusterID, s.crash(2, "v3.4.0", 1).Crashes[0].ClusterID
		s.resolve(a, "v2.2.0")
		for _, id := range []int64{b, c} {
			s.check(s.Link(ctx, id, &triage.Issue{Repo: "acme/shop", Number: 120}, ""))
		}
		must(s.Merge(ctx, []int64{b, c}, a, ""))
		for _, step := range []struct {
			undo int64
			want string
		}{{b, "open regression 1"}, {c, "resolved 0"}} {
			must(s.Unmerge(ctx, step.undo, ""))
			if got := fmt.Sprint(s.stands(a), " ", len(must(s.db.Cluster(ctx, a)).Issues)); got != step.want {
				s.t.Errorf("got %q, want %q", got, step.want)
			}
		}
	})
}

func TestAFlagGoesWithItsReport(t *testing.T) {
	onEach(t, func(s shop, _ string) {
		id := s.crash(0, "v1.0.0", 1).Crashes[0].ClusterID
		s.resolve(id, "v2.0.0")
		first, second := s.crash(0, "v2.0.0", 1), s.crash(0, "v2.1.0", 1)
		for i, want := range []string{"open regression", "resolved"} {
			if s.check(s.DeleteReports(t.Context(), s.project.ID, []string{[]string{first.ID, second.ID}[i]})); s.stands(id) != want {
				s.t.Errorf("after deletion %d it is %q, want %q", i, s.stands(id), want)
			}
		}
	})
}

func TestAMoveThatWasCutShortIsResumed(t *testing.T) {
	onEach(t, func(s shop, source string) {
		ctx := t.Context()
		large, small := s.crash(0, "v1.0.0", 600).Crashes[0].Answer.Cluster, s.crash(1, "v1.0.0", 1).Crashes[0].Answer.Cluster
		s.check(s.db.Update(ctx, s.project.ID, func(tx *store.Tx) error {
			s.check(maintain.MergeUnpinned(ctx, tx, large, small, ""))
			_, err := maintain.Settle(ctx, tx)
			return err
		}))
		s.crash(0, "v1.0.0", 1)
		s.check(s.Resume(ctx))
		if count := must(s.db.Cluster(ctx, large.ID)).Count; count != 602 || storetest.Count(s.t, source, "cluster_moves") != 0 {
			s.t.Errorf("it has %d crashes", count)
		}
	})
}
