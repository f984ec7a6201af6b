package supervisor

import (
	"bufio"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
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
	dir    string
	record *os.File
	status Status
}

func supervise(dir string) error {
	for fd := recordFD; fd <= stopFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	s := &supervisor{dir: dir, record: os.NewFile(recordFD, recordFile)}
	var err error
	if s.Spec, _, err = readRecord(dir); err != nil {
		return err
	}
	if err := errors.Join(syscall.SetNonblock(wakeFD, true), appendLine(s.record, s.status), s.record.Sync()); err != nil {
		return err
	}
	exit := s.run()
	s.status.Exit = &exit
	return appendLine(s.record, s.status)
}

func news() {
	_, _ = syscall.Write(wakeFD, []byte{0}) // a full FIFO already says as much
}

func (s *supervisor) run() Exit {
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return startFailure(err)
	}
	initialized, err := s.listenForInitialized()
	if err != nil {
		return startFailure(err)
	}
	pid, err := s.start(outputEnd)
	if err != nil {
		return startFailure(err)
	}
	_ = outputEnd.Close()
	// When the machine shuts down the command gets its own signal, and its exit is still to be recorded.
	// Not before now, or the command would inherit the ignoring.
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	kept := make(chan error, 1)
	go func() { kept <- keepOutput(filepath.Join(s.dir, outputFile), &s.Spec, output, news) }()
	exit := s.watch(pid, initialized)
	_ = output.SetReadDeadline(time.Now().Add(drainTime))
	if err := <-kept; err != nil {
		exit.OutputError = err.Error()
	}
	return exit
}

// watch returns when the whole tree has gone.
func (s *supervisor) watch(pid int, initialized <-chan struct{}) (exit Exit) {
	tree := newTree(pid)
	outlived, gone := make(chan struct{}), make(chan int)
	go func() { gone <- tree.reap(func() { outlived <- struct{}{} }) }()
	stops := readStops()
	ticks := time.Tick(watchInterval)

	var killAt time.Time
	var kill <-chan time.Time
	stop := func(grace time.Duration) {
		if killAt.IsZero() && grace > 0 {
			tree.signal(syscall.SIGTERM, syscall.SIGCONT)
		}
		if at := time.Now().Add(grace); killAt.IsZero() || at.Before(killAt) {
			killAt, kill = at, time.After(grace)
		}
	}
	for {
		select {
		case exit.Code = <-gone:
			if s.Cgroup != "" {
				exit.MemoryUsed = cgroupKilledAt(s.Cgroup, s.Memory)
			}
			if exit.MemoryUsed > 0 {
				exit.Code = signalCode(syscall.SIGKILL)
			}
			return exit
		case <-outlived:
			stop(s.Grace)
		case grace := <-stops:
			stop(grace)
		case <-kill:
			if s.Cgroup != "" {
				killCgroup(s.Cgroup)
			}
			tree.signal(syscall.SIGKILL)
			kill = time.After(killInterval)
		case <-initialized:
			s.status.Initialized = true
			_ = appendLine(s.record, s.status) // the last line repeats it
			news()
		case <-ticks:
			if s.Nice > 0 { // not at the start, so that a short command is not held up on a busy machine
				tree.renice(s.Nice)
				s.Nice = 0
			}
			if s.Cgroup == "" && exit.MemoryUsed == 0 {
				if exit.MemoryUsed = tree.memoryOver(s.Memory); exit.MemoryUsed > 0 {
					stop(0)
				}
			}
		}
	}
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
