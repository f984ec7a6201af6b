// Package migrations holds the database schema as numbered SQL files. A released file is never edited.
package migrations

import "embed"

// Files holds every migration, in goose's format.
//
//go:embed *.sql
var Files embed.FS
