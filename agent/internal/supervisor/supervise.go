package supervisor

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const programName = "berth-supervisor"

// The descriptors that a supervisor inherits.
const (
	recordFD = 3 + iota
	wakeFD
	stopFD
)

const (
	watchInterval = 250 * time.Millisecond
	killInterval  = 50 * time.Millisecond // SIGKILL is repeated, since a tree can fork while it is being listed
	drainTime     = time.Second           // for a pipe that was passed to a process outside the tree

	// shutdownTime is for how long after a SIGTERM of its own the supervisor takes the machine to be shutting
	// down. It is twice what systemd allows by default; a command that runs on past it was not signalled.
	shutdownTime = 3 * time.Minute
	// longestLinger bounds the wait for such a signal after a command has ended.
	longestLinger = 100 * time.Millisecond
	deletedGrace  = 30 * time.Second
)

func init() {
	if len(os.Args) != 2 || os.Args[0] != programName {
		return
	}
	status := 0
	if supervise(os.Args[1]) != nil {
		status = 1
	}
	syscall.Exit(status) // os.Exit would dawdle for a second under the race detector
}

type supervisor struct {
	Spec
	spool  Spool
	name   string
	record *recorder
	status Status
	cgroup *os.File // the command's, if it has one
}

func supervise(dir string) (err error) {
	for fd := recordFD; fd <= stopFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	s, record := &supervisor{spool: Spool(filepath.Dir(filepath.Dir(dir))), name: filepath.Base(dir)}, os.NewFile(recordFD, recordFile)
	if s.Spec, _, err = readRecord(record); err != nil {
		return err
	}
	if s.record, err = openRecorder(record); err != nil {
		return err
	}
	if err := errors.Join(syscall.SetNonblock(wakeFD, true), s.record.write(s.status)); err != nil {
		return err
	}
	var exit Exit
	if err := record.Sync(); err != nil {
		exit = fault(err)
	} else {
		exit = s.run()
	}
	// Even rewriting a file can need room on some file systems, and an exit must not be lost.
	for s.status.Exit = &exit; errors.Is(s.record.write(s.status), syscall.ENOSPC); {
		time.Sleep(retryPause)
	}
	return nil
}

func news() {
	_, _ = syscall.Write(wakeFD, []byte{0}) // a full FIFO already says as much
}

func (s *supervisor) shuttingDown() bool {
	return s.ShutdownMark != "" && syscall.Access(s.ShutdownMark, 0) == nil
}

func (s *supervisor) run() Exit {
	if s.shuttingDown() { // the command would miss the SIGTERM, and be killed when the time is up
		return fault(errors.New("the machine is shutting down"))
	}
	keepers := []*keeper{{supervisor: s}}
	if s.Attached {
		keepers = append(keepers, &keeper{supervisor: s, stream: 1})
	}
	for _, k := range keepers {
		var err error
		if k.source, k.end, err = os.Pipe(); err != nil {
			return fault(err)
		}
		if err := s.give(k.end); err != nil { // or it could not open /dev/stdout
			return fault(err)
		}
	}
	initialized, err := s.listenForInitialized()
	if err != nil {
		return fault(err)
	}
	pid, failure := s.start(keepers[0].end, keepers[len(keepers)-1].end)
	if failure != nil {
		return *failure
	}
	signal.Ignore(syscall.SIGINT, syscall.SIGHUP) // not before now, or the command would inherit the ignoring

	var keeping sync.WaitGroup
	for _, k := range keepers {
		_ = k.end.Close()
		keeping.Go(k.keep)
	}
	exit := s.watch(pid, initialized)
	for _, k := range keepers {
		k.finish()
	}
	keeping.Wait()
	for _, k := range keepers {
		exit.Written[k.stream] = k.written
	}
	return exit
}

// watch returns when the whole tree has gone.
func (s *supervisor) watch(pid int, initialized <-chan struct{}) (exit Exit) {
	tree, began := newTree(pid, s.Account), time.Now()
	ended, gone := make(chan syscall.WaitStatus), make(chan struct{})
	outlived := make(chan struct{})
	go func() {
		if ended <- tree.reap(); !tree.empty() {
			outlived <- struct{}{}
			tree.waitEmpty()
		}
		close(gone)
	}()
	stops := readStops()
	ticks := time.Tick(watchInterval)

	var killAt, shutdownAt time.Time
	var kill <-chan time.Time
	// Catching SIGTERM takes three threads, which a short command is spared: until the first tick
	// the signal kills the supervisor, and the command is lost rather than interrupted.
	var shutdown chan os.Signal
	stop := func(grace time.Duration) {
		if killAt.IsZero() && grace > 0 {
			tree.signal(syscall.SIGTERM, syscall.SIGCONT)
		}
		if at := time.Now().Add(grace); killAt.IsZero() || at.Before(killAt) {
			killAt, kill = at, time.After(grace)
		}
	}
	// A command that has ended, or is being killed for memory, has its result already.
	undecided := func() bool { return ended != nil && exit.MemoryUsed == 0 }
	for {
		select {
		case status := <-ended:
			if exit.Code, exit.Signaled = status.ExitStatus(), status.Signaled(); exit.Signaled {
				exit.Code = signalCode(status.Signal())
			}
			if undecided() && !exit.Interrupted && (s.shuttingDown() || time.Since(shutdownAt) < shutdownTime || signalledToo(shutdown, time.Since(began))) {
				exit.Interrupted, exit.Shutdown = true, true
			}
			ended = nil
		case <-gone:
			if s.Cgroup != "" {
				exit.MemoryUsed = cgroupKilledAt(s.Cgroup, s.Memory)
			}
			if exit.MemoryUsed > 0 {
				exit.Code = signalCode(syscall.SIGKILL)
			}
			return exit
		case <-outlived:
			stop(s.Grace)
		case <-shutdown: // the command gets a signal of its own
			shutdownAt = time.Now()
		case grace := <-stops:
			exit.Interrupted = exit.Interrupted || undecided()
			stop(grace)
		case <-kill:
			if s.Cgroup != "" {
				killCgroup(s.Cgroup)
			}
			tree.signal(syscall.SIGKILL)
			kill = time.After(killInterval)
		case <-initialized:
			s.status.Initialized = true
			_ = s.record.write(s.status) // the last line repeats it
			news()
		case <-ticks:
			if shutdown == nil {
				shutdown = make(chan os.Signal, 1)
				signal.Notify(shutdown, syscall.SIGTERM)
			}
			if s.Nice > 0 { // not at the start, so that a short command is not held up on a busy machine
				tree.renice(s.Nice)
				s.Nice = 0
			}
			if s.Cgroup == "" && exit.MemoryUsed == 0 {
				if exit.MemoryUsed = tree.memoryOver(s.Memory); exit.MemoryUsed > 0 {
					stop(0)
				}
			}
			// Without its FIFOs no later agent could stop it.
			if _, err := os.Stat(filepath.Join(s.spool.processDir(s.name), stopFile)); errors.Is(err, fs.ErrNotExist) && killAt.IsZero() {
				exit.Interrupted, exit.Deleted = true, true
				stop(min(s.Grace, deletedGrace))
			}
		}
	}
}

// signalledToo reports whether the supervisor has had SIGTERM by now. A shutdown signals processes one at a
// time, so the command may have gone first. The wait for that is a twentieth of how long it ran.
func signalledToo(shutdown chan os.Signal, ran time.Duration) bool {
	if linger := min(ran/20, longestLinger); linger >= time.Millisecond {
		time.Sleep(linger)
	}
	if shutdown == nil {
		return false
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM) // so that a later one still does not kill the supervisor
	signal.Stop(shutdown)                                   // which waits for any that is being delivered
	return len(shutdown) > 0
}

func readStops() <-chan time.Duration {
	stops := make(chan time.Duration)
	go func() {
		for lines := bufio.NewScanner(os.NewFile(stopFD, stopFile)); lines.Scan(); {
			if grace, err := strconv.ParseInt(lines.Text(), 10, 64); err == nil {
				stops <- time.Duration(grace)
			}
		}
	}()
	return stops
}

func (s *supervisor) listenForInitialized() (<-chan struct{}, error) {
	if s.Initialized == "" {
		return nil, nil
	}
	fifo, err := makeFIFO(s.Initialized)
	if err != nil {
		return nil, err
	}
	if err := s.give(fifo); err != nil {
		return nil, err
	}
	initialized := make(chan struct{}, 1)
	go func() {
		var buffer [512]byte
		for first := true; ; first = false { // later writes are read too, so that none blocks
			if _, err := fifo.Read(buffer[:]); err != nil {
				return
			}
			if first {
				initialized <- struct{}{}
			}
		}
	}()
	return initialized, nil
}
