package store

import (
	"encoding/base64"
	"encoding/json"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// Page asks for part of a list.
type Page struct {
	// Limit is 50 when 0, and at most 1,000.
	Limit int
	// Cursor is what the previous page returned, or empty for the first.
	Cursor string
}

// Size is how many items the page holds at most.
func (p Page) Size() int {
	if p.Limit <= 0 {
		return 50
	}
	return min(p.Limit, 1000)
}

// position reads the sort keys of the previous page's last row, if there was one.
func (p Page) position(keys ...any) error {
	if p.Cursor == "" {
		return nil
	}
	want := len(keys)
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || json.Unmarshal(text, &keys) != nil || len(keys) != want {
		return problem.Invalid("the cursor is not one that this list gave: start again without it")
	}
	return nil
}

// cutPage takes a page and one more row, which shows whether there is a next.
func cutPage[T any](rows []T, p Page, keys func(T) []any) (page []T, next string) {
	if len(rows) <= p.Size() {
		return rows, ""
	}
	page = rows[:p.Size()]
	text, _ := json.Marshal(keys(page[len(page)-1])) // numbers and strings cannot fail
	return page, base64.RawURLEncoding.EncodeToString(text)
}
