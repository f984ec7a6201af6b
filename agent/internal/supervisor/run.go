package supervisor

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
)

// run is one command under a supervisor. Nothing of it is kept for the next.
type run struct {
	*supervisor
	Spec
	record recorder
	status Status

	keepers     []*keeper
	keeping     sync.WaitGroup
	initialized *os.File // the FIFO, if there is one
	opened      []int    // descriptors that are closed when the command has started
	given       []int    // the first of its standard files, if an Entry brought them
	terminal    bool     // those are one
}

// execute returns when the command's whole tree has gone.
func (r *run) execute() Exit {
	if r.shuttingDown() { // the command would miss the SIGTERM, and be killed when the time is up
		return fault(errors.New("the machine is shutting down"))
	}
	defer r.tidy()
	if err := errors.Join(r.makePipes(), r.listenForInitialized(), r.writeHostfile()); err != nil {
		return fault(err)
	}
	w := newWatch(r)
	if !r.Idle && !r.Awaits {
		if _, failure := r.start(w.tree, true); failure != nil {
			return *failure
		}
	}
	exit := w.untilGone()
	r.closeOpened() // if no command was started
	for _, k := range r.keepers {
		k.finish()
	}
	r.keeping.Wait()
	for _, k := range r.keepers {
		exit.Written[k.stream] = k.written
	}
	return exit
}

// conclude records an exit. Even rewriting a file can need room on some file systems, and an exit must not be lost.
func (r *run) conclude(exit Exit) error {
	for r.status.Exit = &exit; ; time.Sleep(retryPause) {
		if err := r.record.write(r.status); !errors.Is(err, syscall.ENOSPC) {
			return err
		}
	}
}

func (r *run) shuttingDown() bool {
	return r.ShutdownMark != "" && syscall.Access(r.ShutdownMark, 0) == nil
}

func (r *run) makePipes() error {
	for stream := 0; stream == 0 || stream < streams && r.Attached; stream++ {
		var pipe [2]int
		if err := makePipe(pipe[:], r.Account); err != nil {
			return os.NewSyscallError("making a pipe", err)
		}
		r.keepers = append(r.keepers, &keeper{run: r, stream: stream, pipe: pipe[0]})
		r.opened = append(r.opened, pipe[1])
	}
	return nil
}

func (r *run) listenForInitialized() (err error) {
	if r.Initialized == "" {
		return nil
	}
	if r.initialized, err = makeFIFO(r.Initialized); err != nil {
		return err
	}
	// The job may read it too, and so take what the supervisor has been told is there.
	if err := syscall.SetNonblock(int(r.initialized.Fd()), true); err != nil || r.Account == nil {
		return err
	}
	if err := r.initialized.Chown(r.Account.UID, r.Account.GID); err != nil {
		return fmt.Errorf("giving a FIFO to uid %d: %w", r.Account.UID, err)
	}
	return nil
}

// writeHostfile makes a file that every account may read, and no job can replace.
func (r *run) writeHostfile() error {
	if r.Hostfile == "" {
		return nil
	}
	file, err := os.OpenFile(r.Hostfile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(r.Hosts)
	return errors.Join(err, file.Chmod(0o644), file.Close())
}

func (r *run) closeOpened() {
	closeAll(r.opened...)
	r.opened = nil
}

func (r *run) tidy() {
	r.closeOpened()
	for _, k := range r.keepers {
		k.close()
	}
	_ = r.initialized.Close() // it may be nil
	r.removeTraces()
}

// removeTraces deletes what was made for a command outside the spool. The job's account owns the files, and may have removed them.
func (s *Spec) removeTraces() {
	if s.Cgroup != "" {
		removeCgroup(s.Cgroup)
	}
	for _, file := range [...]string{s.Initialized, s.Hostfile} {
		if file != "" {
			_ = os.Remove(file)
		}
	}
	if s.ScriptDir != "" {
		_ = os.RemoveAll(s.ScriptDir) // which follows no link
	}
}
