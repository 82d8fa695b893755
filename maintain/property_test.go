package maintain_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

// A game plays random things on a shop. Each report has a word, a version, a branch and a pod of its own, by which it can be looked for.
type game struct {
	shop
	source  string
	random  *rand.Rand
	clock   *clocktest.Clock
	posted  int
	reports []*store.Report
	// gone lists the texts that must be nowhere.
	gone []string
}

func (g *game) ownWord() string {
	return "w" + strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprint(1000+g.posted)) + "z"
}

func (g *game) submission() ingest.Submission {
	g.posted++
	bug, word := g.random.IntN(3), g.ownWord()
	text := fmt.Sprintf("panic: no shelf %q in aisle %c\n\ngoroutine 1 [running]:\nmain.pay%d()\n\t/src/%s/pay.go:7 +0x1d\nmain.%s()\n\t/src/main.go:9 +0x17\n",
		word, 'A'+bug, bug, []string{"till", "kiosk"}[g.random.IntN(2)], []string{"main", "serve"}[g.random.IntN(2)])
	s := ingest.Submission{
		Reading: must(ingest.Read(strings.NewReader(text))), Trusted: g.random.IntN(6) > 0, Version: fmt.Sprintf("v%d.%d.0", 1+g.random.IntN(3), 1000+g.posted),
		Labels: label.Line(label.Environment, []string{"staging", "production"}[g.random.IntN(2)]) + label.Line(label.Pod, "pod-"+word),
	}
	if g.random.IntN(6) == 0 {
		s.Branch = "try-" + word
	}
	return s
}

func (g *game) post() {
	if r := must(g.in.Submit(g.t.Context(), g.current(), g.submission())); r.ID != "" {
		g.reports = append(g.reports, r)
	}
}

func (g *game) storm() {
	s := g.submission()
	s.Live, s.Trusted = true, true
	must(g.in.SubmitAll(g.t.Context(), g.current(), slices.Repeat([]ingest.Submission{s}, 110)))
}

func (g *game) current() *store.Project { return must(g.db.ProjectByID(g.t.Context(), g.project.ID)) }

func (g *game) clusters() []int64 { return must(g.db.ClusterIDs(g.t.Context(), g.project.ID)) }

func (g *game) anyCluster() *triage.Cluster {
	for len(g.clusters()) == 0 {
		g.post()
	}
	ids := g.clusters()
	return must(g.db.Cluster(g.t.Context(), ids[g.random.IntN(len(ids))]))
}

func (g *game) merge() {
	if from, into := g.anyCluster(), g.anyCluster(); from.ID != into.ID {
		must(g.Merge(g.t.Context(), []int64{from.ID}, into.ID, ""))
	}
}

// undo takes back a merge that is offered, which must not fail.
func (g *game) undo() {
	for _, id := range g.clusters() {
		if merges := must(g.Merges(g.t.Context(), must(g.db.Cluster(g.t.Context(), id)))); len(merges) > 0 {
			must(g.Unmerge(g.t.Context(), merges[g.random.IntN(len(merges))].OtherID, ""))
			return
		}
	}
}

func (g *game) split() {
	c := g.anyCluster()
	crashes := must(g.db.CrashesBefore(g.t.Context(), c, "", nil, 20))
	if len(crashes) == 0 {
		return
	}
	crash := crashes[g.random.IntN(len(crashes))]
	part := []store.Selection{{Crashes: []triage.CrashID{crash.ID}}, {Signatures: []string{crash.Signature}}}[g.random.IntN(2)]
	if _, err := g.Split(g.t.Context(), c.ID, part, ""); err != nil {
		if _, refused := errors.AsType[*problem.Error](err); !refused {
			g.t.Fatal(err)
		}
	}
}

func (g *game) resolveOne() { g.resolve(g.anyCluster().ID, fmt.Sprintf("v%d.0.0", 2+g.random.IntN(2))) }

func (g *game) deleteOne() {
	if len(g.reports) == 0 {
		return
	}
	at := g.random.IntN(len(g.reports))
	r := g.reports[at]
	g.reports = slices.Delete(g.reports, at, at+1)
	if len(must(g.db.ReportsByID(g.t.Context(), g.project.ID, []string{r.ID}))) > 0 { // else a rule or retention has taken it
		g.check(g.DeleteReports(g.t.Context(), g.project.ID, []string{r.ID}))
		g.gone = append(g.gone, strings.Split(r.Crashes[0].Message, `"`)[1], r.Version)
	}
}

func (g *game) retain() {
	before := g.clock.Now().Add(-8 * time.Minute)
	must(g.db.DropOldText(g.t.Context(), before.Add(4*time.Minute)))
	must(g.db.DropOldReports(g.t.Context(), g.project.ID, before))
}

// counts maps each cluster to its crashes.
func (g *game) counts() map[int64]int64 {
	counts := map[int64]int64{}
	for id, c := range must(g.db.ClustersByID(g.t.Context(), g.clusters())) {
		counts[id] = c.Count
	}
	return counts
}

// applyRule previews a rule, applies it, and deletes it again. Each cluster must lose just what the preview said.
func (g *game) applyRule() {
	ctx := g.t.Context()
	r := &rule.Rule{
		Action: []rule.Action{rule.Group, rule.Ignore, rule.Drop}[g.random.IntN(3)],
		Conditions: []rule.Conditions{
			{File: "kiosk"}, {Function: "pay1"}, {Function: "serve", Message: "aisle"}, {Message: g.ownWord()}, {Labels: label.Line(label.Environment, "staging")},
		}[g.random.IntN(5)],
	}
	plan, want := must(g.PreviewRule(ctx, g.current(), r)), g.counts()
	added := must(g.AddRule(ctx, g.current(), r, maintain.Application{Apply: true, Plan: plan.Token}))
	for _, catch := range plan.Catches {
		want[catch.Cluster.ID] -= catch.Count
		if r.Action != rule.Drop {
			want[added.ClusterID] += catch.Count
		}
	}
	maps.DeleteFunc(want, func(_, count int64) bool { return count == 0 })
	if got := g.counts(); !maps.Equal(got, want) {
		g.t.Errorf("to %s where %s: the clusters have %v, and the preview said %v", r.Action, r.Conditions, got, want)
	}
	g.check(g.DeleteRule(ctx, g.project.ID, added.ID))
}

// checkDerived works out from each cluster's crashes what its row says.
func (g *game) checkDerived() {
	ctx := g.t.Context()
	for _, c := range must(g.db.ClustersByID(ctx, g.clusters())) {
		var versions []string
		for _, tally := range must(g.db.Tallies(ctx, c.ID, 10_000)) {
			versions = append(versions, tally.Version)
		}
		slices.SortFunc(versions, version.Compare)
		if versions = slices.Compact(versions); !slices.Equal(versions, c.Versions) {
			g.t.Errorf("cluster %d lists %v, and its crashes have %v", c.ID, c.Versions, versions)
		}
		crashes := must(g.db.CrashesBefore(ctx, c, "", nil, 10_000))
		isNamedFor := func(crash *store.Crash) bool { return crash.Message == c.Message }
		if len(crashes) > 0 && must(g.db.CountUnkept(ctx, c.ID)).Count == 0 && !slices.ContainsFunc(crashes, isNamedFor) {
			g.t.Errorf("cluster %d is named %q, for none of its crashes", c.ID, c.Message)
		}
		hasFix := func(a store.Alike) bool {
			return triage.JudgeFix(c, triage.Crash{Version: a.Version}).State == triage.HasFix && (a.Trusted || c.Flag != triage.FlagRegression)
		}
		if c.Flag != "" && !slices.ContainsFunc(must(g.db.LatestCrashes(ctx, c.ID, time.Time{})), hasFix) {
			g.t.Errorf("cluster %d is flagged %s, and no crash of its own has the fix %v", c.ID, c.Flag, c.FixedIn)
		}
	}
	var export strings.Builder
	g.check(g.db.Export(ctx, &export))
	for _, text := range g.gone {
		if at := strings.Index(export.String(), text); at >= 0 {
			before := export.String()[:at]
			g.t.Errorf("%s was deleted, and is still in %.40s: %s", text, before[strings.LastIndex(before, `{"table"`):], before[strings.LastIndexByte(before, '\n')+1:])
		}
	}
	storetest.CheckConsistent(g.t, g.source)
}

func TestDerivedStateFollowsTheCrashes(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("DEJAPANIC_TEST_SEEDS"))
	for seed := range uint64(max(seeds, 2)) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			onEach(t, func(s shop, source string) {
				g := &game{shop: s, source: source, random: rand.New(rand.NewPCG(seed, 7)), clock: clocktest.Stopped(time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC))}
				s.db.SetClock(g.clock)
				moves := []struct {
					name   string
					play   func()
					weight int
				}{
					{"post", g.post, 12}, {"storm", g.storm, 1}, {"merge", g.merge, 3}, {"undo", g.undo, 3}, {"split", g.split, 3},
					{"resolve", g.resolveOne, 3}, {"delete", g.deleteOne, 4}, {"retention", g.retain, 1}, {"rule", g.applyRule, 2},
				}
				var deck, played []int
				for i, move := range moves {
					deck = append(deck, slices.Repeat([]int{i}, move.weight)...)
				}
				for range 60 {
					played = append(played, deck[g.random.IntN(len(deck))])
					g.clock.Advance(time.Minute)
					move := moves[played[len(played)-1]]
					move.play()
					g.checkDerived()
					if s.t.Failed() {
						s.t.Fatalf("after step %d, a %s", len(played), move.name)
					}
				}
			})
		})
	}
}
