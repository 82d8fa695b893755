package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// PostgreSQL gets many rows as an array for each column, so that one statement serves any number
// of them. SQLite has no round trips to save, and runs a prepared statement for each row.

// insert runs, inside a transaction, a statement whose "VALUES (...)" stands for the rows.
func (s *Queries) insert(ctx context.Context, query string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	if !s.postgres {
		return s.execRows(ctx, strings.Replace(query, "VALUES (...)", "VALUES "+addList(new(params), rows[0]), 1), rows)
	}
	var arrays params
	columns := make([]string, len(rows[0]))
	for i := range columns {
		values, kind, err := column(rows, i)
		if err != nil {
			return err
		}
		columns[i] = "NULL"
		if kind != "" {
			columns[i] = "unnest(" + arrays.add(values) + "::" + kind + "[])"
		}
	}
	return s.execRows(ctx, strings.Replace(query, "VALUES (...)", "SELECT "+strings.Join(columns, ", "), 1), [][]any{arrays})
}

// execRows runs a statement once for each row of arguments, inside a transaction.
func (s *Queries) execRows(ctx context.Context, query string, rows [][]any) error {
	for _, row := range rows {
		var err error
		if s.postgres {
			err = failed(s.tx.hold(ctx, query, row...))
		} else {
			// The transaction already ends with ctx; watching it again costs a goroutine a row.
			err = s.exec(context.WithoutCancel(ctx), query, row...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// queryEach runs a query for each row of arguments, of which none is NULL. The results come in no set order.
func queryEach[T any](ctx context.Context, s *Queries, scan scanner[T], query string, rows [][]any) (all []T, err error) {
	if s.postgres && len(rows) > 0 {
		var arrays params
		columns := make([]string, len(rows[0]))
		for i := range columns {
			values, kind, err := column(rows, i)
			if err != nil {
				return nil, err
			}
			columns[i] = fmt.Sprintf("unnest(%s) AS arg%d", unseenArray(arrays.add(values), kind), i+1)
		}
		// OFFSET keeps the planner from turning it into a join.
		query = `SELECT found.* FROM (SELECT ` + strings.Join(columns, ", ") + `) AS asked, LATERAL (` + strings.ReplaceAll(query, "$", "asked.arg") + ` OFFSET 0) AS found`
		rows = [][]any{arrays}
	}
	for _, args := range rows {
		found, err := queryAll(ctx, s, scan, query, args...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// unseenArray hides an array's length from PostgreSQL's planner, which would otherwise plan the statement afresh for each run.
func unseenArray(parameter, kind string) string {
	return "(SELECT " + parameter + "::" + kind + "[])::" + kind + "[]"
}

// column returns one column of some rows, and its type in PostgreSQL. A column of NULLs has none.
func column(rows [][]any, i int) (values pgtype.FlatArray[any], kind string, err error) {
	values = make([]any, len(rows))
	for j, row := range rows {
		if values[j], err = driver.DefaultParameterConverter.ConvertValue(row[i]); err != nil {
			return nil, "", err
		}
		kind = cmp.Or(kind, postgresType(values[j]))
	}
	return values, kind, nil
}

func postgresType(value driver.Value) string {
	switch value.(type) {
	case int64:
		return "bigint"
	case bool:
		return "boolean"
	case string:
		return "text"
	case []byte:
		return "bytea"
	}
	return ""
}

// eachWith makes a row of arguments for each of some values: the value, and then the rest.
func eachWith[V any](values []V, rest ...any) [][]any {
	rows := make([][]any, len(values))
	for i, value := range values {
		rows[i] = append([]any{value}, rest...)
	}
	return rows
}
