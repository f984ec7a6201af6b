package supervisor

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// executable names the running program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// How late the kernel may let a thread's timers run.
const (
	usualSlack = 50 * time.Microsecond
	laxSlack   = 20 * time.Millisecond
)

// startLax starts a supervisor whose threads have lax timers. Whenever a Go program wakes, its runtime's
// monitor looks round every 20 µs, which would be a third of what a supervisor spends on a short command.
func startLax(program string, arguments []string, attributes *syscall.ProcAttr) (pid int, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer endLaxness()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(laxSlack), 0, 0, 0) // it only saves time
	return syscall.ForkExec(program, arguments, attributes)
}

// endLaxness is for the calling thread, and so for the commands that it starts.
func endLaxness() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(usualSlack), 0, 0, 0) }

// confine arranges that nothing the command starts can leave the supervisor's sight, or its cgroup.
func (r *run) confine(attributes *syscall.SysProcAttr) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot adopt orphans: %w", err)
	}
	attributes.Pdeathsig = syscall.SIGKILL // tied to this thread, which is the main one during init
	if r.Cgroup == "" {
		return nil
	}
	if err := makeCgroup(&r.Spec); err != nil {
		return err
	}
	dir, err := startIn(r.Cgroup, attributes)
	if err == nil {
		r.opened = append(r.opened, dir)
	}
	return err
}

// startIn has a process start in a cgroup, whose directory must stay open until it has.
func startIn(cgroup string, attributes *syscall.SysProcAttr) (dir int, err error) {
	if dir, err = syscall.Open(cgroup, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err != nil {
		return 0, fmt.Errorf("open %s: %w", cgroup, err)
	}
	attributes.UseCgroupFD, attributes.CgroupFD = true, dir
	return dir, nil
}

// makePipe gives the pipe to the job's account, which could otherwise not open /dev/stdout.
func makePipe(ends []int, owner *Account) error {
	if err := syscall.Pipe2(ends, syscall.O_CLOEXEC); err != nil || owner == nil {
		return err
	}
	if err := syscall.Fchown(ends[1], owner.UID, owner.GID); err != nil {
		return errors.Join(err, syscall.Close(ends[0]), syscall.Close(ends[1]))
	}
	return nil
}

// actAs changes the effective ids of the calling thread only. Package syscall would stop every thread for each change.
func actAs(a *Account) error {
	return errors.Join(unix.Setgroups(a.Groups), setEffective(unix.SYS_SETRESGID, a.GID), setEffective(unix.SYS_SETRESUID, a.UID))
}

func actAsRoot() error {
	return errors.Join(setEffective(unix.SYS_SETRESUID, 0), setEffective(unix.SYS_SETRESGID, 0), unix.Setgroups(nil))
}

func setEffective(call uintptr, id int) error {
	const unchanged = ^uintptr(0)
	if _, _, errno := syscall.RawSyscall(call, unchanged, uintptr(id), unchanged); errno != 0 {
		return errno
	}
	return nil
}

// askForExit has a new process come with a descriptor that is readable once it has ended. Before Linux 5.3 it stays -1.
func askForExit(attributes *syscall.SysProcAttr, fd *int) {
	if pollsProcesses() {
		attributes.PidFD = fd
	}
}

// pollsProcesses goes by pidfd_open, which came with the polling of such descriptors.
var pollsProcesses = sync.OnceValue(func() bool {
	fd, err := unix.PidfdOpen(os.Getpid(), 0)
	return err == nil && syscall.Close(fd) == nil
})

const maxrssUnit = 1 << 10

// ownPeak does not ask getrusage, which would answer with the agent's size.
func ownPeak() (size int64) {
	status, _ := readProc(os.Getpid(), "status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &size)
	return size << 10
}

// shortPath returns a short name for a directory, which holds until release.
func shortPath(dir string) (path string, release func(), err error) {
	file, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d", file.Fd()), func() { _ = file.Close() }, nil
}
