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
	Suspended      bool // by a restore; it does not work until an admin reinstates it
}

const insertTokenSQL = `INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (hash) DO NOTHING`

func (t *Token) row() []any {
	return []any{t.ID, t.Hash[:], record.Text(t.Name), t.Role, timestamp(t.CreatedAt), record.Text(t.CreatedBy)}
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
	var at time.Time
	err := eachRow(ctx, db, `SELECT id, hash, name, role, created_at, created_by, suspended FROM tokens ORDER BY created_at, id`,
		nil, []any{&t.ID, &hash, &t.Name, &t.Role, &at, &t.CreatedBy, &t.Suspended}, func() error {
			copy(t.Hash[:], hash)
			t.CreatedAt = nodepool.TimeOf(at)
			tokens = append(tokens, t)
			return nil
		})
	return tokens, unavailable(err)
}
