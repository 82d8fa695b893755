package store

import (
	"context"
	"database/sql"
	"errors"
)

// A mergeRecord is what a merge moved, kept with its event so that it can be undone.
type mergeRecord struct {
	Signatures []string  `json:"signatures"`
	Crashes    []CrashID `json:"crashes"` // the pinned ones
	Issues     []int64   `json:"issues"`  // the links that the target gained
}

// updatePair runs change on two different clusters of one project.
func (s *database) updatePair(ctx context.Context, id, otherID int64, change func(tx *database, p *Project, c, other *Cluster) error) error {
	return s.updateCluster(ctx, id, func(tx *database, p *Project, c *Cluster) error {
		other, err := tx.Cluster(ctx, otherID)
		switch {
		case errors.Is(err, ErrNotFound) || err == nil && other.ProjectID != p.ID:
			return invalid("%s has no cluster %d", p.Name, otherID)
		case err != nil:
			return err
		case other.ID == c.ID:
			return invalid("both are cluster %d already", c.ID)
		}
		return change(tx, p, c, other)
	})
}

// Merge moves all of a cluster into another, whose status and title stay, and
// returns that one. The first one's id leads there from then on.
func (s *database) Merge(ctx context.Context, id, intoID int64, actor string) (*Cluster, error) {
	err := s.updatePair(ctx, id, intoID, func(tx *database, p *Project, from, into *Cluster) error {
		if err := tx.exec(ctx, `UPDATE signatures SET pinned = TRUE WHERE cluster_id IN ($1, $2)`, from.ID, into.ID); err != nil {
			return err
		}
		return tx.merge(ctx, p, from, into, actor)
	})
	if err != nil {
		return nil, err
	}
	return s.Cluster(ctx, intoID)
}

func (s *database) merge(ctx context.Context, p *Project, from, into *Cluster, actor string) (err error) {
	var moved mergeRecord
	moved.Signatures, err = queryAll(ctx, s, scanValue[string],
		`UPDATE signatures SET cluster_id = $2 WHERE cluster_id = $1 RETURNING signature`, from.ID, into.ID)
	if err != nil {
		return err
	}
	moved.Crashes, err = queryAll(ctx, s, func(rows *sql.Rows) (id CrashID, err error) {
		err = rows.Scan(&id.Report, &id.Index)
		return id, err
	}, `SELECT report_id, position FROM crashes WHERE cluster_id = $1 AND pinned`, from.ID)
	if err != nil {
		return err
	}
	// The merged cluster keeps its own rows, unseen, for an undo.
	moved.Issues, err = queryAll(ctx, s, scanValue[int64], `
		INSERT INTO links (cluster_id, issue_id, kind)
		SELECT CAST($2 AS BIGINT), issue_id, kind FROM links WHERE cluster_id = $1 AND (kind = 'manual' OR kind = 'removed'
			AND NOT EXISTS (SELECT 1 FROM links own WHERE own.cluster_id = $2 AND own.issue_id = links.issue_id))
		ON CONFLICT (cluster_id, issue_id) DO UPDATE SET kind = excluded.kind WHERE links.kind <> 'manual'
		RETURNING issue_id`, from.ID, into.ID)
	if err != nil {
		return err
	}
	err = s.execEach(ctx, []string{
		`UPDATE crashes SET cluster_id = $2 WHERE cluster_id = $1`,
		`INSERT INTO neighbours (cluster_id, other_id, score, reason, different)
		SELECT CAST($2 AS BIGINT), other_id, score, reason, different FROM neighbours WHERE cluster_id = $1 AND other_id <> $2
		UNION ALL SELECT cluster_id, $2, score, reason, different FROM neighbours WHERE other_id = $1 AND cluster_id <> $2
		ON CONFLICT DO NOTHING`,
	}, from.ID, into.ID)
	if err != nil {
		return err
	}
	if err := s.exec(ctx, `DELETE FROM neighbours WHERE cluster_id = $1 OR other_id = $1`, from.ID); err != nil {
		return err
	}
	from.mergedInto = into.ID
	if err := s.rebuildEach(ctx, p, from, into); err != nil {
		return err
	}
	return s.AddEvent(ctx, into, Event{Actor: actor, Action: ActionMerged, Detail: from.Title, OtherID: from.ID, undo: &moved})
}

// Unmerge takes back the merge of a cluster, and returns it with its old id,
// status and links. Crashes that have come since go with their signatures.
func (s *database) Unmerge(ctx context.Context, id int64, actor string) (*Cluster, error) {
	err := s.updateCluster(ctx, id, func(tx *database, p *Project, holder *Cluster) error {
		revived, err := tx.clusterRow(ctx, id)
		if err != nil {
			return err
		}
		merge, err := queryOne(ctx, tx, scanEvent, selectEvent+` WHERE cluster_id = $1 AND other_id = $2 AND undo <> 'null' ORDER BY id DESC LIMIT 1`,
			revived.mergedInto, id)
		if errors.Is(err, ErrNotFound) {
			return invalid("cluster %d is not merged into another", id)
		}
		if err != nil {
			return err
		}
		if _, err := tx.move(ctx, holder.ID, id, Selection{merge.undo.Signatures, merge.undo.Crashes}); err != nil {
			return err
		}
		_, err = queryIn(ctx, tx, scanValue[int64], `DELETE FROM links WHERE cluster_id = $1 AND issue_id IN (...) RETURNING issue_id`,
			merge.undo.Issues, holder.ID)
		if err != nil {
			return err
		}
		if err := tx.exec(ctx, `UPDATE events SET undo = 'null' WHERE id = $1`, merge.ID); err != nil {
			return err
		}
		revived.mergedInto = 0
		if err := tx.rebuildEach(ctx, p, revived, holder); err != nil {
			return err
		}
		if revived.Count == 0 || holder.Count == 0 {
			return invalid("that merge cannot be undone, since one side's crashes have left: split the cluster instead")
		}
		return tx.AddEvent(ctx, holder, Event{Actor: actor, Action: ActionUnmerged, OtherID: id})
	})
	if err != nil {
		return nil, err
	}
	return s.Cluster(ctx, id)
}

func (s *database) rebuildEach(ctx context.Context, p *Project, clusters ...*Cluster) error {
	for _, c := range clusters {
		if err := s.rebuild(ctx, p, c); err != nil {
			return err
		}
	}
	return nil
}
