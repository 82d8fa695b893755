package ingest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

// logged is a crash as a JSON logger writes it, with some more fields.
func logged(function, fields string) string {
	_, stack, _ := strings.Cut(dump("", function), "\n\n")
	return fmt.Sprintf(`{"level":"error","msg":"panic recovered",%s,"stack":%q}`+"\n", fields, stack)
}

func (s site) withLabel(pair string) (ids []int64) {
	clusters, _, err := s.db.Clusters(s.t.Context(), s.project, store.ClusterQuery{Labels: labels(pair)})
	for _, c := range must(clusters, err) {
		ids = append(ids, c.ID)
	}
	return ids
}

func TestARecordGivesLabelsAndKeepsNoSecret(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		r := s.submit(ingest.Submission{Trusted: true, Labels: labels("environment=production"), Reading: read(logged("pay",
			`"env":"staging","host":"shop.example","k8s":{"pod":{"name":"web-1"},"node":{"name":"node-1"}},"traceID":"4bf92f35","order":7,`+
				`"password":"swordfish1","db":{"dsn":"postgres://ann:swordfish2@db/shop","api_key":"swordfish3"},`+
				`"headers":{"Authorization":["Bearer swordfish4swordfish"],"Cookie":"session=swordfish5"},"body":"{\"password\":\"swordfish6\"}",`+
				`"url":"/pay?token=swordfish7"`))})
		s.equal("labels", r.Labels().Words(), "environment=production, host=node-1, pod=web-1, trace_id=4bf92f35")
		if text := s.text(r); strings.Contains(text, "swordfish") || !strings.Contains(text, `order="7"`) {
			t.Error("its text is", text)
		}
		s.equal("a crash that is only found by its trace", s.withLabel("trace_id=4bf92f35"), []int64{r.Crashes[0].ClusterID})

		two := s.submit(ingest.Submission{Trusted: true, Reading: read(logged("ship", `"ts":1769947200,"app":"shop","pod":"a"`) + logged("ship", `"ts":1769947201,"app":"shop","pod":"b"`))})
		s.equal("what two crashes share", two.Labels().Words(), "service=shop")
		s.equal("their pods", s.breakdown(two).Keys[1], "{pod [{a 1} {b 1}] 0}")
	})
}

func TestATrustedCrashIsDatedByItsOwnClock(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		now := s.stopClock().Now()
		noon, stated := time.Date(2026, time.February, 1, 12, 0, 0, 0, time.UTC), now.Add(-time.Hour)
		for name, test := range map[string]struct {
			clock      string
			submission ingest.Submission
			want       time.Time
		}{
			"with a zone":            {`"2026-02-01T13:00:00+01:00"`, ingest.Submission{Trusted: true}, noon},
			"Unix time":              {fmt.Sprint(noon.UnixMilli()), ingest.Submission{Trusted: true}, noon},
			"with no zone":           {`"2026-02-01 12:00:00"`, ingest.Submission{Trusted: true}, now},
			"to come":                {`"2027-02-01T12:00:00Z"`, ingest.Submission{Trusted: true}, now},
			"never set":              {`"1970-01-01T00:00:07Z"`, ingest.Submission{Trusted: true}, now},
			"a stranger's":           {`"2026-02-01T12:00:00Z"`, ingest.Submission{DefaultAt: stated}, now},
			"before a default":       {`"2026-02-01T12:00:00Z"`, ingest.Submission{Trusted: true, DefaultAt: stated}, noon},
			"a default, for no zone": {`"2026-02-01 12:00:00"`, ingest.Submission{Trusted: true, DefaultAt: stated}, stated},
		} {
			test.submission.Reading = read(logged("pay", `"time":`+test.clock))
			s.equal(name, s.submit(test.submission).Crashes[0].CreatedAt, test.want)
		}
	})
}

func TestABackfillIsNoRegression(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		now := s.stopClock().Now()
		post := func(version string, at time.Time) *store.Report {
			return s.submit(ingest.Submission{Trusted: true, Version: version, Reading: read(logged("pay", fmt.Sprint(`"ts":`, at.Unix())))})
		}
		outcome := func(r *store.Report) string {
			return fmt.Sprint(r.Crashes[0].Verdict, " ", s.cluster(r).Status, s.cluster(r).Flag)
		}
		first := post("v1.0.0", now)
		must(maintain.New(s.db, nil).Edit(t.Context(), s.cluster(first).ID, triage.Edit{Status: new(triage.StatusResolved), FixedIn: &[]string{"v1.1.0"}}))
		lastWeek := now.AddDate(0, 0, -7)
		s.equal("an old build's", outcome(post("v1.0.0", lastWeek)), "fixed resolved")
		s.equal("a new build's", outcome(post("v1.2.0", lastWeek)), "known resolved")
		s.equal("any build's", outcome(post("", lastWeek)), "known resolved")
		s.equal("seen", []time.Time{s.cluster(first).FirstSeen, s.cluster(first).LastSeen}, []time.Time{lastWeek, now})
		s.equal("one from a clock that lags a little", outcome(post("v1.2.0", now.Add(-10*time.Second))), "regression openregression")
	})
}

func TestAClusterNamesOnlySoManyLabels(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		var all []ingest.Submission
		for i := range 60 {
			all = append(all, live(dump(nilPointer, "pay"), "", fmt.Sprint("pod=web-", i), fmt.Sprintf("key%02d=x", i)))
		}
		all = append(all, live(dump(nilPointer, "pay"), "", "region=north"))
		r := must(s.SubmitAll(t.Context(), s.project, all))[0]
		b := s.breakdown(r)
		s.equal("keys, and crashes with others", []any{len(b.Keys), b.OtherKeys}, "[31 31]")
		s.equal("a usual key that comes late", b.Keys[0], "{region [{north 1}] 0}")
		s.equal("pods, and crashes with others", []any{len(b.Keys[1].Values), b.Keys[1].Other}, "[50 10]")
		for _, pair := range []string{"pod=web-0", "pod=web-59", "key59=x"} {
			reports, _, err := s.db.ClusterReports(t.Context(), s.cluster(r), labels(pair), store.Page{})
			s.equal("found by "+pair, []int{len(s.withLabel(pair)), len(must(reports, err))}, "[1 1]")
		}

		before := fmt.Sprint(b)
		s.submit(ingest.Submission{Reading: read(dump(nilPointer, "pay")), Labels: labels("region=south", "pod=web-0")})
		s.equal("after a stranger's", s.breakdown(r), before)
		s.equal("found by that", s.withLabel("region=south"), "[]")
	})
}

func TestAStormOfManyMixesTakesFewRows(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		s.stopClock()
		var last *store.Report
		for round := range 4 {
			var all []ingest.Submission
			for i := range 250 {
				all = append(all, live(dump(nilPointer, "pay"), "", "environment=production", fmt.Sprint("pod=", i%50), fmt.Sprint("route=", 5*round+i/50)))
			}
			last = must(s.SubmitAll(t.Context(), s.project, all))[249]
		}
		s.equal("rows", storetest.Count(t, s.source, "dropped_crashes"), 201)
		s.equal("not kept", must(s.db.CountUnkept(t.Context(), s.cluster(last).ID)), store.Unkept{Count: 891})
		for _, key := range s.breakdown(last).Keys {
			total := key.Other
			for _, v := range key.Values {
				total += v.Count
			}
			s.equal(key.Key+": all, and whether some are others", []any{total, key.Other > 0}, []any{1000, key.Key != label.Environment})
		}
	})
}

func TestLabelsFollowTheirCrashes(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		s.stopClock()
		ctx, m := t.Context(), maintain.New(s.db, nil)
		environments := func(id int64) any { return must(s.db.LabelCounts(ctx, id)).Keys[0].Values }
		pay := s.storm("pay", 120).Crashes[0]
		staged := s.submit(live(dump(nilPointer, "pay"), "", "environment=staging", "trace_id=staged"))
		ship := s.submit(live(dump(nilPointer, "ship"), "", "environment=staging")).Crashes[0]

		must(m.Merge(ctx, []int64{pay.ClusterID}, ship.ClusterID, "ann"))
		s.equal("merged", environments(ship.ClusterID), "[{production 120} {staging 2}]")
		storm := must(m.Split(ctx, ship.ClusterID, store.Selection{Signatures: []string{pay.Signature}}, "ann"))
		s.equal("a signature split off", []any{environments(ship.ClusterID), environments(storm.ID)}, "[[{staging 1}] [{production 120} {staging 1}]]")
		one := must(m.Split(ctx, storm.ID, store.Selection{Crashes: []triage.CrashID{staged.Crashes[0].ID}}, "ann"))
		s.equal("a crash split off", []any{environments(one.ID), environments(storm.ID)}, "[[{staging 1}] [{production 120}]]")
		s.equal("its trace", s.withLabel("trace_id=staged"), []int64{one.ID})
		storetest.CheckConsistent(t, s.source)

		must(0, m.DeleteReports(ctx, s.project.ID, []string{staged.ID}))
		s.equal("deleted", []any{s.withLabel("trace_id=staged"), s.withLabel("environment=staging")}, []any{"[]", []int64{ship.ClusterID}})

		// As after a change in how signatures are made.
		for _, table := range []string{"signatures", "crashes", "dropped_crashes", "cluster_tallies"} {
			s.exec(`UPDATE `+table+` SET signature = 'older' WHERE signature = $1`, pay.Signature)
		}
		s.equal("signed again", must(maintain.New(s.db, nil).Regroup(ctx, s.project, nil)).Resigned, 100)
		s.equal("regrouped", environments(storm.ID), "[{production 120}]")

		var kept []string
		for _, c := range must(s.db.CrashesBefore(ctx, storm, "", nil, 1000)) {
			kept = append(kept, c.ID.Report)
		}
		must(0, m.DeleteReports(ctx, s.project.ID, kept))
		s.equal("with every report deleted", environments(storm.ID), "[{production 20}]")
	})
}

func TestARuleCatchesAStormByItsLabels(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		s.stopClock()
		ctx, m := t.Context(), maintain.New(s.db, nil)
		apply := func(action rule.Action, pair string) (*rule.Rule, int64) {
			r := &rule.Rule{Action: action, Conditions: rule.Conditions{Labels: labels(pair)}}
			r = must(m.AddRule(ctx, s.project, r, maintain.Application{Apply: true}))
			*s.project = *must(s.db.ProjectByID(ctx, s.project.ID))
			return r, r.Caught
		}
		pay := s.storm("pay", 140)
		grouping, caught := apply(rule.Group, "pod=web-0")
		s.equal("grouped", []any{caught, must(s.db.LabelCounts(ctx, grouping.ClusterID)).Keys[1], s.breakdown(pay).Keys[1]}, "[70 {pod [{web-0 70}] 0} {pod [{web-1 70}] 0}]")
		later := live(dump(nilPointer, "ship"), "", "pod=web-0")
		s.equal("a later crash", s.submit(later).Crashes[0].ClusterID, grouping.ClusterID)
		later.Trusted = false
		s.equal("a stranger's is caught", s.submit(later).Crashes[0].ClusterID == grouping.ClusterID, false)
		storetest.CheckConsistent(t, s.source)

		_, caught = apply(rule.Drop, "pod=web-1")
		_, err := s.db.Cluster(ctx, pay.Crashes[0].ClusterID)
		s.equal("dropped", []any{caught, err}, []any{70, store.ErrNotFound})
	})
}
