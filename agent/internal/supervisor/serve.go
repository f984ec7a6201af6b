package supervisor

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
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
	workFD // gives the size of each new Spec, in sizeBytes
	doorFD
)

const sizeBytes = 4

// What a supervisor writes to its wake FIFO.
const (
	wakeNews  byte = iota
	wakeEnded      // the command's exit is in the record, and the supervisor will take another
	wakeSpent      // the same, but it will not
)

func init() {
	if len(os.Args) != 2 || os.Args[0] != programName {
		return
	}
	status := 0
	if serve(os.Args[1]) != nil {
		status = 1
	}
	syscall.Exit(status) // os.Exit would dawdle for a second under the race detector
}

// supervisor is what lasts from one command to the next.
type supervisor struct {
	spool   Spool
	dir     string
	file    *os.File // the record
	orders  orderReader
	floor   memoryFloor
	streams sync.WaitGroup // may outlast their commands, with output that a client has yet to take

	terminate    chan os.Signal
	terminatedAt time.Time // of the latest SIGTERM, which is taken for the machine's shutdown
}

func serve(dir string) error {
	runtime.LockOSThread() // it takes on each job's account, which no new thread may then inherit
	for fd := recordFD; fd <= doorFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	if err := errors.Join(syscall.SetNonblock(wakeFD, true), syscall.SetNonblock(stopFD, true)); err != nil {
		return err
	}
	endLaxness()
	syscall.Umask(privateUmask)
	s := &supervisor{spool: Spool(filepath.Dir(filepath.Dir(dir))), dir: dir, file: os.NewFile(recordFD, recordFile), terminate: make(chan os.Signal, 1)}
	signal.Notify(s.terminate, syscall.SIGTERM)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGHUP) // commands would inherit an ignoring
	defer s.streams.Wait()
	defer closeAll(wakeFD, stopFD, doorFD) // to the agent it has then ended
	for work := os.NewFile(workFD, "work"); ; {
		var size [sizeBytes]byte
		if _, err := io.ReadFull(work, size[:]); err != nil || s.terminated() {
			return nil
		}
		if err := s.runNext(int64(binary.BigEndian.Uint32(size[:]))); err != nil {
			return err
		}
		if !s.terminatedAt.IsZero() || !wake(wakeEnded) {
			return nil
		}
	}
}

func (s *supervisor) runNext(size int64) (err error) {
	r := &run{supervisor: s, record: recorder{s.file, size}}
	if r.Spec, err = readSpec(s.file, size); err != nil {
		return err
	}
	r.status.Name, r.status.Supervisor = r.Name, os.Getpid()
	if err := r.record.write(r.status); err != nil {
		return err
	}
	return r.conclude(r.execute())
}

// wake fails if the FIFO is full, which already says that there is news.
func wake(message byte) bool {
	n, _ := syscall.Write(wakeFD, []byte{message})
	return n == 1
}

// terminated reports whether the supervisor has ever had SIGTERM, counting one that is still being delivered.
func (s *supervisor) terminated() bool {
	barrier := make(chan os.Signal, 1)
	signal.Notify(barrier, syscall.SIGTERM)
	signal.Stop(barrier) // which waits for deliveries
	select {
	case <-s.terminate:
		s.terminatedAt = time.Now()
	default:
	}
	return !s.terminatedAt.IsZero()
}
