package store

import "context"

// ServerKey returns the TLS key that all instances share. The first to be offered becomes it.
func (s *Store) ServerKey(ctx context.Context, offered []byte) (key []byte, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	err = s.pool.QueryRow(ctx,
		`INSERT INTO server_key (key) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET key = server_key.key RETURNING key`, offered).Scan(&key)
	return key, unavailable(err)
}
