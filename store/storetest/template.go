package storetest

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/dejapanic/dejapanic/store"
)

// sqliteTemplate returns the bytes of a migrated file.
var sqliteTemplate = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "dejapanic-template-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "template.db")
	if err := migrate(file); err != nil {
		return nil, err
	}
	return os.ReadFile(file)
})

// postgresTemplate returns the name of a migrated database on the shared server.
var postgresTemplate = sync.OnceValues(func() (name string, err error) {
	if shared.template, err = shared.create("template0"); err != nil {
		return "", err
	}
	return shared.template, migrate(shared.urlOf(shared.template))
})

func migrate(source string) error {
	s, err := store.Open(context.Background(), source)
	if err != nil {
		return err
	}
	return s.Close()
}
