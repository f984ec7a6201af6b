package store

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	// partBytes is how much of a transaction is encoded before it is sent, so that the database works on one part
	// while the next is encoded.
	partBytes = 128 << 10
	// mostKept is the largest buffer that is used again.
	mostKept = 2 << 20
	// MostUnderWay is how many commits may have been sent and not yet answered.
	MostUnderWay = 8
)

// pipe is a session whose statements are sent without waiting for answers. pgx's own pipeline cannot send while it
// waits for one. It is for one goroutine, and any failure calls end, which closes it and rolls back what is unfinished.
type pipe struct {
	ctx context.Context
	end context.CancelCauseFunc

	conn           net.Conn
	unsent, params []byte // kept, since growing them anew costs as much as the encoding
	types          *pgtype.Map
	statements     map[string]*pgconn.StatementDescription

	described chan []uint32      // the parameters of a statement that has been prepared
	awaited   chan chan struct{} // one for each transaction under way, in order
}

// newPipe takes over a connection until ctx ends.
func newPipe(ctx context.Context, end context.CancelCauseFunc, conn *pgx.Conn) (*pipe, error) {
	if err := conn.PgConn().SyncConn(ctx); err != nil {
		return nil, err
	}
	raw, err := conn.PgConn().Hijack()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = raw.Conn.Close() })
	p := &pipe{
		ctx: ctx, end: end, conn: raw.Conn, params: make([]byte, 0, partBytes), types: conn.TypeMap(), statements: map[string]*pgconn.StatementDescription{},
		described: make(chan []uint32, 1), awaited: make(chan chan struct{}, MostUnderWay),
	}
	go func() {
		end(fmt.Errorf("the lease was lost with the session that commits: %w", p.receive(pgproto3.NewFrontend(raw.Conn, nil))))
	}()
	return p, nil
}

func (p *pipe) receive(in *pgproto3.Frontend) error {
	for {
		message, err := in.Receive()
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pgproto3.ErrorResponse:
			return pgconn.ErrorResponseToPgError(m)
		case *pgproto3.ParameterDescription:
			p.described <- slices.Clone(m.ParameterOIDs)
		case *pgproto3.ReadyForQuery:
			close(<-p.awaited)
		}
	}
}

// Queue adds a statement to the present transaction.
func (p *pipe) Queue(sql string, args ...any) {
	statement := p.statements[sql]
	if statement == nil {
		statement = p.prepare(sql)
	}
	bind := pgproto3.Bind{PreparedStatement: statement.Name, ParameterFormatCodes: make([]int16, len(args)), Parameters: make([][]byte, len(args))}
	params := p.params[:0]
	for i, oid := range statement.ParamOIDs {
		bind.ParameterFormatCodes[i] = p.types.FormatCodeForOID(oid)
		more, err := p.types.Encode(oid, bind.ParameterFormatCodes[i], args[i], params)
		if err != nil {
			p.end(err)
		} else if more != nil { // else it is null
			bind.Parameters[i], params = more[len(params):], more
		}
	}
	if p.add(&bind, new(pgproto3.Execute)); len(p.unsent) >= partBytes {
		p.send()
	}
	if cap(params) <= mostKept {
		p.params = params
	}
}

func (p *pipe) add(messages ...pgproto3.FrontendMessage) {
	for _, message := range messages {
		var err error
		if p.unsent, err = message.Encode(p.unsent); err != nil {
			p.end(err)
		}
	}
}

// prepare waits for all that has been sent, which happens once for each statement.
func (p *pipe) prepare(sql string) *pgconn.StatementDescription {
	statement := &pgconn.StatementDescription{Name: strconv.Itoa(len(p.statements))}
	p.add(&pgproto3.Parse{Name: statement.Name, Query: sql}, &pgproto3.Describe{ObjectType: 'S', Name: statement.Name}, new(pgproto3.Flush)) // a Sync would commit
	p.send()
	select {
	case statement.ParamOIDs = <-p.described:
	case <-p.ctx.Done():
	}
	p.statements[sql] = statement
	return statement
}

// send sends nothing after a failure, since a statement may then be wrong or missing.
func (p *pipe) send() {
	if p.ctx.Err() == nil {
		if _, err := p.conn.Write(p.unsent); err != nil {
			p.end(err)
		}
	}
	if p.unsent = p.unsent[:0]; cap(p.unsent) > mostKept {
		p.unsent = nil
	}
}

// commit ends the present transaction, and returns what is closed once it has been committed.
// The database goes on to the next even if this one fails, so each must check for the one before.
func (p *pipe) commit() <-chan struct{} {
	committed := make(chan struct{})
	select {
	case p.awaited <- committed:
	case <-p.ctx.Done():
	}
	p.add(new(pgproto3.Sync))
	p.send()
	return committed
}

// roundTrip is the least of a few, since a busy processor makes any one of them long.
func roundTrip(ctx context.Context, conn *pgx.Conn) (time.Duration, error) {
	var trips [3]time.Duration
	for i := range trips {
		began := time.Now()
		if err := conn.Ping(ctx); err != nil {
			return 0, err
		}
		trips[i] = time.Since(began)
	}
	return slices.Min(trips[:]), nil
}
