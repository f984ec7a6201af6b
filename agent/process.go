package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/agent/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	// killWait is how long a heartbeat is put off for dropped processes to die.
	killWait = time.Second
	maxCause = 900
)

// process is one that the server may still want to hear of. agent.mu guards the fields that change.
type process struct {
	id   client.ProcessID
	gpus []int
	gone chan struct{} // closed when exit is set

	handle *supervisor.Process // nil until it starts, and for ever if it does not
	killAt time.Time           // set once it has been told to stop
	exit   *supervisor.Exit
	unsent bool // there may be news that the server lacks

	progress // the reporter's own
}

// add needs a.mu.
func (a *agent) add(id client.ProcessID, gpus []int) *process {
	p := &process{id: id, gpus: gpus, gone: make(chan struct{})}
	a.processes[id] = p
	return p
}

// adopt takes up the processes of an earlier agent.
func (a *agent) adopt() error {
	ids, err := a.data.processes()
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, id := range ids {
		handle, err := supervisor.Attach(a.data.processDir(id))
		if err != nil {
			return err
		}
		if handle != nil {
			a.Log.Info().Int64("job", id.Job).Int32("serial", id.Serial).Msg("adopted")
			p := a.add(id, handle.GPUs)
			p.handle, p.unsent = handle, true
			go a.watch(p)
		}
	}
	return nil
}

// launch does not wait for the processes to start, since looking up an account can be slow.
func (a *agent) launch(ctx context.Context, launch *client.Launch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, grant := range launch.Processes {
		p := a.add(grant.ID, a.freeGPUs(grant.Resources.Get(quantity.GPU)))
		go func() {
			if err := a.start(ctx, p, launch, grant); err != nil {
				a.ended(p, supervisor.Exit{Code: supervisor.CannotStart, StartError: err.Error()})
				return
			}
			a.watch(p)
		}()
	}
}

// freeGPUs returns the lowest indices that no live process has. The server never grants more than there are. It needs a.mu.
func (a *agent) freeGPUs(count int64) (free []int) {
	if count == 0 {
		return nil
	}
	var taken []int
	for _, p := range a.processes {
		if p.exit == nil {
			taken = append(taken, p.gpus...)
		}
	}
	for index := 0; int64(len(free)) < count; index++ {
		if !slices.Contains(taken, index) {
			free = append(free, index)
		}
	}
	return free
}

func (a *agent) start(ctx context.Context, p *process, launch *client.Launch, grant client.Grant) error {
	spec, err := a.specOf(launch, grant, p.gpus)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err() // the data directory may be another agent's by now
	}
	handle, err := supervisor.Start(a.data.processDir(p.id), spec)
	if err != nil {
		return err
	}
	a.Log.Info().Int64("job", p.id.Job).Int32("serial", p.id.Serial).Str("user", launch.User).Msg("started")
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.handle = handle; !p.killAt.IsZero() {
		a.signal(p)
	}
	return nil
}

func (a *agent) watch(p *process) {
	status := p.handle.Watch(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if !p.unsent {
			p.unsent = true
			a.wakeReporter()
		}
	})
	a.ended(p, *status.Exit)
}

func (a *agent) ended(p *process, exit supervisor.Exit) {
	a.mu.Lock()
	p.exit, p.unsent = &exit, true
	line := a.Log.Info().Int64("job", p.id.Job).Int32("serial", p.id.Serial).Int("code", exit.Code)
	if cause := p.cause(); cause != "" {
		line.Str("cause", cause)
	}
	a.mu.Unlock()
	line.Msg("exited")
	close(p.gone)
	a.wakeReporter()
}

// cause says what an exit code does not.
func (p *process) cause() (cause string) {
	switch exit := p.exit; {
	case exit.StartError != "":
		cause = "could not start: " + exit.StartError
	case exit.Lost:
		cause = "was lost: the machine restarted, or its supervisor was killed"
	case exit.MemoryUsed == 0:
	case exit.MemoryUsed > p.handle.Memory:
		used := (exit.MemoryUsed + mebibyte - 1) / mebibyte * mebibyte
		cause = fmt.Sprintf("killed for memory: it used %s, over its limit of %s", quantity.Size(used), quantity.Size(p.handle.Memory))
	default:
		cause = fmt.Sprintf("killed for memory: it used all of its limit of %s, and needed more", quantity.Size(p.handle.Memory))
	}
	if len(cause) > maxCause { // the reason comes last, after a path of any length
		cause = cause[:maxCause/2] + "…" + cause[len(cause)-maxCause/2:]
	}
	return strings.ToValidUTF8(cause, "?")
}

func (a *agent) stop(id client.ProcessID, grace time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	p := a.processes[id]
	if p == nil { // it stays charged until it is reported gone
		p = a.add(id, nil)
		go a.ended(p, supervisor.Exit{Code: 128 + int(syscall.SIGTERM), StartError: "it was stopped first"})
	}
	p.killAt = time.Now().Add(grace)
	a.signal(p)
}

// signal needs a.mu.
func (a *agent) signal(p *process) {
	if p.handle == nil || p.exit != nil {
		return
	}
	if err := p.handle.Stop(time.Until(p.killAt)); err != nil {
		a.Log.Error().Err(err).Int64("job", p.id.Job).Msg("cannot stop a process")
		p.killAt = time.Time{} // so the order comes again
	}
}

// drop kills and forgets processes that the server does not count, and reports whether all have gone. One
// that is slow to die stays in the heartbeat, and is dropped again.
func (a *agent) drop(ids []client.ProcessID) (cleared bool) {
	var dropped []*process
	a.mu.Lock()
	for _, id := range ids {
		if p := a.processes[id]; p != nil {
			if p.exit == nil {
				a.Log.Warn().Int64("job", id.Job).Int32("serial", id.Serial).Msg("killing a process that is no longer this machine's")
			}
			p.killAt, dropped = time.Now(), append(dropped, p)
			a.signal(p)
		}
	}
	a.mu.Unlock()

	patience, cancel := context.WithTimeout(context.Background(), killWait)
	defer cancel()
	cleared = true
	for _, p := range dropped {
		select {
		case <-p.gone:
		case <-patience.Done():
		}
		cleared = a.forget(p) && cleared
	}
	return cleared
}

// forget does nothing, and returns false, unless the process has gone.
func (a *agent) forget(p *process) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.exit == nil {
		return false
	}
	delete(a.processes, p.id)
	if p.handle != nil {
		go func() {
			if err := p.handle.Remove(); err != nil {
				a.Log.Error().Err(err).Int64("job", p.id.Job).Msg("cannot remove a process's directory")
			}
		}()
	}
	return true
}
