// Package storetest gives tests real databases of both kinds.
package storetest

import (
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	_ "modernc.org/sqlite"             // the "sqlite" driver
)

// Kinds names the databases.
var Kinds = []string{"sqlite", "postgres"}

// Each runs a test on a new database of each kind. With -short it leaves
// out SQLite, which is many times slower under the race detector.
func Each(t *testing.T, test func(t *testing.T, source string)) {
	t.Helper()
	for _, kind := range Kinds {
		if kind == "sqlite" && testing.Short() {
			continue
		}
		t.Run(kind, func(t *testing.T) { test(t, New(t, kind)) })
	}
}

// EachBlank runs a test on a blank database of each kind.
func EachBlank(t *testing.T, test func(t *testing.T, source string)) {
	t.Helper()
	for _, kind := range Kinds {
		t.Run(kind, func(t *testing.T) { test(t, Blank(t, kind)) })
	}
}

// New returns what store.Open takes, for a database that has today's tables and no data.
// It copies a template, which is much quicker than migrating.
func New(t testing.TB, kind string) string {
	t.Helper()
	if kind == "postgres" {
		return newPostgres(t, postgresTemplate)
	}
	file := Blank(t, kind)
	template, err := sqliteTemplate()
	if err == nil {
		err = os.WriteFile(file, template, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// Blank is like New, but the database has no tables yet.
func Blank(t testing.TB, kind string) string {
	t.Helper()
	if kind == "postgres" {
		return newPostgres(t, func() (string, error) { return "template0", nil })
	}
	return filepath.Join(t.TempDir(), "test #1.db") // a name that a URL would misread
}

// Missing skips a test for want of a program, or fails it where
// DEJAPANIC_TEST_STRICT is set, as in CI.
func Missing(t testing.TB, err error) {
	t.Helper()
	if os.Getenv("DEJAPANIC_TEST_STRICT") != "" {
		t.Fatal(err)
	}
	t.Skip(err)
}

// Main is the TestMain of a package that uses PostgreSQL.
func Main(m interface{ Run() int }) int {
	defer shared.close()
	return m.Run()
}

// MainDurable is like Main, for a package that measures: its PostgreSQL waits for the disk, as a user's does.
func MainDurable(m interface{ Run() int }) int {
	shared.durable = true
	return Main(m)
}

// SQL opens a database from New directly, to look behind the store's back.
func SQL(t testing.TB, source string) *sql.DB {
	t.Helper()
	driver := "pgx"
	if !strings.HasPrefix(source, "postgres") {
		driver, source = "sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(source)}).EscapedPath()+"?_pragma=busy_timeout(5000)"
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}
