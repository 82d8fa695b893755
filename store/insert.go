package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
)

// insert runs, inside a transaction, a statement whose "VALUES (...)" stands for the rows.
func (s *Queries) insert(ctx context.Context, query string, rows [][]any) error {
	switch {
	case len(rows) == 0:
		return nil
	case s.postgres:
		return s.insertColumns(ctx, query, rows)
	}
	// SQLite has no round trips to save, and binds long lists of parameters in quadratic time.
	return s.execRows(ctx, strings.Replace(query, "(...)", addList(new(params), rows[0]), 1), rows)
}

// execRows runs a statement once for each row of arguments, inside a transaction.
func (s *Queries) execRows(ctx context.Context, query string, rows [][]any) error {
	switch len(rows) {
	case 0:
		return nil
	case 1:
		return s.exec(ctx, query, rows[0]...)
	}
	statement, err := s.tx.PrepareContext(ctx, query)
	if err != nil {
		return failed(err)
	}
	defer statement.Close()
	for _, row := range rows {
		// The transaction already ends with ctx; watching it again costs a goroutine a row.
		if _, err := statement.ExecContext(context.WithoutCancel(ctx), row...); err != nil {
			return failed(err)
		}
	}
	return nil
}

// insertColumns sends PostgreSQL an array for each column, so that one prepared
// statement and one round trip serve any number of rows.
func (s *Queries) insertColumns(ctx context.Context, query string, rows [][]any) error {
	var arrays params
	columns := make([]string, len(rows[0]))
	for i := range columns {
		values, kind := make([]any, len(rows)), ""
		for j, row := range rows {
			value, err := driver.DefaultParameterConverter.ConvertValue(row[i])
			if err != nil {
				return err
			}
			switch values[j] = value; value.(type) {
			case int64:
				kind = "bigint"
			case bool:
				kind = "boolean"
			case string:
				kind = "text"
			case []byte:
				kind = "bytea"
			}
		}
		columns[i] = "NULL"
		if kind != "" {
			columns[i] = fmt.Sprintf("unnest(%s::%s[])", arrays.add(values), kind)
		}
	}
	return s.exec(ctx, strings.Replace(query, "VALUES (...)", "SELECT "+strings.Join(columns, ", "), 1), arrays...)
}
