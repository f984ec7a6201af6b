package systemtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/servertest"
)

const (
	// Together the workers keep more jobs live than the machines hold.
	workers       = 4
	jobsPerWorker = 25

	// A pace is the pause between one worker's calls.
	briskPace, easyPace = 15 * time.Millisecond, 60 * time.Millisecond

	// pausable is the class that the configuration load pauses and resumes.
	pausable = "batch"

	// Holds and preemption stay out of the default pool, so that the checker can work out every reason.
	loadConfig = `
nodepools: [{name: default}, {name: agents, host_pattern: "agent.*"}, {name: bulk, host_pattern: "bulk.*"}]
classes:
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, hold_after: 3650d}
  - {name: batch, extends: fixed}
  - {name: urgent, policy: FIXED_SHARE, nodepool: bulk, priority: 3, hold_after: 3650d}
  - {name: routine, policy: FIXED_SHARE, nodepool: bulk, priority: 4, hold_after: 3650d}
  - {name: probe, policy: FIXED_SHARE, nodepool: agents, priority: 0}
  - {name: gang, policy: FIXED_SHARE, nodepool: agents, priority: 1}
  - {name: shared, policy: FAIR_SHARE, nodepool: agents, default: true, priority: 2}
`
)

func resources(gib, cpus int64) quantity.List {
	return quantity.List{}.With(quantity.Memory, gib*quantity.GiB).With(quantity.CPU, cpus*1000)
}

var loadMachines = []client.MachineSpec{
	{Name: "m1", Resources: resources(64, 8)},
	{Name: "m2", Resources: resources(64, 16)},
	{Name: "m3", Resources: resources(32, 16)},
	{Name: "m4", Resources: resources(96, 12)},
}

// plainMachines have no agents.
var plainMachines = append([]client.MachineSpec{
	{Name: "bulk1", Resources: resources(sweepRoom/2, sweepRoom)},
	{Name: "bulk2", Resources: resources(sweepRoom, sweepRoom/2)},
}, loadMachines...)

// load submits, releases, cancels and reconfigures, and notes what it is told.
type load struct {
	t         testing.TB
	seed      uint64
	urls      []string
	writes    atomic.Int64 // acknowledged
	running   context.Context
	finish    context.CancelFunc
	working   sync.WaitGroup
	fleet     *fleet
	pipelines *pipelines
	updates   *updates
	streams   *streams
	sweeps    atomic.Uint64 // begun
	harmed    bool          // a fault has given processes cause to run again

	mu       sync.Mutex
	accepted map[string]client.Job    // by name, as first answered
	doubtful map[string]bool          // names that were sent once, and not answered
	ended    map[int64]nodepool.State // as acknowledged
	versions map[int64]int            // the mark that each acknowledged configuration carries
	events   []client.Event           // as they were streamed
}

func startLoad(s *site, seed uint64, pace time.Duration) *load {
	t := s.t
	l := &load{
		t: t, seed: seed, urls: []string{s.members[0].url, s.members[1].url},
		accepted: map[string]client.Job{}, doubtful: map[string]bool{}, ended: map[int64]nodepool.State{}, versions: map[int64]int{},
	}
	admin := l.client(0, patience)
	_, err := admin.PutConfig(t.Context(), []byte(loadConfig), 0)
	must(t, err)
	_, err = admin.PutMachines(t.Context(), plainMachines)
	must(t, err)

	stream, err := l.client(1, patience).Events(t.Context(), client.EventQuery{After: new(int64(0))})
	must(t, err)
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		l.follow(stream)
	}()

	l.fleet = l.newFleet()
	l.running, l.finish = context.WithCancel(t.Context())
	t.Cleanup(func() {
		l.finish()
		l.working.Wait()
		<-followed
	})
	for n := range workers {
		w := &worker{load: l, number: n, random: rand.New(rand.NewPCG(seed, uint64(n))), patient: l.client(n, patience)}
		w.hasty = l.client(n, -1)
		l.repeat(pace, w.step)
	}
	l.repeat(10*pace, l.fleet.step)
	l.pipelines = &pipelines{fleet: l.fleet}
	l.repeat(10*pace, l.pipelines.step)
	l.streams = l.fleet.newStreams()
	l.repeat(10*pace, l.streams.step)
	l.updates = &updates{fleet: l.fleet}
	l.repeat(5*pace, l.updates.step)
	mark := 0
	l.repeat(5*pace, func(ctx context.Context) error {
		mark++
		class := config.Class{Name: pausable, Extends: "fixed", Paused: new(mark%3 == 0), MaxProcesses: new(mark)}
		answer, err := admin.PutClass(ctx, class, 0)
		if err == nil {
			l.note(func() { l.versions[answer.Version] = mark })
		}
		return err
	})
	return l
}

// client tries one of the servers first, and then the other.
func (l *load) client(first int, retryFor time.Duration) *client.Client {
	c, err := client.New(client.Options{
		URLs: []string{l.urls[first%2], l.urls[(first+1)%2]}, Token: adminToken,
		HTTPClient: &http.Client{Transport: &http.Transport{}}, RetryFor: retryFor, AttemptTimeout: 2 * time.Second,
	})
	must(l.t, err)
	return c
}

// repeat takes steps until the load is finished. The step in progress is finished, so that its outcome is known.
func (l *load) repeat(every time.Duration, step func(context.Context) error) {
	l.working.Go(func() {
		for l.running.Err() == nil {
			if err := step(l.t.Context()); err != nil {
				if l.t.Context().Err() == nil {
					l.t.Errorf("a call failed in spite of retries: %v", err)
				}
				return
			}
			l.pause(every)
		}
	})
}

// pause ends early if the load is finished.
func (l *load) pause(d time.Duration) {
	select {
	case <-l.running.Done():
	case <-time.After(d):
	}
}

// wasHarmed also allows for an agent that a busy machine has kept silent.
func (l *load) wasHarmed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.harmed || slices.ContainsFunc(l.events, func(e client.Event) bool { return e.MachineState == nodepool.Down })
}

func (l *load) follow(stream *client.EventStream) {
	defer stream.Close()
	for {
		event, err := stream.Next()
		if err != nil {
			if l.t.Context().Err() == nil {
				l.t.Errorf("the event stream broke: %v", err)
			}
			return
		}
		l.mu.Lock()
		l.events = append(l.events, event)
		l.mu.Unlock()
	}
}

func (l *load) note(record func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	record()
	l.writes.Add(1)
}

// advance waits until more writes have been acknowledged.
func (l *load) advance(writes int64) {
	l.t.Helper()
	target := l.writes.Load() + writes
	servertest.Eventually(l.t, "writes to be acknowledged", func() bool {
		if l.t.Failed() {
			l.t.FailNow()
		}
		return l.writes.Load() >= target
	})
}

// worker is one user's program.
type worker struct {
	*load
	number, sent   int
	random         *rand.Rand
	patient, hasty *client.Client // the hasty one tries once, with no idempotency key
	live           []int64
}

func (w *worker) step(ctx context.Context) error {
	if len(w.live) >= jobsPerWorker {
		return w.endOne(ctx)
	}
	switch w.random.IntN(8) {
	case 0:
		jobs, err := w.patient.SubmitBatch(ctx, []client.Request{w.request(), w.request(), w.request()})
		w.accept(jobs...)
		return err
	case 1, 2:
		request := w.request()
		job, err := w.hasty.Submit(ctx, request)
		if status := client.StatusOf(err); err != nil && (status == 0 || status == http.StatusServiceUnavailable) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.doubtful[request.Name] = true
			return nil
		} else if err != nil {
			return err
		}
		w.accept(job)
		return nil
	}
	job, err := w.patient.Submit(ctx, w.request())
	if err == nil {
		w.accept(job)
	}
	return err
}

// request is now and then too large for any machine.
func (w *worker) request() client.Request {
	w.sent++
	return client.Request{
		Name:      fmt.Sprintf("w%d-%d", w.number, w.sent),
		User:      fmt.Sprint("user", w.number),
		Class:     []string{"fixed", "fixed", pausable}[w.random.IntN(3)],
		Resources: resources([]int64{1, 2, 4, 4, 8, 8, 16, 32, 128}[w.random.IntN(9)], 1+w.random.Int64N(3)),
	}
}

func (w *worker) accept(jobs ...client.Job) {
	for _, job := range jobs {
		w.live = append(w.live, job.ID)
		w.note(func() { w.accepted[job.Name] = job })
	}
}

func (w *worker) endOne(ctx context.Context) error {
	i, last := w.random.IntN(len(w.live)), len(w.live)-1
	id := w.live[i]
	w.live[i], w.live = w.live[last], w.live[:last]
	end, state := w.patient.Release, nodepool.Succeeded
	if w.random.IntN(2) == 0 {
		end, state = w.patient.Cancel, nodepool.Cancelled
	}
	_, err := end(ctx, id)
	if err == nil {
		w.note(func() { w.ended[id] = state })
	}
	return err
}
