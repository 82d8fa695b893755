package ingest

import "github.com/dejapanic/dejapanic/parse"

// Parsed redacts a report that package parse has made, without reading its text again. It takes the report over.
func Parsed(report *parse.Report) (*Reading, error) {
	return newReading(*report, int64(len(report.Text)))
}
