package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	watchInterval = 250 * time.Millisecond
	killInterval  = 50 * time.Millisecond // SIGKILL is repeated, since a tree can fork while it is being listed
	// orphanInterval is how soon the end of what outlived a command is noticed.
	orphanInterval = 10 * time.Millisecond
	// keepAfter is how long a command's first output waits in its pipe. One that ends sooner costs no goroutine.
	keepAfter = 50 * time.Millisecond

	// shutdownTime is for how long after a SIGTERM of its own the supervisor takes the machine to be shutting
	// down. It is twice what systemd allows by default; a command that runs on past it was not signalled.
	shutdownTime = 3 * time.Minute
	// longestLinger bounds the wait for such a signal after a command has ended.
	longestLinger = 100 * time.Millisecond
	deletedGrace  = 30 * time.Second
)

// never is later than any deadline.
const never = time.Duration(1<<63 - 1)

// watch follows a command's tree until it has gone. Its times count from the command's start.
type watch struct {
	*run
	tree  *tree
	began time.Time
	exit  Exit
	entries

	ended    bool  // the command itself has
	stopping bool  // it has been told to, or has been outlived
	signals  int32 // the number of the last that it was sent
	niced    bool  // since the last start

	keepAt, tickAt, termAt, killAt time.Duration
}

func newWatch(r *run) *watch {
	return &watch{run: r, tree: newTree(&r.Spec), entries: newEntries(), keepAt: keepAfter, tickAt: watchInterval, termAt: never, killAt: never}
}

func (w *watch) now() time.Duration { return time.Since(w.began) }

func (w *watch) untilGone() Exit {
	defer w.tree.close()
	defer close(w.gone)
	for w.began = time.Now(); ; {
		ready := w.await()
		w.tree.reap(func(pid int, status syscall.WaitStatus) { // first, so that a command that has ended keeps its result
			if w.noteEntryEnd(pid, status); pid == w.tree.command && !w.ended {
				w.noteEnd(status)
			}
		})
		if ready.initialized {
			w.noteInitialized()
		}
		for _, e := range ready.entries {
			if e.conn >= 0 {
				w.hear(e)
			}
		}
		if ready.door {
			w.admit()
		}
		if ready.orders {
			w.obey()
		}
		if w.tendIdle(); w.ended && w.tree.empty() {
			w.measure()
			return w.exit
		} else if w.ended && !w.stopping {
			w.stop(order{Grace: w.Grace})
		}
		w.doWhatIsDue()
	}
}

// readable is what has something to read.
type readable struct {
	orders, initialized, door bool
	entries                   []*entry
}

// await sleeps until something may have to be done.
func (w *watch) await() (ready readable) {
	timeout := min(w.keepAt, w.tickAt, w.termAt, w.killAt, w.sweepAt) - w.now()
	initialized, exited := -1, w.tree.exited
	if w.initialized != nil {
		initialized = int(w.initialized.Fd())
	}
	if w.ended {
		exited, timeout = -1, min(timeout, orphanInterval)
	}
	fds := make([]unix.PollFd, 0, 8)
	for _, fd := range [...]int{stopFD, initialized, doorFD, exited, w.tree.events} {
		fds = append(fds, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	others := len(fds)
	for _, e := range w.entered {
		fds = append(fds, unix.PollFd{Fd: int32(e.conn), Events: unix.POLLIN})
	}
	_, _ = unix.Poll(fds, int((max(timeout, 0)+time.Millisecond-1)/time.Millisecond)) // being interrupted is only an early look
	ready.orders, ready.initialized, ready.door = fds[0].Revents&unix.POLLIN != 0, fds[1].Revents&unix.POLLIN != 0, fds[2].Revents&unix.POLLIN != 0
	for i, e := range w.entered {
		if fds[others+i].Revents != 0 {
			ready.entries = append(ready.entries, e)
		}
	}
	return ready
}

// undecided is false once the command has ended, or is being killed for memory: it then has its result.
func (w *watch) undecided() bool { return !w.ended && w.exit.MemoryUsed == 0 }

func (w *watch) noteEnd(status syscall.WaitStatus) {
	exit := exitOf(status)
	w.exit.Code, w.exit.Signaled = exit.Code, exit.Signaled
	if w.exit.Used.Ran = w.now(); w.undecided() && !w.exit.Interrupted && (w.shuttingDown() || w.signalledToo()) {
		w.exit.Interrupted, w.exit.Shutdown = true, true
	}
	w.ended = true
}

// signalledToo reports whether the supervisor has lately had SIGTERM. A shutdown signals processes one at a
// time, so the command may have gone first. The wait for that is a twentieth of how long it ran.
func (w *watch) signalledToo() bool {
	if linger := min(w.now()/20, longestLinger); linger >= time.Millisecond {
		_, _ = unix.Poll(nil, int(linger.Milliseconds())) // on this thread, whose timers are exact
	}
	return w.latelyTerminated()
}

func (w *watch) latelyTerminated() bool {
	return w.terminated() && time.Since(w.terminatedAt) < shutdownTime
}

// noteInitialized reads later writes too, so that none blocks.
func (w *watch) noteInitialized() {
	var buffer [512]byte
	if n, _ := syscall.Read(int(w.initialized.Fd()), buffer[:]); n > 0 {
		w.recordInitialized()
	}
}

func (w *watch) recordInitialized() {
	if !w.status.Initialized {
		w.status.Initialized = true
		_ = w.record.write(w.status) // the last line repeats it
		wake(wakeNews)
	}
}

func (w *watch) obey() {
	for _, o := range w.orders.read() {
		switch {
		case o.Name != w.Name: // it was for an earlier command
		case o.Initialized && w.ended: // only its children are left
		case o.Initialized:
			w.recordInitialized()
		case o.Number == 0:
			w.exit.Interrupted = w.exit.Interrupted || w.undecided()
			w.stop(o)
		case o.Number > w.signals:
			w.signals = o.Number
			w.send(o.Signal)
		}
	}
}

// send leaves it to the command and each entry to pass a signal on, apart from those that they could not.
func (w *watch) send(signal syscall.Signal) {
	if signal == syscall.SIGKILL || signal == syscall.SIGSTOP || signal == syscall.SIGTSTP || signal == syscall.SIGCONT {
		w.tree.signal(signal)
		return
	}
	if w.tree.command != 0 && !w.ended { // or its id could be another's by now
		_ = syscall.Kill(w.tree.command, signal)
	}
	for _, e := range w.entered {
		if !e.Own && !e.Shielded {
			_ = syscall.Kill(e.pid, signal)
		}
	}
}

// stop sends nothing a second time: repeating it can only bring SIGKILL forward.
func (w *watch) stop(o order) {
	if !w.stopping && o.Grace > 0 {
		if w.termAt = w.now() + o.Lead; o.Signal != 0 {
			w.send(o.Signal)
		}
	}
	w.stopping, w.killAt = true, min(w.killAt, w.now()+min(o.Grace, never/2))
}

func (w *watch) doWhatIsDue() {
	now := w.now()
	if now >= w.keepAt {
		w.keepAt = never
		for _, k := range w.keepers {
			k.begin()
		}
	}
	if now >= w.tickAt {
		w.tick()
		w.tickAt = w.now() + watchInterval
	}
	if now >= w.termAt || w.ended && w.termAt != never { // a warning was the command's, so its children need not wait it out
		w.termAt = never
		w.tree.signal(syscall.SIGTERM, syscall.SIGCONT)
		for _, e := range w.entered {
			if e.Terminal { // a shell at a terminal ignores SIGTERM
				_ = syscall.Kill(e.pid, syscall.SIGHUP)
			}
		}
	}
	if now >= w.sweepAt {
		w.sweep()
	}
	if now >= w.killAt {
		if w.Cgroup != "" {
			killCgroup(w.Cgroup)
		}
		w.tree.signal(syscall.SIGKILL)
		w.killAt = w.now() + killInterval
	}
}

func (w *watch) tick() {
	w.terminated()              // notes when
	if w.Nice > 0 && !w.niced { // not at the start, so that a short command is not held up on a busy machine
		w.tree.renice(w.Nice)
		w.niced = true
	}
	if w.Cgroup == "" && w.exit.MemoryUsed == 0 {
		if w.tree.sample(w.Memory); w.tree.peak > w.Memory {
			w.exit.MemoryUsed = w.tree.peak
			w.stop(order{})
		}
	}
	// Without its FIFOs no later agent could stop it.
	if _, err := os.Stat(filepath.Join(w.dir, stopFile)); errors.Is(err, fs.ErrNotExist) && !w.stopping {
		w.exit.Interrupted, w.exit.Deleted = true, true
		w.stop(order{Grace: min(w.Grace, deletedGrace)})
	}
}

// measure completes the exit of a tree that has gone.
func (w *watch) measure() {
	exit, peak := &w.exit, int64(0)
	if exit.Used.CPU = w.tree.reaped.cpu; w.Cgroup != "" {
		exit.MemoryUsed, peak = cgroupKilledAt(w.Cgroup, w.Memory), cgroupPeak(w.Cgroup)
		exit.Used.CPU = max(exit.Used.CPU, cgroupCPU(w.Cgroup))
	}
	if peak == 0 {
		peak = max(w.tree.peak, w.tree.reaped.peak(&w.floor))
	}
	if exit.Used.PeakMemory = max(peak, exit.MemoryUsed); exit.MemoryUsed > 0 {
		exit.Code = signalCode(syscall.SIGKILL)
	}
}
