package store

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// receiptLife leaves an hour over the promised day, for clocks that disagree.
const receiptLife = 25 * time.Hour

// Receipt records that a request with an idempotency key has taken effect.
type Receipt struct {
	Key  Hash // from ReceiptKey
	Body Hash
	Memo []byte // what is needed to answer a repeat
}

// ReceiptKey scopes an idempotency key to its user.
func ReceiptKey(user, key string) Hash { return HashOf(user + "\x00" + key) }

func (tx *transaction) putReceipts(receipts []Receipt) {
	if len(receipts) == 0 {
		return
	}
	var keys, bodies, memos blobs
	for i := range receipts {
		r := &receipts[i]
		keys, bodies, memos = append(keys, r.Key[:]), append(bodies, r.Body[:]), append(memos, r.Memo)
	}
	tx.Queue(`INSERT INTO idempotency_keys SELECT unnest($1::bytea[]), $2, unnest($3::bytea[]), unnest($4::bytea[])`,
		keys, tx.at, bodies, memos)
}

// Recall returns the receipts that exist for the keys. A failure ends the lease.
func (l *Lease) Recall(keys []Hash) (map[Hash]Receipt, error) {
	wanted := make(blobs, len(keys))
	for i := range keys {
		wanted[i] = keys[i][:]
	}
	receipts := map[Hash]Receipt{}
	var key, body, memo []byte
	return receipts, l.read(func(ctx context.Context, db querier) error {
		return eachRow(ctx, db, `SELECT key, body, memo FROM idempotency_keys WHERE key = ANY($1)`, []any{wanted}, []any{&key, &body, &memo}, func() error {
			receipts[Hash(key)] = Receipt{Hash(key), Hash(body), memo}
			return nil
		})
	})
}

// EachReceiptKey visits the keys of all the receipts that were committed before the call, as far as Hash.Brief tells them apart.
func (s *Store) EachReceiptKey(ctx context.Context, visit func(brief uint32)) error {
	var start pgtype.DriverBytes
	return unavailable(eachRow(ctx, s.pool, `SELECT substr(key, 1, 4) FROM idempotency_keys`, nil, []any{&start}, func() error {
		visit(binary.BigEndian.Uint32(start))
		return nil
	}))
}

// Brief returns the start of a hash.
func (h Hash) Brief() uint32 { return binary.BigEndian.Uint32(h[:]) }
