package store

import (
	"encoding/json"
	"fmt"

	"github.com/dejapanic/dejapanic/cluster/hang"
)

// Hang is a dump's explanation as its submitter was given it. It is empty for any other crash.
type Hang struct {
	Plain *hang.Record `json:"plain,omitempty"`
	// WithSource names the code's locks, and is only for those who may read the repository.
	WithSource *hang.Record `json:"with_source,omitempty"`
}

// For returns the fullest explanation that a reader may see, or nil.
func (h Hang) For(mayReadCode bool) *hang.Record {
	switch {
	case h.WithSource == nil:
		return h.Plain
	case mayReadCode:
		return h.WithSource
	}
	return h.WithSource.WithoutCode(h.Plain)
}

func (h Hang) text() string {
	if h.Plain == nil {
		return ""
	}
	text, _ := json.Marshal(h) // it holds only strings and numbers
	return string(text)
}

// Scan reads the column.
func (h *Hang) Scan(value any) error {
	text, ok := value.(string)
	if !ok {
		return fmt.Errorf("a crash's hang is a %T, not text", value)
	}
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), h)
}
