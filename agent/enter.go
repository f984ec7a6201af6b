package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

// enter carries out an order in the background. A plain allocation gets an idle process when it is first entered, and
// another if that has ended.
func (a *agent) enter(ctx context.Context, order client.EnterOrder) {
	a.mu.Lock()
	p := a.processes[order.ID]
	ended := p != nil && p.exit != nil
	a.mu.Unlock()
	if order.Hold != nil && ended {
		a.drop([]client.ProcessID{order.ID})
	}
	if order.Hold != nil && a.find(order.ID) == nil {
		a.launch(ctx, order.Hold)
	}
	go a.serveStream(ctx, order, a.find(order.ID))
}

func (a *agent) find(id client.ProcessID) *process {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.processes[id]
}

// serveStream connects a client to an entry, and returns when the stream has been closed.
func (a *agent) serveStream(ctx context.Context, order client.EnterOrder, p *process) {
	wire, entry, err := a.Client.RetryingFor(-1).Admit(ctx, a.Name, order)
	if err != nil {
		a.Log.Warn().Err(err).Int64("job", order.ID.Job).Msg("cannot open a stream")
	}
	if wire == nil {
		return
	}
	defer wire.Break(nil)
	messages := make(chan client.Message, maxWaitingMessages)
	go func() {
		_ = wire.Listen(func(m client.Message) { // the client is the one to tell of a break
			if m.Signal == "" && m.Resize == nil {
				return
			}
			select {
			case messages <- m:
			default:
				wire.Break(nil)
			}
		})
	}()
	exit := client.EntryExit{Code: supervisor.CannotStart, Unstarted: true}
	if visit, err := a.visit(wire, p, order.Own, entry); err != nil {
		exit.Cause = "could not start: " + oneLine(err.Error())
	} else {
		defer visit.Close()
		go steer(wire, visit, messages)
		exit = attend(wire, p, visit)
	}
	if wire.Tell(client.Message{Exit: &exit}) == nil {
		<-wire.Done() // closing first could lose what the client has not read
	}
}

// maxWaitingMessages is far more signals and sizes than a client sends while its command starts.
const maxWaitingMessages = 256

// visit waits until the process has a supervisor, and knocks.
func (a *agent) visit(wire *client.Wire, p *process, own bool, entry *client.Entry) (*supervisor.Visit, error) {
	if p == nil {
		return nil, supervisor.ErrEnded
	}
	select {
	case <-p.begun:
	case <-wire.Done():
	}
	a.mu.Lock()
	handle, exit := p.handle, p.exit
	a.mu.Unlock()
	if exit != nil && exit.StartError != "" {
		return nil, errors.New(exit.StartError)
	} else if exit != nil || handle == nil {
		return nil, supervisor.ErrEnded
	}
	e := supervisor.Entry{Own: own, Terminal: entry.Terminal != nil}
	if !own {
		if err := checkEntry(entry, handle.GPUs); err != nil {
			return nil, err
		}
		e.Command, e.Env, e.Workdir, e.Shielded = entry.Command, environmentOf(entry, handle.Env), entry.Workdir, entry.Shielded
	}
	visit, err := handle.Enter(e, windowOf(entry.Terminal))
	if err == nil {
		go func() { // a supervisor that has finished with the process may never come to the door
			select {
			case <-p.gone:
				visit.GiveUp()
			case <-wire.Done():
			}
		}()
	}
	return visit, err
}

func windowOf(size *client.Size) unix.Winsize {
	if size == nil {
		return unix.Winsize{}
	}
	return unix.Winsize{Row: size.Rows, Col: size.Columns}
}

// steer passes on the client's signals and sizes, and kills the entry if the stream ends before it does.
func steer(wire *client.Wire, visit *supervisor.Visit, messages <-chan client.Message) {
	for {
		select {
		case m := <-messages:
			if m.Resize != nil {
				visit.Resize(windowOf(m.Resize))
			} else if name := model.SignalName(m.Signal); name != "" {
				visit.Signal(signalNamed(name))
			}
		case <-wire.Done():
			visit.Close()
			return
		}
	}
}

// attend copies an entry's input and output, and returns how it ended once the last of that has been sent.
func attend(wire *client.Wire, p *process, visit *supervisor.Visit) client.EntryExit {
	var outputs sync.WaitGroup
	defer outputs.Wait()
	started := false
	exit, err := visit.Wait(func() {
		started = true
		_ = wire.Tell(client.Message{Started: true})
		for i, output := range visit.Outputs {
			outputs.Go(func() { _ = wire.Send(client.OutputPiece+byte(i), output) }) // an output only ever ends
		}
		go wire.Deliver(func(_ byte, data []byte) error { //nolint:errcheck // a command need not read its input
			_, err := visit.Write(data)
			return err
		})
	})
	told := client.EntryExit{Code: exit.Code, Unstarted: !started, Interrupted: exit.Interrupted}
	switch {
	case err != nil && !started:
		told.Code, told.Cause = supervisor.CannotStart, "could not start: "+supervisor.ErrEnded.Error()
	case err != nil:
		told.Code, told.Cause, told.Interrupted = 128+int(syscall.SIGKILL), "was lost: its supervisor was killed", true
	case !started:
		told.Cause = "could not start: " + oneLine(exit.StartError)
	case exit.MemoryUsed > 0:
		told.Cause = fmt.Sprintf("was killed for memory: with the rest of its process it needed more than %s", quantity.Size(p.handle.Memory))
	}
	if exit.Signaled {
		told.Signal = strings.TrimPrefix(unix.SignalName(syscall.Signal(exit.Code-128)), "SIG")
	}
	return told
}
