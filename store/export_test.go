package store_test

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/demo"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/sample"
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

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, source string) *store.DB {
	t.Helper()
	s, err := store.Open(t.Context(), source)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func export(t *testing.T, s *store.DB) string {
	t.Helper()
	var out bytes.Buffer
	check(t, s.Export(t.Context(), &out))
	return out.String()
}

func submit(t *testing.T, s *store.DB, project, text string) *store.Report {
	t.Helper()
	p := must(s.EnsureProject(t.Context(), project))
	submission := ingest.Submission{Reading: must(ingest.Read(strings.NewReader(text))), Trusted: true}
	return must(ingest.New(s, ingest.Options{}).Submit(t.Context(), p, submission))
}

func TestExportMovesASiteThereAndBack(t *testing.T) {
	ctx := t.Context()
	s := open(t, storetest.Blank(t, "sqlite"))
	check(t, demo.Fill(ctx, s, ingest.New(s, ingest.Options{})))
	maintainer := maintain.New(s, nil)
	must(maintainer.Merge(ctx, []int64{2}, 1, "Zoë <&>"))
	deleted := submit(t, s, "acme/other", sample.Text("page-index", "v1.0.0"))
	check(t, maintainer.DeleteReports(ctx, deleted.ProjectID, []string{deleted.ID}))
	want := export(t, s)

	got := want
	for _, kind := range []string{"postgres", "sqlite"} {
		source := storetest.Blank(t, kind)
		check(t, store.Restore(ctx, source, strings.NewReader(got)))
		restored := open(t, source)
		if got = export(t, restored); got != want {
			t.Fatalf("through %s:\n%.2000s", kind, cmp.Diff(want, got))
		}
		storetest.CheckConsistent(t, source)
		if id := submit(t, restored, "acme/other", sample.Text("page-index", "v1.0.0")).Crashes[0].ClusterID; id <= deleted.Crashes[0].ClusterID {
			t.Errorf("%s gave out cluster id %d again", kind, id)
		}
	}
}

func TestExportHasEveryTable(t *testing.T) {
	source := storetest.Blank(t, "sqlite")
	exported := export(t, open(t, source))
	rows := must(storetest.SQL(t, source).Query(`SELECT name FROM sqlite_master WHERE type = 'table'
		AND name NOT LIKE 'river%' AND name NOT LIKE 'sqlite%' AND name NOT IN ('goose_db_version', 'sessions', 'person_checks', 'sent_forms', 'fragments')`))
	defer rows.Close()
	for rows.Next() {
		var name string
		if check(t, rows.Scan(&name)); !strings.Contains(exported, `{"table":"`+name+`"`) {
			t.Errorf("the export lacks %s", name)
		}
	}
	check(t, rows.Err())
}

func TestRestoreIsAllOrNothing(t *testing.T) {
	s := open(t, storetest.Blank(t, "sqlite"))
	submit(t, s, sample.Project, sample.Text("page-index", "v1.0.0"))
	whole := export(t, s)
	storetest.EachBlank(t, func(t *testing.T, source string) {
		for _, test := range []struct{ export, want string }{
			{"panic: no", "not a file"},
			{whole[:len(whole)-20], "cut short"},
			{strings.Replace(whole, `"schema":`, `"schema":99`, 1), "newer release"},
			{strings.Replace(whole, `"table":"tokens"`, `"table":"sessions"`, 1), "unknown table"},
			{whole, ""},
			{whole, "not empty"},
		} {
			err := store.Restore(t.Context(), source, strings.NewReader(test.export))
			if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		}
	})
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	storetest.EachBlank(t, func(t *testing.T, source string) {
		open(t, source)
		must(storetest.SQL(t, source).Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`))
		if _, err := store.Open(t.Context(), source); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("got %v", err)
		}
	})
}

func TestReplicasMigrateAtOnce(t *testing.T) {
	storetest.EachBlank(t, func(t *testing.T, source string) {
		var replicas sync.WaitGroup
		for range 4 {
			replicas.Go(func() {
				s, err := store.Open(t.Context(), source)
				if err != nil {
					t.Error(err)
					return
				}
				s.Close()
			})
		}
		replicas.Wait()
	})
}
