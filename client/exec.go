package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/berth/berth/client/stream"
	"github.com/berth/berth/nodepool/model"
)

// Exec asks to run a command beside a process of one's own job, within its account, limits and GPUs.
type Exec struct {
	Job     int64
	Task    *int32 // its index, for an array
	Process int32  // its index; -1 is the driver
	Serial  int32  // optional: a service has two processes of one index while it replaces one
	// Own starts the job's own command, which waits for this if the request has Stdin or PTY. Of the Entry only
	// the Terminal counts.
	Own bool
	Entry

	Stdin          io.Reader // nil is empty. It may still be being read when Wait returns
	Stdout, Stderr io.Writer // nil discards. One goroutine writes to both

	// Away, if set, is called when the stream has had no connection for two seconds, and again with false if it gets one.
	Away func(away bool)
}

// The types that package stream shares.
type (
	Entry     = stream.Entry
	Size      = stream.Size
	EntryExit = stream.EntryExit
)

// ExecQuery chooses the process to enter.
type ExecQuery struct {
	Task    string `query:"task" doc:"The index of an array's task"`
	Process int32  `query:"process" minimum:"-1" doc:"Its index; -1 is the driver"`
	Serial  int32  `query:"serial" minimum:"0" doc:"Only the process of this serial will do. Unset: the oldest of that index"`
	Own     bool   `query:"own" doc:"Start the job's own command, which waits for this if the request has stdin or pty"`
	Resume  bool   `query:"resume" doc:"Come back to an earlier stream"`
}

// BrokenStream is the error of a Session that was cut off for good. Its command, and all that that started, is killed.
type BrokenStream struct{ Why error }

func (e *BrokenStream) Error() string {
	return "the stream broke, so the command is killed: " + e.Why.Error()
}

func (e *BrokenStream) Unwrap() error { return e.Why }

// Session is a command that runs inside a job. It is safe for concurrent use.
type Session struct {
	wire *stream.Wire
	done chan struct{}
	exit atomic.Pointer[EntryExit]
	err  error
}

// Exec starts a command inside a job. Ending ctx kills it, with all that it started. The stream outlasts
// a restart or failover of the server, and a restart of the agent, for up to stream.Patience and with no byte lost.
func (c *Client) Exec(ctx context.Context, e Exec) (*Session, error) {
	hello := stream.Message{Key: rand.Text(), Start: &e.Entry}
	if err := stream.Say(io.Discard, hello); err != nil {
		return nil, fmt.Errorf("the command and its environment cannot be sent: %w", err)
	}
	conn, err := c.dial(ctx, e.path("own", text(e.Own)))
	if err != nil {
		return nil, err
	}
	_ = stream.Say(conn, hello) // the first read finds the same fault
	s := &Session{wire: stream.New(ctx, conn, c.redialling(&e, hello.Key)), done: make(chan struct{})}
	go s.run(&e)
	return s, nil
}

func (e *Exec) path(name, value string) string {
	var task string
	if e.Task != nil {
		task = strconv.Itoa(int(*e.Task))
	}
	return jobPath(e.Job) + "/exec" + query("task", task, "process", text(int(e.Process)), "serial", text(int(e.Serial)), name, value)
}

// quietAbsence is how long a stream may be without a connection before its user is told.
const quietAbsence = 2 * time.Second

func (c *Client) redialling(e *Exec, key string) stream.Rejoin {
	return func(ctx context.Context, received int64) (conn stream.Conn, heard int64, err error) {
		if e.Away != nil {
			told := make(chan struct{})
			absent := time.AfterFunc(quietAbsence, func() {
				defer close(told)
				e.Away(true)
			})
			defer func() {
				if absent.Stop() {
					return
				} else if <-told; err == nil {
					e.Away(false)
				}
			}()
		}
		for patient := c.RetryingFor(stream.Patience); ; time.Sleep(firstPause) {
			if conn, err = patient.dial(ctx, e.path("resume", "true")); err != nil {
				return nil, 0, err
			}
			_ = stream.Say(conn, stream.Message{Key: key, Heard: received}) // the answer tells
			answer, err := stream.Hear(conn)
			if err == nil && answer.Key == key {
				return conn, answer.Heard, nil
			} else if _ = conn.Close(); err == nil {
				return nil, 0, stream.ErrQuit
			}
		}
	}
}

func (s *Session) run(e *Exec) {
	defer close(s.done)
	broke := make(chan error, 1)
	go func() {
		broke <- s.wire.Listen(func(m stream.Message) {
			if m.Started {
				go s.feed(e.Stdin)
			} else if m.Exit != nil {
				s.exit.Store(m.Exit)
				s.wire.Break(nil)
			}
		})
	}()
	s.err = s.wire.Deliver(func(kind stream.Kind, data []byte) (err error) {
		if kind == stream.Output && e.Stdout != nil {
			_, err = e.Stdout.Write(data)
		} else if kind == stream.ErrorOutput && e.Stderr != nil {
			_, err = e.Stderr.Write(data)
		}
		return err
	})
	s.wire.Break(s.err)
	if why := <-broke; s.err == nil && s.exit.Load() == nil {
		s.err = &BrokenStream{why}
	}
}

// feed breaks the wire if input cannot be read, so that part of it never passes for all.
func (s *Session) feed(input io.Reader) {
	if input == nil {
		input = strings.NewReader("")
	}
	if err := s.wire.Send(stream.Input, input); err != nil {
		s.wire.Break(fmt.Errorf("its input could not be read: %w", err))
	}
}

// Signal sends one of model.SignalNames to the command's process group. It overtakes input that is waiting.
func (s *Session) Signal(name string) error {
	if model.SignalName(name) == "" {
		return errors.New(strconv.Quote(name) + " is not a signal that can be sent")
	}
	s.wire.Tell(stream.Message{Signal: model.SignalName(name)})
	return nil
}

// Resize changes the size of the command's terminal.
func (s *Session) Resize(size Size) { s.wire.Tell(stream.Message{Resize: &size}) }

// Wait returns once the command has ended and all its output is written. The error is a *BrokenStream, or that of a write.
func (s *Session) Wait() (EntryExit, error) {
	if <-s.done; s.err != nil {
		return EntryExit{}, s.err
	}
	return *s.exit.Load(), nil
}
