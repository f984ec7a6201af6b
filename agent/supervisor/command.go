package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// CannotStart is the exit code of a command that could not be started, and NotFound that of one that does not exist, as in a shell.
const (
	CannotStart = 126
	NotFound    = 127
)

func startFailure(err error) Exit {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Exit{Code: NotFound, StartError: err.Error()}
	}
	return Exit{Code: CannotStart, StartError: err.Error()}
}

func (s *supervisor) start(output *os.File) (pid int, err error) {
	if err := s.give(output); err != nil { // or it could not open /dev/stdout
		return 0, err
	}
	attributes := &syscall.SysProcAttr{Setsid: true} // so that the supervisor does not share its CPU weight
	if err := s.confine(attributes); err != nil {
		return 0, err
	}
	if a := s.Account; a != nil {
		attributes.Credential = &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID)}
		for _, group := range a.Groups {
			attributes.Credential.Groups = append(attributes.Credential.Groups, uint32(group))
		}
	}
	program, err := s.findAsAccount()
	if err != nil {
		return 0, err
	}
	pid, err = syscall.ForkExec(program, s.Command, &syscall.ProcAttr{
		Env:   s.Env,
		Files: []uintptr{os.Stdin.Fd(), output.Fd(), output.Fd()},
		Sys:   attributes,
	})
	if errors.Is(err, syscall.ENOENT) {
		return 0, fmt.Errorf("%s: its interpreter is missing: %w", program, err)
	} else if err != nil {
		return 0, fmt.Errorf("%s: %w", program, err)
	}
	return pid, nil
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
