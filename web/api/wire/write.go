package wire

import (
	"bytes"
	"io"

	"github.com/segmentio/encoding/json"
)

// A long value is an object with one list that may be too large to encode at once.
type long interface {
	// split returns the object with that list emptied, the list's name, and its items.
	split() (frame any, name string, items []any)
}

func (l List[T]) split() (any, string, []any) {
	items := l.Items
	l.Items = []T{}
	return l, "items", anys(items)
}

func (r Report) split() (any, string, []any) {
	crashes := r.Crashes
	r.Crashes = []Crash{}
	return r, "crashes", anys(crashes)
}

func anys[T any](items []T) []any {
	all := make([]any, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

// flushAt is how much of an answer waits in memory, give or take an item.
const flushAt = 32 << 10

// Write writes a value as a line of JSON. A list goes an item at a time: its items
// share their clusters in memory, but the text repeats them.
func Write(w io.Writer, value any) error {
	var items []any
	name := ""
	if l, ok := value.(long); ok {
		value, name, items = l.split()
	}
	frame, err := json.Marshal(value)
	if err != nil {
		return err
	}
	// Inside a string its quotes would be escaped, so this is the list itself.
	opening := []byte(`"` + name + `":[`)
	at := len(frame)
	if len(items) > 0 {
		at = bytes.Index(frame, opening) + len(opening)
	}
	out := append(make([]byte, 0, len(frame)+2<<10), frame[:at]...)
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = json.Append(out, item, json.EscapeHTML|json.SortMapKeys); err != nil {
			return err
		}
		if len(out) >= flushAt {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	_, err = w.Write(append(append(out, frame[at:]...), '\n'))
	return err
}
