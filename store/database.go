package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	_ "modernc.org/sqlite"             // the "sqlite" driver
)

const (
	postgresConnections = 16
	sqliteReaders       = 4
	// A writer waits this long for a locked SQLite file before it gives up.
	sqliteBusyMillis = "3000"
)

// A database is an open one or, inside Update, one transaction on it.
type database struct {
	// SQLite has one writer at a time, so its writes queue for one connection.
	// On PostgreSQL both are the same pool.
	readers, writers *sql.DB
	postgres         bool
	tx               *sql.Tx

	projects *sharedLookups[Project]
	tokens   *sharedLookups[Token]
}

func connect(source string) (*database, error) {
	s := &database{projects: new(sharedLookups[Project]), tokens: new(sharedLookups[Token])}
	if strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://") {
		db, err := sql.Open("pgx", source)
		if err != nil {
			return nil, err
		}
		db.SetMaxOpenConns(postgresConnections)
		db.SetMaxIdleConns(postgresConnections)
		db.SetConnMaxIdleTime(5 * time.Minute)
		s.readers, s.writers, s.postgres = db, db, true
		return s, nil
	}
	if source == "" || strings.Contains(source, "://") {
		return nil, errors.New("give a file's path or a postgres:// URL")
	}
	path, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	file := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(" + sqliteBusyMillis + ")"
	writers, err := sql.Open("sqlite", file+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
		"&_pragma=foreign_keys(ON)&_pragma=secure_delete(ON)&_pragma=cache_size(-8000)")
	if err != nil {
		return nil, err
	}
	writers.SetMaxOpenConns(1)
	readers, err := sql.Open("sqlite", file+"&_pragma=query_only(ON)")
	if err != nil {
		return nil, errors.Join(err, writers.Close())
	}
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)
	s.readers, s.writers = readers, writers
	return s, nil
}

// Close closes the database.
func (s *database) Close() error {
	return errors.Join(s.readers.Close(), s.writers.Close())
}

// Ping checks that the database answers.
func (s *database) Ping(ctx context.Context) error {
	_, err := queryAll(ctx, s, scanValue[int64], `SELECT id FROM projects LIMIT 1`)
	return err
}

// Update runs change in one transaction, with the project locked and freshly
// read. Every write to a project's clusters goes through here, so that they
// happen one after another even across replicas. Inside a transaction, it
// joins that one.
func (s *database) Update(ctx context.Context, projectID int64, change func(tx *database, p *Project) error) error {
	return s.transact(ctx, func(tx *database) error {
		query := selectProject + ` WHERE id = $1`
		if s.postgres {
			query += ` FOR NO KEY UPDATE`
		}
		p, err := queryOne(ctx, tx, scanProject, query, projectID)
		if err != nil {
			return err
		}
		return change(tx, p)
	})
}

func (s *database) transact(ctx context.Context, change func(tx *database) error) error {
	if s.tx != nil {
		return change(s)
	}
	tx, err := s.writers.BeginTx(ctx, nil)
	if err != nil {
		return classify(err)
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after Commit
	bound := *s
	bound.tx = tx
	if err := change(&bound); err != nil {
		return err
	}
	return classify(tx.Commit())
}
