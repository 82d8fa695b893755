package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/dejapanic/dejapanic/internal/label"
)

// Tx is a transaction that holds a project's lock. Every write to a project's
// clusters is one of its methods, so they happen one after another even across
// replicas.
type Tx struct {
	*Queries
	// Project is as it was read under the lock.
	Project *Project

	previous, mark Mark
	newParts       []savedPart
	// namesSaved spares the search index a word that this transaction has written.
	namesSaved map[fact]bool
	audiences  *[]label.Set
}

// Update runs change in one transaction, with the project locked.
func (s *DB) Update(ctx context.Context, projectID int64, change func(*Tx) error) error {
	tx := &Tx{}
	err := s.locked(ctx, projectID, func(locked *Tx) error {
		tx = locked
		return change(tx)
	})
	if err != nil {
		return err
	}
	for _, part := range tx.newParts {
		s.savedParts.Add(part, struct{}{})
	}
	return nil
}

func (s *Queries) locked(ctx context.Context, projectID int64, change func(*Tx) error) error {
	return s.transact(ctx, func(q *Queries) error {
		query := selectProject + ` AND id = $1`
		if s.postgres {
			query += ` FOR NO KEY UPDATE`
		}
		p, err := queryOne(ctx, q, scanProject, query, projectID)
		if err != nil {
			return err
		}
		tx := &Tx{Queries: q, Project: p, previous: p.mark, namesSaved: map[fact]bool{}}
		if err := change(tx); err != nil || tx.mark == tx.previous {
			return err
		}
		return tx.execRows(ctx, `UPDATE projects SET mark = $2 WHERE id = $1`, [][]any{{projectID, int64(tx.mark)}})
	})
}

// A Mark names a transaction, so that a later one can tell whether what that one read still holds.
type Mark int64

// Mark marks this transaction.
func (tx *Tx) Mark() Mark {
	tx.mark = Mark(rand.Int64() | 1)
	return tx.mark
}

// Follows reports whether the marked transaction was the last to lock the project, on any replica.
func (tx *Tx) Follows(m Mark) bool { return m != 0 && m == tx.previous }

// transact joins the transaction that s is in, if there is one.
func (s *Queries) transact(ctx context.Context, change func(*Queries) error) error {
	if s.tx != nil {
		return change(s)
	}
	tx, err := begin(ctx, s.writers, nil)
	if err != nil {
		return failed(err)
	}
	defer tx.end()
	if err := change(&Queries{connection: s.connection, tx: tx}); err != nil {
		return err
	}
	return failed(tx.commit(ctx))
}

const (
	// turn is how long a long job keeps a lock before it lets posts in.
	turn = 250 * time.Millisecond
	// Another process that waits for a SQLite file tries it every 100 ms.
	sqlitePause = 110 * time.Millisecond
	// maxLockWaits is how often a long job waits in vain for a busy file: half a minute.
	maxLockWaits = 10
)

// InSteps runs a long job without shutting out posts. It calls step, which must
// be short and leave the project whole, until that has no more to do. Steps share
// a transaction for a turn, so a small job is all or nothing.
func (s *DB) InSteps(ctx context.Context, projectID int64, step func(*Tx) (more bool, err error)) error {
	return s.takeTurns(ctx, func(repeat func(func() (bool, error)) error) error {
		return s.Update(ctx, projectID, func(tx *Tx) error {
			return repeat(func() (bool, error) { return step(tx) })
		})
	})
}

// inUnlockedSteps is InSteps for a job that needs no project's lock.
func (s *DB) inUnlockedSteps(ctx context.Context, step func(*Queries) (more bool, err error)) error {
	return s.takeTurns(ctx, func(repeat func(func() (bool, error)) error) error {
		return s.transact(ctx, func(q *Queries) error {
			return repeat(func() (bool, error) { return step(q) })
		})
	})
}

// takeTurns calls transaction until its steps are done. repeat runs them for one turn.
func (s *DB) takeTurns(ctx context.Context, transaction func(repeat func(step func() (bool, error)) error) error) error {
	for waits := 0; ; {
		began, more := false, true
		err := transaction(func(step func() (bool, error)) (err error) {
			began = true
			for end := time.Now().Add(turn); more && err == nil && time.Now().Before(end); {
				more, err = step()
			}
			return err
		})
		switch {
		case !began && !s.postgres && errors.Is(err, ErrUnavailable) && ctx.Err() == nil && waits < maxLockWaits:
			waits++
		case err != nil || !more:
			return err
		case !s.postgres:
			waits = 0
			time.Sleep(sqlitePause)
		}
	}
}
