package store

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"modernc.org/sqlite"
)

// preparedPerConn is more than the statements of one commit.
const preparedPerConn = 40

// openSQLite opens a pool whose connections keep their latest statements prepared, as
// pgx does. Preparing a short statement costs SQLite several times what running it does.
func openSQLite(source string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(source)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(preparingConnector{connector}), nil
}

type preparingConnector struct{ driver.Connector }

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	prepared, err := simplelru.NewLRU(preparedPerConn, func(_ string, s sqliteStatement) { s.Close() })
	return &preparingConn{conn.(sqliteConn), prepared}, err
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A preparingConn relies on one query's rows being closed before the next query starts, as PostgreSQL demands too.
type preparingConn struct {
	sqliteConn
	prepared *simplelru.LRU[string, sqliteStatement]
}

func (c *preparingConn) statement(ctx context.Context, query string) (sqliteStatement, error) {
	if s, ok := c.prepared.Get(query); ok {
		return s, nil
	}
	s, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	c.prepared.Add(query, s.(sqliteStatement))
	return s.(sqliteStatement), nil
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) == 0 { // such as a pragma, which acts as it is prepared
		return c.sqliteConn.ExecContext(ctx, query, args)
	}
	s, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.ExecContext(ctx, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if len(args) == 0 {
		return c.sqliteConn.QueryContext(ctx, query, args)
	}
	s, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.QueryContext(ctx, args)
}

func (c *preparingConn) Close() error {
	c.prepared.Purge()
	return c.sqliteConn.Close()
}
