package storetest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"log"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
)

// A server is the PostgreSQL on which a package's tests make their databases.
type server struct {
	url   url.URL
	admin *sql.DB
	// own is nil if DEJAPANIC_TEST_POSTGRES names the server.
	own     *Postgres
	durable bool
	// template is the migrated database's name, once there is one.
	template string
}

var shared server

var connectShared = sync.OnceValue(func() (err error) {
	source := os.Getenv("DEJAPANIC_TEST_POSTGRES")
	if source == "" {
		start := StartQuickPostgres
		if shared.durable {
			start = StartPostgres
		}
		if shared.own, err = start(); err != nil {
			return err
		}
		source = shared.own.URL
	}
	address, err := url.Parse(source)
	if err != nil {
		return err
	}
	shared.url = *address
	shared.admin, err = sql.Open("pgx", source)
	return err
})

// newPostgres copies a template into a database that lasts as long as the test.
func newPostgres(t testing.TB, template func() (string, error)) string {
	t.Helper()
	if err := connectShared(); err != nil {
		Missing(t, fmt.Errorf("no PostgreSQL: %w", err))
	}
	from, err := template()
	if err != nil {
		t.Fatal(err)
	}
	name, err := shared.create(from)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := shared.drop(name); err != nil {
			t.Error(err)
		}
	})
	return shared.urlOf(name)
}

func (s *server) create(template string) (name string, err error) {
	name = "dejapanic_test_" + strings.ToLower(rand.Text())
	if _, err := s.admin.Exec("CREATE DATABASE " + name + " TEMPLATE " + template); err != nil {
		return "", err
	}
	return name, nil
}

func (s *server) drop(name string) error {
	_, err := s.admin.Exec("DROP DATABASE " + name + " WITH (FORCE)")
	return err
}

func (s *server) urlOf(name string) string {
	address := s.url
	address.Path = "/" + name
	return address.String()
}

func (s *server) close() {
	if s.own != nil {
		s.own.Remove()
	} else if s.template != "" {
		if err := s.drop(s.template); err != nil {
			log.Print("the template database stays: ", err)
		}
	}
}
