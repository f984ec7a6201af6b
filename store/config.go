package store

import (
	"context"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// ConfigVersion is the configuration as one change left it.
type ConfigVersion struct {
	Version  int64 // from 1
	At       nodepool.Time
	Author   string
	Document []byte // JSON
}

func (tx *transaction) putConfigs(versions []ConfigVersion) {
	for _, v := range versions {
		tx.Queue(`INSERT INTO config_versions VALUES ($1, $2, $3, $4)`, v.Version, timestamp(v.At), record.Text(v.Author), string(v.Document))
	}
}

// ConfigVersion returns one version.
func (s *Store) ConfigVersion(ctx context.Context, version int64) (ConfigVersion, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	return configVersion(ctx, s.pool, `WHERE version = $1`, version)
}

func configVersion(ctx context.Context, db querier, choice string, args ...any) (ConfigVersion, error) {
	var v ConfigVersion
	var at time.Time
	err := db.QueryRow(ctx, `SELECT version, at, author, document FROM config_versions `+choice, args...).
		Scan(&v.Version, &at, &v.Author, &v.Document)
	v.At = nodepool.TimeOf(at)
	return v, unavailable(err)
}

// ConfigVersions lists versions without their documents, newest first: those before the given
// one, or from the latest if that is 0.
func (s *Store) ConfigVersions(ctx context.Context, before int64, limit int) ([]ConfigVersion, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	var versions []ConfigVersion
	var v ConfigVersion
	var at time.Time
	err := eachRow(ctx, s.pool, `
		SELECT version, at, author FROM config_versions WHERE $1::bigint = 0 OR version < $1 ORDER BY version DESC LIMIT $2`,
		[]any{before, limit}, []any{&v.Version, &at, &v.Author}, func() error {
			v.At = nodepool.TimeOf(at)
			versions = append(versions, v)
			return nil
		})
	return versions, unavailable(err)
}
