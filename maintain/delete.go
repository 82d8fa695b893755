package maintain

import (
	"context"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// One step deletes reports until it has this many crashes, or touches this many clusters.
const (
	crashesPerStep  = 200
	clustersPerStep = 10
	reportsPerRead  = 10
)

// DeleteReports deletes some of a project's reports for good, with any signature or
// cluster that is left without a crash, and whatever else repeats their words.
func (s *Service) DeleteReports(ctx context.Context, projectID int64, ids []string) error {
	ctx = context.WithoutCancel(ctx)
	return s.db.InSteps(ctx, projectID, func(tx *store.Tx) (more bool, err error) {
		if worked, err := settle(ctx, tx); worked || err != nil {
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
		deleted += len(ids)
		if len(ids) < atOnce {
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
	if err := forget(ctx, d.tx, d.crashes, quoted); err != nil {
		return err
	}
	for _, c := range emptied {
		if err := d.tx.DeleteCluster(ctx, c); err != nil {
			return err
		}
	}
	if len(sampled) == 0 {
		return nil
	}
	return guessModulesAgain(ctx, d.tx)
}

// mend brings a cluster in line with the crashes that it has left, and returns its samples.
func (d *deletion) mend(ctx context.Context, c *triage.Cluster, gone []*store.Crash) ([]*store.Crash, error) {
	if err := refresh(ctx, d.tx, c); err != nil {
		return nil, err
	}
	var deleted []store.Alike
	for _, crash := range gone {
		if crash.SideBranch == "" {
			deleted = append(deleted, store.Alike{Crash: crash.ForTriage()})
		}
	}
	if err := withdrawFlag(ctx, d.tx, c, deleted); err != nil {
		return nil, err
	}
	return d.tx.Samples(ctx, c.ID, maxSamples)
}
