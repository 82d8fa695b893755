package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"
)

// rowsPerStatement keeps a statement, or one step of a long job, short.
const rowsPerStatement = 200

type scanner[T any] func(*sql.Rows) (T, error)

func scanValue[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// queryAll reads from the transaction if there is one. A statement that writes
// and returns rows must be inside one.
func queryAll[T any](ctx context.Context, s *Queries, scan scanner[T], query string, args ...any) ([]T, error) {
	run := s.readers.QueryContext
	if s.tx != nil {
		run = s.tx.QueryContext
	}
	rows, err := run(ctx, query, args...)
	if err != nil {
		return nil, failed(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, failed(err)
		}
		all = append(all, item)
	}
	return all, failed(rows.Err())
}

func queryOne[T any](ctx context.Context, s *Queries, scan scanner[T], query string, args ...any) (one T, err error) {
	all, err := queryAll(ctx, s, scan, query, args...)
	if err != nil {
		return one, err
	}
	if len(all) == 0 {
		return one, ErrNotFound
	}
	return all[0], nil
}

// queryIn runs a query whose "IN (...)" stands for a list of any length. args are $1 and up.
func queryIn[T, V any](ctx context.Context, s *Queries, scan scanner[T], query string, list []V, args ...any) ([]T, error) {
	if len(list) == 0 {
		return nil, nil
	}
	query, args = withList(s, query, list, args)
	return queryAll(ctx, s, scan, query, args...)
}

// execIn is queryIn for a statement that returns nothing.
func execIn[V any](ctx context.Context, s *Queries, query string, list []V, args ...any) error {
	if len(list) == 0 {
		return nil
	}
	query, args = withList(s, query, list, args)
	return s.exec(ctx, query, args...)
}

// withList passes a list as one argument, so that one prepared statement serves every length.
func withList[V any](s *Queries, query string, list []V, args []any) (string, []any) {
	p := params(slices.Clip(args))
	if !s.postgres {
		return strings.Replace(query, "IN (...)", "IN (SELECT value FROM json_each("+p.add(asJSON{list})+"))", 1), p
	}
	first, _ := driver.DefaultParameterConverter.ConvertValue(list[0]) // a number or a text
	return strings.Replace(query, "IN (...)", "= ANY ("+unseenArray(p.add(list), postgresType(first))+")", 1), p
}

func (s *Queries) exec(ctx context.Context, query string, args ...any) error {
	run := s.writers.ExecContext
	if s.tx != nil {
		run = s.tx.ExecContext
	}
	_, err := run(ctx, query, args...)
	return failed(err)
}

// execEach runs several statements that take the same arguments.
func (s *Queries) execEach(ctx context.Context, queries []string, args ...any) error {
	for _, query := range queries {
		if err := s.exec(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// params collects the arguments of a query that is built in pieces.
type params []any

func (p *params) add(value any) string {
	*p = append(*p, value)
	return "$" + strconv.Itoa(len(*p))
}

func addList[V any](p *params, values []V) string {
	list := []byte{'('}
	for _, value := range values {
		*p = append(*p, value)
		list = append(strconv.AppendInt(append(list, '$'), int64(len(*p)), 10), ',')
	}
	list[len(list)-1] = ')'
	return string(list)
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// millis stores a time as Unix milliseconds, and the zero time as 0.
type millis struct{ t *time.Time }

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func (m millis) Scan(src any) error {
	n, ok := src.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", src)
	}
	if n != 0 {
		*m.t = time.UnixMilli(n).UTC()
	}
	return nil
}

// asJSON stores a value, or scans into a pointer, as JSON text.
type asJSON struct{ v any }

func (j asJSON) Value() (driver.Value, error) {
	// Not json.Marshal, which writes "<" in six bytes.
	text, err := json.Append(nil, j.v, json.SortMapKeys)
	return string(text), err
}

func (j asJSON) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", src)
	}
	return json.Unmarshal([]byte(text), j.v)
}

// clip makes text fit both databases: PostgreSQL refuses NUL and invalid
// UTF-8, and long index entries.
func clip(text string, maxBytes int) string {
	if len(text) > maxBytes {
		text = strings.ToValidUTF8(text[:maxBytes-len("…")], "") + "…"
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// What a column keeps. A report's text has the whole of each.
const (
	maxName    = 300
	maxMessage = 4000
	maxReason  = 800
)

// hashOf returns a number that stands for some values.
func hashOf(values ...any) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", values))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
