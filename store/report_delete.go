package store

import (
	"context"
	"errors"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
)

// DeleteReport deletes a report for good, and with it any signature or cluster
// that is left without a crash.
func (s *database) DeleteReport(ctx context.Context, id string) error {
	r, err := s.Report(ctx, id)
	if err != nil {
		return err
	}
	return s.Update(ctx, r.ProjectID, func(tx *database, p *Project) error {
		touched, err := queryAll(ctx, tx, scanValue[int64], `SELECT cluster_id FROM crashes WHERE report_id = $1 AND cluster_id IS NOT NULL`, id)
		if err != nil {
			return err
		}
		if err := tx.exec(ctx, `DELETE FROM reports WHERE id = $1`, id); err != nil {
			return err
		}
		sampled, err := queryAll(ctx, tx, scanSignature, selectSignature+` WHERE sample_report = $1`, id)
		if err != nil {
			return err
		}
		for _, g := range sampled {
			touched = append(touched, g.ClusterID)
			if err := tx.resample(ctx, g); err != nil {
				return err
			}
		}
		for _, clusterID := range distinct(touched) {
			if err := tx.rebuildOrDelete(ctx, p, clusterID); err != nil {
				return err
			}
		}
		return nil
	})
}

// resample gives a signature another sample, or deletes it if it has no crash left.
func (s *database) resample(ctx context.Context, g *Signature) error {
	c, err := queryOne(ctx, s, scanCrash, selectCrash+`
		WHERE signature = $2 AND cluster_id IN (
			SELECT cluster_id FROM cluster_tallies JOIN clusters ON id = cluster_id WHERE project_id = $1 AND signature = $2)
		ORDER BY created_at DESC LIMIT 1`, g.ProjectID, g.Value)
	if errors.Is(err, ErrNotFound) {
		return s.exec(ctx, `DELETE FROM signatures WHERE id = $1`, g.ID)
	}
	if err != nil {
		return err
	}
	// The old sample's message may be why it was deleted, and titles are made from this one.
	g.Sample, g.Fingerprint.Message = c.ID, cluster.NewFingerprint(&parse.Crash{Kind: c.Kind, Message: c.Message}).Message
	return s.saveSignature(ctx, g)
}

func (s *database) rebuildOrDelete(ctx context.Context, p *Project, clusterID int64) error {
	c, err := s.clusterRow(ctx, clusterID)
	if err != nil {
		return err
	}
	if err := s.rebuild(ctx, p, c); err != nil || c.Count > 0 {
		return err
	}
	return s.exec(ctx, `
		WITH RECURSIVE gone (id) AS (
			SELECT id FROM clusters WHERE id = $1
			UNION SELECT c.id FROM clusters c JOIN gone ON c.merged_into = gone.id)
		DELETE FROM clusters WHERE id IN (SELECT id FROM gone)`, c.ID)
}

// DropOldText drops the text of reports written before a time, except each
// signature's sample, and returns how many it dropped. Counts stay as they are.
func (s *database) DropOldText(ctx context.Context, before time.Time) (dropped int, err error) {
	// Short transactions, so that posts get their turn in between.
	for after := ""; ; {
		ids, err := queryAll(ctx, s, scanValue[string],
			`SELECT id FROM reports WHERE id > $1 AND created_at < $2 AND text IS NOT NULL ORDER BY id LIMIT $3`,
			after, toMillis(before), rowsPerStatement)
		if err != nil || len(ids) == 0 {
			return dropped, err
		}
		after = ids[len(ids)-1]
		err = s.transact(ctx, func(tx *database) error {
			done, err := queryIn(ctx, tx, scanValue[string], `
				UPDATE reports SET text = NULL
				WHERE id IN (...) AND NOT EXISTS (SELECT 1 FROM signatures WHERE sample_report = reports.id) RETURNING id`, ids)
			dropped += len(done)
			return err
		})
		if err != nil {
			return dropped, err
		}
	}
}
