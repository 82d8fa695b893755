package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	_ "modernc.org/sqlite"             // the "sqlite" driver

	"github.com/dejapanic/dejapanic/internal/clock"
)

const (
	postgresConnections = 16
	sqliteReaders       = 4
	// A writer waits this long for a locked SQLite file before it gives up.
	sqliteBusyMillis = "3000"
)

// Queries holds the reads, and the writes that need no lock on a project. They
// run on a [DB] or inside a [Tx] alike.
type Queries struct {
	*connection
	tx *transaction // nil outside a transaction
}

// DB is an open database.
type DB struct{ *Queries }

// A connection is what a database and its transactions share.
type connection struct {
	// SQLite has one writer at a time, so its writes queue for one connection.
	// On PostgreSQL both are the same pool.
	readers, writers *sql.DB
	// file is empty on PostgreSQL.
	file     string
	postgres bool
	clock    clock.Clock

	projects sharedLookups[Project]
	tokens   sharedLookups[Token]
	// rules holds a cachedRules for each project's id.
	rules sync.Map
	// activities holds a countedActivity for each large project's id.
	activities sync.Map
	// savedParts spares most answers the write of parts that are on disk already.
	savedParts *lru.Cache[savedPart, struct{}]
}

// libpqSetting matches a connection string such as "host=db password=…".
var libpqSetting = regexp.MustCompile(`(?:^|\s)(?:host|hostaddr|port|dbname|user|password|passfile|sslmode|service)\s*=`)

// isFile reports whether source may be the path of a SQLite file.
func isFile(source string) bool {
	return !strings.Contains(source, "://") && !libpqSetting.MatchString(source)
}

func connect(source string) (*DB, error) {
	s := &DB{&Queries{connection: &connection{clock: clock.System}}}
	s.savedParts, _ = lru.New[savedPart, struct{}](maxSavedParts) // it fails only for a size below 1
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
	if source == "" || !isFile(source) {
		// The message leaves the source out, since it may hold a password.
		return nil, errors.New("give a file's path, or a URL like postgres://user:password@host/dbname")
	}
	path, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	file := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(" + sqliteBusyMillis + ")"
	// A long log lets a busy project's pages be written many times before they are copied back.
	writers, err := openSQLite(file + "&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=foreign_keys(ON)&_pragma=secure_delete(ON)&_pragma=cache_size(-8000)&_pragma=wal_autocheckpoint(8000)")
	if err != nil {
		return nil, err
	}
	writers.SetMaxOpenConns(1)
	readers, err := openSQLite(file + "&_pragma=query_only(ON)")
	if err != nil {
		return nil, errors.Join(err, writers.Close())
	}
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)
	s.readers, s.writers, s.file = readers, writers, path
	return s, nil
}

// Close closes the database.
func (s *DB) Close() error {
	return errors.Join(s.readers.Close(), s.writers.Close())
}

// EmptyLog empties SQLite's write-ahead log. Until then, the file and its log still hold what has been deleted.
func (s *DB) EmptyLog(ctx context.Context) error {
	if s.postgres {
		return nil
	}
	return s.exec(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
}

// Ping checks that the database answers.
func (s *DB) Ping(ctx context.Context) error {
	_, err := queryAll(ctx, s.Queries, scanValue[int64], `SELECT id FROM projects LIMIT 1`)
	return err
}

// Clock returns the clock of everything that uses this database.
func (s *Queries) Clock() clock.Clock { return s.clock }

// Now returns the clock's time as it would be stored.
func (s *Queries) Now() time.Time { return s.clock.Now().UTC().Truncate(time.Millisecond) }

// SetClock replaces the clock, for a test. Call it before any other use.
func (s *DB) SetClock(c clock.Clock) { s.clock = c }

// keepFilePrivate creates a SQLite file that only its owner can read, or closes one that everyone can.
// SQLite gives its other files the same mode. A file that is shared with a group alone was meant to be.
func (s *DB) keepFilePrivate() error {
	if s.postgres {
		return nil
	}
	// Only a new file is opened: closing one that is in use would drop this process's locks on it.
	if file, err := os.OpenFile(s.file, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		return file.Close()
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if info, err := os.Stat(s.file + suffix); err == nil && info.Mode().Perm()&0o004 != 0 {
			_ = os.Chmod(s.file+suffix, 0o600) // only its owner may, and SQLite says what else is wrong
		}
	}
	return nil
}
