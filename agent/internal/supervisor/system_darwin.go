package supervisor

import (
	"errors"
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// confine has nothing to work with: macOS has neither cgroups nor a way to adopt orphans.
func (s *supervisor) confine(*syscall.SysProcAttr) error { return nil }

// give makes the job's account the owner of a FIFO. A nameless pipe has no owner here.
func (s *supervisor) give(pipe *os.File) error {
	if s.Account == nil || pipe.Name() != s.Initialized {
		return nil
	}
	return pipe.Chown(s.Account.UID, s.Account.GID)
}

func startIn(string, *syscall.SysProcAttr) (*os.File, error) { return nil, errors.ErrUnsupported }
