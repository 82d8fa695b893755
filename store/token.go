package store

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// Token lets a CI job submit to one project. Only its hash is stored.
type Token struct {
	ID        int64
	ProjectID int64
	Name      string
	CreatedAt time.Time
	// ReadOnly says that it lets its holder read the project instead.
	ReadOnly bool
}

const tokenColumns = `id, project_id, name, created_at, read_only`

func scanToken(rows *sql.Rows) (*Token, error) {
	var t Token
	return &t, rows.Scan(&t.ID, &t.ProjectID, &t.Name, millis{&t.CreatedAt}, &t.ReadOnly)
}

// CheckTokenName says what is wrong with a token's name, if anything.
func CheckTokenName(name string) error {
	name = strings.TrimSpace(name)
	if name == "" || name != clip(name, maxName) {
		return problem.Invalid("a token needs a name of at most %d bytes of text, such as \"ci\"", maxName)
	}
	return nil
}

// AddToken stores a new token's hash.
func (s *Queries) AddToken(ctx context.Context, projectID int64, name, hash string, readOnly bool) (t *Token, err error) {
	if err := CheckTokenName(name); err != nil {
		return nil, err
	}
	err = s.transact(ctx, func(tx *Queries) error {
		t, err = queryOne(ctx, tx, scanToken,
			`INSERT INTO tokens (project_id, name, hash, created_at, read_only) VALUES ($1, $2, $3, $4, $5) RETURNING `+tokenColumns,
			projectID, strings.TrimSpace(name), hash, toMillis(s.Now()), readOnly)
		return err
	})
	return t, err
}

// Token finds a token by its hash.
func (s *Queries) Token(ctx context.Context, hash string) (*Token, error) {
	return s.tokens.find(ctx, s, scanToken, `SELECT `+tokenColumns+` FROM tokens WHERE hash = $1`, hash)
}

// Tokens lists a project's tokens, oldest first.
func (s *Queries) Tokens(ctx context.Context, projectID int64) ([]*Token, error) {
	return queryAll(ctx, s, scanToken, `SELECT `+tokenColumns+` FROM tokens WHERE project_id = $1 ORDER BY id`, projectID)
}

// DeleteToken revokes a project's token.
func (s *Queries) DeleteToken(ctx context.Context, projectID, id int64) error {
	return s.transact(ctx, func(tx *Queries) error {
		_, err := queryOne(ctx, tx, scanValue[int64], `DELETE FROM tokens WHERE project_id = $1 AND id = $2 RETURNING id`, projectID, id)
		return err
	})
}
