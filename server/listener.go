package server

import (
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
	limit int64
	stall time.Duration
	open  atomic.Int64
}

func newLimitedListener(inner net.Listener, limit int, stall time.Duration) *limitedListener {
	l := &limitedListener{Listener: inner, limit: int64(limit), stall: stall}
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil {
		// A standby spends two files on each client.
		room := int64(min(files.Cur, 1<<30)) - reservedFiles - surplusConnections
		l.limit = min(l.limit, max(room/2, 64))
	}
	return l
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		inner, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		open := l.open.Add(1)
		conn := &limitedConn{Conn: inner, listener: l, surplus: open > l.limit}
		if open <= l.limit+surplusConnections {
			return conn, nil
		}
		_ = conn.Close()
	}
}

type limitedConn struct {
	net.Conn
	listener    *limitedListener
	surplus     bool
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
	if limited, ok := conn.(*limitedConn); ok && limited.surplus {
		return context.WithValue(ctx, surplusKey{}, true)
	}
	return ctx
}

func isSurplus(ctx context.Context) bool { return ctx.Value(surplusKey{}) != nil }
