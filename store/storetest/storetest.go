// Package storetest gives tests real, empty databases of both kinds.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	_ "modernc.org/sqlite"             // the "sqlite" driver
)

// Kinds names the databases.
var Kinds = []string{"sqlite", "postgres"}

// Each runs a test on an empty database of each kind.
func Each(t *testing.T, test func(t *testing.T, source string)) {
	t.Helper()
	for _, kind := range Kinds {
		t.Run(kind, func(t *testing.T) { test(t, New(t, kind)) })
	}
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

var shared *Postgres

// sharedURL is a server for all the tests of one package.
var sharedURL = sync.OnceValues(func() (source string, err error) {
	if source := os.Getenv("DEJAPANIC_TEST_POSTGRES"); source != "" {
		return source, nil
	}
	if shared, err = StartPostgres(); err != nil {
		return "", err
	}
	return shared.URL, nil
})

// Main is the TestMain of a package that uses PostgreSQL.
func Main(m interface{ Run() int }) int {
	code := m.Run()
	if shared != nil {
		shared.Remove()
	}
	return code
}

// New returns what store.Open takes, for an empty database of one kind.
func New(t testing.TB, kind string) string {
	t.Helper()
	if kind == "sqlite" {
		return filepath.Join(t.TempDir(), "test #1.db") // a name that a URL would misread
	}
	server, err := sharedURL()
	if err != nil {
		Missing(t, fmt.Errorf("no PostgreSQL: %w", err))
	}
	db, err := sql.Open("pgx", server)
	if err != nil {
		t.Fatal(err)
	}
	name := "dejapanic_test_" + strings.ToLower(rand.Text())
	if _, err := db.Exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer db.Close()
		if _, err := db.Exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Error(err)
		}
	})
	source, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	source.Path = "/" + name
	return source.String()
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
