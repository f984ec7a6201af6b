// Package agent runs on a machine: it reports the machine to the server and runs the commands placed there.
//
// It only connects outward. One loop sends heartbeats, which list its processes and are answered with
// orders; another reports output and exits. Each command runs under a supervisor that outlives the agent,
// and is forgotten only on the server's order. So stopping or killing the agent, or losing the server,
// ends no command, loses no exit code and starts nothing twice.
package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

const (
	retryPause = 250 * time.Millisecond // on top of the client's own pauses
	joinPause  = time.Second
)

// DefaultOutputBudget is the default of Options.OutputBudget.
const DefaultOutputBudget = 10 << 30

// Options configures an agent.
type Options struct {
	Client  *client.Client
	Log     zerolog.Logger
	Name    string
	DataDir string
	RunAs   string // the account for every job; empty for each job's own user
	Machine Machine
	Check   Check
	// OutputBudget is how many bytes of jobs' output the data directory may hold.
	OutputBudget int64
}

type agent struct {
	Options
	data      *dataDir
	watermark *watermark
	pool      *supervisor.Pool
	accounts  *accounts
	desk      *desk
	join      client.Join
	cgroups   supervisor.Cgroups // none if memory is watched instead

	news       chan struct{} // wakes the reporter
	outputKept atomic.Bool   // since the last trim

	mu        sync.Mutex
	processes map[client.ProcessID]*process
	health    health
}

// Run serves until ctx ends, and leaves commands running. It fails only at the start, for a fault that waiting cannot mend.
func Run(ctx context.Context, options Options) error {
	a := &agent{Options: options, news: make(chan struct{}, 1), processes: make(map[client.ProcessID]*process)}
	a.OutputBudget = cmp.Or(a.OutputBudget, DefaultOutputBudget)
	var err error
	if a.accounts, err = newAccounts(a.RunAs); err != nil {
		return err
	}
	if a.join, err = a.Machine.describe(ctx); err != nil {
		return err
	}
	if a.join.GPUError != "" {
		a.Log.Warn().Str("error", a.join.GPUError).Msg("cannot list GPUs")
	}
	if a.data, err = openDataDir(a.DataDir, a.Name); err != nil {
		return err
	}
	defer a.data.close()
	a.join.Instance, a.join.Session, a.join.OnlyUser = a.data.Instance, rand.Text(), a.accounts.onlyUser
	a.desk = a.newDesk()
	a.join.Key = a.desk.key.Public()
	a.join.NotRoot = a.accounts.onlyUser == "" && a.accounts.runAs == ""
	if a.cgroups, err = prepareCgroups(ctx); err != nil {
		a.Log.Info().Str("why", err.Error()).Msg("enforcing memory by watching processes, not by cgroups")
	}
	a.pool = &supervisor.Pool{Spool: a.data.Spool, Cgroup: a.cgroups.Supervisors}
	defer func() { _ = a.pool.Close() }() // the next agent deletes what is left
	if a.watermark, err = openWatermark(a.data.watermarkFile(), bootID()); err != nil {
		return err
	}
	defer a.watermark.close()
	if err := errors.Join(withholdDescriptors(), a.adopt(ctx)); err != nil {
		return err
	}

	if err := a.tryStarting(ctx); err != nil {
		a.noteFault(err.Error())
	}

	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	if listener, err := a.desk.listen(); err != nil {
		a.Log.Warn().Err(err).Msg("cannot vouch for jobs or people here, so they will need tokens")
	} else {
		background.Go(func() { a.desk.serve(ctx, listener) })
	}
	background.Go(func() { a.report(ctx) })
	background.Go(func() { a.nurse(ctx) })
	if a.Check.Program != "" {
		a.check(ctx) // before joining, so that a restart lifts no drain
		background.Go(func() { a.keepChecking(ctx) })
	}
	return a.obey(ctx)
}

// obey joins, and then follows orders until ctx ends.
func (a *agent) obey(ctx context.Context) error {
	trouble := troubleLog{log: a.Log, failing: "cannot get orders; running commands are kept", mended: "connected"}
	var joined, everJoined bool
	for ctx.Err() == nil {
		var err error
		if !joined {
			err = a.register(ctx)
			if joined = err == nil; !joined && !everJoined && refusedForGood(err) {
				return fmt.Errorf("cannot join as %s: %w", a.Name, err)
			}
			everJoined = everJoined || joined
		}
		// An agent that has been replaced must still learn that its processes are no longer wanted.
		if beat := a.heartbeat(); joined || client.StatusOf(err) == http.StatusConflict && len(beat.Running)+len(beat.Stopping) > 0 {
			err = a.exchange(ctx, beat)
		}
		trouble.note(ctx, err)
		if status := client.StatusOf(err); status == http.StatusNotFound || status == http.StatusConflict {
			joined = false
		}
		if err != nil && joined {
			sleep(ctx, retryPause)
		} else if err != nil {
			sleep(ctx, joinPause)
		}
	}
	return nil
}

func refusedForGood(err error) bool {
	status := client.StatusOf(err)
	return status/100 == 4 && status != http.StatusConflict && status != http.StatusTooManyRequests
}

func (a *agent) register(ctx context.Context) error {
	join := a.join
	a.mu.Lock()
	join.Health, join.HeldGPUs = a.health.Health, a.heldGPUs()
	a.mu.Unlock()
	machine, err := a.Client.Join(ctx, a.Name, join)
	if err == nil {
		a.scanPorts(machine.Ports)
		a.Log.Info().Str("machine", machine.Name).Str("nodepool", machine.Nodepool).Stringer("resources", machine.Resources).
			Str("runs", a.accounts.String()).Msg("joined")
	}
	return err
}

func (a *agent) heartbeat() client.Heartbeat {
	beat := client.Heartbeat{Instance: a.join.Instance, Session: a.join.Session, Leader: a.data.Leader, Protocol: client.AgentProtocol}
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, p := range a.processes {
		if p.killAt.IsZero() {
			beat.Running = append(beat.Running, id)
		} else {
			beat.Stopping = append(beat.Stopping, id)
		}
		if p.signals > 0 {
			beat.Signalled = append(beat.Signalled, client.Signalled{ID: id, Count: p.signals})
		}
	}
	return beat
}

// exchange sends a heartbeat and carries out the answer. Only it adds and removes processes, so the
// orders always fit the list that was sent.
func (a *agent) exchange(ctx context.Context, beat client.Heartbeat) error {
	orders, err := a.Client.Heartbeat(ctx, a.Name, beat)
	if err != nil {
		return err
	}
	if orders.Leader.Precedes(a.data.Leader) {
		return fmt.Errorf("refused orders of epoch %d, having obeyed epoch %d", orders.Leader.Epoch, a.data.Leader.Epoch)
	}
	if last := a.data.Leader; last.Epoch != 0 && last != orders.Leader && !last.Precedes(orders.Leader) {
		a.watermark.reset()
	}
	if err := a.data.follow(orders.Leader); err != nil {
		a.Log.Error().Err(err).Msg("cannot record the leader") // no reason to let the machine go down
	}
	a.compareHealth(orders.Health)
	for _, order := range orders.Read {
		go a.sendExcerpt(ctx, order)
	}
	cleared := a.drop(orders.Drop)
	for _, order := range orders.Signal {
		a.signal(order)
	}
	for _, order := range orders.Stop {
		a.stop(order)
	}
	for _, order := range orders.Enter {
		a.enter(ctx, order)
	}
	if !cleared {
		return nil // their room is still in use; the orders to start will come again
	}
	for i := range orders.Start {
		a.launch(ctx, &orders.Start[i])
	}
	return nil
}

// compareHealth has the health reported again if the server's differs, as after reports that crossed.
func (a *agent) compareHealth(servers nodepool.Health) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !servers.Equal(a.health.Health) {
		a.health.unsent = true
		a.wakeReporter()
	}
}

// troubleLog logs a failure when it begins or changes, and when it is over.
type troubleLog struct {
	log             zerolog.Logger
	failing, mended string
	last            string
}

func (t *troubleLog) note(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
	case err != nil && err.Error() != t.last:
		t.last = err.Error()
		t.log.Warn().Err(err).Msg(t.failing)
	case err == nil && t.last != "":
		t.last = ""
		t.log.Info().Msg(t.mended)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
