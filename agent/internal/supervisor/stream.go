package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/client/stream"
)

// Hello is what a client has said first on a connection.
type Hello struct {
	Key    string      `json:"key"`
	Resume bool        `json:"resume"` // it has come back, and there is no Entry to start
	Heard  int64       `json:"heard"`
	Size   stream.Size `json:"size"`
}

// Connect returns a connection for a client's stream, whose other end the supervisor is. So the stream outlasts the agent.
// It fails with ErrEnded if the supervisor has not answered when the command has gone.
func (p *Process) Connect(e Entry, hello Hello, gone <-chan struct{}) (*os.File, error) {
	conn, err := sendKnock(p.spool.supervisorDir(p.dir), knock{p.Name, e, &hello}, nil)
	if err != nil {
		return nil, err
	}
	answered := make(chan error, 1)
	go func() {
		_, err := conn.Read(make([]byte, 1))
		answered <- err
	}()
	select {
	case err = <-answered:
	case <-gone:
		select {
		case err = <-answered: // it may have been quick
		case <-time.After(knockPatience):
			err = ErrEnded
		}
	}
	if err != nil {
		return nil, errors.Join(ErrEnded, conn.Close())
	}
	return conn, nil
}

// visitor is the supervisor's end of a client's stream.
type visitor struct {
	*stream.Wire
	returns chan arrival
}

// arrival is a client's new connection.
type arrival struct {
	conn  stream.Conn
	hello Hello
}

// welcome takes over a connection that is to be a stream.
func (w *watch) welcome(door descriptor, k knock) {
	_, _ = syscall.Write(int(door), []byte{0}) // for Connect; the stream's own reads find a fault
	_ = syscall.SetNonblock(int(door), true)
	conn, hello := os.NewFile(uintptr(door), doorFile), *k.Hello
	maps.DeleteFunc(w.visitors, func(_ string, v *visitor) bool { return v.over() })
	if hello.Resume {
		go w.visitors[hello.Key].resume(arrival{conn, hello})
		return
	}
	visit, err := w.openVisit(k)
	v := &visitor{returns: make(chan arrival)}
	v.Wire = stream.New(context.Background(), conn, v.awaitReturn(w.gone))
	w.visitors[hello.Key] = v
	memory := w.Memory
	w.streams.Go(func() { v.serve(visit, err, memory) })
}

// openVisit is Process.Enter, for the supervisor itself.
func (w *watch) openVisit(k knock) (*Visit, error) {
	v, files, err := newVisit(k.Terminal, windowOf(k.Hello.Size), w.Account)
	if err != nil {
		return nil, err
	}
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		v.Close()
		closeAll(files...)
		return nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	_ = syscall.SetNonblock(ends[0], true) // it is known to be open
	v.conn = os.NewFile(uintptr(ends[0]), doorFile)
	w.enter(descriptor(ends[1]), k, files, nil)
	return v, nil
}

func (v *visitor) over() bool {
	select {
	case <-v.Done():
		return true
	default:
		return false
	}
}

// resume hands a connection to a stream, unless that is over or, being nil, was never known.
func (v *visitor) resume(a arrival) {
	if v != nil {
		v.HangUp() // it may not know yet that it has lost the last one
		select {
		case v.returns <- a:
			return
		case <-v.Done():
		}
	}
	_ = stream.Say(a.conn, stream.Message{Quit: true})
	_, _ = io.Copy(io.Discard, a.conn) // until the client has heard
	_ = a.conn.Close()
}

// awaitReturn gives up early when the command has gone, since no client can then find the stream.
func (v *visitor) awaitReturn(gone <-chan struct{}) stream.Rejoin {
	return func(ctx context.Context, received int64) (stream.Conn, int64, error) {
		select {
		case a := <-v.returns:
			_ = stream.Say(a.conn, stream.Message{Key: a.hello.Key, Heard: received}) // the next read tells
			return a.conn, a.hello.Heard, nil
		case <-gone:
		case <-ctx.Done():
		}
		return nil, 0, ErrEnded
	}
}

// serve returns when the stream is over, and kills the entry if that has not ended by then.
func (v *visitor) serve(visit *Visit, failure error, memory int64) {
	if failure != nil {
		go v.Tell(stream.Message{Exit: told(*refusal(failure), memory)})
		_ = v.Listen(func(stream.Message) {})
		return
	}
	defer visit.Close()
	go v.attend(visit, memory)
	_ = v.Listen(func(m stream.Message) { // the client is the one to tell of a break
		if m.Resize != nil {
			visit.Resize(windowOf(*m.Resize))
		} else if m.Signal != "" {
			visit.Signal(unix.SignalNum("SIG" + m.Signal))
		}
	})
}

func windowOf(size stream.Size) unix.Winsize { return unix.Winsize{Row: size.Rows, Col: size.Columns} }

// attend copies an entry's input and output, and tells how it ended once the last of that has been sent.
func (v *visitor) attend(visit *Visit, memory int64) {
	var outputs sync.WaitGroup
	exit, err := visit.Wait(func() {
		v.Tell(stream.Message{Started: true})
		for i, output := range visit.Outputs {
			outputs.Go(func() { _ = v.Send(stream.Output+stream.Kind(i), output) }) // an output only ever ends
		}
		go v.Deliver(func(_ stream.Kind, data []byte) error { //nolint:errcheck // a command need not read its input
			_, err := visit.Write(data)
			return err
		})
	})
	if outputs.Wait(); err == nil && !v.over() {
		v.Tell(stream.Message{Exit: told(exit, memory)})
	}
}

// told returns an entry's exit as its client is told it.
func told(exit Exit, memory int64) *stream.EntryExit {
	e := &stream.EntryExit{Code: exit.Code, Unstarted: exit.StartError != "", Interrupted: exit.Interrupted}
	if e.Unstarted {
		e.Cause = "could not start: " + exit.StartError
	} else if exit.MemoryUsed > 0 {
		e.Cause = fmt.Sprintf("was killed for memory: with the rest of its process it needed more than %dMiB", memory>>20)
	}
	if exit.Signaled {
		e.Signal = strings.TrimPrefix(unix.SignalName(syscall.Signal(exit.Code-128)), "SIG")
	}
	return e
}
