// Package store holds every SQL statement, for SQLite and PostgreSQL alike. It
// reads and writes rows, and decides nothing: that is for the packages above it.
//
// Another program can open a server's database with it, also while the server runs,
// and write reports through package ingest. Only the names that the examples show
// stay from release to release; the other methods change with the schema.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dejapanic/dejapanic/internal/guard"
)

// Open opens a postgres:// URL or a SQLite file, which it creates if need be,
// and brings its schema up to date.
func Open(ctx context.Context, source string) (*DB, error) {
	db, err := connect(source)
	if err != nil {
		return nil, fmt.Errorf("open database: %w", err)
	}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open database: %w", err), db.Close())
	}
	return db, nil
}

// OpenToExport opens a database of this or an earlier release, and changes nothing in it. Only [DB.Export] may be called.
func OpenToExport(source string) (*DB, error) {
	db, err := connect(source)
	if err != nil {
		return nil, fmt.Errorf("open database: %w", err)
	}
	return db, nil
}

// OpenCopy copies a database to a new SQLite file, and opens that. It changes nothing in the original.
func OpenCopy(ctx context.Context, source, file string) (*DB, error) {
	original, err := OpenToExport(source)
	if err != nil {
		return nil, err
	}
	defer original.Close()
	if _, err := original.knownSchema(ctx); err != nil { // Restore would only say that the export is empty
		return nil, err
	}
	exported, export := io.Pipe()
	defer exported.Close()
	go func() { export.CloseWithError(guard.Err(func() error { return original.Export(ctx, export) })) }()
	if err := Restore(ctx, file, exported); err != nil {
		return nil, err
	}
	return Open(ctx, file)
}
