package service

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Distant returns the URL of a database whose answers come late by some time. It serves until ctx ends.
func Distant(ctx context.Context, url string, roundTrip time.Duration) (string, error) {
	cfg, err := pgconn.ParseConfig(url)
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	network, address := pgconn.NetworkAddress(cfg.Host, cfg.Port)
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial(network, address)
			if err != nil {
				_ = near.Close() // the server reports it
				continue
			}
			go relay(far, near, 0)
			go relay(near, far, roundTrip)
		}
	}()
	return fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", cfg.User, listener.Addr(), cfg.Database), nil
}

// relay delays bytes without limiting their rate.
func relay(to io.WriteCloser, from io.Reader, delay time.Duration) {
	type packet struct {
		due  time.Time
		data []byte
	}
	packets := make(chan packet, 1024)
	go func() {
		defer close(packets)
		buffer := make([]byte, 64<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			packets <- packet{time.Now().Add(delay), bytes.Clone(buffer[:n])}
		}
	}()
	for p := range packets {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction sees a failure too, and closes from
	}
	_ = to.Close()
}
