package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// Member gives a role in a project to a person, or to one of the provider's groups.
type Member struct {
	// Kind says what Name is.
	Kind, Name string
	Role       string
}

// The kinds of member, and their roles.
const (
	MemberEmail   = "email"
	MemberSubject = "subject"
	MemberGroup   = "group"

	RoleReader     = "reader"
	RoleMaintainer = "maintainer"
)

const maxMembers = 500

func (m Member) validate() error {
	switch {
	case !slices.Contains([]string{MemberEmail, MemberSubject, MemberGroup}, m.Kind) || m.Name == "" || m.Name != clip(m.Name, maxName):
		return problem.Invalid("a member is one email, subject or group, of at most %d bytes", maxName)
	case m.Kind == MemberEmail && !strings.Contains(m.Name, "@"):
		return problem.Invalid("%.100q is not an e-mail address", m.Name)
	case m.Role != RoleReader && m.Role != RoleMaintainer:
		return problem.Invalid("a member's role is reader or maintainer")
	}
	return nil
}

// Members lists a project's members, groups first.
func (s *Queries) Members(ctx context.Context, projectID int64) ([]Member, error) {
	return queryAll(ctx, s, func(rows *sql.Rows) (m Member, err error) {
		err = rows.Scan(&m.Kind, &m.Name, &m.Role)
		return m, err
	}, `SELECT kind, name, role FROM members WHERE project_id = $1 ORDER BY kind <> 'group', kind, name`, projectID)
}

// SetMembers replaces a project's members. Of two with one name, the later counts. Subjects are those of an issuer.
func (s *DB) SetMembers(ctx context.Context, projectID int64, issuer string, members []Member) error {
	if len(members) > maxMembers {
		return problem.Invalid("a project has at most %d members: name a group instead", maxMembers)
	}
	var rows [][]any
	for _, m := range slices.Backward(members) {
		m.Name = strings.TrimSpace(m.Name)
		if m.Kind == MemberEmail {
			m.Name = strings.ToLower(m.Name)
		}
		if err := m.validate(); err != nil {
			return err
		}
		rows = append(rows, []any{projectID, m.Kind, m.Name, issuer, m.Role})
	}
	return s.Update(ctx, projectID, func(tx *Tx) error {
		if err := tx.exec(ctx, `DELETE FROM members WHERE project_id = $1`, projectID); err != nil {
			return err
		}
		return tx.execRows(ctx, `INSERT INTO members (project_id, kind, name, issuer, role) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`, rows)
	})
}

// Roles maps each project of which a person is a member to their highest role there.
func (s *Queries) Roles(ctx context.Context, p *Person) (map[int64]string, error) {
	roles := map[int64]string{}
	_, err := queryIn(ctx, s, func(rows *sql.Rows) (id int64, err error) {
		var m Member
		var issuer string
		err = rows.Scan(&id, &m.Kind, &m.Name, &issuer, &m.Role)
		theirs := m.Kind == MemberEmail && m.Name == p.Email || m.Kind == MemberGroup && slices.Contains(p.Groups, m.Name) ||
			m.Kind == MemberSubject && m.Name == p.Subject && issuer == p.Issuer
		if theirs && roles[id] != RoleMaintainer {
			roles[id] = m.Role
		}
		return id, err
	}, `SELECT project_id, kind, name, issuer, role FROM members WHERE name IN (...)`, append([]string{p.Email, p.Subject}, p.Groups...))
	return roles, err
}
