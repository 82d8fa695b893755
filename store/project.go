package store

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/parse"
)

// Project is one code base.
type Project struct {
	ID     int64
	Name   string // owner/repo
	Public bool
	// Modules are its own module prefixes as a maintainer set them.
	// GuessedModules are those that its crashes have shown.
	Modules, GuessedModules []string
	// Helpers are functions that are never a site.
	Helpers []string
	// DefaultBranch is empty until it is set or learnt from GitHub.
	DefaultBranch string
	CreatedAt     time.Time

	hasFixCommits, hasFixVersions bool
	rulesVersion                  int64
	mark                          Mark
}

// OwnModules returns the module prefixes as set, or else as guessed.
func (p *Project) OwnModules() []string {
	if len(p.Modules) > 0 {
		return p.Modules
	}
	return p.GuessedModules
}

// Grouping returns the settings under which a crash with these frames is grouped.
// With no modules set, a stack that passes through the project's repository is
// read from there, as when a library's user reports it. Any other speaks for itself.
func (p *Project) Grouping(frames []parse.Frame) cluster.Options {
	opts := cluster.Options{Modules: p.Modules, Helpers: p.Helpers}
	if len(p.Modules) > 0 {
		return opts
	}
	named := "github.com/" + p.Name + "/"
	for _, f := range frames {
		if path := f.Package() + "/"; len(path) >= len(named) && strings.EqualFold(path[:len(named)], named) {
			opts.Modules = append([]string{path[:len(named)-1]}, p.GuessedModules...)
			break
		}
	}
	return opts
}

// SideBranch returns a branch's name, or "" for the project's default branch.
func (p *Project) SideBranch(branch string) string {
	usual := []string{"main", "master", "trunk"}
	if branch == p.DefaultBranch || p.DefaultBranch == "" && slices.Contains(usual, branch) {
		return ""
	}
	return branch
}

const maxSettingItems = 100

var projectName = regexp.MustCompile(`^\w[\w.-]{0,99}/[\w.-]{1,100}$`)

// Validate says what is wrong with a project's name or settings, if anything.
func (p *Project) Validate() error {
	if !projectName.MatchString(p.Name) || strings.HasSuffix(p.Name, "/.") || strings.HasSuffix(p.Name, "/..") {
		return problem.Invalid("%q is not a project's name: write it as owner/repo, as on GitHub", clip(p.Name, maxName))
	}
	if len(p.Modules) > maxSettingItems || len(p.Helpers) > maxSettingItems {
		return problem.Invalid("a project can have at most %d modules and %d helpers", maxSettingItems, maxSettingItems)
	}
	for _, item := range slices.Concat(p.Modules, p.Helpers) {
		if item == "" || strings.ContainsAny(item, " \t\r\n") || item != clip(item, maxName) {
			return problem.Invalid("%q is not a module prefix or a function's name", clip(item, maxName))
		}
	}
	if p.DefaultBranch != clip(p.DefaultBranch, maxName) {
		return problem.Invalid("the default branch is not a branch's name")
	}
	return nil
}

const selectProjectColumns = `SELECT id, name, public, modules, guessed_modules, helpers, default_branch, created_at, rules_version, mark`

const selectProject = selectProjectColumns + `,
		EXISTS (SELECT 1 FROM clusters WHERE project_id = projects.id AND status = 'resolved' AND fix_commit <> ''),
		EXISTS (SELECT 1 FROM clusters WHERE project_id = projects.id AND status = 'resolved' AND fixed_in <> 'null')
	FROM projects WHERE NOT deleted`

func scanProject(rows *sql.Rows) (*Project, error) {
	var p Project
	return &p, rows.Scan(&p.ID, &p.Name, &p.Public, asJSON{&p.Modules}, asJSON{&p.GuessedModules},
		asJSON{&p.Helpers}, &p.DefaultBranch, millis{&p.CreatedAt}, &p.rulesVersion, &p.mark, &p.hasFixCommits, &p.hasFixVersions)
}

// Project finds a project by any name that it has had, in any letter case.
func (s *Queries) Project(ctx context.Context, name string) (*Project, error) {
	return s.projects.find(ctx, s, scanProject,
		selectProject+` AND id = (SELECT project_id FROM project_names WHERE name = $1)`, strings.ToLower(clip(name, maxName)))
}

// ProjectByID finds a project.
func (s *Queries) ProjectByID(ctx context.Context, id int64) (*Project, error) {
	return s.projects.find(ctx, s, scanProject, selectProject+` AND id = CAST(CAST($1 AS TEXT) AS BIGINT)`, strconv.FormatInt(id, 10))
}

// Projects lists every project, by name.
func (s *Queries) Projects(ctx context.Context) ([]*Project, error) {
	// Whether a project has fixes only spares a post a query, and asking is most of a long list's cost.
	return queryAll(ctx, s, scanProject, selectProjectColumns+`, TRUE, TRUE FROM projects WHERE NOT deleted ORDER BY lower(name)`)
}

var errNameTaken = problem.Invalid("another project has, or had, that name")

// EnsureProject returns the named project, which it creates, private, if it is missing.
func (s *Queries) EnsureProject(ctx context.Context, name string) (*Project, error) {
	if p, err := s.Project(ctx, name); !errors.Is(err, ErrNotFound) {
		return p, err
	}
	p := &Project{Name: name, CreatedAt: s.Now()}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	err := s.transact(ctx, func(tx *Queries) (err error) {
		p.ID, err = queryOne(ctx, tx, scanValue[int64],
			`INSERT INTO projects (name, public, created_at) VALUES ($1, FALSE, $2) RETURNING id`, name, toMillis(p.CreatedAt))
		if err != nil {
			return err
		}
		return tx.claimName(ctx, p)
	})
	if errors.Is(err, errNameTaken) {
		return s.Project(ctx, name) // a simultaneous post created it
	}
	return p, err
}

func (s *Queries) claimName(ctx context.Context, p *Project) error {
	owner, err := queryOne(ctx, s, scanValue[int64], `
		INSERT INTO project_names (name, project_id) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING project_id`, strings.ToLower(p.Name), p.ID)
	if err == nil && owner != p.ID {
		return errNameTaken
	}
	return err
}

// EditProject changes a project's name or settings, and returns the result.
func (s *Queries) EditProject(ctx context.Context, id int64, edit func(*Project)) (edited *Project, err error) {
	err = s.locked(ctx, id, func(tx *Tx) error {
		p := tx.Project
		edit(p)
		if err := p.Validate(); err != nil {
			return err
		}
		if err := tx.checkVisibility(ctx, p); err != nil {
			return err
		}
		if err := tx.claimName(ctx, p); err != nil {
			return err
		}
		edited = p
		return tx.exec(ctx, `
			UPDATE projects SET name = $2, public = $3, modules = $4, guessed_modules = $5, helpers = $6, default_branch = $7
			WHERE id = $1`, id, p.Name, p.Public, asJSON{p.Modules}, asJSON{p.GuessedModules}, asJSON{p.Helpers}, p.DefaultBranch)
	})
	return edited, err
}

// EditOrAddProject is EditProject by name, for a project that may be missing. A refused edit creates none.
func (s *Queries) EditOrAddProject(ctx context.Context, name string, edit func(*Project)) (p *Project, err error) {
	err = s.transact(ctx, func(tx *Queries) error {
		if p, err = tx.EnsureProject(ctx, name); err == nil {
			p, err = tx.EditProject(ctx, p.ID, edit)
		}
		return err
	})
	return p, err
}

// SpendOnStrangers adds bytes to what strangers' reports have stored today, and returns the sum.
func (tx *Tx) SpendOnStrangers(ctx context.Context, bytes int64) (int64, error) {
	return queryOne(ctx, tx.Queries, scanValue[int64], `
		UPDATE projects SET stranger_bytes = CASE WHEN stranger_day = $2 THEN stranger_bytes ELSE 0 END + $3, stranger_day = $2
		WHERE id = $1 RETURNING stranger_bytes`, tx.Project.ID, dayOf(tx.Now()), bytes)
}

// ResetStrangers gives strangers their whole budget back.
func (tx *Tx) ResetStrangers(ctx context.Context) error {
	return tx.exec(ctx, `UPDATE projects SET stranger_bytes = 0 WHERE id = $1`, tx.Project.ID)
}
