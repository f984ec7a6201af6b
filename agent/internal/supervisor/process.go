package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Process is the agent's handle on a supervisor, which may have ended. It keeps its files open, and so
// works even if they are deleted.
type Process struct {
	Spec
	spool Spool
	name  string
	pid   int // 0 if an earlier agent started it

	record, wake, stop *os.File // the last two are nil if the supervisor had ended before it was taken up
}

// Start starts a supervisor under a new name. Given a cgroup, it starts it there.
func (s Spool) Start(name string, spec Spec, cgroup string) (*Process, error) {
	if err := os.Mkdir(s.processDir(name), 0o700); err != nil {
		return nil, err
	}
	p := &Process{Spec: spec, spool: s, name: name}
	if err := p.spawn(cgroup); err != nil {
		return nil, errors.Join(err, p.Remove(false))
	}
	return p, nil
}

func (p *Process) spawn(cgroup string) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = null.Close() }()
	if p.record, err = os.OpenFile(p.path(recordFile), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if err := writeSpec(p.record, p.Spec); err != nil {
		return err
	}
	if err := os.Link(p.path(recordFile), p.spool.recordLink(p.name)); err != nil {
		return err
	}
	// The FIFOs are opened here and inherited, so at no moment does a live supervisor look dead.
	files := []uintptr{null.Fd(), null.Fd(), null.Fd(), p.record.Fd()}
	for _, name := range []string{wakeFile, stopFile} {
		fifo, err := makeFIFO(p.path(name))
		if err != nil {
			return err
		}
		defer func() { _ = fifo.Close() }()
		files = append(files, fifo.Fd())
	}
	if err := p.connect(); err != nil {
		return err
	}
	program, err := executable()
	if err != nil {
		return err
	}
	attributes := &syscall.SysProcAttr{Setsid: true} // away from the agent's terminal and its signals
	if cgroup != "" {
		dir, err := startIn(cgroup, attributes)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Close() }()
	}
	p.pid, err = syscall.ForkExec(program, []string{programName, p.spool.processDir(p.name)},
		&syscall.ProcAttr{Dir: "/", Env: []string{"GOMAXPROCS=1"}, Files: files, Sys: attributes})
	return os.NewSyscallError("starting a supervisor", err)
}

// connect opens the agent's ends of the FIFOs. It fails with ENXIO if no supervisor has the others.
func (p *Process) connect() (err error) {
	if p.stop, err = os.OpenFile(p.path(stopFile), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		p.wake, err = openFIFO(p.path(wakeFile), syscall.O_RDONLY)
	}
	return err
}

// Attach takes up a process that an earlier agent left. If its command was never started, and never
// will be, it forgets it and returns nil.
func (s Spool) Attach(name string) (*Process, error) {
	p := &Process{spool: s, name: name}
	err := p.connect() // before the record is read, so that a dead supervisor's record is final
	alive := err == nil
	if err != nil && !errors.Is(err, syscall.ENXIO) && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if p.record, err = os.Open(p.path(recordFile)); errors.Is(err, fs.ErrNotExist) {
		p.record, err = os.Open(s.recordLink(name))
	}
	var status *Status
	if err == nil {
		p.Spec, status, err = readRecord(p.record)
	}
	switch {
	case unlessAbsent(err) != nil:
		return nil, err
	case !alive && status == nil:
		return nil, p.Remove(false)
	}
	return p, nil
}

// Watch calls news whenever there may be more output or a new Status. It returns once the command's
// whole tree has gone.
func (p *Process) Watch(news func()) Status {
	if p.wake != nil {
		var buffer [512]byte
		for {
			if _, err := p.wake.Read(buffer[:]); err != nil {
				break
			}
			news()
		}
	}
	if p.pid != 0 {
		_, _ = wait(p.pid, nil, 0) // only to reap it: the record has the result
	}
	_, status, err := readRecord(p.record)
	if err == nil && status == nil {
		return Status{Exit: &Exit{Code: CannotStart, StartError: "its supervisor ended before it could record a start in " + string(p.spool), Fault: true}}
	}
	if status = cmp.Or(status, &Status{}); status.Exit == nil {
		killOrphans(p.Spec)
		status.Exit = &Exit{Code: signalCode(syscall.SIGKILL), Lost: true}
	}
	return *status
}

// Status returns the latest that was recorded.
func (p *Process) Status() Status {
	if _, status, _ := readRecord(p.record); status != nil {
		return *status
	}
	return Status{}
}

// Stop sends SIGTERM to the whole tree now and SIGKILL after grace. Repeating it can only shorten the wait.
func (p *Process) Stop(grace time.Duration) {
	if p.stop != nil {
		_, _ = p.stop.WriteString(strconv.FormatInt(int64(grace), 10) + "\n") // it fails only if the supervisor has ended
	}
}

// Remove forgets a process after Watch has returned. Output that is kept stays until the budget needs its room.
func (p *Process) Remove(keepOutput bool) (err error) {
	for _, file := range []*os.File{p.record, p.wake, p.stop} {
		_ = file.Close() // some may be nil
	}
	if p.Cgroup != "" {
		removeCgroup(p.Cgroup)
	}
	if p.Initialized != "" {
		_ = os.Remove(p.Initialized) // the job's account owns it, and may have removed it
	}
	if !keepOutput {
		err = removeDir(p.spool.outputDir(p.name), streamNames[0])
	}
	return errors.Join(err, p.spool.forget(p.name))
}

func (p *Process) path(name string) string { return filepath.Join(p.spool.processDir(p.name), name) }

// makeFIFO opens both ends of a new FIFO, so that reading never meets its end and writing never raises SIGPIPE.
func makeFIFO(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("mkfifo %s: %w", path, err)
	}
	return openFIFO(path, syscall.O_RDWR)
}

// openFIFO does not wait for the other end, but gives a file that blocks: macOS cannot poll for a FIFO's end.
func openFIFO(path string, mode int) (*os.File, error) {
	fd, err := syscall.Open(path, mode|syscall.O_NONBLOCK|syscall.O_CLOEXEC|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	if err := syscall.SetNonblock(fd, false); err != nil {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), nil
}
