package store

import (
	"context"
	"database/sql"
)

// Source is where a project's code is read from.
type Source struct {
	ProjectID int64
	// Project is the project's name.
	Project string
	Enabled bool
	// URL is empty for the project's repository on GitHub. It may hold credentials.
	URL string
	// Public says that anyone may see the code at URL.
	Public bool
	// SettledUntil is a report's id: those up to it have been placed with the source.
	SettledUntil string
}

const selectSource = `
	SELECT project_id, name, enabled, url, sources.public, settled_until
	FROM sources JOIN projects ON id = project_id WHERE NOT deleted`

func scanSource(rows *sql.Rows) (*Source, error) {
	var s Source
	return &s, rows.Scan(&s.ProjectID, &s.Project, &s.Enabled, &s.URL, &s.Public, &s.SettledUntil)
}

// Source finds a project's setting, or [ErrNotFound] if it never had one.
func (s *Queries) Source(ctx context.Context, projectID int64) (*Source, error) {
	return queryOne(ctx, s, scanSource, selectSource+` AND project_id = $1`, projectID)
}

// EnabledSources lists those that are turned on.
func (s *Queries) EnabledSources(ctx context.Context) ([]*Source, error) {
	return queryAll(ctx, s, scanSource, selectSource+` AND enabled ORDER BY project_id`)
}

// SaveSource stores a project's setting.
func (s *Queries) SaveSource(ctx context.Context, source *Source) error {
	return s.exec(ctx, `
		INSERT INTO sources (project_id, enabled, url, public, settled_until) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (project_id) DO UPDATE SET enabled = $2, url = $3, public = $4, settled_until = $5`,
		source.ProjectID, source.Enabled, source.URL, source.Public, source.SettledUntil)
}

// RecordSettled notes how far a project's reports have been placed with the source at a URL.
func (s *Queries) RecordSettled(ctx context.Context, projectID int64, url, reportID string) error {
	return s.exec(ctx, `UPDATE sources SET settled_until = $3 WHERE project_id = $1 AND url = $2`, projectID, url, reportID)
}
