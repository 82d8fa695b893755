package store

import (
	"context"
	"database/sql"
	"time"
)

// Session is a signed-in browser, known by the hash of its cookie.
type Session struct {
	Login string
	Admin bool
	// Sealed is the user's GitHub token, encrypted with the cookie.
	Sealed    []byte
	ExpiresAt time.Time
	// PersonID is set for a sign-in with OpenID Connect.
	PersonID int64
}

const sessionColumns = `login, admin, sealed, expires_at, person_id`

func scanSession(rows *sql.Rows) (*Session, error) {
	var s Session
	return &s, rows.Scan(&s.Login, &s.Admin, &s.Sealed, millis{&s.ExpiresAt}, &s.PersonID)
}

// AddSession stores a session, and forgets those that have expired.
func (s *Queries) AddSession(ctx context.Context, hash string, session *Session) error {
	if err := s.exec(ctx, `DELETE FROM sessions WHERE expires_at <= $1`, toMillis(s.Now())); err != nil {
		return err
	}
	return s.exec(ctx, `INSERT INTO sessions (hash, `+sessionColumns+`) VALUES ($1, $2, $3, $4, $5, $6)`,
		hash, clip(session.Login, maxName), session.Admin, session.Sealed, toMillis(session.ExpiresAt), session.PersonID)
}

// Session finds a session that has not expired.
func (s *Queries) Session(ctx context.Context, hash string) (*Session, error) {
	return queryOne(ctx, s, scanSession,
		`SELECT `+sessionColumns+` FROM sessions WHERE hash = $1 AND expires_at > $2`, hash, toMillis(s.Now()))
}

// EndSession deletes a session. Of simultaneous callers, all but one get [ErrNotFound].
func (s *Queries) EndSession(ctx context.Context, hash string) error {
	return s.transact(ctx, func(tx *Queries) error {
		_, err := queryOne(ctx, tx, scanValue[string],
			`DELETE FROM sessions WHERE hash = $1 AND expires_at > $2 RETURNING hash`, hash, toMillis(s.Now()))
		return err
	})
}
