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
	// Chosen is false until a maintainer turns the source on or off. Till then Enabled is true.
	Chosen bool
	// URL is empty for the project's repository on GitHub. It may hold credentials.
	URL string
	// Public says that anyone may see the code at URL.
	Public bool
	// SettledUntil is a report's id: those up to it have been placed with the source.
	SettledUntil string
}

const selectSource = `
	SELECT id, name, COALESCE(enabled, TRUE), COALESCE(chosen, FALSE), COALESCE(url, ''), COALESCE(sources.public, FALSE), COALESCE(settled_until, '')
	FROM projects LEFT JOIN sources ON id = project_id WHERE NOT deleted`

func scanSource(rows *sql.Rows) (*Source, error) {
	var s Source
	return &s, rows.Scan(&s.ProjectID, &s.Project, &s.Enabled, &s.Chosen, &s.URL, &s.Public, &s.SettledUntil)
}

// Source finds a project's setting.
func (s *Queries) Source(ctx context.Context, projectID int64) (*Source, error) {
	return queryOne(ctx, s, scanSource, selectSource+` AND id = $1`, projectID)
}

// EnabledSources lists the projects' sources that are turned on.
func (s *Queries) EnabledSources(ctx context.Context) ([]*Source, error) {
	return queryAll(ctx, s, scanSource, selectSource+` AND COALESCE(enabled, TRUE) ORDER BY id`)
}

// SaveSource stores a maintainer's choice.
func (s *Queries) SaveSource(ctx context.Context, source *Source) error {
	return s.exec(ctx, `
		INSERT INTO sources (project_id, enabled, url, public, settled_until) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (project_id) DO UPDATE SET enabled = $2, url = $3, public = $4, settled_until = $5, chosen = TRUE`,
		source.ProjectID, source.Enabled, source.URL, source.Public, source.SettledUntil)
}

// RecordSettled notes how far a project's reports have been placed with the source at a URL.
func (s *Queries) RecordSettled(ctx context.Context, projectID int64, url, reportID string) error {
	return s.exec(ctx, `
		INSERT INTO sources (project_id, enabled, chosen, url, public, settled_until) VALUES ($1, TRUE, FALSE, $2, FALSE, $3)
		ON CONFLICT (project_id) DO UPDATE SET settled_until = $3 WHERE sources.url = $2 AND sources.enabled`, projectID, url, reportID)
}
