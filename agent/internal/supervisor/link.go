package supervisor

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// link is the agent's hold on a supervisor, which may have ended. It keeps its files open, and so
// works even if they are deleted.
type link struct {
	spool Spool
	dir   string // its name
	pid   int    // 0 if an earlier agent started it

	record     *os.File
	wake, stop *os.File // nil if the supervisor had ended before it was taken up
	work       *os.File // nil if an earlier agent started it

	specSize             int64 // 0 if an earlier agent started it
	commands             int   // how many it has finished with
	spent                bool  // it takes no more
	startedAt, idleSince time.Time
}

// spawn starts a supervisor with its first command. Given a cgroup, it starts it there.
func (s Spool) spawn(spec *Spec, cgroup string) (*link, error) {
	l := &link{spool: s, dir: "supervisor-" + rand.Text()[:12], startedAt: time.Now()}
	if err := os.Mkdir(s.supervisorDir(l.dir), 0o700); err != nil {
		return nil, err
	}
	if err := l.spawn(spec, cgroup); err != nil {
		return nil, errors.Join(err, l.retire())
	}
	return l, nil
}

func (l *link) spawn(spec *Spec, cgroup string) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = null.Close() }()
	if l.record, err = os.OpenFile(l.path(recordFile), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	if err := os.Link(l.path(recordFile), l.spool.recordLink(l.dir)); err != nil {
		return err
	}
	// The FIFOs are opened here and inherited, so at no moment does a live supervisor look dead.
	files := []uintptr{null.Fd(), null.Fd(), null.Fd(), l.record.Fd()}
	for _, name := range []string{wakeFile, stopFile} {
		fifo, err := makeFIFO(l.path(name))
		if err != nil {
			return err
		}
		defer func() { _ = fifo.Close() }()
		files = append(files, fifo.Fd())
	}
	var work *os.File
	if work, l.work, err = os.Pipe(); err != nil {
		return err
	}
	defer func() { _ = work.Close() }()
	door, err := makeDoor(l.spool.supervisorDir(l.dir))
	if err != nil {
		return err
	}
	defer closeAll(door)
	if err := errors.Join(l.connect(), l.assign(spec)); err != nil {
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
		defer func() { _ = syscall.Close(dir) }()
	}
	// With a second processor, copying output never waits for the runtime to notice that the main thread is asleep.
	l.pid, err = startLax(program, []string{programName, l.spool.supervisorDir(l.dir)},
		&syscall.ProcAttr{Dir: "/", Env: []string{"GOMAXPROCS=2"}, Files: append(files, work.Fd(), uintptr(door)), Sys: attributes})
	return os.NewSyscallError("starting a supervisor", err)
}

// connect opens the agent's ends of the FIFOs. It fails with ENXIO if no supervisor has the others.
func (l *link) connect() (err error) {
	if l.stop, err = os.OpenFile(l.path(stopFile), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		l.wake, err = openFIFO(l.path(wakeFile), syscall.O_RDONLY, runtime.GOOS == "darwin") // which cannot poll for a FIFO's end
	}
	return err
}

// assign gives the supervisor a command. After an error it has not been started, and never will be.
func (l *link) assign(spec *Spec) (err error) {
	if l.specSize, err = writeSpec(l.record, spec, l.specSize); err == nil {
		_, err = l.work.Write(binary.BigEndian.AppendUint32(nil, uint32(l.specSize)))
	}
	return err
}

// intact reports whether the record still has both of its names.
func (l *link) intact() bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(l.record.Fd()), &stat) == nil && stat.Nlink == 2
}

// tell never waits: the FIFO is full, or closed, only if the supervisor is stuck or has ended.
func (l *link) tell(line []byte) {
	if l.stop == nil {
		return
	}
	if conn, err := l.stop.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = syscall.Write(int(fd), append(line, '\n')) })
	}
}

// retire ends a supervisor that has no command, and deletes its directory.
func (l *link) retire() error {
	for _, file := range []*os.File{l.work, l.record, l.wake, l.stop} {
		_ = file.Close() // some may be nil
	}
	if l.pid != 0 {
		go func() { _, _ = wait(l.pid, nil, 0, nil) }()
	}
	return l.spool.forget(l.dir)
}

func (l *link) path(name string) string { return filepath.Join(l.spool.supervisorDir(l.dir), name) }

// makeFIFO opens both ends of a new FIFO, so that reading never meets its end and writing never raises SIGPIPE.
func makeFIFO(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("mkfifo %s: %w", path, err)
	}
	return openFIFO(path, syscall.O_RDWR, true)
}

// openFIFO does not wait for the other end. Reading a blocking one takes a thread.
func openFIFO(path string, mode int, blocking bool) (*os.File, error) {
	fd, err := syscall.Open(path, mode|syscall.O_NONBLOCK|syscall.O_CLOEXEC|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	if err := syscall.SetNonblock(fd, !blocking); err != nil {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), nil
}
