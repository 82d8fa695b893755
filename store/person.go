package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Person is someone who has signed in with OpenID Connect.
type Person struct {
	ID              int64
	Issuer, Subject string
	// Name is theirs alone on this server, and never changes.
	Name string
	// Email is empty unless the provider has verified it.
	Email  string
	Groups []string
	// Sealed holds their tokens for the provider, encrypted.
	Sealed []byte
	// CheckedAt is when the provider last confirmed all this.
	CheckedAt time.Time
}

// Person finds a person whom the provider has not since refused.
func (s *Queries) Person(ctx context.Context, id int64) (*Person, error) {
	return queryOne(ctx, s, func(rows *sql.Rows) (*Person, error) {
		var p Person
		return &p, rows.Scan(&p.ID, &p.Issuer, &p.Subject, &p.Name, &p.Email, asJSON{&p.Groups}, &p.Sealed, millis{&p.CheckedAt})
	}, `SELECT id, issuer, subject, name, email, group_names, sealed, checked_at FROM people JOIN person_checks ON person_id = id WHERE id = $1`, id)
}

// SavePerson stores what the provider has just said of a person, and sets their ID and Name.
// A newcomer gets the Name that they came with, and a number after it if that is taken.
func (s *Queries) SavePerson(ctx context.Context, p *Person) error {
	return s.transact(ctx, func(tx *Queries) error {
		wished := strings.ToLower(clip(p.Name, 60))
		for n, name := 2, wished; ; n, name = n+1, fmt.Sprint(wished, n) {
			if err := tx.exec(ctx, `INSERT INTO people (issuer, subject, name) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, p.Issuer, p.Subject, name); err != nil {
				return err
			}
			_, err := queryOne(ctx, tx, func(rows *sql.Rows) (bool, error) { return true, rows.Scan(&p.ID, &p.Name) },
				`SELECT id, name FROM people WHERE issuer = $1 AND subject = $2`, p.Issuer, p.Subject)
			if err == nil {
				break
			}
			if !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		p.CheckedAt = tx.Now()
		return tx.exec(ctx, `
			INSERT INTO person_checks (person_id, email, group_names, sealed, checked_at, asked_at) VALUES ($1, $2, $3, $4, $5, $5)
			ON CONFLICT (person_id) DO UPDATE SET email = $2, group_names = $3, sealed = $4, checked_at = $5, asked_at = $5`,
			p.ID, clip(p.Email, maxName), asJSON{p.Groups}, p.Sealed, toMillis(p.CheckedAt))
	})
}

// ClaimPersonCheck reports whether the caller is the one to ask the provider about a person, since nobody has since a time.
func (s *Queries) ClaimPersonCheck(ctx context.Context, id int64, since time.Time) (claimed bool, err error) {
	err = s.transact(ctx, func(tx *Queries) error {
		ids, err := queryAll(ctx, tx, scanValue[int64],
			`UPDATE person_checks SET asked_at = $2 WHERE person_id = $1 AND asked_at < $3 RETURNING person_id`, id, toMillis(tx.Now()), toMillis(since))
		claimed = len(ids) > 0
		return err
	})
	return claimed, err
}

// ForgetPersonCheck takes a person's rights away until they sign in again, and ends their sessions.
func (s *Queries) ForgetPersonCheck(ctx context.Context, id int64) error {
	return s.transact(ctx, func(tx *Queries) error {
		return tx.execEach(ctx, []string{`DELETE FROM person_checks WHERE person_id = $1`, `DELETE FROM sessions WHERE person_id = $1`}, id)
	})
}

// PersonToken lets a person's command line or agent act as they do. Only its hash is stored.
type PersonToken struct {
	ID        int64
	Name      string
	CreatedAt time.Time
}

// AddPersonToken stores a new token's hash.
func (s *Queries) AddPersonToken(ctx context.Context, personID int64, name, hash string) error {
	if err := CheckTokenName(name); err != nil {
		return err
	}
	return s.exec(ctx, `INSERT INTO person_tokens (person_id, name, hash, created_at) VALUES ($1, $2, $3, $4)`, personID, strings.TrimSpace(name), hash, toMillis(s.Now()))
}

// PersonOfToken returns the id of the person whose token has a hash.
func (s *Queries) PersonOfToken(ctx context.Context, hash string) (int64, error) {
	return queryOne(ctx, s, scanValue[int64], `SELECT person_id FROM person_tokens WHERE hash = $1`, hash)
}

// PersonTokens lists a person's tokens, oldest first.
func (s *Queries) PersonTokens(ctx context.Context, personID int64) ([]PersonToken, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (t PersonToken, err error) {
		err = rows.Scan(&t.ID, &t.Name, millis{&t.CreatedAt})
		return t, err
	}, `SELECT id, name, created_at FROM person_tokens WHERE person_id = $1 ORDER BY id`, personID)
}

// DeletePersonToken revokes one of a person's tokens, if they have it.
func (s *Queries) DeletePersonToken(ctx context.Context, personID, id int64) error {
	return s.exec(ctx, `DELETE FROM person_tokens WHERE person_id = $1 AND id = $2`, personID, id)
}
