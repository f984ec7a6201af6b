package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	// killWait is how long a heartbeat is put off for dropped processes to die.
	killWait = time.Second
)

// process is one that the server may still want to hear of. agent.mu guards the fields that change.
type process struct {
	id       client.ProcessID
	gpus     []int
	reported chan struct{} // closed when the server has its exit

	handle *supervisor.Process // nil until it starts, and for ever if it does not
	killAt time.Time           // set once it has been told to stop
	exit   *exit
	keep   bool // the database lacks some of its output
	unsent bool // there may be news that the server lacks

	progress // the reporter's own
}

// add needs a.mu.
func (a *agent) add(id client.ProcessID, gpus []int) *process {
	p := &process{id: id, gpus: gpus, reported: make(chan struct{})}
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
		handle, err := a.data.Attach(id.String())
		if err != nil {
			return err
		}
		if handle != nil {
			a.Log.Info().Int64("job", id.Job).Int32("serial", id.Serial).Msg("adopted")
			p := a.add(id, handle.GPUs)
			p.handle, p.unsent = handle, true
			p.keep = true // only the earlier agent was told whether the database lacks some of its output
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
			if failure := a.start(ctx, p, launch, grant); failure == nil {
				a.watch(p)
			} else if ctx.Err() == nil {
				a.ended(p, *failure)
			}
		}()
	}
}

// exit is a supervisor's, or stands for one where there never was a supervisor.
type exit struct {
	supervisor.Exit
	declined bool // the process was never tried, for a reason that is not its own
}

func declined(format string, args ...any) *exit {
	return &exit{supervisor.Exit{Code: supervisor.CannotStart, StartError: fmt.Sprintf(format, args...)}, true}
}

// start returns nil if there now is a supervisor.
func (a *agent) start(ctx context.Context, p *process, launch *client.Launch, grant client.Grant) *exit {
	if busy := slices.DeleteFunc(slices.Clone(grant.Ports), func(port int) bool { return !portIsBusy(port) }); len(busy) > 0 {
		a.changeHealth(func(h *health) { h.BusyPorts = union(h.BusyPorts, busy...) })
		return declined("another program is listening on port %d", busy[0])
	}
	spec, err := a.specOf(launch, grant, p.gpus)
	if _, missing := errors.AsType[noAccountError](err); missing && a.join.NotRoot {
		a.noteNoAccount(launch.User)
		return declined("%v", err)
	} else if err = cmp.Or(err, ctx.Err()); err != nil { // after ctx the data directory may be another agent's
		return &exit{Exit: supervisor.Exit{Code: supervisor.CannotStart, StartError: err.Error()}}
	}
	handle, err := a.data.Start(p.id.String(), spec, a.cgroups.Supervisors)
	if err != nil {
		return &exit{Exit: supervisor.Exit{Code: supervisor.CannotStart, StartError: err.Error(), Fault: true}}
	}
	a.Log.Info().Int64("job", p.id.Job).Int32("serial", p.id.Serial).Str("user", launch.User).Msg("started")
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.handle = handle; !p.killAt.IsZero() {
		p.signal()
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
	a.ended(p, exit{Exit: *status.Exit})
}

func (a *agent) ended(p *process, exit exit) {
	if exit.Fault {
		a.noteFault(exit.StartError)
	}
	a.mu.Lock()
	p.exit, p.unsent = &exit, true
	told := p.told()
	a.mu.Unlock()
	line := a.Log.Info().Int64("job", p.id.Job).Int32("serial", p.id.Serial).Str("kind", string(told.Kind)).Int("code", told.Code)
	if told.Cause != "" {
		line.Str("cause", told.Cause)
	}
	line.Msg("exited")
	a.wakeReporter()
}

// told returns a process's exit as the server is told it.
func (p *process) told() *client.Exit {
	e := p.exit
	tell := func(kind nodepool.ExitKind, cause string) *client.Exit {
		return &client.Exit{Kind: kind, Code: e.Code, Cause: oneLine(cause)}
	}
	switch {
	case e.Fault || e.declined:
		return tell(nodepool.ExitNotStarted, "was not started: "+e.StartError)
	case e.StartError != "":
		return tell(nodepool.ExitCannotStart, "could not start: "+e.StartError)
	case e.Lost:
		return tell(nodepool.ExitLost, "was lost: the machine restarted, or its supervisor was killed")
	case e.Deleted:
		return tell(nodepool.ExitLost, "was stopped, because its directory in the agent's spool was deleted")
	case e.Shutdown:
		return tell(nodepool.ExitShutdown, "was interrupted by the machine's shutdown")
	case e.Interrupted, p.handle.OutputBudget == 0 && e.Signaled && !p.killAt.IsZero():
		return tell(nodepool.ExitInterrupted, "")
	case e.MemoryUsed > p.handle.Memory:
		used := (e.MemoryUsed + mebibyte - 1) / mebibyte * mebibyte
		return tell(nodepool.ExitOutOfMemory, fmt.Sprintf("killed for memory: it used %s, over its limit of %s", quantity.Size(used), quantity.Size(p.handle.Memory)))
	case e.MemoryUsed > 0:
		return tell(nodepool.ExitOutOfMemory, fmt.Sprintf("killed for memory: it used all of its limit of %s, and needed more", quantity.Size(p.handle.Memory)))
	case e.Signaled:
		return tell(nodepool.ExitSignal, fmt.Sprintf("was killed by %s, which gives code %d", unix.SignalName(syscall.Signal(e.Code-128)), e.Code))
	case p.handle.OutputBudget == 0: // a supervisor of format 1 does not say whether it was interrupted
		return tell("", "")
	}
	return tell(nodepool.ExitOwn, "")
}

func (a *agent) stop(id client.ProcessID, grace time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	p := a.processes[id]
	if p == nil { // it stays charged until it is reported gone
		p = a.add(id, nil)
		go a.ended(p, *declined("it was stopped first"))
	}
	p.killAt = time.Now().Add(grace)
	p.signal()
}

// signal needs agent.mu.
func (p *process) signal() {
	if p.handle != nil && p.exit == nil {
		p.handle.Stop(time.Until(p.killAt))
	}
}

// drop kills and forgets processes that the server does not count, and reports whether all have gone. Each is
// reported first, since its job may yet take its exit and output. One that is slow stays in the heartbeat, and is dropped again.
func (a *agent) drop(ids []client.ProcessID) (cleared bool) {
	var dropped []*process
	a.mu.Lock()
	for _, id := range ids {
		if p := a.processes[id]; p != nil {
			if p.exit == nil {
				a.Log.Warn().Int64("job", id.Job).Int32("serial", id.Serial).Msg("killing a process that is no longer this machine's")
			}
			p.killAt, dropped = time.Now(), append(dropped, p)
			p.signal()
		}
	}
	a.mu.Unlock()

	patience, cancel := context.WithTimeout(context.Background(), killWait)
	defer cancel()
	cleared = true
	for _, p := range dropped {
		select {
		case <-p.reported:
		case <-patience.Done():
		}
		cleared = a.forget(p) && cleared
	}
	return cleared
}

// forget does nothing unless the process has been reported. It returns whether it has gone.
func (a *agent) forget(p *process) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	select {
	case <-p.reported:
	default:
		return p.exit != nil
	}
	delete(a.processes, p.id)
	if keep := p.keep; p.handle != nil {
		go func() {
			if err := p.handle.Remove(keep); err != nil {
				a.Log.Error().Err(err).Int64("job", p.id.Job).Msg("cannot remove a process's directory")
			}
			if keep {
				a.outputKept.Store(true)
			}
		}()
	}
	return true
}
