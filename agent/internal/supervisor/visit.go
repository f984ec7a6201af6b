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

// Visit is the agent's handle on an Entry.
type Visit struct {
	// Outputs are its standard output and its standard error, or only its terminal.
	Outputs []io.Reader

	conn     *os.File
	answers  *bufio.Reader
	input    *os.File
	files    []*os.File
	terminal bool
	ended    atomic.Bool
}

// Enter asks the supervisor to start a command beside its own. A terminal has the size given.
func (p *Process) Enter(e Entry, size unix.Winsize) (*Visit, error) {
	v, open := &Visit{terminal: e.Terminal}, (*Visit).openPipes
	if e.Terminal {
		open = (*Visit).openTerminal
	}
	files := [knockFiles]int{-1, -1, -1, -1}
	err := open(v, &files, p.Account)
	defer func() {
		if closeAll(files[standardInput]); !e.Terminal {
			closeAll(files[standardOutput:]...)
		}
	}()
	if v.Resize(size); err == nil {
		v.conn, err = sendKnock(p.spool.supervisorDir(p.dir), knock{p.Name, e}, files)
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	v.answers = bufio.NewReader(v.conn)
	return v, nil
}

// keep takes the agent's end of a file, so that closing it interrupts whoever waits on it.
func (v *Visit) keep(fd int) *os.File {
	_ = syscall.SetNonblock(fd, true) // it is known to be open
	v.files = append(v.files, os.NewFile(uintptr(fd), "stream"))
	return v.files[len(v.files)-1]
}

func (v *Visit) openPipes(files *[knockFiles]int, owner *Account) error {
	for i := standardInput; i <= standardError; i++ {
		var pipe [2]int
		if err := makePipe(pipe[:], owner); err != nil {
			return os.NewSyscallError("making a pipe", err)
		} else if i == standardInput {
			files[i], files[heldInput], v.input = pipe[0], pipe[1], v.keep(pipe[1])
		} else {
			files[i], v.Outputs = pipe[1], append(v.Outputs, &visitOutput{v, v.keep(pipe[0]), lastBytes})
		}
	}
	return nil
}

func (v *Visit) openTerminal(files *[knockFiles]int, owner *Account) error {
	near, far, err := pty.Open()
	if err != nil {
		return err
	}
	defer func() { _, _ = near.Close(), far.Close() }()
	if owner != nil {
		if err := far.Chown(owner.UID, -1); err != nil {
			return err
		}
	}
	if files[heldInput], err = unix.FcntlInt(near.Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return err
	}
	v.input = v.keep(files[heldInput])
	v.Outputs = []io.Reader{&visitOutput{v, v.input, lastBytes}}
	files[standardInput], err = unix.FcntlInt(far.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	files[standardOutput], files[standardError] = files[standardInput], files[standardInput]
	return err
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
	for ; ; started() {
		var status Status
		if line, err := v.answers.ReadBytes('\n'); err != nil {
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

// GiveUp has Wait fail unless an answer has come. It is for when the supervisor has finished with its own command.
func (v *Visit) GiveUp() {
	if conn, err := v.conn.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RD) })
	}
}
