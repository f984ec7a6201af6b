package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// surplusConnections are accepted past the limit, only to be told so or to check health.
	surplusConnections = 256
	// reservedFiles are kept from clients, so that a flood cannot cut off the database.
	reservedFiles = 128

	writeChunk = 256 << 10
)

// limitedListener bounds the number of connections, and how long one may stall a write.
type limitedListener struct {
	net.Listener
	leaderLimit, standbyLimit int64
	stall                     time.Duration
	open                      atomic.Int64

	leading    func() bool
	turnedAway func() // called for each connection past the limit
}

func (s *Server) limit(inner net.Listener) *limitedListener {
	limit := int64(cmp.Or(s.options.MaxConnections, DefaultMaxConnections))
	l := &limitedListener{Listener: inner, leaderLimit: limit, standbyLimit: limit, stall: stallTimeout, leading: s.Leading, turnedAway: s.agents.TurnedAway}
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil {
		// A standby spends two files on each client.
		room := int64(min(files.Cur, 1<<30)) - reservedFiles - surplusConnections
		l.leaderLimit, l.standbyLimit = min(limit, max(room, 64)), min(limit, max(room/2, 64))
	}
	return l
}

func (l *limitedListener) limit() int64 {
	if l.leading() {
		return l.leaderLimit
	}
	return l.standbyLimit
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		inner, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		conn, limit := &limitedConn{Conn: inner, listener: l, place: l.open.Add(1)}, l.limit()
		if conn.place > limit {
			l.turnedAway()
		}
		if conn.place <= limit+surplusConnections {
			return conn, nil
		}
		_ = conn.Close()
	}
}

type limitedConn struct {
	net.Conn
	listener    *limitedListener
	place       int64       // how many were open with it at first
	ownDeadline atomic.Bool // a handler has set a write deadline, which then stands
	closed      sync.Once
}

// Write gives each chunk its own deadline. One for the whole answer would end event streams.
func (c *limitedConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		if !c.ownDeadline.Load() {
			_ = c.Conn.SetWriteDeadline(time.Now().Add(c.listener.stall)) // if closed, the write says so
		}
		var n int
		n, err = c.Conn.Write(p[written:min(len(p), written+writeChunk)])
		written += n
	}
	return written, err
}

func (c *limitedConn) SetWriteDeadline(t time.Time) error {
	c.ownDeadline.Store(!t.IsZero())
	return c.Conn.SetWriteDeadline(t)
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending its body.
func (c *limitedConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func (c *limitedConn) Close() error {
	c.closed.Do(func() { c.listener.open.Add(-1) })
	return c.Conn.Close()
}

type surplusKey struct{}

// markSurplus is an http.Server's ConnContext.
func markSurplus(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if limited, ok := conn.(*limitedConn); ok && limited.place > limited.listener.standbyLimit {
		return context.WithValue(ctx, surplusKey{}, limited)
	}
	return ctx
}

// isSurplus is asked for each request, since the limit falls when leadership ends.
func isSurplus(ctx context.Context) bool {
	conn, ok := ctx.Value(surplusKey{}).(*limitedConn)
	return ok && conn.place > conn.listener.limit()
}
