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

	"github.com/berth/berth/nodepool/model"
)

// Exec asks to run a command beside a process of one's own job, within its account, limits and GPUs.
type Exec struct {
	Job     int64
	Task    *int32 // its index, for an array
	Process int32  // its index; -1 is the driver
	// Own starts the job's own command, which waits for this if the request has Stdin or PTY. Of the Entry only
	// the Terminal counts.
	Own bool
	Entry

	Stdin          io.Reader // nil is empty. It may still be being read when Wait returns
	Stdout, Stderr io.Writer // nil discards. One goroutine writes to both
}

// Entry is a command to run inside a job.
type Entry struct {
	Command  []string          `json:"command,omitempty"`
	Env      map[string]string `json:"env,omitempty" doc:"Laid over the process's own. Of Berth's variables it may only narrow CUDA_VISIBLE_DEVICES"`
	OnlyEnv  bool              `json:"only_env,omitzero" doc:"Of the process's environment keep only Berth's variables, and HOME, USER, LOGNAME and PATH"`
	Workdir  string            `json:"workdir,omitzero" doc:"Unset: the job's, from which it also counts unless it is absolute"`
	Terminal *Size             `json:"terminal,omitzero" doc:"Give it a terminal of this size, to which all its output goes"`
	Shielded bool              `json:"shielded,omitzero" doc:"Of the job's signals it gets only those that reach all that the job started"`
}

// Size is a terminal's, in characters.
type Size struct {
	Rows    uint16 `json:"rows"`
	Columns uint16 `json:"columns"`
}

// EntryExit is how an Entry's command ended.
type EntryExit struct {
	Code        int    `json:"code" doc:"128+n for signal n; 126 if it could not start, and 127 if it was not found"`
	Signal      string `json:"signal,omitzero" doc:"Such as TERM, if one ended it"`
	Cause       string `json:"cause,omitzero" doc:"Set when the code does not tell"`
	Unstarted   bool   `json:"unstarted,omitzero" doc:"It never ran, and was sent no input"`
	Interrupted bool   `json:"interrupted,omitzero" doc:"The process that it was beside was being stopped, so its code is no success"`
}

// ExecQuery chooses the process to enter.
type ExecQuery struct {
	Task    string `query:"task" doc:"The index of an array's task"`
	Process int32  `query:"process" minimum:"-1" doc:"Its index; -1 is the driver"`
	Own     bool   `query:"own" doc:"Start the job's own command, which waits for this if the request has stdin or pty"`
	Resume  bool   `query:"resume" doc:"Come back to a stream that was started with a key"`
}

// BrokenStream is the error of a Session that was cut off. Its command, and all that that started, is killed.
type BrokenStream struct{ Why error }

func (e *BrokenStream) Error() string {
	return "the stream broke, so the command is killed: " + e.Why.Error()
}

func (e *BrokenStream) Unwrap() error { return e.Why }

// Session is a command that runs inside a job. It is safe for concurrent use.
type Session struct {
	wire *Wire
	done chan struct{}
	exit atomic.Pointer[EntryExit]
	err  error
}

// Exec starts a command inside a job. Ending ctx kills it, with all that it started.
func (c *Client) Exec(ctx context.Context, e Exec) (*Session, error) {
	var task string
	if e.Task != nil {
		task = strconv.Itoa(int(*e.Task))
	}
	path, first := jobPath(e.Job)+"/exec", Message{Start: &e.Entry}
	conn, err := c.dial(ctx, path+query("task", task, "process", text(int(e.Process)), "own", text(e.Own)))
	if err != nil {
		return nil, err
	}
	wire := newWire(ctx, conn)
	if c.reconnects {
		first.Key = rand.Text()
	}
	if err := wire.Tell(first); err != nil {
		wire.Break(err)
		return nil, err
	}
	if c.reconnects {
		wire.last(c.redialling(path+query("task", task, "process", text(int(e.Process)), "resume", "true"), first.Key))
	}
	s := &Session{wire: wire, done: make(chan struct{})}
	go s.run(&e)
	return s, nil
}

func (s *Session) run(e *Exec) {
	defer close(s.done)
	broke := make(chan error, 1)
	go func() {
		broke <- s.wire.Listen(func(m Message) {
			if m.Started {
				go s.feed(e.Stdin)
			} else if m.Exit != nil {
				s.exit.Store(m.Exit)
				s.wire.Break(nil)
			}
		})
	}()
	s.err = s.wire.Deliver(func(kind byte, data []byte) (err error) {
		if kind == OutputPiece && e.Stdout != nil {
			_, err = e.Stdout.Write(data)
		} else if kind == ErrorPiece && e.Stderr != nil {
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
	if err := s.wire.Send(InputPiece, input); err != nil {
		s.wire.Break(fmt.Errorf("its input could not be read: %w", err))
	}
}

// Signal sends one of model.SignalNames to the command's process group. It overtakes input that is waiting.
func (s *Session) Signal(name string) error {
	if model.SignalName(name) == "" {
		return errors.New(strconv.Quote(name) + " is not a signal that can be sent")
	}
	return s.wire.Tell(Message{Signal: name})
}

// Resize changes the size of the command's terminal.
func (s *Session) Resize(size Size) error { return s.wire.Tell(Message{Resize: &size}) }

// Wait returns once the command has ended and all its output is written. The error is a *BrokenStream, or that of a write.
func (s *Session) Wait() (EntryExit, error) {
	if <-s.done; s.err != nil {
		return EntryExit{}, s.err
	}
	return *s.exit.Load(), nil
}

// EntryProtocol is the Heartbeat.Protocol of an agent that also knows of streams and idle processes.
const EntryProtocol = 2

// EnterOrder says that a client is waiting to enter a process.
type EnterOrder struct {
	Ticket string    `json:"ticket"`
	ID     ProcessID `json:"id"`
	Own    bool      `json:"own,omitzero" doc:"To start its own command"`
	Resume bool      `json:"resume,omitzero" doc:"To come back to an earlier stream, and start nothing"`
	Hold   *Launch   `json:"hold,omitzero" doc:"For a plain allocation: the idle process to start, unless it is running"`
}
