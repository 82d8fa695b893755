package logrecord

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// timeKeys name the fields that say when a record was written, in lower case.
var timeKeys = strings.Fields(`time ts timestamp @timestamp t @t date datetime timeunixnano
	_source_realtime_timestamp __realtime_timestamp`)

// These are the parts of a time, as patterns.
const (
	date      = `\d{4}[-/]\d\d[-/]\d\d`
	timeOfDay = `\d\d:\d\d:\d\d(?:[.,]\d+)?`
	offset    = `[+-]\d\d:?\d\d`
	// zoned is a time that is the same wherever it is read: 2026-03-01T12:00:00.5Z, or 2026/03/01 13:00:00 +0100.
	zoned = `(` + date + `[T ]` + timeOfDay + `)(?: ?(` + offset + `)|Z| UTC| GMT)\b`
)

var (
	anywhere = regexp.MustCompile(zoned)
	// leading allows for a bracket or a level before it, as in ERRO[2026-03-01T12:00:00Z].
	leading = regexp.MustCompile(`^(?:[A-Z]{3,6}\W{1,2}|\W)?` + zoned)
	// leadingUnix is how journalctl and some loggers start a line.
	leadingUnix = regexp.MustCompile(`^\d(?:\d{9}\.\d+|\.\d+e\+09)\s`)
)

// DateByLine takes the time that a line starts with, if the record has none. A time further on may be part of the message.
func (r *Record) DateByLine(line string) {
	if r.At.IsZero() {
		r.At = zonedTime(leading.FindStringSubmatch(line))
	}
	if r.At.IsZero() {
		r.At = unixTime(strings.TrimSpace(leadingUnix.FindString(line)))
	}
}

// DateByPrefix takes any time in what a shipper has put before each line, if the record has none.
func (r *Record) DateByPrefix(prefix string) {
	r.DateByLine(prefix)
	if r.At.IsZero() {
		r.At = zonedTime(anywhere.FindStringSubmatch(prefix))
	}
}

func timeOf(value string) time.Time {
	if match := leading.FindStringSubmatch(value); match != nil {
		return zonedTime(match)
	}
	return unixTime(value)
}

func zonedTime(match []string) time.Time {
	if match == nil {
		return time.Time{}
	}
	return readDateAndTime(match[1] + cmp.Or(match[2], "Z"))
}

// readDateAndTime returns zero for a time that does not exist, such as one in a 13th month.
func readDateAndTime(text string) time.Time {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "/", "-"), " ", "T")
	return readWith(time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05")(text)
}

func readWith(layouts ...string) func(string) time.Time {
	return func(text string) time.Time {
		for _, layout := range layouts {
			if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
				return at
			}
		}
		return time.Time{}
	}
}

// unixTime reads seconds, milliseconds, microseconds or nanoseconds. The size tells which: from 2001 to 2286, Unix time has ten digits of seconds.
func unixTime(text string) time.Time {
	n, err := strconv.ParseFloat(text, 64)
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := n / perSecond; err == nil && seconds >= 1e9 && seconds < 1e10 {
			return time.UnixMicro(int64(seconds*1e6 + 0.5))
		}
	}
	return time.Time{}
}
