package ingest_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

func labels(pairs ...string) label.Set { return must(label.Parse(pairs)) }

// stopClock keeps a test's storm within one hour.
func (s site) stopClock() *clocktest.Clock {
	clock := clocktest.Stopped(time.Date(2026, time.March, 1, 12, 30, 0, 0, time.UTC))
	s.db.SetClock(clock)
	return clock
}

func live(text, key string, pairs ...string) ingest.Submission {
	return ingest.Submission{Reading: read(text), Key: key, Trusted: true, Live: true, Labels: labels(pairs...)}
}

// storm sends a crash so many times, each with its own key and trace, from two pods, and returns the last answer.
func (s site) storm(function string, n int) *store.Report {
	all := make([]ingest.Submission, n)
	for i := range all {
		key := fmt.Sprint(function, i)
		all[i] = live(dump(nilPointer, function), key, "environment=production", fmt.Sprint("pod=web-", i%2), "trace_id="+key)
	}
	return must(s.SubmitAll(s.t.Context(), s.project, all))[n-1]
}

func (s site) cluster(r *store.Report) *triage.Cluster {
	return must(s.db.Cluster(s.t.Context(), r.Crashes[0].ClusterID))
}

func (s site) breakdown(r *store.Report) label.Breakdown {
	return must(s.db.LabelCounts(s.t.Context(), s.cluster(r).ID))
}

func TestAStormIsCountedInFullAndSampled(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		clock, ctx, crash := s.stopClock(), t.Context(), dump(nilPointer, "pay")
		last := s.storm("pay", 250)
		s.equal("the last", []any{last.ID, last.Crashes[0].Verdict, last.Crashes[0].Answer.Cluster.Count, len(last.Warnings)}, "[ known 250 1]")
		s.equal("kept", storetest.Count(t, s.source, "reports"), 101)
		s.equal("rows of counts", storetest.Count(t, s.source, "dropped_crashes"), 2)
		s.equal("labels", s.breakdown(last), "{[{environment [{production 250}] 0} {pod [{web-0 125} {web-1 125}] 0} {trace_id [] 250}] 0}")
		s.equal("hours", must(s.db.Hours(ctx, s.cluster(last).ID, clock.Now().Add(-time.Hour)))[0].Count, 250)

		s.equal("a repeat of a kept one has its id", s.submit(live(dump("other words", "ship"), "pay0")).ID != "", true)
		s.storm("pay", 250)
		s.equal("after every key came again", s.cluster(last).Count, 250)

		clock.Advance(59 * time.Second)
		s.equal("one more is kept", s.submit(live(crash, "", "environment=production")).ID, "")
		s.equal("last seen", s.cluster(last).LastSeen, clock.Now())
		clock.Advance(time.Second)
		s.equal("one a minute is kept", s.submit(live(crash, "", "environment=production")).ID != "", true)
		newVersion, ordinary, stranger := live(crash, "", "environment=production"), live(crash, "", "environment=production"), live(crash, "", "environment=production")
		newVersion.Version, ordinary.Live, stranger.Trusted = "v2.0.0", false, false
		for what, submission := range map[string]ingest.Submission{
			"a new version": newVersion, "a new environment": live(crash, "", "environment=staging"), "one that is not live": ordinary, "a stranger's": stranger,
		} {
			s.equal(what+" is kept", s.submit(submission).ID != "", true)
		}

		must(maintain.New(s.db, nil).Edit(ctx, s.cluster(last).ID, triage.Edit{Status: new(triage.StatusResolved)}))
		back := s.submit(live(crash, "", "environment=production"))
		s.equal("the one that brings it back is kept, with its text", strings.Contains(s.text(back), "main.pay"), true)
		s.equal("and the next", s.submit(live(crash, "", "environment=production")).ID, "")
		clock.Advance(time.Hour)
		s.equal("the next hour's is kept", s.submit(live(crash, "", "environment=production")).ID != "", true)
	})
}

func TestAStormFollowsItsSignature(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		clock, ctx, m := s.stopClock(), t.Context(), maintain.New(s.db, nil)
		pay, ship := s.storm("pay", 120), s.storm("ship", 110)
		clock.Advance(time.Minute)
		s.storm("pay", 130)
		before := fmt.Sprint(s.breakdown(pay), s.breakdown(ship), s.cluster(pay).LastSeen)
		from, into := pay.Crashes[0].ClusterID, ship.Crashes[0].ClusterID
		s.equal("merged", must(m.Merge(ctx, []int64{from}, into, "ann")).Count, 240)
		s.equal("its environments", s.breakdown(ship).Keys[0], "{environment [{production 240}] 0}")
		must(m.Unmerge(ctx, from, "ann"))
		s.equal("undone", fmt.Sprint(s.breakdown(pay), s.breakdown(ship), s.cluster(pay).LastSeen), before)
		s.storm("pay", 140)
		must(s.db.DropOldReports(ctx, s.project.ID, clock.Now().Add(time.Hour)))
		s.storm("pay", 140)
		s.equal("after retention, and every key again", s.breakdown(pay).Keys[0], "{environment [{production 140}] 0}")

		var export bytes.Buffer
		must(0, s.db.Export(ctx, &export))
		restored := s
		restored.source = storetest.New(t, "sqlite")
		must(0, store.Restore(ctx, restored.source, &export))
		opened := must(store.Open(ctx, restored.source))
		defer opened.Close()
		restored.Ingester, restored.db = ingest.New(opened, ingest.Options{}), opened
		s.equal("restored, and one new key", restored.cluster(restored.storm("pay", 141)).Count, 141)
		storetest.CheckConsistent(t, restored.source)

		clock.Advance(30 * 24 * time.Hour)
		must(0, s.db.DropOldReceipts(ctx))
		s.equal("receipts after 30 days", storetest.Count(t, s.source, "receipts"), 250)
		clock.Advance(24 * time.Hour)
		must(0, s.db.DropOldReceipts(ctx))
		s.equal("after 31", storetest.Count(t, s.source, "receipts"), 0)
	})
}
