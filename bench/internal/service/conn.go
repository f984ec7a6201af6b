package service

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/bench/internal/report"
)

// Patience is the longest that anything is waited for.
const Patience = 5 * time.Minute

// Request is the bytes of an HTTP request, made before the clock starts.
type Request []byte

// Request encodes a request with the admin's token. A body of bytes is sent as it is, and any other as JSON.
func (s *Server) Request(method, path string, body any, headers ...string) Request {
	return s.RequestWith(s.Token, method, path, body, headers...)
}

// RequestWith is Request with another token.
func (s *Server) RequestWith(token, method, path string, body any, headers ...string) Request {
	data, raw := body.([]byte)
	if !raw && body != nil {
		var err error
		if data, err = json.Marshal(body); err != nil {
			panic(err) // only a wire type is passed
		}
	}
	request := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n",
		method, path, s.address, token, len(data))
	for _, header := range headers {
		request = append(append(request, header...), "\r\n"...)
	}
	return append(append(request, "\r\n"...), data...)
}

// Conn is one kept-alive connection. The load shares its cores with the server, and net/http's
// client would spend two more goroutines and several times the CPU on each request.
type Conn struct {
	Header http.Header // of the last answer

	socket net.Conn
	reader *bufio.Reader
	body   bytes.Buffer
}

// Dial opens a connection, which is closed when ctx ends.
func (s *Server) Dial(ctx context.Context) (*Conn, error) {
	socket, err := net.Dial("tcp", s.address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	return &Conn{socket: socket, reader: bufio.NewReader(socket)}, nil
}

// mostKept bounds a body. Growing a buffer to hundreds of megabytes stops the benchmark's other connections, which would count as the server's doing.
const mostKept = 8 << 20

// Do returns the body of a successful answer, or its start, which is valid until the next call; and the time taken.
func (c *Conn) Do(request Request) ([]byte, time.Duration, error) {
	start := time.Now()
	if err := c.socket.SetDeadline(start.Add(Patience)); err != nil {
		return nil, 0, err
	}
	if _, err := c.socket.Write(request); err != nil {
		return nil, 0, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = response.Body.Close() }()
	c.Header = response.Header
	c.body.Reset()
	if _, err := c.body.ReadFrom(io.LimitReader(response.Body, mostKept)); err != nil {
		return nil, 0, err
	}
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return nil, 0, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		line, _, _ := bytes.Cut(request, []byte(" HTTP/"))
		return nil, 0, fmt.Errorf("%s: %s: %.300s", line, response.Status, c.body.Bytes())
	}
	return c.body.Bytes(), time.Since(start), nil
}

// Flood sends the requests over so many connections at once, and checks that each answer contains
// want. It returns each one's latency, and the time for all.
func (s *Server) Flood(ctx context.Context, clients int, requests []Request, want string) (report.Samples, time.Duration, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	group, ctx := errgroup.WithContext(ctx)
	samples, wanted := make(report.Samples, len(requests)), []byte(want)
	var next atomic.Int64
	start := time.Now()
	for range clients {
		group.Go(func() error {
			conn, err := s.Dial(ctx)
			for err == nil {
				i := int(next.Add(1)) - 1
				if i >= len(requests) {
					break
				}
				var body []byte
				if body, samples[i], err = conn.Do(requests[i]); err == nil && !bytes.Contains(body, wanted) {
					err = fmt.Errorf("an answer lacks %s: %.300s", want, body)
				}
			}
			return err
		})
	}
	err := group.Wait()
	return samples, time.Since(start), err
}
