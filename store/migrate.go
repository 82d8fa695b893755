package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/dejapanic/dejapanic/migrations"
)

// migrationLock names PostgreSQL's advisory lock: "dejapani" in ASCII.
const migrationLock = 0x64656a6170616e69

// JobDriver lets River keep its jobs in this database.
func (s *DB) JobDriver() riverdriver.Driver[*sql.Tx] {
	if s.postgres {
		return riverdatabasesql.New(s.writers)
	}
	return riversqlite.New(s.writers)
}

// migrate lets several processes start on one database at the same moment.
func (s *DB) migrate(ctx context.Context) (err error) {
	if !s.postgres {
		if err := s.keepFilePrivate(); err != nil {
			return err
		}
		// SQLite has no lock that spans transactions. Each migration is one, so the loser of a race tries again.
		for range 20 {
			if err = s.upgrade(ctx); err == nil || errors.Is(err, errNewer) {
				break
			}
			time.Sleep(rand.N(100 * time.Millisecond))
		}
		return err
	}
	conn, err := s.writers.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// One lock covers both goose and River.
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, migrationLock); err != nil {
		return err
	}
	defer conn.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock($1)`, migrationLock) //nolint:errcheck // a lost connection unlocks too
	return s.upgrade(ctx)
}

var errNewer = errors.New("it was written by a newer release")

func (s *DB) upgrade(ctx context.Context) error {
	schema, err := s.schema()
	if err != nil {
		return err
	}
	have, known, err := schema.GetVersions(ctx)
	if err != nil {
		return err
	}
	if err := checkNotNewer(have, known); err != nil {
		return err
	}
	if _, err := schema.Up(ctx); err != nil {
		return err
	}
	if err := s.finishConversions(ctx); err != nil {
		return err
	}
	jobs, err := rivermigrate.New(s.JobDriver(), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = jobs.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (s *DB) schema() (*goose.Provider, error) {
	dialect, folder := goose.DialectSQLite3, "sqlite"
	if s.postgres {
		dialect, folder = goose.DialectPostgres, "postgres"
	}
	files, err := fs.Sub(migrations.FS, folder)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, s.writers, files, goose.WithDisableGlobalRegistry(true))
}

// knownSchema reads the schema's version without goose, which would create its table if that were missing.
func (s *DB) knownSchema(ctx context.Context) (int64, error) {
	have, err := queryOne(ctx, s.Queries, scanValue[int64], `SELECT COALESCE(max(version_id), 0) FROM goose_db_version`)
	if err != nil {
		return 0, fmt.Errorf("the database cannot be read, or is not one of dejapanic's: %w", err)
	}
	schema, err := s.schema()
	if err != nil {
		return 0, err
	}
	return have, checkNotNewer(have, int64(len(schema.ListSources())))
}

func checkNotNewer(have, known int64) error {
	if have > known {
		return fmt.Errorf("%w (schema %d; this one knows up to %d): upgrade dejapanic", errNewer, have, known)
	}
	return nil
}
