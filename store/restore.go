package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
)

// restoreBytes bounds the rows that wait in memory for one INSERT.
const restoreBytes = 4 << 20

// Restore loads what [DB.Export] wrote, in this or an earlier release, into
// a database of either kind that has no projects. It loads all or nothing.
func Restore(ctx context.Context, source string, export io.Reader) error {
	in := json.NewDecoder(export)
	var header exportHeader
	if err := in.Decode(&header); err != nil || header.Format != exportFormat {
		return errors.New("this is not a file that dejapanic export wrote")
	}
	s, err := connect(source)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.keepFilePrivate(); err != nil {
		return err
	}
	schema, err := s.schema()
	if err != nil {
		return err
	}
	have, known, err := schema.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case header.Schema > known:
		return fmt.Errorf("the export is from a newer release (schema %d; this one knows up to %d): upgrade dejapanic", header.Schema, known)
	case have > header.Schema:
		return errors.New("the export is from an older release than the database: restore into a new, empty one")
	}
	if _, err := schema.UpTo(ctx, header.Schema); err != nil {
		return err
	}
	if err := s.transact(ctx, func(tx *Queries) error { return tx.load(ctx, in) }); err != nil {
		return err
	}
	return s.migrate(ctx)
}

func (s *Queries) load(ctx context.Context, in *json.Decoder) error {
	if projects, err := queryOne(ctx, s, scanValue[int64], `SELECT count(*) FROM projects`); err != nil || projects > 0 {
		return errors.Join(err, errors.New("the database is not empty: restore into a new one"))
	}
	var (
		table *loader
		total int64
	)
	for {
		var line json.RawMessage
		if err := in.Decode(&line); err != nil {
			return fmt.Errorf("the export is cut short or damaged after %d rows, so nothing was restored: %w", total, err)
		}
		if line[0] == '[' && table != nil {
			if err := table.add(ctx, line); err != nil {
				return fmt.Errorf("restore %s: %w", table.name, err)
			}
			total++
			continue
		}
		var mark exportMark
		err := json.Unmarshal(line, &mark)
		if err == nil && table != nil {
			err = table.flush(ctx)
		}
		switch {
		case err != nil:
			return err
		case mark.Rows != nil && *mark.Rows != total:
			return fmt.Errorf("the export should hold %d rows but has %d, so nothing was restored", *mark.Rows, total)
		case mark.Rows != nil:
			if _, err := in.Token(); err != io.EOF { // also makes a gzip reader check its sum
				return errors.Join(errors.New("the export is damaged at its end, so nothing was restored"), err)
			}
			return nil
		}
		if table, err = s.newLoader(ctx, mark); err != nil {
			return err
		}
	}
}

// A loader inserts one table's rows.
type loader struct {
	store   *Queries
	name    string
	columns []string
	row     []any
	waiting [][]any
	bytes   int
}

func (s *Queries) newLoader(ctx context.Context, mark exportMark) (l *loader, err error) {
	l = &loader{store: s, name: mark.Table}
	if l.name == lastIDs {
		l.row = []any{new(string), new(int64)}
		return l, nil
	}
	if !slices.ContainsFunc(tables, func(t table) bool { return t.name == l.name }) {
		return nil, fmt.Errorf("the export has an unknown table, %.40q", l.name)
	}
	if l.columns, l.row, err = s.columns(ctx, l.name); err == nil && !slices.Equal(l.columns, mark.Columns) {
		err = fmt.Errorf("the export's columns of %s are not those of its schema", l.name)
	}
	return l, err
}

func (l *loader) add(ctx context.Context, line []byte) error {
	var cells []json.RawMessage
	if err := json.Unmarshal(line, &cells); err != nil || len(cells) != len(l.row) {
		return errors.New("a row has the wrong number of columns")
	}
	values := make([]any, len(cells))
	for i, cell := range cells {
		value := reflect.New(reflect.TypeOf(l.row[i]).Elem())
		if err := json.Unmarshal(cell, value.Interface()); err != nil {
			return err
		}
		values[i] = value.Elem().Interface()
	}
	if l.name == lastIDs {
		return l.store.setLastID(ctx, values[0].(string), values[1].(int64))
	}
	l.waiting, l.bytes = append(l.waiting, values), l.bytes+len(line)
	if len(l.waiting) < 5*rowsPerStatement && l.bytes < restoreBytes {
		return nil
	}
	return l.flush(ctx)
}

func (l *loader) flush(ctx context.Context) error {
	rows := l.waiting
	l.waiting, l.bytes = nil, 0
	return l.store.insert(ctx, `INSERT INTO `+l.name+` (`+strings.Join(l.columns, ", ")+`) VALUES (...)`, rows)
}

func (s *Queries) setLastID(ctx context.Context, table string, id int64) error {
	if id == 0 {
		return nil
	}
	if s.postgres {
		return s.exec(ctx, `SELECT setval(pg_get_serial_sequence($1, 'id'), $2)`, table, id)
	}
	if err := s.exec(ctx, `DELETE FROM sqlite_sequence WHERE name = $1`, table); err != nil {
		return err
	}
	return s.exec(ctx, `INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)`, table, id)
}
