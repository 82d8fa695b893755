package maintain

import (
	"context"
	"errors"

	"github.com/dejapanic/dejapanic/store"
)

// regroupStep is how many reports or signatures are read at once.
const regroupStep = 100

// regrouper is whom a cluster's history names for a regrouping.
const regrouper = "regroup"

// Regrouping is what a regrouping did.
type Regrouping struct {
	// Crashes were read again; Resigned of them got another signature. Unread
	// ones stay as they were: their text was dropped, or no longer gives them.
	Crashes, Resigned, Unread int
	// Moves has a line for each signature that changed cluster, which also says if that merged a cluster away.
	Moves []string
}

// Regroup reads a project's stored text again under the current scheme and
// settings. Ids, links, statuses, merges and splits are kept: crashes move only
// between open clusters, and never against a maintainer's pin. It can be stopped
// and run again, also beside a running server. progress, if set, is told how many more reports have been read.
func (s *Service) Regroup(ctx context.Context, project *store.Project, progress func(reports int)) (*Regrouping, error) {
	r := &regrouping{db: s.db, projectID: project.ID, actor: regrouper, progress: progress, movedTo: map[signatureMove]bool{}}
	for _, phase := range []func(context.Context) error{r.readAgain, r.refresh, r.placeAgain} {
		if err := phase(ctx); err != nil {
			return &r.result, err
		}
	}
	return &r.result, nil
}

// A regrouping is one run over one project.
type regrouping struct {
	db        *store.DB
	projectID int64
	actor     string
	// stay keeps every crash in its cluster, whatever its new signature.
	stay     bool
	progress func(reports int)
	result   Regrouping
	movedTo  map[signatureMove]bool
}

// A signatureMove is the move of a signature to a cluster.
type signatureMove struct {
	signature string
	cluster   int64
}

// eachLocked calls do on each item under the project's lock, with every crash in its cluster, and lets posts in between.
func eachLocked[T any](ctx context.Context, r *regrouping, items []T, do func(context.Context, *store.Tx, T) error) error {
	if len(items) == 0 {
		return nil
	}
	return r.db.InSteps(ctx, r.projectID, func(tx *store.Tx) (more bool, err error) {
		if worked, err := settle(ctx, tx); worked || err != nil || len(items) == 0 {
			return worked, err
		}
		next := items[0]
		items = items[1:]
		if err := do(ctx, tx, next); !errors.Is(err, store.ErrNotFound) { // else it was deleted meanwhile
			return true, err
		}
		return true, nil
	})
}

// refresh brings each cluster's name and search words in line with its crashes as they read now.
func (r *regrouping) refresh(ctx context.Context) error {
	ids, err := r.db.ClusterIDs(ctx, r.projectID)
	if err != nil {
		return err
	}
	return eachLocked(ctx, r, ids, func(ctx context.Context, tx *store.Tx, id int64) error {
		c, err := tx.Cluster(ctx, id)
		if err != nil {
			return err
		}
		return refresh(ctx, tx, c)
	})
}
