package maintain

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/store"
)

// A leader is the first kept crash at a spot whose statement is known. What was only counted there goes where it does.
type leader struct {
	// before is its row from before this round, and signature is the one with its statement.
	before    *store.Crash
	signature string
	// alone says that another crash at its spot has another statement, so that there is no telling where the counts belong.
	alone bool
}

// leadersOf also takes the crashes that came with their statement, since a storm is counted without until the source is ready.
func leadersOf(reports []*store.Report, located []rereading) (leaders []*leader) {
	signatures := map[triage.CrashID]string{}
	for _, today := range located {
		signatures[today.id] = today.Row.Signature
	}
	bySpot := map[store.Spot]*leader{}
	for _, report := range reports {
		for _, crash := range report.Crashes {
			signature, first := cmp.Or(signatures[crash.ID], crash.Signature), bySpot[crash.Spot()]
			switch {
			case !cluster.HasStatement(signature):
			case first == nil:
				l := &leader{before: crash, signature: signature}
				bySpot[crash.Spot()], leaders = l, append(leaders, l)
			case first.signature != signature:
				first.alone, leaders = true, append(leaders, &leader{crash, signature, true})
			}
		}
	}
	return leaders
}

// followStatements brings counts, and then flags and search, in line with the crashes that the source has placed.
func (r *regrouping) followStatements(ctx context.Context, leaders []*leader) error {
	for _, l := range leaders {
		if err := r.followCounts(ctx, l); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	placed := slices.DeleteFunc(leaders, func(l *leader) bool { return l.signature == l.before.Signature })
	return eachLocked(ctx, r, placed, r.followLeader)
}

// followCounts takes the lock only if there is something to move.
func (r *regrouping) followCounts(ctx context.Context, l *leader) error {
	var after int64
	next := func(q *store.Queries) ([]int64, error) {
		spot := l.before.Spot()
		known, err := q.KnownSignatures(ctx, r.projectID, []string{spot.Stack})
		if err != nil || known[spot.Stack] == nil {
			return nil, err
		}
		return q.UnkeptAt(ctx, known[spot.Stack].ClusterID, spot, after)
	}
	if rows, err := next(r.db.Queries); err != nil || len(rows) == 0 || l.alone {
		return err
	}
	return r.db.InSteps(ctx, r.projectID, func(tx *store.Tx) (more bool, err error) {
		if worked, err := settle(ctx, tx); worked || err != nil {
			return worked, err
		}
		crash, err := tx.Crash(ctx, r.projectID, l.before.ID)
		if err != nil || crash.Pinned {
			return false, err
		}
		g, err := tx.Signature(ctx, r.projectID, crash.Signature)
		if err != nil {
			return false, err
		}
		rows, err := next(tx.Queries)
		if err != nil || len(rows) == 0 {
			return false, err
		}
		after = rows[len(rows)-1]
		return true, tx.ReplaceUnkept(ctx, rows, g)
	})
}

// maxNewsAge keeps the first reading of a repository from alerting on old crashes.
const maxNewsAge = 7 * 24 * time.Hour

// followLeader withdraws the flag that a crash raised in the wrong cluster, and judges it in the right one.
func (r *regrouping) followLeader(ctx context.Context, tx *store.Tx, l *leader) error {
	crash, err := tx.Crash(ctx, r.projectID, l.before.ID)
	if err != nil {
		return err
	}
	from, err := tx.Cluster(ctx, l.before.ClusterID)
	if err != nil {
		return err
	}
	to, err := tx.Cluster(ctx, crash.ClusterID)
	if err != nil {
		return err
	}
	moved := from.ID != to.ID
	if moved {
		if err := withdrawFlagFor(ctx, tx, from, to); err != nil {
			return err
		}
		if err := refresh(ctx, tx, from); err != nil {
			return err
		}
	}
	// One that stays may have been short of a regression only for want of its statement.
	doubted := !crash.Pinned && crash.Verdict == triage.VerdictRecurred && to.Flag == triage.FlagRecurred
	if to.Status != triage.StatusResolved || !moved && !doubted {
		return nil
	}
	latest, err := tx.LatestCrashes(ctx, to.ID, crash.CreatedAt)
	if err != nil {
		return err
	}
	events, err := judgeAgain(ctx, tx, to, slices.DeleteFunc(latest, func(a store.Alike) bool { return a.Signature != crash.Signature }))
	if err != nil {
		return err
	}
	// Nobody has been told of this regression yet, and no person has brought it about.
	for i := range events {
		events[i].News = events[i].Action == triage.ActionRegressed && tx.Now().Sub(crash.CreatedAt) < maxNewsAge
	}
	return tx.SaveChange(ctx, to, events)
}
