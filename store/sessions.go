package store

import (
	"context"
	"time"
)

// Sessions and sign-in links only name a token. The caller checks that the token still exists.

// CreateSession signs a browser in.
func (s *Store) CreateSession(ctx context.Context, secret Hash, tokenID string, ttl time.Duration) error {
	return s.createSession(ctx, secret, false, tokenID, ttl)
}

// CreateSignIn stores a link that can be redeemed once.
func (s *Store) CreateSignIn(ctx context.Context, secret Hash, tokenID string, ttl time.Duration) error {
	return s.createSession(ctx, secret, true, tokenID, ttl)
}

func (s *Store) createSession(ctx context.Context, secret Hash, isLink bool, tokenID string, ttl time.Duration) error {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	_, err := s.pool.Exec(ctx, `INSERT INTO sessions VALUES ($1, $2, $3, now() + $4)`, secret[:], isLink, tokenID, ttl)
	return unavailable(err)
}

// Session returns the id of the token behind a session that has not expired.
func (s *Store) Session(ctx context.Context, secret Hash) (tokenID string, err error) {
	return s.sessionToken(ctx, `SELECT token FROM sessions WHERE hash = $1 AND NOT is_link AND expires_at > now()`, secret)
}

// RedeemSignIn uses up a link, and returns the id of the token behind it.
func (s *Store) RedeemSignIn(ctx context.Context, secret Hash) (tokenID string, err error) {
	return s.sessionToken(ctx, `DELETE FROM sessions WHERE hash = $1 AND is_link AND expires_at > now() RETURNING token`, secret)
}

func (s *Store) sessionToken(ctx context.Context, sql string, secret Hash) (tokenID string, err error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	err = s.pool.QueryRow(ctx, sql, secret[:]).Scan(&tokenID)
	return tokenID, unavailable(err)
}

// DeleteSession signs a browser out. Repeating it is harmless.
func (s *Store) DeleteSession(ctx context.Context, secret Hash) error {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	_, err := s.pool.Exec(ctx, `DELETE FROM sessions WHERE hash = $1`, secret[:])
	return unavailable(err)
}
