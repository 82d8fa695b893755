package kept

import (
	"context"
	"errors"
	"slices"

	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// Sample is a crash that speaks for its cluster.
type Sample struct {
	*parse.Crash
	Row *store.Crash
}

// SampleOf reads one of a cluster's samples, a trusted one if it has any. With no text left, the error is [store.ErrNotFound].
func SampleOf(ctx context.Context, db *store.DB, clusterID int64) (Sample, error) {
	const tried = 5
	rows, err := db.Samples(ctx, clusterID, tried)
	if err != nil {
		return Sample{}, err
	}
	if slices.ContainsFunc(rows, func(c *store.Crash) bool { return c.Trusted }) {
		rows = slices.DeleteFunc(rows, func(c *store.Crash) bool { return !c.Trusted })
	}
	for _, row := range slices.Backward(rows) {
		crash, err := read(ctx, db, row)
		if crash != nil || err != nil && !errors.Is(err, store.ErrNotFound) {
			return Sample{crash, row}, err
		}
	}
	return Sample{}, store.ErrNotFound
}

func read(ctx context.Context, db *store.DB, row *store.Crash) (*parse.Crash, error) {
	report, err := db.Report(ctx, row.ID.Report)
	if err != nil {
		return nil, err
	}
	text, err := db.ReportText(ctx, report.ID)
	if err != nil {
		return nil, err
	}
	return Crash(report, text, row.ID.Index)
}
