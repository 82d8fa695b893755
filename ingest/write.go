package ingest

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/store"
)

const maxGuessedModules = 10

var plainModule = regexp.MustCompile(`^[\w.~/-]{1,200}$`)

// write places and stores the drafts, and returns a report for each. It leaves
// them as they were, since a failed group is tried again one by one.
func (b *batch) write(ctx context.Context, drafts []*draft) ([]*store.Report, error) {
	var keys []string
	for _, d := range drafts {
		if d.report.Key != "" {
			keys = append(keys, d.report.Key)
		}
	}
	earlier, err := b.store.ReportsByKey(ctx, b.project.ID, keys)
	if err != nil {
		return nil, err
	}
	byKey := map[string]*store.Report{}
	for _, r := range earlier {
		byKey[r.Key] = r
	}
	reports := make([]*store.Report, len(drafts))
	for i, d := range drafts {
		if reports[i] = byKey[d.report.Key]; reports[i] != nil {
			continue
		}
		if reports[i], err = b.add(ctx, d); err != nil {
			return nil, err
		}
		if d.report.Key != "" {
			byKey[d.report.Key] = reports[i]
		}
	}
	return reports, b.store.AddReports(ctx, b.added, slices.Collect(maps.Values(b.changed)))
}

func (b *batch) add(ctx context.Context, d *draft) (*store.Report, error) {
	report := d.report
	report.ID = store.NewReportID()
	if d.issue != nil {
		issue := *d.issue
		if err := b.store.SaveIssue(ctx, &issue); err != nil {
			return nil, err
		}
		report.IssueID = issue.ID
	}
	// One report gets one verdict for a bug, however often it holds it.
	verdicts := map[int64]store.Verdict{}
	for i, dc := range d.crashes {
		placement, seen, err := b.locate(ctx, dc)
		if err != nil {
			return nil, err
		}
		crash, c := dc.crash, b.clusters[placement.Cluster]
		crash.ID, crash.Verdict = store.CrashID{Report: report.ID, Index: i}, judge(c, dc)
		if first := verdicts[placement.Cluster]; first == store.VerdictNew || first == store.VerdictRegression {
			crash.Verdict = first
		}
		notes := faultNote(c, dc, crash.Verdict)
		if !dc.incomplete {
			if !seen {
				if c, err = b.addSignature(ctx, d, dc, crash.ID, placement); err != nil {
					return nil, err
				}
			}
			placement.Cluster, crash.ClusterID, verdicts[c.ID], b.changed[c.ID] = c.ID, c.ID, crash.Verdict, c
			if err := b.count(ctx, c, d, dc, crash.Verdict); err != nil {
				return nil, err
			}
		}
		crash.Answer = b.answer(placement, notes)
		report.Crashes = append(report.Crashes, &crash)
	}
	b.added = append(b.added, &report)
	return &report, nil
}

// addSignature files an unseen signature, in a new cluster if none matched.
func (b *batch) addSignature(ctx context.Context, d *draft, dc *draftCrash, sample store.CrashID, p cluster.Placement) (*store.Cluster, error) {
	c := b.clusters[p.Cluster]
	if c == nil {
		c = &store.Cluster{
			ProjectID: b.project.ID,
			Title:     dc.fingerprint.Title(b.project.Grouping(dc.frames)),
			Kind:      dc.crash.Kind,
			Message:   dc.crash.Message,
			Site:      dc.crash.Site,
		}
		if err := b.store.AddCluster(ctx, c); err != nil {
			return nil, err
		}
		b.clusters[c.ID], b.neighbours[c.ID] = c, p.Similar
	}
	signature := &store.Signature{
		Value: dc.crash.Signature, Represents: p.Represents, Reason: p.Reason,
		Sample: sample, Fingerprint: dc.fingerprint, Frames: dc.frames,
	}
	if err := b.store.AddSignature(ctx, signature, c); err != nil {
		return nil, err
	}
	b.signatures[signature.Value] = c.ID
	if err := b.store.AddNeighbours(ctx, c.ID, p.Similar); err != nil {
		return nil, err
	}
	if !d.report.Trusted {
		return c, nil
	}
	return c, b.learnModules(ctx, dc.modules)
}

func (b *batch) learnModules(ctx context.Context, modules []string) (err error) {
	for _, module := range modules {
		known := b.project.GuessedModules
		if len(b.project.Modules) > 0 || len(known) >= maxGuessedModules || slices.Contains(known, module) || !plainModule.MatchString(module) {
			continue
		}
		b.project, err = b.store.EditProject(ctx, b.project.ID, func(p *store.Project) { p.GuessedModules = append(p.GuessedModules, module) })
		if err != nil {
			return err
		}
	}
	return nil
}

// count adds a crash to its cluster, with what its verdict entails.
func (b *batch) count(ctx context.Context, c *store.Cluster, d *draft, dc *draftCrash, verdict store.Verdict) error {
	event := store.Event{CreatedAt: dc.crash.CreatedAt, Detail: dc.crash.Version}
	if c.Count == 0 {
		event.Action, event.News = store.ActionCreated, !d.quiet
	}
	c.Add(&dc.crash)
	switch flag := flagFor(c, dc, verdict, d.report.Trusted); {
	case c.Status != store.StatusResolved:
		c.FaultAddress = dc.faultAddress
	case flag == store.FlagRegression:
		c.Status, c.Flag = store.StatusOpen, flag
		event.Action, event.News = store.ActionRegressed, !d.quiet
	case flag != "" && flag != c.Flag && c.Flag != store.FlagUnconfirmed:
		c.Flag, event.Action = flag, store.ActionFlagged
	}
	if event.Action == "" {
		return nil
	}
	return b.store.AddEvent(ctx, c, event)
}
