package store_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

// The files in testdata were each written by a release. Never write them again.
// A PostgreSQL one is pg_dump's text of its database, with INSERT statements.

func frozen(name string) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/" + name)))))))
}

func TestReleasedDataOpensWhole(t *testing.T) {
	for schema, checkRelease := range map[string]func(*testing.T, string){"schema1": checkFirstRelease, "schema2": checkSecondRelease, "schema3": checkThirdRelease} {
		t.Run(schema, func(t *testing.T) {
			file := storetest.Blank(t, "sqlite")
			check(t, os.WriteFile(file, frozen(schema+".db.gz"), 0o600))
			want := export(t, open(t, file))
			t.Run("database", func(t *testing.T) { checkRelease(t, file) })
			t.Run("PostgreSQL database", func(t *testing.T) {
				source := storetest.Blank(t, "postgres")
				must(storetest.SQL(t, source).Exec(string(frozen(schema + ".postgres.sql.gz"))))
				if export(t, open(t, source)) != want {
					t.Error("it no longer holds what the SQLite one does")
				}
				checkRelease(t, source)
			})
			storetest.EachBlank(t, func(t *testing.T, source string) {
				check(t, store.Restore(t.Context(), source, bytes.NewReader(frozen(schema+".jsonl.gz"))))
				if export(t, open(t, source)) != want {
					t.Error("the export no longer restores to what the database holds")
				}
				checkRelease(t, source)
			})
		})
	}
}

func TestReleasedClustersAreFoundInTodaysWays(t *testing.T) {
	for _, schema := range []string{"schema1", "schema2"} {
		file := storetest.Blank(t, "sqlite")
		check(t, os.WriteFile(file, frozen(schema+".db.gz"), 0o600))
		s := open(t, file)
		check(t, maintain.New(s, nil).FinishUpgrade(t.Context()))
		p := must(s.Project(t.Context(), sample.Project))
		for _, bug := range []string{"nil-author", "map-race", "data-race", "lock-order"} {
			for line := range strings.Lines(sample.Text(bug, "v1.0.0")) {
				if !strings.Contains(line, sample.Module) {
					continue
				}
				found := must(s.ClustersAcross(t.Context(), []*store.Project{p}, store.ClusterQuery{Text: line}))
				if len(found.Clusters) == 0 || len(found.Missing) > 0 {
					t.Errorf("%s: %q finds %d clusters, without %q", schema, line, len(found.Clusters), found.Missing)
				}
			}
		}
	}
}

type fact struct {
	what      string
	got, want any
}

func checkFacts(t *testing.T, source string, facts []fact) {
	t.Helper()
	for _, f := range facts {
		if f.got != f.want {
			t.Errorf("%s: got %v, want %v", f.what, f.got, f.want)
		}
	}
	storetest.CheckConsistent(t, source)
}

func checkFirstRelease(t *testing.T, source string) {
	ctx, s := t.Context(), open(t, source)
	p := must(s.Project(ctx, sample.Project))
	clusters, _, err := s.Clusters(ctx, p, store.ClusterQuery{})
	check(t, err)
	fixed := must(s.Cluster(ctx, 1))
	regrouped := must(maintain.New(s, nil).Regroup(ctx, p, nil))
	checkFacts(t, source, []fact{
		{"settings", fmt.Sprint(p.Public, p.Helpers, p.DefaultBranch), "true [db.Find]trunk"},
		{"clusters", len(clusters), 18},
		{"the fixed cluster", fmt.Sprint(fixed.Status, fixed.FixedIn, fixed.Count, len(fixed.Issues)), "resolved[v2.1.0] 6 2"},
		{"crashes whose text reads again", regrouped.Crashes, 79},
		{"a merged cluster's successor", must(s.Cluster(ctx, 5)).ID, int64(12)},
		{"the verdict on a new report", submit(t, s, sample.Project, sample.Text("nil-author", "v1.2.0")).Crashes[0].Verdict, triage.VerdictFixed},
	})
}

// The second release's data is the first's, upgraded, and a project that uses what was new.
func checkSecondRelease(t *testing.T, source string) {
	ctx, s := t.Context(), open(t, source)
	db, in := s, ingest.New(s, ingest.Options{})
	p := must(s.Project(ctx, "acme/till"))
	storm, alert, rules := must(s.Cluster(ctx, 20)), must(db.Destinations(ctx, p.ID))[0], must(db.Rules(ctx, p.ID))
	traced, _, err := s.Clusters(ctx, p, store.ClusterQuery{Labels: label.Line(label.Trace, "trace-7")})
	check(t, err)
	regrouped := must(maintain.New(s, nil).Regroup(ctx, p, nil))
	again := ingest.Submission{Reading: must(ingest.Read(strings.NewReader(sample.Text("nil-author", "v1.1.0")))), Trusted: true, Live: true, Key: "storm-129"}
	must(in.Submit(ctx, p, again))
	checkFacts(t, source, []fact{
		{"the first release's fixed cluster", must(s.Cluster(ctx, 1)).Count, int64(6)},
		{"the storm", fmt.Sprint(storm.Count, storm.Assignee, must(db.CountUnkept(ctx, storm.ID)).Count), "130maintainer30"},
		{"its pods", fmt.Sprint(must(db.LabelCounts(ctx, storm.ID)).Keys[1]), "{pod [{web-0 65} {web-1 65}] 0}"},
		{"its count after a key came again", must(s.Cluster(ctx, storm.ID)).Count, int64(130)},
		{"clusters with a trace", len(traced), 1},
		{"the alerts", fmt.Sprint(alert.Choice.Events, alert.Choice.Branches, alert.Choice.Labels.Words()), "[spike] [main]environment=nowhere"},
		{"the rule", fmt.Sprint(rules[0].ClusterID, " ", rules[0].Conditions), "23 the message holds “divide by zero” and the label environment is “staging”"},
		{"a merged cluster's successor", must(s.Cluster(ctx, 24)).ID, int64(25)},
		{"crashes whose text reads again", regrouped.Crashes, 106},
		{"the verdict on the next build", submit(t, s, p.Name, sample.Text("page-index", "v1.2.0")).Crashes[0].Verdict, triage.VerdictRegression},
	})
}

// The third release's data is the second's, upgraded, and a project that uses what was new.
func checkThirdRelease(t *testing.T, source string) {
	ctx, s := t.Context(), open(t, source)
	p := must(s.Project(ctx, "acme/fleet"))
	latest := func(clusterID int64) *store.Crash {
		c, _, err := s.BestCrash(ctx, must(s.Signatures(ctx, clusterID, 1))[0])
		check(t, err)
		return c
	}
	destination, shared := must(s.Destinations(ctx, p.ID))[0], must(s.Cluster(ctx, 29))
	hang := latest(28).Hang.WithSource
	checkFacts(t, source, []fact{
		{"the second release's storm", must(s.Cluster(ctx, 20)).Count, int64(130)},
		{"the probable fix", must(s.Histories(ctx, 27))[27].Fix.Subject, "Show a placeholder for a missing cover"},
		{"the hang", fmt.Sprint(*hang.Cause, " ", len(hang.Holders)), "lock_order 2"},
		{"a bug of two components", fmt.Sprint(shared.Count, shared.Versions, shared.FixedIn), "242 [billing@0.9.3 users@0.9.3] [billing@1.0.1 users@0.9.4]"},
		{"a crash's file", latest(30).LogFile, "unit/race.txt"},
		{"the destination", fmt.Sprint(destination.Kind, destination.Choice.Components, destination.Choice.Owners), "slack[billing] [@acme/catalog]"},
		{"the members", fmt.Sprint(must(s.Members(ctx, p.ID))), "[{group sre maintainer} {email kim@example.com reader}]"},
		{"a person's token", must(s.PersonTokens(ctx, 1))[0].Name, "laptop"},
		{"crashes whose text reads again", must(maintain.New(s, nil).Regroup(ctx, p, nil)).Crashes, 5},
	})
}

// The backup before an upgrade must leave a database that the old release still opens.
func TestReadingAnOldDatabaseChangesNothing(t *testing.T) {
	for _, schema := range []string{"schema1", "schema2", "schema3"} {
		file := filepath.Join(t.TempDir(), "old.db")
		check(t, os.WriteFile(file, frozen(schema+".db.gz"), 0o600))
		old := must(store.OpenToExport(file))
		if export(t, old) != string(frozen(schema+".jsonl.gz")) {
			t.Errorf("%s: the export is not the one that its own release wrote", schema)
		}
		check(t, old.Close())
		check(t, must(store.OpenCopy(t.Context(), file, filepath.Join(t.TempDir(), "copy.db"))).Close())
		if !bytes.Equal(must(os.ReadFile(file)), frozen(schema+".db.gz")) {
			t.Errorf("%s: the file has changed", schema)
		}
	}
}
