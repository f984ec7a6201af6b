package supervisor

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"
)

// ErrEnded refuses an entry that comes too late.
var ErrEnded = errors.New("the job's process has ended, or is being stopped")

// Visit is a handle on an Entry, for the agent or for a client's stream.
type Visit struct {
	// Outputs are its standard output and its standard error, or only its terminal.
	Outputs []io.Reader

	conn     *os.File
	input    *os.File
	files    []*os.File
	terminal bool
	ended    atomic.Bool
}

// Enter asks the supervisor to start a command beside its own.
func (p *Process) Enter(e Entry) (*Visit, error) {
	v, files, err := newVisit(e.Terminal, unix.Winsize{}, p.Account)
	if err != nil {
		return nil, err
	}
	defer closeAll(files...)
	if v.conn, err = sendKnock(p.spool.supervisorDir(p.dir), knock{Name: p.Name, Entry: e}, files); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// newVisit also returns the files for a knock, which are the caller's to close.
func newVisit(terminal bool, size unix.Winsize, owner *Account) (v *Visit, files []int, err error) {
	v = &Visit{terminal: terminal}
	if terminal {
		files, err = v.openTerminal(owner)
	} else {
		files, err = v.openPipes(owner)
	}
	if err != nil {
		v.Close()
		closeAll(files...)
		return nil, nil, err
	}
	v.Resize(size)
	return v, files, nil
}

// keep takes the near end of a file, so that closing it interrupts whoever waits on it.
func (v *Visit) keep(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // it is known to be open
	v.files = append(v.files, os.NewFile(uintptr(fd), "stream"))
	return v.files[len(v.files)-1]
}

// duplicate adds a copy of each descriptor to a list.
func duplicate(list []int, fds ...uintptr) ([]int, error) {
	for _, fd := range fds {
		other, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return list, os.NewSyscallError("dup", err)
		}
		list = append(list, other)
	}
	return list, nil
}

func (v *Visit) openPipes(owner *Account) (files []int, err error) {
	for i := standardInput; i <= standardError && err == nil; i++ {
		var pipe [2]int
		if err := makePipe(pipe[:], owner); err != nil {
			return files, os.NewSyscallError("making a pipe", err)
		} else if i > standardInput {
			files, v.Outputs = append(files, pipe[1]), append(v.Outputs, &visitOutput{v, v.keep(pipe[0]), lastBytes})
			continue
		}
		files, err = duplicate(nil, uintptr(pipe[1]))
		files, v.input = append(files, pipe[0]), v.keep(pipe[1])
	}
	return files, err
}

func (v *Visit) openTerminal(owner *Account) (files []int, err error) {
	near, far, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = near.Close(), far.Close() }()
	if owner != nil {
		if err := far.Chown(owner.UID, -1); err != nil {
			return nil, err
		}
	}
	if files, err = duplicate(nil, near.Fd(), far.Fd(), far.Fd(), far.Fd(), near.Fd()); err != nil {
		return files, err
	}
	v.input = v.keep(files[knockFiles])
	v.Outputs = []io.Reader{&visitOutput{v, v.input, lastBytes}}
	return files[:knockFiles], nil
}

// visitOutput ends soon after its command does, even if something that that has left running still holds it open.
type visitOutput struct {
	*Visit
	file *os.File
	left int // of what is read after the end
}

func (o *visitOutput) Read(p []byte) (int, error) {
	if o.ended.Load() {
		_ = o.file.SetReadDeadline(time.Now().Add(drainTime))
	}
	n, err := o.file.Read(p)
	if o.ended.Load() {
		o.left -= max(n, lastBytes/1024)
	}
	if err != nil || o.left <= 0 { // a terminal's end is EIO
		err = io.EOF
	}
	return n, err
}

// Wait calls started if the command starts, and returns how it ended. It fails if the supervisor has gone, or after Close.
func (v *Visit) Wait(started func()) (Exit, error) {
	defer func() {
		v.ended.Store(true)
		for _, file := range v.files {
			_ = file.SetReadDeadline(time.Now().Add(drainTime))
		}
	}()
	for answers := bufio.NewReader(v.conn); ; started() {
		var status Status
		if line, err := answers.ReadBytes('\n'); err != nil {
			return Exit{}, err
		} else if err := json.Unmarshal(line, &status); err != nil {
			return Exit{}, err
		} else if status.Exit != nil {
			return *status.Exit, nil
		}
	}
}

// Write gives the command input. Nothing at all is the end of it.
func (v *Visit) Write(data []byte) (int, error) {
	switch {
	case len(data) > 0:
		return v.input.Write(data)
	case v.terminal:
		_, err := v.input.WriteString("\x04\x04") // Ctrl-D, of which the first may only end a line
		return 0, err
	}
	_, err := v.conn.Write([]byte{endOfInput})
	return 0, errors.Join(err, v.input.Close())
}

// Signal sends a signal to the command's process group.
func (v *Visit) Signal(signal syscall.Signal) {
	if signal != endOfInput {
		_, _ = v.conn.Write([]byte{byte(signal)}) // it may have just ended
	}
}

// Resize does nothing unless there is a terminal.
func (v *Visit) Resize(size unix.Winsize) {
	if conn, err := v.input.SyscallConn(); err == nil && v.terminal {
		_ = conn.Control(func(fd uintptr) { _ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &size) })
	}
}

// Close kills the command and all that it started, unless it has ended.
func (v *Visit) Close() {
	_ = v.conn.Close() // it may be nil
	for _, file := range v.files {
		_ = file.Close()
	}
}
