package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/cmd/berth/internal/terminal"
	"github.com/berth/berth/nodepool/quantity"
)

// exit is how a process ended.
type exit struct {
	code    int // 128+n for signal n
	signal  syscall.Signal
	trouble error // what the code does not tell
}

func exitOf(state *os.ProcessState) exit {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return exit{code: 128 + int(status.Signal()), signal: status.Signal()}
	}
	return exit{code: state.ExitCode()}
}

// unstarted has the error's number for a code, as in Slurm.
func unstarted(missing bool, err error) exit {
	if missing {
		return exit{code: int(syscall.ENOENT), trouble: err}
	}
	return exit{code: int(syscall.EACCES), trouble: err}
}

func (e exit) with(trouble error) exit {
	if trouble != nil {
		e.code, e.trouble = max(e.code, 1), trouble
	}
	return e
}

func (e exit) err() error {
	if e.code == 0 {
		return nil
	}
	return exitCode(e.code)
}

func (e exit) String() string {
	if e.trouble != nil {
		return e.trouble.Error()
	} else if e.signal != 0 {
		return strings.ToUpper(e.signal.String()[:1]) + e.signal.String()[1:]
	}
	return fmt.Sprintf("Exited with exit code %d", e.code)
}

// runHere runs a task as srun's child, which needs no server and so outlasts any outage. Ending ctx kills it.
func (st *step) runHere(ctx context.Context, t task, s streams, signals <-chan syscall.Signal) exit {
	for name, value := range st.env {
		if _, stated := t.env[name]; option.Withheld(name) && !option.Secret(name) || !stated && slices.Contains([]string{"PATH", "HOME", "USER", "LOGNAME"}, name) {
			t.env[name] = value
		}
	}
	if t.devices != nil {
		t.env["CUDA_VISIBLE_DEVICES"] = t.visible(st.env.ownGPUs())
	}
	child := &exec.Cmd{Path: st.program(), Args: st.words, Env: t.env.list(), Dir: st.Job.Workdir, Stdout: s.out, Stderr: s.err}
	grouped := !st.PTY || t.rank > 0 // the terminal's task stays in its foreground group
	if child.SysProcAttr = (&syscall.SysProcAttr{Setpgid: grouped}); s.in != nil {
		child.Stdin = s.in
	}
	runtime.LockOSThread() // so that the thread outlives the task
	defer runtime.UnlockOSThread()
	dieWithSrun(child.SysProcAttr)
	finishCopying, err := startPiped(child)
	if err != nil {
		return unstarted(errors.Is(err, fs.ErrNotExist), fmt.Errorf("execve(): %s: %w", st.words[0], cmp.Or(errors.Unwrap(err), err)))
	}
	target, ended := child.Process.Pid, make(chan struct{})
	if grouped {
		target = -target
	}
	go func() {
		defer close(ended)
		_ = child.Wait() // its state says all
	}()
	for killed := ctx.Done(); ; {
		select {
		case s := <-signals:
			if grouped || s != syscall.SIGINT && s != syscall.SIGQUIT { // the keyboard's have reached it
				_ = syscall.Kill(target, s)
			}
		case <-killed:
			_, killed = syscall.Kill(target, syscall.SIGKILL), nil
		case <-ended:
			if grouped {
				_ = syscall.Kill(target, syscall.SIGKILL) // what a task leaves behind ends with it
			}
			return exitOf(child.ProcessState).with(finishCopying())
		}
	}
}

// program finds a step's. As in Slurm, one that is not on the PATH may be in the working directory.
func (st *step) program() string {
	if path, err := exec.LookPath(st.words[0]); err == nil && !strings.Contains(st.words[0], "/") {
		return path
	}
	return st.path(st.words[0])
}

// startPiped starts a child with pipes of its own for the outputs that are not files. With those of exec, Wait would
// wait for whatever the child leaves behind. Once the child has ended, finish copies what they hold and no more.
func startPiped(child *exec.Cmd) (finish func() error, _ error) {
	var copying errgroup.Group
	var pipes []*os.File
	for _, stream := range []*io.Writer{&child.Stdout, &child.Stderr} {
		lines := *stream
		if _, direct := lines.(*os.File); direct {
			continue
		}
		from, to, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer func() { _ = to.Close() }()
		*stream, pipes = to, append(pipes, from)
		copying.Go(func() error {
			_, err := io.Copy(lines, from)
			if errors.Is(err, os.ErrDeadlineExceeded) {
				err = drain(lines, from)
			}
			return cmp.Or(err, from.Close())
		})
	}
	return func() error {
		for _, pipe := range pipes {
			_ = pipe.SetReadDeadline(time.Now()) // it fails if the pipe has been read to its end
		}
		return copying.Wait()
	}, child.Start()
}

// drain copies what a pipe holds, which one read gives, without waiting for more.
func drain(to io.Writer, pipe *os.File) error {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	held, length := make([]byte, quantity.MiB), 0 // the most that a pipe can be made to hold
	if err := raw.Control(func(fd uintptr) { length, _ = unix.Read(int(fd), held) }); err != nil || length <= 0 {
		return err
	}
	_, err = to.Write(held[:length])
	return err
}

// runThere runs a task beside another of the job's processes. Ending ctx kills it.
func (c *command) runThere(ctx context.Context, st *step, t task, s streams, gpus []string, signals <-chan syscall.Signal) exit {
	if t.devices != nil {
		t.env["CUDA_VISIBLE_DEVICES"] = t.visible(gpus)
	}
	entry := client.Exec{Job: st.job, Task: st.task, Process: int32(t.node), Stdout: s.out, Stderr: s.err}
	// Inside the job, its signals come by way of this srun.
	entry.Entry = client.Entry{Command: st.words, Env: t.env, OnlyEnv: true, Workdir: st.Job.Workdir, Shielded: st.ownNode() >= 0}
	if s.in != nil {
		entry.Stdin = s.in
	}
	var result client.EntryExit
	var err error
	if st.PTY && t.rank == 0 {
		result, err = terminal.Run(ctx, c.api, entry)
	} else {
		result, err = c.enter(ctx, entry, signals)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return exit{code: 128 + int(syscall.SIGKILL), signal: syscall.SIGKILL}
	case err != nil:
		return exit{}.with(err)
	case result.Unstarted:
		return unstarted(result.Code == 127, errors.New(result.Cause))
	case result.Interrupted && result.Code == 0:
		return exit{}.with(errors.New("its job was being stopped"))
	case result.Cause != "" && result.Code != 0:
		return exit{code: result.Code}.with(errors.New(result.Cause))
	}
	return exit{code: result.Code, signal: unix.SignalNum("SIG" + result.Signal)}
}

func (c *command) enter(ctx context.Context, entry client.Exec, signals <-chan syscall.Signal) (client.EntryExit, error) {
	session, err := c.api.Exec(ctx, entry)
	if err != nil {
		return client.EntryExit{}, err
	}
	go func() {
		for s := range signals {
			_ = session.Signal(signalName(s)) // a broken stream is for Wait to report
		}
	}()
	return session.Wait()
}
