package store

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/store/internal/record"
)

// Hash stands for a secret or a request, which are never stored themselves.
type Hash [sha256.Size]byte

// HashOf hashes a secret.
func HashOf(secret string) Hash { return sha256.Sum256([]byte(secret)) }

// Token is a credential.
type Token struct {
	ID, Name, Role string
	Hash           Hash
	CreatedAt      nodepool.Time
	CreatedBy      string
	Suspended      bool          // by a restore; it does not work until an admin reinstates it
	ExpiresAt      nodepool.Time // 0 for never
	LastUsedAt     nodepool.Time // as of the last NoteTokenUses; 0 for never
}

// ExpiredBy reports whether the token's time is up.
func (t Token) ExpiredBy(now nodepool.Time) bool { return t.ExpiresAt != 0 && t.ExpiresAt <= now }

const insertTokenSQL = `INSERT INTO tokens (id, hash, name, role, created_at, created_by, expires_at)
	VALUES ($1, $2, $3, $4, $5, $6, nullif($7::timestamptz, 'epoch')) ON CONFLICT (hash) DO NOTHING`

func (t *Token) row() []any {
	return []any{t.ID, t.Hash[:], record.Text(t.Name), t.Role, timestamp(t.CreatedAt), record.Text(t.CreatedBy), timestamp(t.ExpiresAt)}
}

func (tx *transaction) putTokens(added []Token, deleted, reinstated []string) {
	if len(reinstated) > 0 {
		tx.Queue(`UPDATE tokens SET suspended = false WHERE id = ANY($1)`, reinstated)
	}
	if len(deleted) > 0 {
		tx.Queue(`DELETE FROM tokens WHERE id = ANY($1)`, deleted)
	}
	for _, token := range added {
		tx.Queue(insertTokenSQL, token.row()...)
	}
}

// InsertToken adds a token without the lease, for those who have the database but no credential.
// A running leader is told. If a token has that hash already, nothing changes.
func (s *Store) InsertToken(ctx context.Context, t Token) error {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	t.CreatedAt = s.Now()
	_, err := s.pool.Exec(ctx,
		`WITH added AS (`+insertTokenSQL+` RETURNING id) SELECT pg_notify('`+tokenChannel+`', '') FROM added`, t.row()...)
	return unavailable(err)
}

// NoteTokenUses records when tokens were last used, by id. It never waits for a row, so it cannot deadlock with a commit.
func (s *Store) NoteTokenUses(ctx context.Context, uses map[string]nodepool.Time) error {
	var ids []string
	var times []time.Time
	for id, at := range uses {
		ids, times = append(ids, id), append(times, timestamp(at))
	}
	_, err := s.pool.Exec(ctx, `
		UPDATE tokens SET last_used_at = greatest(last_used_at, used.at) FROM unnest($1::text[], $2::timestamptz[]) AS used (id, at)
		WHERE tokens.id = used.id AND tokens.id IN (SELECT id FROM tokens WHERE id = ANY($1) FOR UPDATE SKIP LOCKED)`, ids, times)
	return unavailable(err)
}

// Tokens returns every token, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	return loadTokens(ctx, s.pool)
}

func loadTokens(ctx context.Context, db querier) ([]Token, error) {
	var tokens []Token
	var t Token
	var hash []byte
	var at, expires, used time.Time
	err := eachRow(ctx, db, `
		SELECT id, hash, name, role, created_at, created_by, suspended, coalesce(expires_at, 'epoch'), coalesce(last_used_at, 'epoch')
		FROM tokens ORDER BY created_at, id`,
		nil, []any{&t.ID, &hash, &t.Name, &t.Role, &at, &t.CreatedBy, &t.Suspended, &expires, &used}, func() error {
			copy(t.Hash[:], hash)
			t.CreatedAt, t.ExpiresAt, t.LastUsedAt = nodepool.TimeOf(at), nodepool.TimeOf(expires), nodepool.TimeOf(used)
			tokens = append(tokens, t)
			return nil
		})
	return tokens, unavailable(err)
}
