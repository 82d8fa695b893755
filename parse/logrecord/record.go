// Package logrecord is what a log says of a crash besides its stacks: when it was
// logged, and the other fields of the record that held it. Package parse writes
// that into a crash's text, where it is redacted with the rest, and others read it back.
package logrecord

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// The limits of one record. A request's dump may be cut, and a shipper's fields still fit.
const (
	maxKeyBytes   = 120
	maxValueBytes = 1000
	maxFields     = 100
	maxBytes      = 8 << 10
	// MaxText is more than [Record.Text] ever writes, since it escapes what cannot be printed.
	MaxText = 5 * maxBytes
)

// Record is the log record that held a crash, merged with the records that shippers put around it.
type Record struct {
	// At is zero unless the log gives a time with a zone, or Unix time.
	At     time.Time
	Fields []Field
	// LeftOut counts the fields that are past the limits.
	LeftOut int

	bytes int
}

// Field is a value in a record. The key of a nested one is its path, as in "kubernetes.pod_name".
type Field struct{ Key, Value string }

// Add takes a field, unless it is empty or the record has its key. The first that tells the time dates the record.
func (r *Record) Add(key, value string) {
	key = strings.Map(plainInKey, clip(key, maxKeyBytes))
	if key == "" || value == "" || slices.ContainsFunc(r.Fields, func(f Field) bool { return f.Key == key }) {
		return
	}
	if r.At.IsZero() && slices.Contains(timeKeys, strings.ToLower(key)) {
		r.At = timeOf(value)
	}
	value = clip(value, maxValueBytes)
	if len(r.Fields) == maxFields || r.bytes+len(key)+len(value) > maxBytes {
		r.LeftOut++
		return
	}
	r.Fields, r.bytes = append(r.Fields, Field{key, value}), r.bytes+len(key)+len(value)
}

func plainInKey(r rune) rune {
	if r == ' ' || r == '=' || r == '"' || !unicode.IsPrint(r) {
		return '_'
	}
	return r
}

func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.ToValidUTF8(s[:n], "") + "…"
}

// These start the lines of a stored format. A field is written as logfmt has it, so that redaction knows a secret by its key.
const (
	Mark        = "⋮⋮ record "
	timeMark    = Mark + "time "
	fieldMark   = Mark + "field "
	leftOutMark = Mark + "omitted "
)

// Text returns a line for each thing that the record holds.
func (r *Record) Text() string {
	var out strings.Builder
	if !r.At.IsZero() {
		out.WriteString(timeMark + r.At.UTC().Format(time.RFC3339Nano) + "\n")
	}
	for _, f := range r.Fields {
		out.WriteString(fieldMark + f.Key + "=" + strconv.Quote(f.Value) + "\n")
	}
	if r.LeftOut > 0 {
		out.WriteString(leftOutMark + strconv.Itoa(r.LeftOut) + "\n")
	}
	return out.String()
}

// Read returns the record in one crash's text, where it follows the first line.
func Read(part string) (r Record) {
	_, part, _ = strings.Cut(part, "\n")
	for strings.HasPrefix(part, Mark) {
		var line string
		line, part, _ = strings.Cut(part, "\n")
		if text, ok := strings.CutPrefix(line, timeMark); ok {
			r.At, _ = time.Parse(time.RFC3339, text) // zero, if someone has written the text by hand
		} else if text, ok := strings.CutPrefix(line, leftOutMark); ok {
			r.LeftOut, _ = strconv.Atoi(text)
		} else if text, ok := strings.CutPrefix(line, fieldMark); ok && len(r.Fields) < maxFields {
			key, quoted, _ := strings.Cut(text, "=")
			r.Fields = append(r.Fields, Field{key, unquote(quoted)})
		}
	}
	return r
}

// unquote also takes a value from which redaction has cut a quote or part of an escape.
func unquote(quoted string) string {
	if value, err := strconv.Unquote(quoted); err == nil {
		return strings.ToValidUTF8(value, "\uFFFD")
	}
	return strings.Trim(quoted, `"`)
}
