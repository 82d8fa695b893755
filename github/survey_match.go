package github

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// Match gives logs their verdicts from a repository's issues, and stores none of them.
// If a rate limit cuts the reading short, each report warns of that.
func (v *Survey) Match(ctx context.Context, repo string, logs []ingest.Submission) (*store.Project, []*store.Report, error) {
	at, err := v.open(ctx, repo)
	if err != nil {
		return nil, nil, err
	}
	err = at.readFor(ctx, func() (ids []int64, err error) {
		reports, err := at.match(ctx, logs...)
		for _, report := range reports {
			for _, crash := range report.Crashes {
				if c := crash.Answer.Cluster; c != nil {
					ids = append(ids, c.ID)
				}
			}
		}
		return ids, err
	})
	if err != nil {
		return nil, nil, err
	}
	reports, err := at.match(ctx, logs...)
	if partial := at.partial(); partial != "" {
		for _, report := range reports {
			report.Warnings = append(report.Warnings, partial)
		}
	}
	return at.project, reports, err
}

func (at *visit) match(ctx context.Context, logs ...ingest.Submission) (reports []*store.Report, err error) {
	p, err := at.db.ProjectByID(ctx, at.project.ID) // the import has learnt its modules
	if err != nil {
		return nil, err
	}
	opts := ingest.Options{Ancestry: at.hasFix}
	if at.Source != nil {
		opts.Source = func(ctx context.Context, p *store.Project, c *parse.Crash, f *cluster.Fingerprint) (*source.Finding, error) {
			return at.Source.Find(ctx, c, f, p.Grouping(c.Frames))
		}
	}
	in := ingest.New(at.Store, opts)
	for _, log := range logs {
		log.Trusted = true
		report, err := in.Match(ctx, p, log)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

func (at *visit) hasFix(ctx context.Context, p *store.Project, fix, build string, trusted bool) (has, known bool) {
	if at.Source != nil {
		if has, known, err := at.Source.HasFix(ctx, build, fix); err == nil && known {
			return has, true
		}
	}
	return at.service.Syncer.Ancestry(ctx, p, fix, build, trusted)
}
