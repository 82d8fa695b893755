package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// An export is JSON values, one a line: a header, then for each table its name
// and columns followed by an array for each row, then a count of all rows. It
// mirrors the schema of its version, and a restore migrates it from there.

const exportFormat = "dejapanic export"

type exportHeader struct {
	Format string `json:"format"`
	Schema int64  `json:"schema"`
}

// An exportMark starts a table or, with Rows, ends the export.
type exportMark struct {
	Table   string   `json:"table,omitempty"`
	Columns []string `json:"columns,omitempty"`
	Rows    *int64   `json:"rows,omitempty"`
}

type table struct {
	name, key string
	// numbered says that the database gives out its ids.
	numbered bool
	// since is the first schema that has it.
	since int64
}

// tables is all that is exported, each after those that it refers to.
// Sessions, what a sign-in provider has said, sent forms, fragments of logs and queued jobs are not worth keeping.
var tables = []table{
	{"projects", "id", true, 1},
	{"project_names", "name", false, 1},
	{"tokens", "id", true, 1},
	{"alerts", "project_id", false, 1},
	{"destinations", "id", true, 3},
	{"people", "id", true, 3},
	{"person_tokens", "id", true, 3},
	{"members", "project_id, kind, name", false, 3},
	{"sources", "project_id", false, 2},
	{"issues", "id", true, 1},
	{"clusters", "id", true, 1},
	{"signatures", "id", true, 1},
	{"signature_keys", "scope, key, signature_id", false, 1},
	{"reports", "id", false, 1},
	{"crashes", "report_id, position", false, 1},
	{"crash_labels", "report_id, position, hash", false, 2},
	{"receipts", "hash", false, 2},
	{"rules", "id", true, 2},
	{"builds", "1, 2, 3", false, 2}, // by position, since its key has changed
	{"dropped_crashes", "id", true, 2},
	{"answer_parts", "project_id, id", false, 2},
	{"cluster_moves", "cluster_id", false, 2},
	{"cluster_facets", "cluster_id, facet, value", false, 2},
	{"name_tails", "project_id, field, tail, head", false, 2},
	{"cluster_days", "cluster_id, day", false, 1},
	{"cluster_tallies", "cluster_id, version, signature, site_line", false, 1},
	{"cluster_facts", "cluster_id, field, value", false, 1},
	{"cluster_words", "cluster_id, word", false, 1},
	{"cluster_histories", "cluster_id", false, 3},
	{"neighbours", "cluster_id, other_id", false, 1},
	{"links", "cluster_id, issue_id", false, 1},
	{"events", "id", true, 1},
	{"github_syncs", "project_id", false, 1},
	{"github_listings", "project_id, number", false, 1},
	{"github_finds", "project_id, issue_id, comment_id, file", false, 1},
	{"github_checks", "issue_id, project_id", false, 1},
	{"github_closes", "issue_id, cluster_id", false, 1},
	{"github_ancestry", "project_id, fix, build", false, 1},
	{"github_writing", "project_id", false, 1},
	{"github_writes", "project_id, issue_id, name", false, 1},
	{"conversions", "name", false, 2},
}

// droppedIn has the first schema that lacks each of some tables.
var droppedIn = map[string]int64{"alerts": 3}

func (t table) isIn(schema int64) bool {
	dropped, ok := droppedIn[t.name]
	return t.since <= schema && (!ok || schema < dropped)
}

// lastIDs is a table of the export alone: the highest id that each numbered
// table ever gave out, so that a deleted cluster's is not given again.
const lastIDs = "last_ids"

// Export writes the whole database as it is at one moment, in the schema that it has. The server can stay up.
func (s *DB) Export(ctx context.Context, w io.Writer) (err error) {
	header := exportHeader{Format: exportFormat}
	if header.Schema, err = s.knownSchema(ctx); err != nil {
		return err
	}
	present := slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return !t.isIn(header.Schema) })
	opts := &sql.TxOptions{ReadOnly: true}
	if s.postgres {
		opts.Isolation = sql.LevelRepeatableRead
	}
	snapshot := &Queries{connection: s.connection}
	if snapshot.tx, err = begin(ctx, s.readers, opts); err != nil {
		return err
	}
	defer snapshot.tx.end()
	out, total := json.NewEncoder(w), int64(0)
	out.SetEscapeHTML(false)
	if err := out.Encode(header); err != nil {
		return err
	}
	for _, t := range present {
		n, err := snapshot.exportTable(ctx, out, t)
		if err != nil {
			return fmt.Errorf("export %s: %w", t.name, err)
		}
		total += n
	}
	n, err := snapshot.exportLastIDs(ctx, out, present)
	if err != nil {
		return err
	}
	return out.Encode(exportMark{Rows: new(total + n)})
}

func (s *Queries) exportTable(ctx context.Context, out *json.Encoder, t table) (count int64, err error) {
	names, row, err := s.columns(ctx, t.name)
	if err != nil {
		return 0, err
	}
	if err := out.Encode(exportMark{Table: t.name, Columns: names}); err != nil {
		return 0, err
	}
	_, err = queryAll(ctx, s, func(rows *sql.Rows) (none struct{}, err error) {
		if err := rows.Scan(row...); err != nil {
			return none, err
		}
		count++
		return none, out.Encode(row)
	}, `SELECT "`+strings.Join(names, `", "`)+`" FROM `+t.name+` ORDER BY `+t.key)
	return count, err
}

func (s *Queries) exportLastIDs(ctx context.Context, out *json.Encoder, tables []table) (count int64, err error) {
	if err := out.Encode(exportMark{Table: lastIDs, Columns: []string{"table", "id"}}); err != nil {
		return 0, err
	}
	query := `SELECT COALESCE(max(seq), 0) FROM sqlite_sequence WHERE name = $1`
	if s.postgres {
		query = `SELECT COALESCE(pg_sequence_last_value(CAST(pg_get_serial_sequence($1, 'id') AS regclass)), 0)`
	}
	for _, t := range slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return !t.numbered }) {
		last, err := queryOne(ctx, s, scanValue[int64], query, t.name)
		if err != nil {
			return 0, err
		}
		if err := out.Encode([]any{t.name, last}); err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}

// columns returns a table's column names, and for each a pointer that both
// database/sql and encoding/json can fill and read, NULL included.
func (s *Queries) columns(ctx context.Context, name string) (names []string, row []any, err error) {
	rows, err := s.tx.QueryContext(ctx, `SELECT * FROM `+name+` LIMIT 0`)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, nil, err
	}
	for _, column := range types {
		if name == "projects" && column.Name() == "mark" { // it means something only to a running server
			continue
		}
		names = append(names, column.Name())
		switch kind := column.DatabaseTypeName(); {
		case strings.Contains(kind, "INT"):
			row = append(row, new(*int64))
		case strings.HasPrefix(kind, "BOOL"):
			row = append(row, new(*bool))
		case kind == "BLOB" || kind == "BYTEA":
			row = append(row, new([]byte))
		default:
			row = append(row, new(*string))
		}
	}
	return names, row, rows.Err()
}
