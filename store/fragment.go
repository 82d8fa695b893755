package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// Fragment is some lines of a log that wait for the rest of their crash. Once they are
// used up its row stays for a while without them, so that sending them again adds nothing.
type Fragment struct {
	ProjectID int64
	// Source tells one log from another, and Digest one fragment from all others. Both are hashes.
	Source, Digest string
	// Position orders a source's fragments.
	Position         int64
	ArrivedAt, DueAt time.Time
	Lines            []byte
}

// AddFragments stores the fragments that have not come before.
func (s *Queries) AddFragments(ctx context.Context, fragments []Fragment) error {
	rows := make([][]any, len(fragments))
	for i, f := range fragments {
		rows[i] = []any{f.ProjectID, f.Digest, f.Source, f.Position, f.ArrivedAt.UnixNano(), toMillis(f.DueAt), int64(len(f.Lines)), packer.EncodeAll(f.Lines, nil)}
	}
	return s.transact(ctx, func(tx *Queries) error {
		return tx.insert(ctx, `
			INSERT INTO fragments (project_id, digest, source, position, arrived_at, due_at, size, lines) VALUES (...) ON CONFLICT DO NOTHING`, rows)
	})
}

// FragmentBytes sums the lines that wait in a project.
func (s *Queries) FragmentBytes(ctx context.Context, projectID int64) (int64, error) {
	return queryOne(ctx, s, scanValue[int64], `SELECT CAST(COALESCE(sum(size), 0) AS BIGINT) FROM fragments WHERE project_id = $1 AND size > 0`, projectID)
}

// DueSources lists the sources whose fragments have been due longest. Only ProjectID and Source are set.
func (s *Queries) DueSources(ctx context.Context, now time.Time, limit int) ([]Fragment, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (f Fragment, err error) {
		err = rows.Scan(&f.ProjectID, &f.Source)
		return f, err
	}, `SELECT project_id, source FROM fragments WHERE size > 0 AND due_at <= $1 GROUP BY 1, 2 ORDER BY min(due_at) LIMIT $2`, toMillis(now), limit)
}

// Fragments returns a source's first fragments in order: at least three, and then as many as
// fit in maxBytes. more says that others follow.
func (s *Queries) Fragments(ctx context.Context, projectID int64, source string, maxBytes int64) (fragments []Fragment, more bool, err error) {
	var sum int64
	all, err := queryAll(ctx, s, func(rows *sql.Rows) (f Fragment, err error) {
		f = Fragment{ProjectID: projectID, Source: source}
		var arrived, size int64
		err = rows.Scan(&f.Digest, &f.Position, &arrived, millis{&f.DueAt}, &size)
		f.ArrivedAt = time.Unix(0, arrived)
		sum += size
		if sum <= maxBytes || len(fragments) < 3 {
			fragments = append(fragments, f)
		}
		return f, err
	}, `SELECT digest, position, arrived_at, due_at, size FROM fragments
		WHERE project_id = $1 AND source = $2 AND size > 0 ORDER BY position, arrived_at, digest`, projectID, source)
	if err != nil {
		return nil, false, err
	}
	lines := map[string][]byte{}
	_, err = queryIn(ctx, s, func(rows *sql.Rows) (digest string, err error) {
		var packed []byte
		if err = rows.Scan(&digest, &packed); err == nil {
			lines[digest], err = unpacker.DecodeAll(packed, nil)
		}
		return digest, err
	}, `SELECT digest, lines FROM fragments WHERE project_id = $1 AND size > 0 AND digest IN (...)`, digests(fragments), projectID)
	if err == nil && len(lines) < len(fragments) {
		err = ErrFragmentsTaken
	}
	for i := range fragments {
		fragments[i].Lines = lines[fragments[i].Digest]
	}
	return fragments, len(all) > len(fragments), err
}

// ErrFragmentsTaken says that another replica has used up the fragments.
var ErrFragmentsTaken = errors.New("another replica has read these lines")

// ReplaceFragments uses up some of a source's fragments, and stores what is left of them, if anything.
func (s *Queries) ReplaceFragments(ctx context.Context, used, left []Fragment, forgetAt time.Time) error {
	return s.transact(ctx, func(tx *Queries) error {
		emptied, err := queryIn(ctx, tx, scanValue[string], `
			UPDATE fragments SET size = 0, lines = NULL, due_at = $2 WHERE project_id = $1 AND size > 0 AND digest IN (...) RETURNING digest`,
			slices.Sorted(slices.Values(digests(used))), used[0].ProjectID, toMillis(forgetAt))
		if err != nil {
			return err
		}
		if len(emptied) < len(used) {
			return ErrFragmentsTaken
		}
		return tx.AddFragments(ctx, left)
	})
}

// ForgetFragments deletes the rows of used fragments whose time is up.
func (s *DB) ForgetFragments(ctx context.Context, now time.Time) error {
	const expired = `SELECT project_id, digest FROM fragments WHERE size = 0 AND due_at <= $1 LIMIT 2000`
	// Most of the time there is none, and then nothing is written.
	if found, err := queryAll(ctx, s.Queries, func(*sql.Rows) (bool, error) { return true, nil }, expired, toMillis(now)); len(found) == 0 {
		return err
	}
	return s.inUnlockedSteps(ctx, func(q *Queries) (more bool, err error) {
		gone, err := queryAll(ctx, q, scanValue[int64], `DELETE FROM fragments WHERE (project_id, digest) IN (`+expired+`) RETURNING 1`, toMillis(now))
		return len(gone) > 0, err
	})
}

func digests(fragments []Fragment) []string {
	all := make([]string, len(fragments))
	for i, f := range fragments {
		all[i] = f.Digest
	}
	return all
}
