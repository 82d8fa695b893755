package ingest

import (
	"context"
	"maps"
	"slices"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// A batch stores some reports in one transaction, and keeps its placer current as they are added.
type batch struct {
	*placer
	tx     *store.Tx
	budget int64
	storms *storms

	added   []*store.Report
	counted map[int64]*triage.Cluster
	// costs holds what each stranger's report was charged.
	costs map[*pendingReport]int64
	// caught counts the crashes that each rule has caught.
	caught map[int64]int64
	// stormed lists the storms that live crashes were counted in, so that a failed transaction can undo the counts.
	stormed []storm
	// alerted holds the news that this batch has dealt with, and alertedBefore what the store has said of it.
	alerted, alertedBefore map[alertKey]bool
	// tests holds how many rows of the search index each test may take.
	tests          map[store.ClusterTest]int
	addedSignature bool
	// news says that the report at hand has become a sample, or has added to a cluster's history.
	news bool
}

// write places and stores the reports. It leaves the pending ones as they were,
// since a failed group is tried again one by one.
func (b *batch) write(ctx context.Context, pending []*pendingReport) ([]*store.Report, error) {
	byKey, received, err := b.earlier(ctx, pending)
	if err != nil {
		return nil, err
	}
	var receipts []string
	reports := make([]*store.Report, len(pending))
	for i, r := range pending {
		key := r.report.Key
		reports[i] = r.repeated(byKey)
		if reports[i] != nil {
			continue
		}
		if received[key] {
			if reports[i], err = b.match(ctx, r); err != nil {
				return nil, err
			}
			reports[i].Warnings = append(slices.Clip(reports[i].Warnings), warnRepeat)
			continue
		}
		if r.live && key != "" {
			received[key], receipts = true, append(receipts, key)
		}
		for _, c := range slices.Concat(r.crashes, r.dropped) {
			if c.rule != nil {
				b.caught[c.rule.ID] += int64(1 + r.repeats)
			}
		}
		if len(r.crashes) == 0 {
			reports[i] = r.allDropped()
			continue
		}
		if reports[i], err = b.add(ctx, r); err != nil {
			return nil, err
		}
		if err := b.addRepeats(ctx, r); err != nil {
			return nil, err
		}
		if key != "" && reports[i].ID != "" {
			byKey[key] = reports[i]
		}
	}
	if err := b.tx.IndexNewTests(ctx, b.tests); err != nil {
		return nil, err
	}
	if err := b.tx.CountCaught(ctx, b.caught); err != nil {
		return nil, err
	}
	if err := b.tx.AddReceipts(ctx, receipts); err != nil {
		return nil, err
	}
	return reports, b.tx.AddReports(ctx, b.added, slices.Collect(maps.Values(b.counted)))
}

// earlier finds the reports that are stored under the keys of some pending ones, and the keys that have a receipt.
func (b *batch) earlier(ctx context.Context, pending []*pendingReport) (byKey map[string]*store.Report, received map[string]bool, err error) {
	var keys, liveKeys []string
	for _, r := range pending {
		switch key := r.report.Key; {
		case key == "":
		case r.live:
			keys, liveKeys = append(keys, key), append(liveKeys, key)
		default:
			keys = append(keys, key, r.firstKey)
		}
	}
	reports, err := b.tx.ReportsByKey(ctx, b.project.ID, keys)
	if err != nil {
		return nil, nil, err
	}
	byKey = map[string]*store.Report{}
	for _, r := range reports {
		byKey[r.Key] = r
	}
	received, err = b.tx.Receipts(ctx, liveKeys)
	return byKey, received, err
}

func (b *batch) add(ctx context.Context, r *pendingReport) (_ *store.Report, err error) {
	if r.charged {
		if b.costs[r], err = b.charge(ctx, r); err != nil {
			return nil, err
		}
	}
	report := r.report
	report.ID = store.NewReportID()
	if r.issue != nil {
		issue := *r.issue
		if err := b.tx.SaveIssue(ctx, &issue); err != nil {
			return nil, err
		}
		report.IssueID = issue.ID
	}
	b.news = false
	// One report gets one verdict for a bug, however often it holds it.
	verdicts := map[int64]triage.Verdict{}
	for i, pending := range r.crashes {
		placement, err := b.locate(ctx, pending)
		if err != nil {
			return nil, err
		}
		if pending.rule != nil && placement.Cluster == 0 {
			if placement.Cluster, err = b.startRuleCluster(ctx, pending); err != nil {
				return nil, err
			}
		}
		crash, c := pending.Row, b.clusters[placement.Cluster]
		var explanation string
		if crash.Verdict, explanation, err = b.judge(ctx, pending, c); err != nil {
			return nil, err
		}
		crash.ID = triage.CrashID{Report: report.ID, Index: i}
		if first := verdicts[placement.Cluster]; first == triage.VerdictNew || first == triage.VerdictRegression {
			crash.Verdict = first
		}
		if !pending.Fingerprint.Incomplete {
			if c, err = b.file(ctx, r, pending, crash.ID, placement); err != nil {
				return nil, err
			}
			if err := b.count(ctx, c, pending, crash.Verdict); err != nil {
				return nil, err
			}
			placement.Cluster, verdicts[c.ID] = c.ID, crash.Verdict
			if test := (store.ClusterTest{Cluster: c.ID, Name: crash.Test}); test.Name != "" && !b.indexed[test] {
				b.tests[test], b.indexed[test] = r.searchRows, crash.Trusted
			}
		}
		b.answer(&crash, placement, explanation)
		report.Crashes = append(report.Crashes, &crash)
	}
	b.added = append(b.added, &report)
	if keep := !r.live || b.sample(r) || b.news; !keep {
		report.ID, report.Warnings = "", append(slices.Clip(report.Warnings), warnCounted)
		for _, c := range report.Crashes {
			c.ID.Report = ""
		}
		return &report, nil
	}
	if !r.written {
		writeText(&report, report.Crashes, r.crashes)
	}
	return &report, nil
}

// file makes a crash its signature's sample if it is the first or a better one, and returns its cluster: a new one if none matched.
func (b *batch) file(ctx context.Context, r *pendingReport, pending *pendingCrash, id triage.CrashID, placement cluster.Placement) (*triage.Cluster, error) {
	c, rank := b.clusters[placement.Cluster], pending.Rank()
	if placement.Known && b.signatures[pending.Row.Signature].SampleRank >= rank {
		return c, nil
	}
	b.news = true
	g := &store.Signature{Value: pending.Row.Signature, Represents: placement.Represents, Reason: placement.Reason, Pinned: pending.rule != nil}
	// A stranger's words name a cluster only until a trusted report's can.
	rename := c != nil && pending.Row.Trusted && c.TrustedCount == 0
	var err error
	switch {
	case placement.Known:
		if g, err = b.tx.Signature(ctx, b.project.ID, g.Value); err != nil {
			return nil, err
		}
		rename = rename || (pending.Row.Trusted || c.TrustedCount == 0) && c.Title == g.Fingerprint.Title(b.project.Grouping(g.Frames))
	case c == nil:
		c = &triage.Cluster{}
		pending.Describe(b.project, c)
		if err := b.tx.AddCluster(ctx, c); err != nil {
			return nil, err
		}
		b.clusters[c.ID], b.neighbours[c.ID] = c, placement.Similar
	}
	if rename {
		pending.Describe(b.project, c)
		if err := b.tx.SaveCluster(ctx, c); err != nil {
			return nil, err
		}
	}
	g.ClusterID, g.Sample, g.SampleRank, g.Fingerprint, g.Frames = c.ID, id, rank, pending.Fingerprint, pending.Frames
	g.OtherFrames = pending.OtherFrames()
	if err := b.saveSignature(ctx, g, placement); err != nil {
		return nil, err
	}
	if err := b.tx.IndexSignature(ctx, c, g, r.searchRows); err != nil || !pending.Row.Trusted {
		return c, err
	}
	return c, b.learnModules(ctx, pending.OwnModules(b.project))
}

func (b *batch) saveSignature(ctx context.Context, g *store.Signature, placement cluster.Placement) error {
	b.signatures[g.Value] = &store.Signature{Value: g.Value, ClusterID: g.ClusterID, SampleRank: g.SampleRank}
	if placement.Known {
		return b.tx.SaveSignature(ctx, g)
	}
	b.addedSignature = true
	if err := b.tx.AddSignature(ctx, g); err != nil {
		return err
	}
	return b.tx.AddNeighbours(ctx, g.ClusterID, placement.Similar)
}

func (b *batch) learnModules(ctx context.Context, modules []string) (err error) {
	guessed := WithGuesses(b.project.GuessedModules, modules)
	if len(b.project.Modules) == 0 && len(guessed) > len(b.project.GuessedModules) {
		b.project, err = b.tx.EditProject(ctx, b.project.ID, func(p *store.Project) { p.GuessedModules = guessed })
	}
	return err
}

// count adds a crash to its cluster, with what its verdict entails.
func (b *batch) count(ctx context.Context, c *triage.Cluster, pending *pendingCrash, verdict triage.Verdict) error {
	before := c.Standing()
	events := triage.OnCrash(c, pending.facts, verdict)
	events, err := b.labelEvents(ctx, c, pending, verdict, events)
	if err != nil {
		return err
	}
	b.news = b.news || len(events) > 0
	c.Add(pending.Row.Occurrence())
	b.counted[c.ID] = c
	if !before.Equal(c.Standing()) {
		if err := b.tx.SaveCluster(ctx, c); err != nil {
			return err
		}
	}
	return b.tx.AddEvents(ctx, c.ID, events...)
}
