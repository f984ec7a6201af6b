// Package hook runs a site's own programs, such as a health check, which may hang or leave children behind.
package hook

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// childsGrace is how long a child may hold the output open once the program has ended, as sendmail's does.
const childsGrace = 100 * time.Millisecond

// Command is one run of a program.
type Command struct {
	Args    []string // the program first
	Env     []string // nil for this process's
	Input   []byte
	Timeout time.Duration
	Kept    int // how many bytes of its output to keep, from the end
}

// Run returns what the program wrote, and why it failed if it did. When its time is up or ctx ends, its process group
// is killed and the error is the context's.
func (c Command) Run(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	output := &Tail{Size: c.Kept}
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Env, bytes.NewReader(c.Input), output, output, childsGrace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		select {
		case err = <-ended:
		case <-time.After(2 * childsGrace): // one that is stuck on a dead file system cannot even be killed
			return nil, ctx.Err()
		}
	}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return output.Bytes, nil
	} else if ctx.Err() != nil {
		err = ctx.Err()
	}
	return output.Bytes, err
}

// Tail keeps the end of what is written to it.
type Tail struct {
	Bytes []byte
	Size  int
}

func (t *Tail) Write(p []byte) (int, error) {
	t.Bytes = append(t.Bytes, p...)
	t.Bytes = t.Bytes[max(0, len(t.Bytes)-t.Size):]
	return len(p), nil
}
