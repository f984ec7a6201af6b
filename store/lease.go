package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	leaseTerm = 6 * time.Second
	// The holder trusts its lease for less than the term, counted from before it asked, so that it
	// has stopped serving by the time that a successor may start.
	leaseTrust   = 5 * time.Second
	renewEvery   = time.Second
	tokenChannel = "berth_tokens"
)

// ErrReleased is why a Lease has ended if its holder gave it up.
var ErrReleased = errors.New("the lease was released")

// Contender tries for the lease on behalf of one instance. It is for one goroutine.
type Contender struct {
	store   *Store
	url     string
	conn    *pgx.Conn // becomes the Lease's
	givenUp int64     // the last epoch that it held
}

// Contend returns a Contender that will tell standbys to forward to url.
func (s *Store) Contend(url string) *Contender { return &Contender{store: s, url: url} }

// Close ends the Contender's connection.
func (c *Contender) Close() {
	hangUp(c.conn)
	c.conn = nil
}

// Try takes the lease if it is free, ending the old holder's sessions. Otherwise it returns the
// holder's URL, which is empty while nobody can be forwarded to. An earlier Lease from this
// Contender must have been released.
func (c *Contender) Try(ctx context.Context) (lease *Lease, holder string, err error) {
	ctx, cancel := context.WithTimeout(ctx, leaseTrust)
	defer cancel()
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if c.conn == nil {
		if c.conn, err = c.store.connect(ctx); err != nil {
			return nil, "", unavailable(err)
		}
	}
	// A newer release may have migrated the database since Open.
	if err := checkSchema(ctx, c.conn); err != nil {
		return nil, "", err
	}

	asked := c.store.clock.elapsed()
	var epoch int64
	var now time.Time
	err = c.conn.QueryRow(ctx, `SELECT taken, holder, clock_timestamp() FROM take_lease($1, $2, $3)`,
		c.url, c.givenUp, leaseTerm).Scan(&epoch, &holder, &now)
	if err != nil {
		return nil, "", unavailable(err)
	}
	c.store.clock.reach(now)
	if epoch == 0 {
		return nil, holder, nil
	}
	// A move may have ended while this waited for its turn.
	if err := checkSchema(ctx, c.conn); err != nil {
		return nil, "", err
	}
	if c.givenUp != 0 {
		c.store.pool.Reset() // whatever ended the last lease may have left these connections dead
	}
	c.givenUp = epoch

	if _, err := c.conn.Exec(ctx, "LISTEN "+tokenChannel); err != nil {
		return nil, "", unavailable(err)
	}
	lease = &Lease{Epoch: epoch, store: c.store, tokensChanged: make(chan struct{}, 1), kept: make(chan struct{})}
	lease.ctx, lease.end = context.WithCancelCause(context.WithoutCancel(ctx))
	if err := lease.open(ctx); err != nil {
		lease.end(err)
		hangUp(lease.reader)
		return nil, "", unavailable(err)
	}
	lease.trustedUntil.Store(int64(asked + leaseTrust))
	go lease.keep(c.conn)
	c.conn = nil
	return lease, "", nil
}

// open makes the sessions in which the holder reads and commits.
func (l *Lease) open(ctx context.Context) (err error) {
	if l.reader, err = l.store.connect(ctx); err != nil {
		return err
	}
	if l.RoundTrip, err = roundTrip(ctx, l.reader); err != nil {
		return err
	}
	writer, err := l.store.connect(ctx)
	if err != nil {
		return err
	}
	if l.tx.pipe, err = newPipe(l.ctx, l.end, writer); err != nil {
		hangUp(writer)
	}
	return err
}

// read runs a query that neither commits nor slow reads may delay. A failure ends the lease.
func (l *Lease) read(query func(context.Context, querier) error) error {
	l.reading.Lock()
	defer l.reading.Unlock()
	ctx, cancel := context.WithTimeout(l.ctx, commitTimeout)
	defer cancel()
	if err := query(ctx, l.reader); err != nil {
		l.end(err)
		return unavailable(l.Err())
	}
	return nil
}

// connect opens a session outside the pool, whose statements are planned only once.
func (s *Store) connect(ctx context.Context) (*pgx.Conn, error) {
	cfg := s.pool.Config().ConnConfig
	cfg.RuntimeParams["plan_cache_mode"] = "force_generic_plan"
	cfg.RuntimeParams["lock_timeout"] = "3s"
	cfg.RuntimeParams["idle_session_timeout"] = "0"
	return pgx.ConnectConfig(ctx, cfg)
}

func hangUp(conn *pgx.Conn) {
	if conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed whatever the result
}

// Lease is the right to change the cluster and to serve it from memory. It renews itself until it
// is released or lost. Load comes first, and Commit is for one goroutine at a time. The rest is for any.
type Lease struct {
	Epoch     int64         // rises with each taking of the lease
	RoundTrip time.Duration // to the database, when it was taken

	store         *Store
	ctx           context.Context // ends with the lease
	end           context.CancelCauseFunc
	trustedUntil  atomic.Int64 // on the clock's elapsed time
	tokensChanged chan struct{}
	kept          chan struct{} // closed when keep has returned

	tx   transaction
	head head      // as of the last commit that was sent
	due  time.Time // when that one times out

	reading sync.Mutex
	reader  *pgx.Conn
}

// Valid reports whether the holder may still serve from memory.
func (l *Lease) Valid() bool { return l.trustLeft() > 0 && l.ctx.Err() == nil }

// Done is closed when the lease has ended.
func (l *Lease) Done() <-chan struct{} { return l.ctx.Done() }

// Err says why the lease has ended, or is nil.
func (l *Lease) Err() error { return context.Cause(l.ctx) }

// TokensChanged receives after a call of InsertToken in any process.
func (l *Lease) TokensChanged() <-chan struct{} { return l.tokensChanged }

// Release ends the lease. Its session ends too, which lets a successor start at once.
func (l *Lease) Release() {
	l.end(ErrReleased)
	<-l.kept
	l.reading.Lock()
	defer l.reading.Unlock()
	hangUp(l.reader)
}

func (l *Lease) trustLeft() time.Duration {
	return time.Duration(l.trustedUntil.Load()) - l.store.clock.elapsed()
}

func (l *Lease) keep(conn *pgx.Conn) {
	defer close(l.kept)
	defer hangUp(conn)
	var err error
	for err == nil {
		if err = l.listen(conn); err == nil {
			err = l.renew(conn)
		}
	}
	l.end(fmt.Errorf("the lease was lost: %w", err))
}

// listen reads the connection until the next renewal, and so learns at once if the session ends.
func (l *Lease) listen(conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(l.ctx, renewEvery)
	defer cancel()
	for {
		if _, err := conn.WaitForNotification(ctx); errors.Is(err, context.DeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case l.tokensChanged <- struct{}{}:
		default:
		}
	}
}

func (l *Lease) renew(conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(l.ctx, l.trustLeft())
	defer cancel()
	asked := l.store.clock.elapsed()
	var now time.Time
	err := conn.QueryRow(ctx, `
		UPDATE lease SET renewed_at = clock_timestamp(), expires_at = clock_timestamp() + $2
		WHERE singleton AND epoch = $1 RETURNING renewed_at`, l.Epoch, leaseTerm).Scan(&now)
	if errors.Is(err, pgx.ErrNoRows) {
		return errors.New("another instance has taken it")
	} else if err != nil {
		return err
	}
	l.store.clock.reach(now)
	l.trustedUntil.Store(int64(asked + leaseTrust))
	return nil
}

// write runs a batch in one fenced transaction, apart from the commits and without delaying them.
func (l *Lease) write(ctx context.Context, b *pgx.Batch) error {
	ctx, cancel := l.store.bounded(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	var fenced pgx.Batch
	fenced.Queue(`SELECT fence($1)`, l.Epoch)
	fenced.QueuedQueries = append(fenced.QueuedQueries, b.QueuedQueries...)
	return unavailable(l.store.pool.SendBatch(ctx, &fenced).Close())
}
