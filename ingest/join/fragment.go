package join

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/redact"
)

// Fragment is the lines of one source in one batch, around those that may be part of a crash.
type Fragment struct {
	// Source names the log, such as a container's standard error. Digest is the same only for
	// the same lines sent again. Position orders a source's fragments.
	Source, Digest string
	Position       int64

	entries []Entry
	// last builds the text of the last entry, while more may be folded into it.
	last *strings.Builder
	// given is the latest origin as it came, and origin the same without its secrets.
	given, origin *Origin
}

// Add adds an entry, without its secrets. If it has no ID, the fragment's digest gives it one.
func (f *Fragment) Add(e Entry) {
	clean := redact.Text(e.Text)
	e.Text, e.Redacted = clean.String(), clean.Kinds()
	if f.given == nil || *f.given != *e.Origin {
		o := *e.Origin
		redact.Strings(&o.Component, &o.Version, &o.Commit)
		f.given, f.origin = e.Origin, &o
	}
	e.Origin = f.origin
	if !f.fold(e) {
		f.entries, f.last = append(f.entries, e), nil
	}
}

func (f *Fragment) encode() ([]byte, error) {
	for i := range f.entries {
		f.entries[i].ID = cmp.Or(f.entries[i].ID, f.Digest+"."+strconv.Itoa(i+1))
	}
	return lines{Entries: f.entries}.encode()
}

// Entry is a line that may be part of a crash, and the ordinary lines below it.
type Entry struct {
	// ID is the same when the line is sent again, and differs from that of every other.
	ID   string `json:"id"`
	Text string `json:"text"`
	// Used is how many bytes an earlier crash has taken off the start of Text.
	Used int64 `json:"used,omitempty"`
	// At is the line's own time, and Seen when the shipper read it.
	At   time.Time `json:"at,omitzero"`
	Seen time.Time `json:"seen,omitzero"`
	// Origin is stored only where it changes.
	Origin *Origin `json:"origin,omitempty"`
	// Redacted names the kinds of secret that were taken out.
	Redacted []string `json:"redacted,omitempty"`
	// Folded has the size and the ID's hash of each later entry whose text is at the end of this one's.
	Folded []byte `json:"folded,omitempty"`
}

// Origin is what a shipper says of where a line came from.
type Origin struct {
	Component string    `json:"component,omitempty"`
	Version   string    `json:"version,omitempty"`
	Commit    string    `json:"commit,omitempty"`
	Labels    label.Set `json:"labels,omitempty"`
}

// lines is what a stored fragment holds. Its JSON encoding is a stored format.
type lines struct {
	Entries []Entry `json:"entries"`
	// Sent says that their crash has been submitted. They are kept so that a late rest of it is no new crash.
	Sent bool `json:"sent,omitempty"`
}

func (l lines) encode() ([]byte, error) {
	l.Entries = slices.Clone(l.Entries)
	for i := len(l.Entries) - 1; i > 0; i-- {
		if *l.Entries[i].Origin == *l.Entries[i-1].Origin {
			l.Entries[i].Origin = nil
		}
	}
	size := 0
	for _, e := range l.Entries {
		size += len(e.Text)*9/8 + len(e.Folded)*4/3 + 200
	}
	return json.Append(make([]byte, 0, size), l, 0)
}

func decode(text []byte) (l lines, err error) {
	err = json.Unmarshal(text, &l)
	origin := &Origin{}
	for i := range l.Entries {
		if e := &l.Entries[i]; e.Origin == nil {
			e.Origin = origin
		} else {
			origin = e.Origin
		}
	}
	return l, err
}
