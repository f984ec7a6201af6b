package supervisor

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable names the running program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// confine arranges that nothing the command starts can leave the supervisor's sight, or its cgroup.
func (s *supervisor) confine(attributes *syscall.SysProcAttr) (err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot adopt orphans: %w", err)
	}
	attributes.Pdeathsig = syscall.SIGKILL // tied to this thread, which is the main one during init
	if s.Cgroup != "" {
		if err = makeCgroup(&s.Spec); err == nil {
			s.cgroup, err = startIn(s.Cgroup, attributes)
		}
	}
	return err
}

// startIn has a process start in a cgroup, whose directory must stay open until it has.
func startIn(cgroup string, attributes *syscall.SysProcAttr) (*os.File, error) {
	dir, err := os.Open(cgroup)
	if err == nil {
		attributes.UseCgroupFD, attributes.CgroupFD = true, int(dir.Fd())
	}
	return dir, err
}

// give makes the job's account the owner of a pipe.
func (s *supervisor) give(pipe *os.File) error {
	if s.Account == nil {
		return nil
	}
	return pipe.Chown(s.Account.UID, s.Account.GID)
}
