package web_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestASharedStackIsNoRegressionUntilTheSourceTells(t *testing.T) {
	for bug, want := range map[string]string{"no-seller": "2 resolved ", "no-buyer": "1 open regression"} {
		t.Run(bug, func(t *testing.T) {
			s := startWith(t, web.Config{})
			s.till("no-buyer", "v1.0.0")
			s.till("no-seller", "v1.0.0")
			first := sourcetest.Revisions()[0]
			dir := sourcetest.Repository(t, []sample.Revision{first})
			s.turnOn(dir)
			s.change("PATCH", 1, "", `{"status":"resolved","fixed_in":["v1.0.1"]}`)

			early := s.Post(sourcetest.Crash(t, bug, "v1.0.0"), "version=v1.0.1")
			s.equal("before its tag", early.Verdict, "recurred")
			s.Admin("GET", "/api/v1/reports/"+reportID(early), "").Want(200, "Cluster 2 is another bug with the same stack")

			sourcetest.Git(t, dir, "tag", "v1.0.1", "v1.0.0")
			s.turnOn(dir)
			webtest.Eventually(t, "the flag to change", func() bool { return s.cluster(1).Flag != "recurred" })
			s.equal("after it", fmt.Sprintf("%d %s %s", s.clusterOf(early), s.cluster(1).Status, s.cluster(1).Flag), want)
			news, err := s.Store.News(t.Context(), 1, 0, 9, triage.ActionRegressed)
			s.equal("a regression is news", err == nil && len(news) == 1, s.cluster(1).Flag == "regression")
		})
	}
}

func TestACrashFromBeforeTheResolutionJoinsItsStatementsCluster(t *testing.T) {
	s := startWith(t, web.Config{})
	s.till("no-buyer", "v1.0.0")
	s.till("no-seller", "v1.0.0")
	dir := sourcetest.Repository(t, sourcetest.Revisions()[:1])
	s.turnOn(dir)
	early := s.Post(sourcetest.Crash(t, "no-seller", "v1.0.0"), "version=v1.0.1")
	s.equal("before its tag", early.Cluster.ID, 1)
	s.Clock.Advance(time.Millisecond) // too little to start the fetch that the crash has asked for
	s.change("PATCH", 1, "", `{"status":"resolved","fixed_in":["v1.0.1"]}`)
	sourcetest.Git(t, dir, "tag", "v1.0.1", "v1.0.0")
	s.turnOn(dir)
	webtest.Eventually(t, "the move", func() bool { return s.clusterOf(early) == 2 })
}

func TestTheSourceWithdrawsARegressionOfAnotherStatement(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.till("no-buyer", "v1.0.0")
		s.change("PATCH", 1, "", `{"status":"resolved","fixed_in":["v1.0.1"]}`)
		seller := s.Post(sourcetest.Crash(s.t, "no-seller", "v1.0.0"), "version=v1.0.1")
		s.equal("without the source", seller.Verdict, "regression")
		dir := sourcetest.Repository(s.t, sourcetest.Revisions()[:1])
		sourcetest.Git(s.t, dir, "tag", "v1.0.1", "v1.0.0")
		s.turnOn(dir)
		c := s.cluster(1)
		s.equal("with it", fmt.Sprintf("%d %s %v %q", s.clusterOf(seller), c.Status, c.FixedIn, c.Flag), `2 resolved [v1.0.1] ""`)
		s.Admin("GET", "/clusters/1", "").Want(200, "so it stands as resolved")
	})
}

func TestAStormsCountsFollowItsStatements(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		buyer := s.till("no-buyer", "v1.0.0")
		p, err := s.Store.Project(s.t.Context(), sample.Project)
		s.equal("the project", err, nil)
		var storm []ingest.Submission
		for _, bug := range slices.Concat(slices.Repeat([]string{"no-buyer"}, 129), slices.Repeat([]string{"no-seller"}, 120)) {
			reading, err := ingest.Read(strings.NewReader(sourcetest.Crash(s.t, bug, "v1.0.0")))
			s.equal("reading", err, nil)
			storm = append(storm, ingest.Submission{Reading: reading, Version: "v1.0.0", Trusted: true, Live: true})
		}
		_, err = ingest.New(s.Store, ingest.Options{}).SubmitAll(s.t.Context(), p, storm)
		s.equal("the storm", fmt.Sprint(err, s.cluster(1).Sampled, len(s.cluster(1).Notes)), "<nil> true 1")

		s.turnOn(sourcetest.Repository(s.t, sourcetest.Revisions()))
		s.equal("counts", []int64{s.cluster(1).Count, s.cluster(2).Count}, "[130 120]")
		s.equal("notes", append(s.cluster(1).Notes, s.cluster(2).Notes...), "[]")
		s.equal("by the first's dump", s.search(sourcetest.Crash(s.t, "no-buyer", "v1.0.0")), "[1 2]")
		s.equal("by the second's", s.search(sourcetest.Crash(s.t, "no-seller", "v1.0.0")), "[2 1]")
		s.equal("by the first's line", s.search(fmt.Sprint("till.go:", buyer.Site.Line)), "[1 2]")
		s.equal("by the second's", s.search(fmt.Sprint("till.go:", s.cluster(2).Site.Line)), "[2 1]")
	})
}

func TestAFixInAnUnknownVersionIsDoubted(t *testing.T) {
	s := startWith(t, web.Config{})
	s.turnOn(sourcetest.Repository(t, sourcetest.Revisions()))
	s.till("no-buyer", "v1.0.0")
	resolve := func(version string) webtest.Response {
		return s.Admin("PATCH", clusterPath(1), fmt.Sprintf(`{"status":"resolved","fixed_in":[%q]}`, version))
	}
	resolve("v1.20").Want(200, "no such tag. Did you mean v1.2.0?")
	s.Admin("GET", "/clusters/1", "").Want(200, "Did you mean v1.2.0?")
	resolve("v1.3.0").Want(200, "Its latest is v1.2.0.")
	resolve("v1.2.0").Want(200, `"notes":[]`)
	s.Post(sourcetest.Crash(t, "get", "v1.2.0"), "version=v1.3.0")
	resolve("v1.3.0").Want(200, `"notes":[]`)
}

func TestSearchTakesAHangOnLocksForADeadlock(t *testing.T) {
	s := startWith(t, web.Config{})
	hung := s.Post(sample.Text("lock-order", "v2.0.0"), "").Cluster.ID
	s.Post(sample.Text("nil-author", "v1.0.0"), "")
	s.equal("found", s.search("deadlock"), []int64{hung})
}
