package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"go/token"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var (
	// ErrNotFound says that no such row exists.
	ErrNotFound = errors.New("not found")
	// ErrUnavailable marks a transient failure: the database is down, locked or full.
	ErrUnavailable = errors.New("the database is unavailable")
)

// failed names the operation that a driver's error ended, and marks the error if it is transient.
func failed(err error) error {
	switch {
	case err == nil:
		return nil
	case transient(err):
		return fmt.Errorf("%s: %w: %w", operation(), ErrUnavailable, err)
	}
	return fmt.Errorf("%s: %w", operation(), err)
}

// operation returns the nearest exported function of this package on the stack,
// such as "store.AddReports". That way no method can forget to name itself.
func operation() string {
	const here = "github.com/dejapanic/dejapanic/store."
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name := frame.Function[strings.LastIndexByte(frame.Function, '.')+1:]
		if strings.HasPrefix(frame.Function, here) && token.IsExported(name) {
			return "store." + name
		}
	}
	return "store"
}

func transient(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return slices.Contains([]int{
			sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR,
			sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_INTERRUPT,
		}, e.Code()&0xff)
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, read-only standby, deadlock, resources, lock, shutdown, I/O.
		return slices.Contains([]string{"08", "25", "40", "53", "55", "57", "58"}, e.Code[:2])
	}
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || slices.ContainsFunc([]error{
		driver.ErrBadConn, sql.ErrConnDone, sql.ErrTxDone, pgconn.ErrConnClosed,
		io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded,
	}, func(target error) bool { return errors.Is(err, target) })
}
