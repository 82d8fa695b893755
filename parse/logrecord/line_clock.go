package logrecord

import (
	"regexp"
	"time"
)

// Clock is the time that a logger or a container's runtime has put on a line. It may lack a zone or a year.
//
// A follower's keys depend on which lines have a clock and on Precise, so neither may change.
type Clock struct {
	// Precise says that it gives microseconds.
	Precise bool

	text string
	read func(text string) time.Time
}

const (
	dateAndTime = date + `[T ]` + timeOfDay + `(?:Z|` + offset + `)?`
	// lineStart allows for a short prefix, such as "[pod/api-0/api] " or "api-1  | ". A time further on may be data.
	lineStart = `^(?:\S+\s+(?:\|\s+)?)?\[?`
	timeField = `(?:^|[{,\s])"?(?i:time|ts|t|@?timestamp)"?[:=] ?"?`
)

// clockForms has each way to write a time with its date. A time of day alone would come again tomorrow.
var clockForms = []struct {
	example string
	pattern *regexp.Regexp
	read    func(string) time.Time
}{
	{`2026-03-01T09:00:01.123456789Z stderr F ready`, regexp.MustCompile(lineStart + `(` + dateAndTime + `)`), readDateAndTime},
	{`{"time":"2026-03-01T09:00:01Z","msg":"ready"}`, regexp.MustCompile(timeField + `(` + dateAndTime + `)`), readDateAndTime},
	{`{"ts":1772355601.25,"msg":"ready"}`, regexp.MustCompile(timeField + `(\d{10}(?:\.\d+)?)\b`), unixTime},
	{`{"time":1772355601250,"msg":"ready"}`, regexp.MustCompile(timeField + `(\d{13,19})\b`), unixTime},
	{`Mar  1 09:00:01 web-1 shelf[7]: ready`, regexp.MustCompile(`^([A-Z][a-z]{2} [ \d]\d ` + timeOfDay + `)`), readWith("Jan _2 15:04:05")},
	{`I0301 09:00:01.123456 7 main.go:12] ready`, regexp.MustCompile(`^[IWEF](\d{4} ` + timeOfDay + `)`), readWith("0102 15:04:05")},
}

var microseconds = regexp.MustCompile(`[.,]\d{6}|\d{16}`)

// ReadClock finds a line's clock. It looks only at the ends of a long line, where a record has its time.
func ReadClock(line string) (Clock, bool) {
	const reach = 160
	if len(line) > 2*reach {
		line = line[:reach] + "\n" + line[len(line)-reach:]
	}
	for _, form := range clockForms {
		if found := form.pattern.FindStringSubmatch(line); found != nil {
			return Clock{Precise: microseconds.MatchString(found[1]), text: found[1], read: form.read}, true
		}
	}
	return Clock{}, false
}

// At returns the time, or zero. A missing zone is this machine's, and a missing year is the last that is not after latest.
func (c Clock) At(latest time.Time) time.Time {
	if c.read == nil {
		return time.Time{}
	}
	at := c.read(c.text)
	if at.Year() != 0 {
		return at
	}
	at = at.AddDate(latest.Year(), 0, 0)
	if at.After(latest.Add(24 * time.Hour)) {
		return at.AddDate(-1, 0, 0)
	}
	return at
}
