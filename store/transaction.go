package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// maxHeld bounds the memory of the writes that wait.
const maxHeld = 64

// A transaction can hold back writes to PostgreSQL whose result nobody waits for. They
// go in one round trip, before the next other statement or the commit, which then returns their error.
type transaction struct {
	conn *sql.Conn
	tx   *sql.Tx
	held pgx.Batch
}

func begin(ctx context.Context, pool *sql.DB, opts *sql.TxOptions) (*transaction, error) {
	// The pool's connection may have died while it was idle, and only the first statement shows that.
	for tries := postgresConnections; ; tries-- {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return nil, err
		}
		tx, err := conn.BeginTx(ctx, opts)
		if err == nil {
			return &transaction{conn: conn, tx: tx}, nil
		}
		conn.Close()
		if !errors.Is(err, driver.ErrBadConn) || tries == 0 {
			return nil, err
		}
	}
}

func (t *transaction) hold(ctx context.Context, query string, args ...any) error {
	t.held.Queue(query, args...)
	if t.held.Len() < maxHeld {
		return nil
	}
	return t.flush(ctx)
}

func (t *transaction) flush(ctx context.Context) error {
	if t.held.Len() == 0 {
		return nil
	}
	batch := t.held
	t.held = pgx.Batch{}
	return t.conn.Raw(func(driverConn any) error {
		conn := driverConn.(*stdlib.Conn).Conn()
		// database/sql rolls back when the transaction's context ends. These must not run on their own then.
		if conn.PgConn().TxStatus() == 'I' {
			return sql.ErrTxDone
		}
		return conn.SendBatch(ctx, &batch).Close()
	})
}

func (t *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := t.flush(ctx); err != nil {
		return nil, err
	}
	return t.tx.QueryContext(ctx, query, args...)
}

func (t *transaction) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if err := t.flush(ctx); err != nil {
		return nil, err
	}
	return t.tx.ExecContext(ctx, query, args...)
}

func (t *transaction) commit(ctx context.Context) error {
	if err := t.flush(ctx); err != nil {
		return err
	}
	return t.tx.Commit()
}

// end rolls back what was not committed, and gives the connection back.
func (t *transaction) end() {
	_ = t.tx.Rollback() // it does nothing after a commit
	t.conn.Close()
}
