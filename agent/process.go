package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
)

// killWait is how long a heartbeat is put off for dropped processes to die.
const killWait = time.Second

// process is one that the server may still want to hear of. agent.mu guards the fields that change.
type process struct {
	id       client.ProcessID
	gpus     []int
	addedAt  time.Time
	reported chan struct{} // closed when the server has its exit
	begun    chan struct{} // closed when it has a handle or an exit
	gone     chan struct{} // closed when it has an exit

	handle  *supervisor.Process // nil until it starts, and for ever if it does not
	killAt  time.Time           // set once it has been told to stop
	warning supervisor.Warning  // goes with that
	signals int32               // how many have been ordered
	waiting []client.Signal     // those that came before it had started
	exit    *supervisor.Exit
	keep    bool // the database lacks some of its output
	unsent  bool // there may be news that the server lacks

	unhealthy string // how a service's process has failed its checks, for as long as it does

	progress // the reporter's own
}

// add needs a.mu.
func (a *agent) add(id client.ProcessID, gpus []int) *process {
	p := &process{id: id, gpus: gpus, addedAt: time.Now(), reported: make(chan struct{}), begun: make(chan struct{}), gone: make(chan struct{})}
	a.processes[id] = p
	return p
}

// adopt takes up the processes of an earlier agent.
func (a *agent) adopt(ctx context.Context) error {
	dirs, err := a.data.Supervisors()
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, dir := range dirs {
		handle, err := a.data.Attach(dir)
		var id client.ProcessID
		switch {
		case err != nil:
			return err
		case handle == nil:
		case id.UnmarshalText([]byte(handle.ID())) != nil: // a trial start
			handle.Watch(func() {})
			_ = handle.Remove(false) // a spool that is at fault fails the next trial
		default:
			a.Log.Info().Int64("job", id.Job).Int32("serial", id.Serial).Msg("adopted")
			p := a.add(id, handle.GPUs)
			p.handle, p.unsent = handle, true
			p.keep = true // only the earlier agent was told whether the database lacks some of its output
			go a.watch(ctx, p)
		}
	}
	return nil
}

// launch does not wait for the processes to start, since looking up an account can be slow.
func (a *agent) launch(ctx context.Context, order *client.Launch) {
	launch := newLaunch(order, a.Name)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, grant := range launch.Processes {
		p := a.add(grant.ID, grant.GPUs)
		go func() {
			if failure := a.start(ctx, p, launch, grant); failure == nil {
				a.watch(ctx, p)
			} else if ctx.Err() == nil {
				a.ended(p, *failure)
			}
		}()
	}
}

// start returns nil if there now is a supervisor.
func (a *agent) start(ctx context.Context, p *process, launch *launch, grant client.Grant) *supervisor.Exit {
	if !launch.Plain && a.watermark.mayHaveRun(p.id.Granted) {
		return lost()
	}
	if busy := slices.DeleteFunc(slices.Clone(grant.Ports), func(port int) bool { return !portIsBusy(port) }); len(busy) > 0 && !launch.Plain { // whose owner may be using them
		a.changeHealth(func(h *health) { h.BusyPorts = union(h.BusyPorts, busy...) })
		return declined("another program is listening on port %d", busy[0])
	}
	spec, err := a.specOf(launch, grant)
	if _, missing := errors.AsType[noAccountError](err); missing && a.join.NotRoot {
		a.noteNoAccount(launch.User)
		return declined("%v", err)
	} else if err = cmp.Or(err, ctx.Err()); err != nil { // after ctx the data directory may be another agent's
		return &supervisor.Exit{Code: supervisor.CannotStart, StartError: err.Error()}
	}
	if err := a.watermark.cover(p.id.Granted); err != nil {
		return faulted(err)
	}
	handle, err := a.pool.Start(spec)
	if err != nil {
		return faulted(err)
	}
	a.Log.Info().Int64("job", p.id.Job).Int32("serial", p.id.Serial).Str("user", launch.User).Msg("started")
	a.mu.Lock()
	defer a.mu.Unlock()
	p.handle = handle
	if p.passSignals(); !p.killAt.IsZero() {
		p.passStop()
	}
	return nil
}

func (a *agent) watch(ctx context.Context, p *process) {
	stopProbing := func() {}
	if p.handle.Check != nil {
		stopProbing = a.startProbing(ctx, p)
	}
	leave := a.desk.admit(p.handle.SupervisorPID(), p.id, p.handle.Account)
	close(p.begun)
	exit := p.handle.Watch(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if !p.unsent {
			p.unsent = true
			a.wakeReporter()
		}
	})
	stopProbing()
	leave() // before its supervisor can be given another command
	a.ended(p, exit)
}

func (a *agent) ended(p *process, exit supervisor.Exit) {
	if exit.Fault {
		a.noteFault(exit.StartError)
	}
	a.mu.Lock()
	p.exit, p.unsent = &exit, true
	if close(p.gone); p.handle == nil {
		close(p.begun)
	}
	told := p.told()
	a.mu.Unlock()
	line := a.Log.Info().Int64("job", p.id.Job).Int32("serial", p.id.Serial).Str("kind", string(told.Kind)).Int("code", told.Code)
	if told.Cause != "" {
		line.Str("cause", told.Cause)
	}
	line.Msg("exited")
	a.wakeReporter()
}

func (a *agent) stop(order client.Stop) {
	a.mu.Lock()
	defer a.mu.Unlock()
	p := a.processes[order.ID]
	if p == nil { // it stays charged until it is reported gone
		exit := declined("it was stopped first")
		if p = a.add(order.ID, nil); a.watermark.mayHaveRun(p.id.Granted) {
			exit = lost()
		}
		go a.ended(p, *exit)
	}
	if w := order.Warning; w != nil {
		p.warning = supervisor.Warning{Signal: signalNamed(w.Signal), Lead: time.Duration(w.Before)}
	}
	p.killAt = time.Now().Add(time.Duration(order.Grace))
	p.passStop()
}

func (a *agent) signal(order client.Signal) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if p := a.processes[order.ID]; p != nil && order.Number > p.signals {
		p.signals, p.waiting = order.Number, append(p.waiting, order)
		p.passSignals()
	}
}

func signalNamed(name string) syscall.Signal { return unix.SignalNum("SIG" + name) }

// passStop needs agent.mu.
func (p *process) passStop() {
	if p.handle != nil && p.exit == nil {
		p.handle.Stop(time.Until(p.killAt), p.warning)
	}
}

// passSignals needs agent.mu. The supervisor knows which of them an earlier agent has passed on already.
func (p *process) passSignals() {
	if p.handle != nil && p.exit == nil {
		for _, order := range p.waiting {
			p.handle.Signal(order.Number, signalNamed(order.Name))
		}
		p.waiting = nil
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
			p.passStop()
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
	gone, reported, keep := p.exit != nil, p.exited, p.keep
	if reported {
		delete(a.processes, p.id)
	}
	a.mu.Unlock()
	if reported && p.handle != nil { // before the orders to start are carried out, which then find its supervisor free
		if err := p.handle.Remove(keep); err != nil {
			a.Log.Error().Err(err).Int64("job", p.id.Job).Msg("cannot remove a process's files")
		}
		if keep {
			a.outputKept.Store(true)
		}
	}
	return gone
}
