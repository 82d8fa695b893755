package ingest

import (
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/parse/logrecord"
)

// labelsOf returns a crash's labels, within the limits and without secrets: those that were stated, and then its record's.
func (r *pendingReport) labelsOf(stated label.Set, record logrecord.Record) label.Set {
	if record.Fields == nil {
		return stated
	}
	var b label.Builder
	b.AddSet(stated)
	var host string
	for _, f := range record.Fields {
		if f.Key == "host" { // it may be a request's, so any other name for the machine comes first
			host = f.Value
		} else if key, ok := label.KeyOf(f.Key); ok {
			b.Add(key, f.Value)
		}
	}
	if b.Add(label.Host, host); b.Warning() != "" {
		r.warn(b.Warning())
	}
	return b.Set()
}
