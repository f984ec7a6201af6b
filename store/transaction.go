package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/berth/berth/store/internal/record"
)

// partBytes is how much a transaction encodes before it sends a part.
const partBytes = 256 << 10

// blobs is a bytea[] parameter.
type blobs = pgtype.FlatArray[[]byte]

// transaction gathers the statements of one commit, which take their rows as arrays. A small one
// is a single round trip. A large one goes in parts, so that the database works on one part while
// the next is encoded, and the whole is never in memory.
type transaction struct {
	pgx.Batch
	out record.Codec
	at  time.Time

	ctx     context.Context
	conn    *pgx.Conn
	sent    int // out.Written at the last part; 0 before the first
	sending sync.WaitGroup
	err     error // belongs to the sender until sending is done
}

// spill sends what has been queued, if that is much.
func (tx *transaction) spill() {
	if tx.out.Written-tx.sent < partBytes {
		return
	}
	part := tx.Batch
	if tx.sent == 0 {
		part.QueuedQueries = slices.Insert(part.QueuedQueries, 0, &pgx.QueuedQuery{SQL: "BEGIN"})
	}
	tx.Batch, tx.sent = pgx.Batch{}, tx.out.Written
	tx.sending.Wait()
	tx.sending.Go(func() { tx.send(&part) })
}

// commit sends the rest. After an error the connection must be closed, which rolls back.
func (tx *transaction) commit() error {
	if tx.sent > 0 {
		tx.Queue("COMMIT")
	}
	tx.sending.Wait()
	tx.send(&tx.Batch)
	return tx.err
}

func (tx *transaction) send(part *pgx.Batch) {
	if tx.err == nil {
		tx.err = tx.conn.SendBatch(tx.ctx, part).Close()
	}
}
