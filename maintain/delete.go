package maintain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// One step deletes reports until it has this many crashes, or touches this many clusters.
const (
	crashesPerStep  = 200
	clustersPerStep = 10
	reportsPerRead  = 10
)

const reasonDeleted = "The reason quoted a report that has been deleted."

// DeleteReports deletes some of a project's reports for good, with any signature or
// cluster that is left without a crash, and whatever else repeats their words.
func (s *Service) DeleteReports(ctx context.Context, projectID int64, ids []string) error {
	ctx = context.WithoutCancel(ctx)
	return s.db.InSteps(ctx, projectID, func(tx *store.Tx) (more bool, err error) {
		if worked, err := Settle(ctx, tx); worked || err != nil {
			return true, err
		}
		d := deletion{tx: tx, byCluster: map[int64][]*store.Crash{}}
		for len(ids) > 0 && !d.full() {
			some := ids[:min(len(ids), reportsPerRead)]
			reports, err := tx.ReportsByID(ctx, projectID, some)
			if err != nil {
				return false, err
			}
			ids = ids[len(some):]
			for _, r := range reports {
				if d.full() {
					ids = append(slices.Clip(ids), r.ID)
				} else {
					d.add(r)
				}
			}
		}
		return len(ids) > 0, d.run(ctx)
	})
}

// DeleteStrangersReports deletes what was sent to a project without a token since
// a time, and returns how many reports that was. It gives strangers their budget back.
func (s *Service) DeleteStrangersReports(ctx context.Context, projectID int64, since time.Time) (deleted int, err error) {
	ctx = context.WithoutCancel(ctx)
	const atOnce = 5000
	for {
		ids, err := s.db.StrangersReports(ctx, projectID, since, atOnce)
		if err == nil {
			err = s.DeleteReports(ctx, projectID, ids)
		}
		if err != nil {
			return deleted, err
		}
		if deleted += len(ids); len(ids) < atOnce {
			return deleted, s.db.Update(ctx, projectID, func(tx *store.Tx) error { return tx.ResetStrangers(ctx) })
		}
	}
}

// A deletion is one step's reports.
type deletion struct {
	tx        *store.Tx
	reports   []*store.Report
	crashes   []*store.Crash
	byCluster map[int64][]*store.Crash
}

func (d *deletion) add(r *store.Report) {
	d.reports, d.crashes = append(d.reports, r), append(d.crashes, r.Crashes...)
	for _, c := range r.Crashes {
		d.byCluster[c.ClusterID] = append(d.byCluster[c.ClusterID], c)
	}
}

func (d *deletion) full() bool {
	return len(d.crashes) >= crashesPerStep || len(d.byCluster) >= clustersPerStep
}

func (d *deletion) run(ctx context.Context) error {
	sampled, err := d.tx.SignaturesSampledBy(ctx, d.reports)
	if err != nil {
		return err
	}
	if err := d.tx.DeleteReports(ctx, d.reports); err != nil {
		return err
	}
	for _, g := range sampled {
		if err := resample(ctx, d.tx, g); err != nil {
			return err
		}
		d.byCluster[g.ClusterID] = slices.Clip(d.byCluster[g.ClusterID]) // it is touched, though its crash may be pinned elsewhere
	}
	var quoted []*store.Crash
	var emptied []*triage.Cluster
	for id, gone := range d.byCluster {
		var samples []*store.Crash
		if id != 0 {
			c, err := d.tx.ClusterRow(ctx, id)
			if err != nil {
				return err
			}
			if c.Count == 0 {
				emptied = append(emptied, c)
			} else if samples, err = d.mend(ctx, c, gone); err != nil {
				return err
			}
		}
		quoted = append(quoted, withOwnMessages(gone, samples)...)
	}
	if err := forget(ctx, d.tx, quoted); err != nil {
		return err
	}
	for _, c := range emptied {
		if err := d.tx.DeleteCluster(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// mend brings a cluster in line with the crashes that it has left, and returns its samples.
func (d *deletion) mend(ctx context.Context, c *triage.Cluster, gone []*store.Crash) ([]*store.Crash, error) {
	if err := Refresh(ctx, d.tx, c); err != nil {
		return nil, err
	}
	if c.Flag != "" {
		if err := d.judgeAgain(ctx, c, gone); err != nil {
			return nil, err
		}
	}
	return d.tx.Samples(ctx, c.ID, maxSamples)
}

func (d *deletion) judgeAgain(ctx context.Context, c *triage.Cluster, gone []*store.Crash) error {
	// A merge can raise a flag with crashes from before the fix was known.
	since := c.ResolvedAt
	merges, err := d.tx.Merges(ctx, c.ID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(merges, func(e *triage.Event) bool { return e.Undo.After != nil }) {
		since = time.Time{}
	}
	left, err := d.tx.Builds(ctx, c.ID, since)
	if err != nil {
		return err
	}
	var deleted []store.Build
	for _, crash := range gone {
		if crash.SideBranch == "" {
			deleted = append(deleted, store.Build{
				Version: crash.Version, Trusted: crash.Trusted, Last: crash.CreatedAt, Regression: crash.Verdict == triage.VerdictRegression,
			})
		}
	}
	sightings, err := DateBuilds(ctx, d.tx.Queries, c, asJudged(append(deleted, left...), c)...)
	if err != nil {
		return err
	}
	return record(ctx, d.tx, c, triage.OnDelete(c, sightings[:len(deleted)], sightings[len(deleted):], d.tx.Now()))
}

// asJudged takes a build's word for having the fix if its verdict then said so: history may have told what its version does not.
func asJudged(builds []store.Build, c *triage.Cluster) []triage.Sighting {
	sightings := buildsWithFix{}.sightings(builds, c)
	for i, b := range builds {
		if b.Regression && !b.Last.Before(c.ResolvedAt) {
			sightings[i].HasFix = map[string]bool{c.FixCommit: true}
		}
	}
	return sightings
}

// withOwnMessages returns the crashes whose message none of the samples has too.
func withOwnMessages(crashes, samples []*store.Crash) []*store.Crash {
	return slices.DeleteFunc(slices.Clone(crashes), func(c *store.Crash) bool {
		return slices.ContainsFunc(samples, func(sample *store.Crash) bool { return sample.Message == c.Message })
	})
}

// forget takes the words of deleted crashes out of titles, answers, reasons and histories.
func forget(ctx context.Context, tx *store.Tx, crashes []*store.Crash) error {
	relatives, err := tx.Relatives(ctx, crashes)
	if err != nil {
		return err
	}
	for _, c := range relatives {
		if len(withOwnMessages(crashes, []*store.Crash{{Message: c.Message}})) < len(crashes) {
			if err := rename(ctx, tx, c); err != nil {
				return err
			}
		}
		if err := tx.ForgetQuotes(ctx, c, reasonDeleted); err != nil {
			return err
		}
	}
	return nil
}

// rename names a cluster anew that was named for a deleted crash. A merged one takes its successor's name.
func rename(ctx context.Context, tx *store.Tx, c *triage.Cluster) error {
	if c.MergedInto == 0 {
		return Refresh(ctx, tx, c)
	}
	successor, err := tx.Cluster(ctx, c.ID)
	if err != nil {
		return err
	}
	if c.Message = successor.Message; !c.Renamed {
		c.Title = successor.Title
	}
	return tx.SaveCluster(ctx, c)
}

// resample gives a signature another sample, or deletes it if it has no crash left.
// Where no text is left, the next crash to come takes the sample's place.
func resample(ctx context.Context, tx *store.Tx, g *store.Signature) error {
	crash, rank, err := tx.BestCrash(ctx, g)
	if errors.Is(err, store.ErrNotFound) {
		counted, err := tx.SignatureIsCounted(ctx, g)
		if err != nil {
			return err
		}
		if !counted {
			return tx.DeleteSignature(ctx, g)
		}
		crash = &store.Crash{Kind: g.Fingerprint.Kind}
	} else if err != nil {
		return err
	}
	// The old sample's message may be why it was deleted, and titles are made from this one.
	g.Sample, g.SampleRank = crash.ID, rank
	g.Fingerprint.Message = cluster.NewFingerprint(&parse.Crash{Kind: crash.Kind, Message: crash.Message}).Message
	if rank > store.SampleWithoutText {
		if err := takeStack(ctx, tx, g); err != nil {
			return err
		}
	}
	return tx.SaveSignature(ctx, g)
}

// takeStack gives a signature its new sample's paths, lines and build.
func takeStack(ctx context.Context, tx *store.Tx, g *store.Signature) error {
	report, err := tx.Report(ctx, g.Sample.Report)
	if err != nil {
		return err
	}
	text, err := tx.ReportText(ctx, report.ID)
	if err != nil {
		return err
	}
	c, err := kept.Crash(report, text, g.Sample.Index)
	if err != nil || c == nil {
		return err
	}
	g.Frames, g.Fingerprint.Stacks = c.Frames, cluster.NewFingerprint(c).Stacks
	g.Fingerprint.Version, g.Fingerprint.Commit = report.Crashes[g.Sample.Index].Version, report.Commit
	return nil
}
