package embedded

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// shutdownPatience is how long each way of stopping Postgres gets before the next.
const shutdownPatience = 30 * time.Second

// process is a running Postgres program.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // set before done closes
}

// spawn starts a program on the cluster directory dir, which it and all its
// children keep open as descriptor 3.
func (c *cluster) spawn(program string, dir *os.File, output io.Writer, args []string) (*process, error) {
	path := dir.Name()
	if c.account != nil {
		path = inheritedDir(path)
	}
	cmd := exec.Command(filepath.Join(c.bin, program), append([]string{"-D", path}, args...)...)
	cmd.Dir = "/"
	// Neither the admin token nor PG* variables meant for another database get through.
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{dir}
	// In its own group it misses the terminal's Ctrl-C, and so outlasts the last commit.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: c.account}
	stopWithParent(cmd.SysProcAttr)

	p := &process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent-death signal fires when the starting thread ends, so keep the thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		if c.account != nil {
			return nil, fmt.Errorf("running the database as user id %d: %w", c.account.Uid, err)
		}
		return nil, err
	}
	return p, nil
}

// shutDown asks for a fast shutdown, then an immediate one, then kills. None loses a commit.
func (p *process) shutDown() error {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(signal) // fails only if it has already gone
		select {
		case <-p.done:
			return nil
		case <-time.After(shutdownPatience):
		}
	}
	return fmt.Errorf("the embedded database (process %d) would not stop", p.cmd.Process.Pid)
}
