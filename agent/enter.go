package agent

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/coder/websocket"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/client/stream"
)

// comebacks is how long an entry waits for a client that the server has seen go.
var comebacks = map[websocket.StatusCode]time.Duration{client.ClientGone: time.Second, client.ClientMaybeGone: 15 * time.Second}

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

// serveStream relays one connection between a client and a process's supervisor.
func (a *agent) serveStream(ctx context.Context, order client.EnterOrder, p *process) {
	far, err := a.Client.RetryingFor(-1).Admit(ctx, a.Name, order.Ticket)
	if err != nil {
		a.Log.Warn().Err(err).Int64("job", order.ID.Job).Msg("cannot open a stream")
		return
	}
	defer func() { _ = far.Close() }()
	hello, err := stream.Hear(far)
	if err != nil {
		return
	}
	near, err := a.connect(p, order, hello)
	if err != nil {
		refusal := stream.Message{Quit: true}
		if !order.Resume {
			refusal = stream.Message{Exit: &stream.EntryExit{Code: supervisor.CannotStart, Cause: "could not start: " + oneLine(err.Error()), Unstarted: true}}
		}
		_ = stream.Say(far, refusal)
		_, _ = io.Copy(io.Discard, far) // closing first could lose what the client has not read
		return
	}
	defer func() { _ = near.Close() }()
	go func() {
		_, _ = io.CopyBuffer(far, struct{ io.Reader }{near}, make([]byte, relayBuffer))
		_ = far.Close()
	}()
	for err == nil { // whole frames only, so that a word of the agent's own can follow
		var frame stream.Frame
		if frame, err = stream.ReadFrame(far); err == nil {
			_, err = near.Write(frame)
		}
	}
	if wait := comebacks[websocket.CloseStatus(err)]; wait > 0 {
		_ = stream.Say(near, stream.Message{Wait: wait}) // the stream may be over
	}
}

const relayBuffer = 64 << 10

// connect waits until the process has a supervisor, and knocks.
func (a *agent) connect(p *process, order client.EnterOrder, hello stream.Message) (stream.Conn, error) {
	if p == nil {
		return nil, supervisor.ErrEnded
	}
	<-p.begun
	a.mu.Lock()
	handle, exit := p.handle, p.exit
	a.mu.Unlock()
	greeting, entry := supervisor.Hello{Key: hello.Key, Resume: order.Resume, Heard: hello.Heard}, hello.Start
	switch {
	case exit != nil && exit.StartError != "":
		return nil, errors.New(exit.StartError)
	case exit != nil:
		return nil, supervisor.ErrEnded
	case order.Resume: // it starts nothing, which would be missing from the job's history
		return handle.Connect(supervisor.Entry{}, greeting, p.gone)
	case entry == nil:
		return nil, errors.New("the first message must have start")
	}
	e := supervisor.Entry{Own: order.Own, Terminal: entry.Terminal != nil}
	if e.Terminal {
		greeting.Size = *entry.Terminal
	}
	if !e.Own {
		if err := checkEntry(entry, handle.GPUs); err != nil {
			return nil, err
		}
		e.Command, e.Env, e.Workdir, e.Shielded = entry.Command, environmentOf(entry, handle.Env), entry.Workdir, entry.Shielded
	}
	return handle.Connect(e, greeting, p.gone)
}
