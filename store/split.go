package store

import (
	"context"
	"slices"
)

// Selection names part of a cluster.
type Selection struct {
	// Signatures move with all their crashes, also those to come.
	Signatures []string
	// Crashes move alone, and are pinned where they go.
	Crashes []CrashID
}

// Split moves part of a cluster to a new, open one, and returns that.
func (s *database) Split(ctx context.Context, id int64, part Selection, actor string) (*Cluster, error) {
	if len(part.Signatures)+len(part.Crashes) == 0 {
		return nil, invalid("choose the signatures or the crashes to split off")
	}
	fresh := &Cluster{}
	err := s.updateCluster(ctx, id, func(tx *database, p *Project, from *Cluster) error {
		fresh.ProjectID = p.ID
		if err := tx.AddCluster(ctx, fresh); err != nil {
			return err
		}
		missing, err := tx.move(ctx, from.ID, fresh.ID, part)
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			return invalid("%q is not in cluster %d", missing[0], from.ID)
		}
		if err := tx.keepApart(ctx, from.ID, fresh.ID); err != nil {
			return err
		}
		if err := tx.rebuildEach(ctx, p, from, fresh); err != nil {
			return err
		}
		if from.Count == 0 || fresh.Count == 0 {
			return invalid("a split must leave crashes on both sides")
		}
		return tx.recordSplit(ctx, from, fresh, actor)
	})
	if err != nil {
		return nil, err
	}
	return s.Cluster(ctx, fresh.ID)
}

func (s *database) recordSplit(ctx context.Context, from, to *Cluster, actor string) error {
	if err := s.AddEvent(ctx, from, Event{Actor: actor, Action: ActionSplit, OtherID: to.ID}); err != nil {
		return err
	}
	return s.AddEvent(ctx, to, Event{Actor: actor, Action: ActionReceived, OtherID: from.ID})
}

// move returns the names in part that the first cluster does not hold.
func (s *database) move(ctx context.Context, fromID, toID int64, part Selection) (missing []string, err error) {
	var signatures []string
	for _, value := range part.Signatures {
		signatures = append(signatures, clip(value, maxName))
	}
	moved, err := queryIn(ctx, s, scanValue[string],
		`UPDATE signatures SET cluster_id = $2 WHERE cluster_id = $1 AND signature IN (...) RETURNING signature`, distinct(signatures), fromID, toID)
	if err != nil {
		return nil, err
	}
	slices.Sort(moved)
	missing = slices.DeleteFunc(signatures, func(value string) bool {
		_, found := slices.BinarySearch(moved, value)
		return found
	})
	done := map[CrashID]bool{}
	for _, id := range part.Crashes {
		found, err := queryAll(ctx, s, scanValue[int64], `
			UPDATE crashes SET cluster_id = $2, pinned = TRUE WHERE cluster_id = $1 AND report_id = $3 AND position = $4 RETURNING position`,
			fromID, toID, id.Report, id.Index)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && !done[id] {
			missing = append(missing, id.String())
		}
		done[id] = true
	}
	return missing, s.exec(ctx, `
		UPDATE crashes SET cluster_id = $2
		WHERE cluster_id = $1 AND NOT pinned AND signature IN (SELECT signature FROM signatures WHERE cluster_id = $2)`, fromID, toID)
}

// PinCrash puts one crash, such as an incomplete one, into a cluster of its project.
func (s *database) PinCrash(ctx context.Context, id CrashID, clusterID int64, actor string) error {
	return s.updateCluster(ctx, clusterID, func(tx *database, p *Project, into *Cluster) error {
		r, err := tx.Report(ctx, id.Report)
		if err != nil {
			return err
		}
		if r.ProjectID != p.ID || id.Index < 0 || id.Index >= len(r.Crashes) {
			return ErrNotFound
		}
		fromID := r.Crashes[id.Index].ClusterID
		if fromID != 0 && fromID != into.ID {
			from, err := tx.clusterRow(ctx, fromID)
			if err != nil {
				return err
			}
			if from.Count == 1 {
				_, err := tx.Merge(ctx, fromID, into.ID, actor)
				return err
			}
			if _, err := tx.move(ctx, fromID, into.ID, Selection{Crashes: []CrashID{id}}); err != nil {
				return err
			}
			if err := tx.rebuildEach(ctx, p, from, into); err != nil {
				return err
			}
			return tx.recordSplit(ctx, from, into, actor)
		}
		err = tx.exec(ctx, `UPDATE crashes SET cluster_id = $1, pinned = TRUE WHERE report_id = $2 AND position = $3`, into.ID, id.Report, id.Index)
		if err != nil {
			return err
		}
		if err := tx.rebuild(ctx, p, into); err != nil {
			return err
		}
		return tx.AddEvent(ctx, into, Event{Actor: actor, Action: ActionReceived})
	})
}
