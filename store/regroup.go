package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/dejapanic/dejapanic/cluster"
)

// The steps of a regrouping, which package ingest drives. Each runs inside
// Update and leaves the project whole, so that posts can come in between.
// Crashes move only between open clusters, and never against a maintainer's pin.

const regrouper = "regroup"

// ReportsAfter lists a project's reports in the order of their arrival.
func (s *database) ReportsAfter(ctx context.Context, projectID int64, afterID string, limit int) ([]*Report, error) {
	reports, err := queryAll(ctx, s, scanReport, selectReport+` WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT $3`, projectID, afterID, limit)
	if err != nil {
		return nil, err
	}
	return reports, s.attachCrashes(ctx, reports)
}

// CountReports counts a project's reports.
func (s *database) CountReports(ctx context.Context, projectID int64) (int64, error) {
	return queryOne(ctx, s, scanValue[int64], `SELECT count(*) FROM reports WHERE project_id = $1`, projectID)
}

// Resign saves a new reading of a crash, whose Signature is still the old one.
// fresh has the new value, fingerprint and frames. An unseen signature joins
// the crash's cluster; Resettle decides whether it stays there.
func (s *database) Resign(ctx context.Context, p *Project, crash *Crash, fresh *Signature) error {
	old, err := s.Signature(ctx, p.ID, crash.Signature)
	if errors.Is(err, ErrNotFound) {
		old, err = &Signature{ClusterID: crash.ClusterID, Pinned: crash.Pinned}, nil // it was incomplete
	}
	if err != nil {
		return err
	}
	if fresh.Value != old.Value {
		if err := s.succeed(ctx, p, crash, old, fresh); err != nil {
			return err
		}
	} else if old.Sample == crash.ID {
		old.Fingerprint, old.Frames = fresh.Fingerprint, fresh.Frames
		if err := s.saveSignature(ctx, old); err != nil {
			return err
		}
	}
	wasIncomplete := crash.ClusterID == 0
	if crash.Signature = fresh.Value; wasIncomplete {
		crash.ClusterID = fresh.ClusterID
	}
	err = s.exec(ctx, `
		UPDATE crashes SET cluster_id = $3, pinned = $4, signature = $5, kind = $6, message = $7,
			site_func = $8, site_file = $9, site_line = $10, test = $11
		WHERE report_id = $1 AND position = $2`, crash.row()[:11]...)
	if err != nil || !wasIncomplete {
		return err
	}
	c, err := s.clusterRow(ctx, crash.ClusterID)
	if err != nil {
		return err
	}
	return s.rebuild(ctx, p, c)
}

// succeed makes fresh the successor of a crash's old signature.
func (s *database) succeed(ctx context.Context, p *Project, crash *Crash, old, fresh *Signature) error {
	existing, err := s.Signature(ctx, p.ID, fresh.Value)
	switch {
	case err == nil:
		fresh.ClusterID = existing.ClusterID
		crash.Pinned = crash.Pinned || old.Pinned && existing.ClusterID != crash.ClusterID
	case errors.Is(err, ErrNotFound):
		home := &Cluster{ProjectID: p.ID}
		if old.ClusterID == 0 {
			err = s.AddCluster(ctx, home)
		} else {
			home, err = s.clusterRow(ctx, old.ClusterID)
		}
		if err != nil {
			return err
		}
		fresh.Sample, fresh.Pinned, fresh.Reason = crash.ID, old.Pinned, old.Reason
		fresh.Represents = old.Represents || old.ClusterID == 0
		if err := s.AddSignature(ctx, fresh, home); err != nil {
			return err
		}
	default:
		return err
	}
	if old.Sample != crash.ID {
		return nil
	}
	old.Retired, old.Represents = true, false
	if err := s.saveSignature(ctx, old); err != nil {
		return err
	}
	// Crashes whose text is gone cannot be read again, so they follow their sample.
	return s.exec(ctx, `
		UPDATE crashes SET signature = $3, pinned = pinned OR $4 WHERE cluster_id = $1 AND signature = $2
		AND EXISTS (SELECT 1 FROM reports WHERE id = report_id AND text IS NULL)`,
		old.ClusterID, old.Value, fresh.Value, old.Pinned && fresh.ClusterID != old.ClusterID)
}

// Resettle places again the first signatures past afterID, each among those
// older than itself. It returns the last one's id, or 0 when none is left, and
// a line for each that moved.
func (s *database) Resettle(ctx context.Context, p *Project, afterID int64, limit int) (lastID int64, moves []string, err error) {
	ids, err := queryAll(ctx, s, scanValue[int64], `SELECT id FROM signatures WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT $3`, p.ID, afterID, limit)
	if err != nil {
		return 0, nil, err
	}
	for _, lastID = range ids {
		g, err := queryOne(ctx, s, scanSignature, selectSignature+` WHERE id = $1`, lastID)
		if err != nil {
			return 0, nil, err
		}
		fromID := g.ClusterID
		if err := s.resettle(ctx, p, g); err != nil {
			return 0, nil, err
		}
		if g.ClusterID != fromID {
			moves = append(moves, fmt.Sprintf("%s moves from cluster %d to %d: %s", g.Value, fromID, g.ClusterID, g.Reason))
		}
	}
	return lastID, moves, nil
}

func (s *database) resettle(ctx context.Context, p *Project, g *Signature) error {
	from, err := s.clusterRow(ctx, g.ClusterID)
	if err != nil || g.Pinned || g.Retired || from.Status != StatusOpen {
		return err
	}
	placement, err := cluster.Place(ctx, index{store: s, scope: p.ID, before: g.ID}, g.Fingerprint, p.Grouping(g.Frames))
	if err != nil || placement.Cluster == from.ID {
		return err
	}
	siblings, err := s.Signatures(ctx, from.ID, 2)
	if err != nil {
		return err
	}
	to := &Cluster{ProjectID: p.ID}
	switch {
	case placement.Cluster != 0:
		to, err = s.clusterRow(ctx, placement.Cluster)
	case siblings[0].ID == g.ID: // it founded its cluster
		return nil
	default:
		err = s.AddCluster(ctx, to)
	}
	if err != nil || to.Status != StatusOpen {
		return err
	}
	g.Represents, g.Reason = placement.Represents, placement.Reason
	if err := s.saveSignature(ctx, g); err != nil {
		return err
	}
	g.ClusterID = to.ID
	if len(siblings) == 1 {
		return s.merge(ctx, p, from, to, regrouper)
	}
	if _, err := s.move(ctx, from.ID, to.ID, Selection{Signatures: []string{g.Value}}); err != nil {
		return err
	}
	if err := s.rebuildEach(ctx, p, from, to); err != nil {
		return err
	}
	return s.recordSplit(ctx, from, to, regrouper)
}

// Refresh brings the first clusters past afterID in line with their re-read
// crashes. It returns the last one's id, or 0 when none is left.
func (s *database) Refresh(ctx context.Context, p *Project, afterID int64, limit int) (lastID int64, err error) {
	ids, err := queryAll(ctx, s, scanValue[int64],
		`SELECT id FROM clusters WHERE project_id = $1 AND id > $2 AND merged_into IS NULL ORDER BY id LIMIT $3`, p.ID, afterID, limit)
	if err != nil {
		return 0, err
	}
	for _, lastID = range ids {
		if err := s.refresh(ctx, p, lastID); err != nil {
			return 0, err
		}
	}
	return lastID, nil
}

func (s *database) refresh(ctx context.Context, p *Project, id int64) error {
	c, err := s.clusterRow(ctx, id)
	if err != nil {
		return err
	}
	// A new scheme can give a crash a signature that another cluster holds.
	homes, err := queryAll(ctx, s, scanCluster, selectCluster+` WHERE c.id <> $2 AND c.id IN (
		SELECT cluster_id FROM signatures WHERE project_id = $1
		AND signature IN (SELECT signature FROM crashes WHERE cluster_id = $2 AND NOT pinned)) ORDER BY c.id`, p.ID, id)
	if err != nil {
		return err
	}
	var heir *Cluster
	for _, home := range homes {
		if c.Status != StatusOpen || home.Status != StatusOpen {
			err = s.exec(ctx, `UPDATE crashes SET pinned = TRUE
				WHERE cluster_id = $1 AND signature IN (SELECT signature FROM signatures WHERE cluster_id = $2)`, id, home.ID)
		} else if _, err = s.move(ctx, id, home.ID, Selection{}); err == nil {
			heir, err = home, s.rebuild(ctx, p, home)
		}
		if err != nil {
			return err
		}
	}
	if err := s.rebuild(ctx, p, c); err != nil || c.Count > 0 || heir == nil {
		return err
	}
	return s.merge(ctx, p, c, heir, regrouper)
}
