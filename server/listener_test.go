package server

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"
)

func TestWriteToAClientThatDoesNotReadFails(t *testing.T) {
	near, far := net.Pipe()
	defer func() { _ = far.Close() }()
	conn := &limitedConn{Conn: near, listener: &limitedListener{stall: time.Millisecond}}
	if _, err := conn.Write([]byte("unread")); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
