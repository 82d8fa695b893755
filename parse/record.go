package parse

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/unwrap"
	"github.com/dejapanic/dejapanic/parse/logrecord"
)

const (
	// maxRecordLine is how much of a record is read for its fields, not counting the stack.
	maxRecordLine = 16 << 10
	// maxRecords is the program's own, and two shippers' around it.
	maxRecords = 3
	maxNesting = 5
)

// An origin is the lines of a log that tell when and where a crash happened. They
// are read only if the crash is kept, since a log may repeat it many thousand times.
type origin struct {
	// announcement is the line with which the program logged it.
	announcement string
	// records held its first frame, the innermost first.
	records []string
	found   bool
	// kept is the record as a Report's Text had it.
	kept string
}

// noteRecords takes the records of the lines that were just scanned, if those gave the crash its first frame.
func (r *reader) noteRecords(records map[int]*unwrap.Record, from, to int) {
	d := r.draft
	if d == nil || d.origin.found || d.empty() && len(r.stack.frames) == 0 {
		return
	}
	d.origin.found = true
	for i := from; i < to && d.origin.records == nil; i++ {
		for record := records[i]; record != nil && len(d.origin.records) < maxRecords; record = record.Outer {
			d.origin.records = append(d.origin.records, strings.Clone(clip(record.Text, maxRecordLine)))
		}
	}
}

// noteAnnouncement keeps the line with which a logger announced the crash. If the runtime or
// debug.PrintStack printed the stack, the line above it may be hours older, so none is kept.
func (d *draft) noteAnnouncement() {
	h := d.head
	byLogger := !h.byRuntime && (h.kind == KindPanic || !d.empty() && d.buckets[0].bare)
	switch {
	case !byLogger || h.at < 0:
	case h.text != "":
		d.origin.announcement = strings.Clone(h.text)
	case h.at < len(d.above):
		d.origin.announcement = strings.Clone(payload(d.above[h.at], d.prefix))
	default:
		d.origin.announcement = strings.Clone(d.lead)
	}
}

// recordText returns the lines that keep a crash's record. The program's own fields win over a shipper's.
func (d *draft) recordText() string {
	o := &d.origin
	if d.kept || o.announcement == "" && o.records == nil && d.prefix == "" {
		return o.kept
	}
	var record logrecord.Record
	if fields := recordFields(o.announcement); isRecord(o.announcement, fields) {
		addFields(&record, fields)
	}
	record.DateByLine(o.announcement)
	for _, line := range o.records {
		addFields(&record, recordFields(line))
		record.DateByLine(line)
	}
	record.DateByPrefix(d.prefix)
	return record.Text()
}

func addFields(record *logrecord.Record, fields []logrecord.Field) {
	for _, f := range fields {
		record.Add(f.Key, f.Value)
	}
}

var loggersKeys = setOf("level lvl severity msg time ts timestamp @timestamp")

// isRecord tells a logger's fields from a message that only quotes some JSON. A console encoder gives them a column:
//
//	2026-03-01T12:00:00.000Z	ERROR	recovered	{"env": "production"}
func isRecord(line string, fields []logrecord.Field) bool {
	return containsAny(line, "\t{\"", "  {\"") || slices.ContainsFunc(fields, func(f logrecord.Field) bool { return loggersKeys[f.Key] })
}

// recordFields reads a line of JSON or logfmt, which may have a prefix and may be cut.
func recordFields(line string) (fields []logrecord.Field) {
	if before, _, _ := strings.Cut(line, `"`); !strings.HasSuffix(before, "=") && strings.Contains(line, `":`) {
		return jsonFields(line)
	}
	for f := range unwrap.Fields(line) {
		fields = append(fields, logrecord.Field{Key: f.Key, Value: f.Value()})
	}
	return fields
}

// jsonFields reads a JSON record. It returns nothing for a line of several records, since any of them may be the crash's.
func jsonFields(line string) []logrecord.Field {
	before, _, _ := strings.Cut(line, `"`)
	opening := strings.TrimRight(before, " ")
	if strings.HasSuffix(strings.TrimRight(opening, "{ "), "[") {
		return nil
	}
	// The lines of an indented record come without their opening brace.
	w := jsonWalk{Decoder: json.NewDecoder(strings.NewReader("{" + line[len(before):]))}
	w.UseNumber()
	if w.value("", 0) && strings.Contains(line[len(before)+int(w.InputOffset())-1:], `{"`) {
		return nil
	}
	return w.fields
}

type jsonWalk struct {
	*json.Decoder
	fields []logrecord.Field
}

// value reads the next value, and reports whether it was whole. A list's values are joined, and its objects skipped.
func (w *jsonWalk) value(path string, depth int) bool {
	if depth > maxNesting {
		return w.Decode(new(json.RawMessage)) == nil
	}
	token, err := w.Token()
	switch token {
	case nil:
		return err == nil
	case json.Delim('{'):
		for w.More() {
			key, err := w.Token()
			if err != nil || !w.value(strings.TrimPrefix(fmt.Sprint(clip(path, maxContext), ".", key), "."), depth+1) {
				return false
			}
		}
	case json.Delim('['):
		var values []string
		for w.More() {
			var item any
			if w.Decode(&item) != nil {
				return false
			}
			switch item.(type) {
			case string, json.Number, bool:
				values = append(values, fmt.Sprint(item))
			}
		}
		w.fields = append(w.fields, logrecord.Field{Key: path, Value: strings.Join(values, ", ")})
	default:
		w.fields = append(w.fields, logrecord.Field{Key: path, Value: fmt.Sprint(token)})
		return true
	}
	_, err = w.Token() // the closing bracket
	return err == nil
}
