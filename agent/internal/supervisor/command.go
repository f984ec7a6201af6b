package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// CannotStart is the exit code of a command that could not be started, and NotFound that of one that does not exist, as in a shell.
const (
	CannotStart = 126
	NotFound    = 127
)

// fault is the exit of a command that the machine could not start.
func fault(err error) Exit { return Exit{Code: CannotStart, StartError: brief(err), Fault: true} }

// refusal is the exit of a command that could not start for a reason of its own.
func refusal(err error) *Exit {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &Exit{Code: NotFound, StartError: brief(err)}
	}
	return &Exit{Code: CannotStart, StartError: brief(err)}
}

// brief keeps both ends of a long error, since the reason comes last, after a path of any length.
func brief(err error) string {
	const most = 600
	text := err.Error()
	if len(text) > most {
		text = text[:most/2] + "…" + text[len(text)-most/2:]
	}
	return strings.ToValidUTF8(text, "?")
}

// machineErrors are those of starting a process that do not depend on what it runs.
var machineErrors = []syscall.Errno{syscall.EAGAIN, syscall.ENFILE, syscall.EMFILE, syscall.ENOSYS, syscall.EBUSY, syscall.EOPNOTSUPP, syscall.EBADF, syscall.ENODEV}

func (s *supervisor) start(stdout, stderr *os.File) (pid int, failure *Exit) {
	attributes := &syscall.SysProcAttr{Setsid: true} // so that the supervisor does not share its CPU weight
	if err := s.confine(attributes); err != nil {
		return 0, new(fault(err))
	}
	if a := s.Account; a != nil {
		attributes.Credential = &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID)}
		for _, group := range a.Groups {
			attributes.Credential.Groups = append(attributes.Credential.Groups, uint32(group))
		}
	}
	program, err := s.findAsAccount()
	if err != nil {
		return 0, refusal(err)
	}
	own := syscall.Umask(s.Umask)
	pid, err = syscall.ForkExec(program, s.Command, &syscall.ProcAttr{
		Env:   s.Env,
		Files: []uintptr{os.Stdin.Fd(), stdout.Fd(), stderr.Fd()},
		Sys:   attributes,
	})
	syscall.Umask(own)
	switch errno, _ := errors.AsType[syscall.Errno](err); {
	case err == nil:
		return pid, nil
	case errno == syscall.EAGAIN && s.Account != nil && !s.Account.Shared && canFork():
		return 0, refusal(errors.New("its account has as many processes as it may on this machine (ulimit -u)"))
	case slices.Contains(machineErrors, errno):
		return 0, new(fault(os.NewSyscallError("starting a process", err))) // everyone may read a fault, so it does not name the program
	case errno == syscall.ENOENT:
		return 0, refusal(fmt.Errorf("%s: its interpreter is missing: %w", program, err))
	}
	return 0, refusal(fmt.Errorf("%s: %w", program, err))
}

// canFork tells the machine's want of processes from an account's, by starting what cannot be run.
func canFork() bool {
	_, err := syscall.ForkExec("/", []string{"/"}, nil)
	return !errors.Is(err, syscall.EAGAIN)
}

// findAsAccount touches the job's paths with no more rights than the job has. The supervisor itself stays
// root, so that the job cannot signal it.
func (s *supervisor) findAsAccount() (string, error) {
	a := s.Account
	if a == nil {
		return s.find()
	}
	if err := errors.Join(syscall.Setgroups(a.Groups), syscall.Setegid(a.GID), syscall.Seteuid(a.UID)); err != nil {
		return "", fmt.Errorf("cannot become uid %d: %w", a.UID, err)
	}
	program, err := s.find()
	return program, errors.Join(err, syscall.Seteuid(0), syscall.Setegid(0))
}

// find enters the working directory and returns the program to run.
func (s *supervisor) find() (string, error) {
	if syscall.Chdir(s.Home) != nil {
		if err := os.Chdir("/tmp"); err != nil {
			return "", err
		}
	}
	if s.Workdir != "" {
		if err := syscall.Chdir(s.Workdir); err != nil {
			return "", fmt.Errorf("working directory %s: %w", s.Workdir, err)
		}
	}
	for _, entry := range s.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			if err := os.Setenv("PATH", path); err != nil {
				return "", err
			}
		}
	}
	program, err := exec.LookPath(s.Command[0])
	switch {
	case err == nil, errors.Is(err, exec.ErrDot): // the job's own PATH asked for that
		return program, nil
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s: %w (%s)", s.Command[0], exec.ErrNotFound, os.Getenv("PATH"))
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return "", fmt.Errorf("%s: %w", s.Command[0], err)
}
