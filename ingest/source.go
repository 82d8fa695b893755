package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// sourceWait bounds what the source may add to a report's wait.
const sourceWait = 2 * time.Second

// askSource gives a report's crashes their statements, before the project is locked.
func (in *Ingester) askSource(ctx context.Context, p *store.Project, r *pendingReport) {
	if in.opts.Source == nil {
		return
	}
	ctx, cancel := in.db.Clock().WithTimeout(ctx, sourceWait)
	defer cancel()
	for _, c := range r.crashes {
		if c.Fingerprint.Incomplete {
			continue
		}
		found, err := in.opts.Source(ctx, p, c.crash, c.Fingerprint)
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("it took too long to read")
		}
		if err != nil {
			r.warn("Grouped without the source for now: " + err.Error() + ".")
			return
		}
		if found == nil {
			return
		}
		if found.Note != "" {
			r.warn(found.Note)
		}
		c.AddSource(found)
		stated := c.facts.Build().Name != ""
		c.facts.Contradicted = stated && !found.Stated && !found.Unknown && len(found.Builds) > 0
		// A report that names its branch is of that branch's tip, and not of a release.
		if c.facts.Contradicted || !stated && r.report.Branch == "" {
			c.facts.Fits = releasesOnly(found)
		}
	}
}

// releasesOnly returns the releases that fit, unless a build that is no release fits as well.
func releasesOnly(found *source.Finding) []string {
	if found.Unreleased {
		return nil
	}
	return found.Releases()
}
