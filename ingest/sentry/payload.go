package sentry

import (
	"fmt"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"
)

// An event is the fields that we read of Sentry's event payload. The protocol allows several forms for many.
type event struct {
	ID          string          `json:"event_id"`
	Timestamp   timestamp       `json:"timestamp"`
	Level       string          `json:"level"`
	Release     string          `json:"release"`
	Environment string          `json:"environment"`
	ServerName  string          `json:"server_name"`
	Tags        tags            `json:"tags"`
	Message     message         `json:"message"`
	LogEntry    message         `json:"logentry"`
	Exceptions  list[exception] `json:"exception"`
	Threads     list[thread]    `json:"threads"`
	Stacktrace  stacktrace      `json:"stacktrace"`
	SDK         struct {
		Version string `json:"version"`
	} `json:"sdk"`
	Contexts struct {
		Trace struct {
			ID string `json:"trace_id"`
		} `json:"trace"`
		Runtime struct {
			Version string `json:"version"`
		} `json:"runtime"`
		OS struct {
			Name string `json:"name"`
		} `json:"os"`
		Device struct {
			Arch string `json:"arch"`
		} `json:"device"`
	} `json:"contexts"`
}

type exception struct {
	Type       string     `json:"type"`
	Value      string     `json:"value"`
	Stacktrace stacktrace `json:"stacktrace"`
	Mechanism  struct {
		Handled *bool `json:"handled"`
	} `json:"mechanism"`
}

type thread struct {
	Crashed    bool       `json:"crashed"`
	Current    bool       `json:"current"`
	Stacktrace stacktrace `json:"stacktrace"`
}

type stacktrace struct {
	// Frames has the outermost first.
	Frames []frame `json:"frames"`
}

type frame struct {
	Module   string `json:"module"`
	Function string `json:"function"`
	AbsPath  string `json:"abs_path"`
	Filename string `json:"filename"`
	Line     int    `json:"lineno"`
}

// A list is [a, b] or {"values": [a, b]}.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, (*[]T)(l))
	}
	return json.Unmarshal(text, &struct {
		Values *[]T `json:"values"`
	}{(*[]T)(l)})
}

// A message is "text" or {"formatted": "text", "message": "its template"}.
type message struct {
	Formatted string `json:"formatted"`
	Template  string `json:"message"`
}

func (m *message) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, &m.Formatted)
	}
	type fields message
	return json.Unmarshal(text, (*fields)(m))
}

// tags are {"key": "value"} or [["key", "value"]]. A number counts as its text.
type tags map[string]string

func (t *tags) UnmarshalJSON(text []byte) (err error) {
	values := map[string]any{}
	if text[0] == '[' {
		var pairs [][2]any
		err = json.Unmarshal(text, &pairs)
		for _, pair := range pairs {
			values[fmt.Sprint(pair[0])] = pair[1]
		}
	} else {
		err = json.Unmarshal(text, &values)
	}
	*t = tags{}
	for key, value := range values {
		if value != nil {
			(*t)[key] = fmt.Sprint(value)
		}
	}
	return err
}

// A timestamp is seconds since 1970, or RFC 3339, in UTC if it names no zone. Any other is none.
type timestamp struct{ time.Time }

func (t *timestamp) UnmarshalJSON(text []byte) error {
	var seconds float64
	if json.Unmarshal(text, &seconds) == nil && seconds > 0 {
		t.Time = time.UnixMilli(int64(seconds * 1000))
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if at, err := time.Parse(layout, strings.Trim(string(text), `"`)); err == nil {
			t.Time = at
		}
	}
	return nil
}
