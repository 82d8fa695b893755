// Package migrations holds the numbered schema changes, in goose's format.
// A released migration is never edited.
package migrations

import "embed"

// FS has a folder for each database: sqlite and postgres.
//
//go:embed sqlite postgres
var FS embed.FS
