package supervisor

import (
	"crypto/rand"
	"errors"
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

func startLax(program string, arguments []string, attributes *syscall.ProcAttr) (pid int, err error) {
	return syscall.ForkExec(program, arguments, attributes)
}

func endLaxness() {}

// confine has nothing to work with: macOS has neither cgroups nor a way to adopt orphans.
func (r *run) confine(*syscall.SysProcAttr) error { return nil }

func startIn(string, *syscall.SysProcAttr) (int, error) { return 0, errors.ErrUnsupported }

// makePipe has no owner to set: a nameless pipe has none here.
func makePipe(ends []int, _ *Account) error {
	err := syscall.Pipe(ends)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return err
}

// actAs changes the supervisor's effective ids.
func actAs(a *Account) error {
	return errors.Join(syscall.Setgroups(a.Groups), syscall.Setegid(a.GID), syscall.Seteuid(a.UID))
}

func actAsRoot() error {
	return errors.Join(syscall.Seteuid(0), syscall.Setegid(0), syscall.Setgroups([]int{0}))
}

func askForExit(*syscall.SysProcAttr, *int) {}

const maxrssUnit = 1

func ownPeak() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Maxrss
}

// shortPath returns a short name for a directory, which holds until release.
func shortPath(dir string) (path string, release func(), err error) {
	path = "/tmp/berth-door-" + rand.Text()
	return path, func() { _ = os.Remove(path) }, os.Symlink(dir, path)
}
