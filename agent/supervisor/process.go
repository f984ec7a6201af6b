package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Process is the agent's handle on a supervisor, which may have ended.
type Process struct {
	Spec
	dir  string
	wake *os.File
	pid  int // 0 if an earlier agent started it
}

// Start makes dir, which must be absolute and must not exist, and starts a supervisor in it.
func Start(dir string, spec Spec) (*Process, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	p := &Process{Spec: spec, dir: dir}
	if err := p.spawn(); err != nil {
		return nil, errors.Join(err, p.Remove())
	}
	return p, nil
}

func (p *Process) spawn() error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = null.Close() }()
	record, err := os.OpenFile(p.path(recordFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = record.Close() }()
	if err := appendLine(record, p.Spec); err != nil {
		return err
	}
	// The FIFOs are opened here and inherited, so at no moment does a live supervisor look dead.
	files := []uintptr{null.Fd(), null.Fd(), null.Fd(), record.Fd()}
	for _, name := range []string{wakeFile, stopFile} {
		fifo, err := makeFIFO(p.path(name))
		if err != nil {
			return err
		}
		defer func() { _ = fifo.Close() }()
		files = append(files, fifo.Fd())
	}
	if p.wake, err = openWake(p.dir); err != nil {
		return err
	}
	program, err := executable()
	if err != nil {
		return err
	}
	p.pid, err = syscall.ForkExec(program, []string{programName, p.dir}, &syscall.ProcAttr{
		Dir:   "/",
		Env:   []string{"GOMAXPROCS=1"},
		Files: files,
		Sys:   &syscall.SysProcAttr{Setsid: true}, // away from the agent's terminal and its signals
	})
	return os.NewSyscallError("fork", err)
}

// Attach takes up a directory that an earlier agent left. If its command was never started, and never
// will be, it removes the directory and returns nil.
func Attach(dir string) (*Process, error) {
	p := &Process{dir: dir}
	alive := p.send("") == nil // before the record is read, so that a dead supervisor's record is final
	spec, status, err := readRecord(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if !alive && status == nil {
		return nil, os.RemoveAll(dir)
	}
	p.Spec = spec
	if alive {
		p.wake, err = openWake(dir)
	}
	return p, err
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
	status := p.Status()
	if status.Exit == nil {
		killOrphans(p.Spec)
		status.Exit = &Exit{Code: signalCode(syscall.SIGKILL), Lost: true}
	}
	return status
}

// Status returns the latest that was recorded.
func (p *Process) Status() Status {
	if _, status, _ := readRecord(p.dir); status != nil {
		return *status
	}
	return Status{}
}

// Stop sends SIGTERM to the whole tree now and SIGKILL after grace. Repeating it can only shorten the wait.
func (p *Process) Stop(grace time.Duration) error {
	err := p.send(strconv.FormatInt(int64(grace), 10) + "\n")
	if errors.Is(err, syscall.ENXIO) || errors.Is(err, syscall.EPIPE) {
		return nil // it has ended
	}
	return err
}

func (p *Process) send(line string) error {
	stop, err := os.OpenFile(p.path(stopFile), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = stop.Close() }()
	_, err = stop.WriteString(line)
	return err
}

// Remove forgets a process after Watch has returned.
func (p *Process) Remove() error {
	if p.wake != nil {
		_ = p.wake.Close()
	}
	if p.Cgroup != "" {
		removeCgroup(p.Cgroup)
	}
	if p.Initialized != "" {
		_ = os.Remove(p.Initialized) // the job's account owns it, and may have removed it
	}
	return os.RemoveAll(p.dir)
}

func (p *Process) path(name string) string { return filepath.Join(p.dir, name) }

// makeFIFO opens both ends of a new FIFO, so that reading never meets its end and writing never raises SIGPIPE.
func makeFIFO(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("mkfifo %s: %w", path, err)
	}
	return openFIFO(path, syscall.O_RDWR)
}

func openWake(dir string) (*os.File, error) {
	return openFIFO(filepath.Join(dir, wakeFile), syscall.O_RDONLY)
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
