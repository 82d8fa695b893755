package kept

import (
	"context"
	"errors"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// Sample is a crash that speaks for its cluster.
type Sample struct {
	*parse.Crash
	Row *store.Crash
}

// SampleOf reads a cluster's latest crash from the default branch, or else one of its samples: a trusted one if it has any.
// With no text left, the error is [store.ErrNotFound].
func SampleOf(ctx context.Context, db *store.DB, c *triage.Cluster) (Sample, error) {
	const tried = 5
	rows, err := db.Samples(ctx, c.ID, tried)
	if err != nil {
		return Sample{}, err
	}
	latest, err := db.CrashesBefore(ctx, c, "", nil, tried)
	if err != nil {
		return Sample{}, err
	}
	rows = append(slices.DeleteFunc(latest, func(row *store.Crash) bool { return row.SideBranch != "" }), rows...)
	if slices.ContainsFunc(rows, func(c *store.Crash) bool { return c.Trusted }) {
		rows = slices.DeleteFunc(rows, func(c *store.Crash) bool { return !c.Trusted })
	}
	for _, row := range rows {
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
