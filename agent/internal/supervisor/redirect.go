package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// openPatience is how long a file system gets to open a job's output file.
const openPatience = time.Minute

// redirect returns the command's standard output and standard error. It needs the job's account, directory and umask.
func (r *run) redirect() (stdout, stderr int, err error) {
	stdout, stderr = r.opened[0], r.opened[len(r.keepers)-1]
	// These two would name the supervisor's own.
	standard := func(file Redirect) bool {
		return file.Path == "" || file.Path == "/dev/stdout" || file.Path == "/dev/stderr"
	}
	if !standard(r.Stdout) {
		if stdout, err = r.openOutput(r.Stdout); err != nil {
			return 0, 0, err
		}
		stderr = stdout
	}
	if !standard(r.Stderr) && r.Stderr.Path != r.Stdout.Path {
		stderr, err = r.openOutput(r.Stderr)
	}
	return stdout, stderr, err
}

// openOutput always appends, so that streams and processes that share a file overwrite nothing.
func (r *run) openOutput(file Redirect) (int, error) {
	name := file.Path
	if dir, err := syscall.Getwd(); err == nil && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	unwritable := func(why error) error { return fmt.Errorf("its output file %s cannot be written: %w", name, why) }

	// A call that hangs cannot be taken back, so the supervisor ends with it.
	giveUp := time.AfterFunc(openPatience, func() {
		r.removeTraces()
		_ = r.conclude(*refusal(unwritable(fmt.Errorf("its file system gave no answer within %s", openPatience))))
		wake(wakeSpent)
		syscall.Exit(1)
	})
	flags := syscall.O_WRONLY | syscall.O_CREAT | syscall.O_APPEND | syscall.O_NONBLOCK | syscall.O_NOCTTY | syscall.O_CLOEXEC
	if file.Truncate {
		flags |= syscall.O_TRUNC
	}
	if file.MakeDir {
		_ = os.MkdirAll(filepath.Dir(file.Path), 0o777) // the open fails too
	}
	fd, err := syscall.Open(file.Path, flags, 0o666)
	for errors.Is(err, syscall.EINTR) {
		fd, err = syscall.Open(file.Path, flags, 0o666)
	}
	if !giveUp.Stop() {
		select {}
	}
	switch {
	case errors.Is(err, syscall.ENXIO):
		return 0, unwritable(errors.New("it is a FIFO that nothing reads, a socket or a missing device"))
	case errors.Is(err, syscall.ENOENT):
		return 0, unwritable(fmt.Errorf("its directory must exist already: %w", err))
	case err != nil:
		return 0, unwritable(err)
	}
	r.opened = append(r.opened, fd)
	return fd, os.NewSyscallError("fcntl", syscall.SetNonblock(fd, false))
}
